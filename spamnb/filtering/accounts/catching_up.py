"""Noticing that a store lacks the record of an account's recent sweeps, and starting from what is there now.

That happens with a restored backup, a promoted standby or a second computer. Such a store would take the other's
verdicts for its owner's, and would junk again what its owner has rescued.
"""

from spamnb.filtering.accounts.account import Account, Folder
from spamnb.filtering.accounts.mailbox import INBOX
from spamnb.store.imap import Disposition, Seen, Stage, Verdict

_DUE = (Stage.ARRIVED, Stage.WAITING, Stage.HELD)


def catch_up(account: Account) -> bool:
    """If the store is behind, take nothing that is in Junk for a correction, and leave the inbox be. Return whether."""
    inbox, *junk = (account.look(name, remember=False) for name in (INBOX, *account.junk_folders))
    foreign = [row for folder in (inbox, *junk) for row in _moved_by_another(account, folder)]
    if not (foreign or may_be_behind(account)):
        return False
    state = account.state
    filed = [
        row
        for folder in junk
        for row in account.with_digests(folder.name, (row for row in folder.messages if row.stage == Stage.ARRIVED))
    ]
    known = state.verdicts(row.digest for row in filed)
    verdicts = [
        *(_verdict(row, Disposition.FILED) for row in filed if row.digest not in known),
        *(_verdict(row, Disposition.UNDONE if row.folder == INBOX else Disposition.JUNKED) for row in foreign),
    ]
    # What this store itself junked, and now finds in the inbox, is a correction all the same.
    waiting = [row for row in inbox.messages if row.stage in _DUE and row.uid not in inbox.moved]
    state.record([row._replace(stage=Stage.DONE) for row in (*filed, *foreign, *waiting)], verdicts)
    state.update_activity(swept_at=max(account.settings.swept_at(), state.activity().swept_at or 0) or None)
    return True


def may_be_behind(account: Account) -> bool:
    """Where the server keeps no marks, a store that is new to the account cannot know who filled Junk."""
    if account.settings.swept_at() > (account.state.activity().swept_at or 0):
        return True
    is_new = account.mailbox.account not in account.state.all_accounts()
    return is_new and not account.mailbox.keeps_marks() and bool(account.mailbox.listing(account.junk).uids)


def _moved_by_another(account: Account, folder: Folder) -> list[Seen]:
    new = (row for row in folder.messages if row.uid in folder.moved and (row.stage == Stage.ARRIVED or not row.digest))
    rows = account.with_digests(folder.name, new)
    known = account.state.verdicts(row.digest for row in rows)
    return [row for row in rows if row.digest not in known or known[row.digest].state == Disposition.LEFT]


def _verdict(row: Seen, disposition: Disposition) -> Verdict:
    return Verdict(str(row.digest), disposition, None, None, row.folder)
