"""Teaching a sorter from an account's folders. What a sweep itself filed teaches nothing, until its owner moves it."""

from collections.abc import Callable, Iterator

from spamnb.filtering.accounts.account import Account, Folder
from spamnb.filtering.accounts.mailbox import INBOX
from spamnb.message.canonical import Message
from spamnb.sources.items import Item
from spamnb.store.imap import Disposition, Seen, Stage, Verdict

_NOT_CHOSEN = (Disposition.LEFT, Disposition.UNDOING, Disposition.UNDONE)


def teach(account: Account, again: bool = False, advance: Callable[[int], None] = lambda _: None) -> int:
    """Learn what is new in the folders that are sorted into, and in the inbox. Return how much that was."""
    if not (sorter := account.settings.sorter):
        return 0
    account.mailbox.passed_over.update(f"sorting into {name}, which has gone" for name in account.missing_folders)
    done: list[Seen] = []
    verdicts: list[Verdict] = []

    def items() -> Iterator[Item]:
        for name in (*account.sorted_folders, INBOX):
            folder = account.look(name)
            # At Gmail, a message can be in the inbox and have a label too.
            filed = {row.digest for each in account.sorted_folders for row in account.state.seen(each).values()}
            filed |= {row.digest for row in done}
            rows = _due(account, folder, again)
            for uid, data in account.fetch(name, rows):
                advance(1)
                done.append(row := rows[uid]._replace(digest=Message(data).copy_digest, is_sorted=True))
                verdict = account.state.verdicts([row.digest]).get(row.digest)
                if _is_owners_choice(row, folder, verdict) and not (name == INBOX and row.digest in filed):
                    if verdict and verdict.state == Disposition.SORTED:
                        verdicts.append(verdict._replace(state=Disposition.RESCUED, destination=name))
                    yield Item(account.source(name, uid), data, name)

    changed = sorter.learn(items())
    account.state.record(done, verdicts)
    return changed


def _due(account: Account, folder: Folder, again: bool) -> dict[int, Seen]:
    """Nobody has chosen to leave unread mail in the inbox, unless it has come back there."""
    rows = [row for row in folder.messages if (again or not row.is_sorted) and row.stage != Stage.MOVING]
    unread = folder.unread if folder.name == INBOX else set()
    verdicts = account.state.verdicts(row.digest for row in rows if row.uid in unread)
    back = {digest for digest, verdict in verdicts.items() if verdict.state == Disposition.SORTED}
    return {row.uid: row for row in rows if row.uid not in unread or row.digest in back}


def _is_owners_choice(row: Seen, folder: Folder, verdict: Verdict | None) -> bool:
    if verdict and verdict.state == Disposition.SORTED:
        return verdict.destination != folder.name
    if folder.name == INBOX:
        return not (verdict and verdict.state in _NOT_CHOSEN)
    return verdict is not None or row.uid not in folder.moved  # or else another store has filed it
