"""Moving mail so that a crash at any point loses and doubles nothing, and moving it back."""

from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from spamnb.batching import batches
from spamnb.errors import InputError
from spamnb.filtering.accounts.account import MOVED_BY_SWEEP, Account
from spamnb.filtering.accounts.mailbox import INBOX, MailboxError, has_folder
from spamnb.store.imap import Disposition, Seen, Stage, Verdict

_MOVED_AT_ONCE = 100


def move_out(account: Account, going: dict[str, list[Seen]]) -> int:
    """Move inbox mail, given by destination. Return the number of the sweep, for ``undo``."""
    state, number = account.state, account.state.last_sweep() + 1
    for destination, messages in going.items():
        disposition = Disposition.JUNKED if destination == account.junk else Disposition.SET_ASIDE
        if destination in account.sorted_folders:
            disposition = Disposition.SORTED
        for batch in batches(messages, _MOVED_AT_ONCE):
            least_uid = account.mailbox.next_uid(destination)
            verdicts = [Verdict(str(row.digest), disposition, number, least_uid, destination) for row in batch]
            rows = [row._replace(stage=Stage.MOVING) for row in batch]
            state.keep_lock()
            state.record(rows, verdicts)
            try:
                account.mailbox.mark_as_moved(INBOX, [row.uid for row in rows])
                account.mailbox.move(INBOX, [row.uid for row in rows], destination)
            except MailboxError:
                with suppress(MailboxError):  # at once if we can, so that a move by hand is not taken for ours
                    settle(account)
                raise
            state.record(verdicts=verdicts, gone=rows)
    return number


def settle(account: Account) -> None:
    """Tidy up after a move that was cut short: finish it if the copy was made, or else forget that it was meant.

    A message that its owner has since marked as not junk stays in the inbox.
    """
    state = account.state
    if not any(row.stage == Stage.MOVING for row in state.seen(INBOX).values()):
        return
    state.keep_lock()
    inbox = account.look(INBOX)
    vouched_for = [row for row in inbox.messages if row.stage == Stage.MOVING and row.uid in inbox.marked_not_junk]
    _take_back(account, vouched_for)
    rows = [row for row in state.seen(INBOX).values() if row.stage == Stage.MOVING]
    verdicts = [each for each in state.verdicts(row.digest for row in rows).values() if each.state in MOVED_BY_SWEEP]
    copied: set[str] = set()
    for name in {each.destination for each in verdicts}:
        copied |= _copied((each for each in verdicts if each.destination == name), account.contents(name))
    account.mailbox.remove_copied(INBOX, [row.uid for row in rows if row.digest in copied])
    state.record(
        [row._replace(stage=Stage.WAITING) for row in rows if row.digest not in copied],
        gone=[row for row in rows if row.digest in copied],
        withdrawn=[verdict for verdict in verdicts if verdict.digest not in copied],
    )


def _take_back(account: Account, rows: list[Seen]) -> None:
    """Leave half-moved mail in the inbox as a suspect, so that its owner's mark teaches, and remove our copy."""
    verdicts = account.state.verdicts(row.digest for row in rows).values()
    for verdict in (each for each in verdicts if each.state in MOVED_BY_SWEEP):
        copies = (row for row in account.contents(verdict.destination) if row.digest == verdict.digest)
        account.mailbox.remove_copied(verdict.destination, [row.uid for row in copies if _copied([verdict], [row])])
    left = [Verdict(str(row.digest), Disposition.LEFT, None, None, INBOX) for row in rows]
    account.state.record([row._replace(stage=Stage.SUSPECT) for row in rows], left)


def _copied(verdicts: Iterable[Verdict], contents: list[Seen]) -> set[str]:
    newest = {row.digest: row.uid for row in sorted(contents)}
    return {each.digest for each in verdicts if newest.get(each.digest, -1) >= (each.least_uid or 0)}


def undo(account: Account, number: int | None) -> tuple[int, int, int]:
    """Move a sweep's mail back. Return its number, how many messages went back, and how many had gone elsewhere."""
    with account.alone():
        return _undo(account, number)


def _undo(account: Account, number: int | None) -> tuple[int, int, int]:
    settle(account)
    state, mailbox = account.state, account.mailbox
    number = number or state.last_sweep(MOVED_BY_SWEEP)
    verdicts = [_followed(account, each) for each in state.verdicts_of(number) if each.state in MOVED_BY_SWEEP]
    if not verdicts:
        raise InputError(f"there is no sweep {f'{number} ' if number else ''}to undo for {mailbox.account}")
    half_undone = [verdict for verdict in verdicts if verdict.state == Disposition.UNDOING]
    arrived = (row for row in account.look(INBOX).messages if half_undone and row.stage != Stage.DONE)
    copied = _copied(half_undone, account.with_digests(INBOX, arrived))
    found, count, least_uid = {verdict.digest for verdict in half_undone}, 0, mailbox.next_uid(INBOX)
    for destination in sorted({verdict.destination for verdict in verdicts}):
        sent = {verdict.digest: verdict for verdict in verdicts if verdict.destination == destination}
        rows = [row for row in account.contents(destination) if row.digest in sent]
        uncopied = (sent[str(row.digest)] for row in rows if row.digest not in copied)
        state.keep_lock()
        state.record(
            verdicts=[verdict._replace(state=Disposition.UNDOING, least_uid=least_uid) for verdict in uncopied]
        )
        mailbox.remove_copied(destination, [row.uid for row in rows if row.digest in copied])
        for uids in batches((row.uid for row in rows if row.digest not in copied), _MOVED_AT_ONCE):
            state.keep_lock()
            mailbox.move(destination, uids, INBOX)
        found.update(str(row.digest) for row in rows)
        count += len(rows)
    missing = [verdict._replace(sweep=None) for verdict in verdicts if verdict.digest not in found]
    state.record(
        verdicts=[*missing, *(each._replace(state=Disposition.UNDONE) for each in verdicts if each.digest in found)]
    )
    return number, count, len(missing)


def _followed(account: Account, verdict: Verdict) -> Verdict:
    """If the folder that spam was sent to has gone, it may be today's Junk under another name."""
    if verdict.state in (Disposition.SET_ASIDE, Disposition.SORTED) or has_folder(account.mailbox, verdict.destination):
        return verdict
    return verdict._replace(destination=account.junk)


class Refiled(NamedTuple):
    """Copy digests. A message that is in neither set was in the right folder already."""

    moved: set[str]
    missing: set[str]


def refile(account: Account, digests: Iterable[str], unlearned: set[str], to_junk: bool, is_decided: bool) -> Refiled:
    """Move messages, by their copy digests, between Junk and the inbox.

    ``is_decided`` says that their owner chose this. Otherwise it takes such a choice back, and teaches nothing.
    ``unlearned`` are those that the store refused, so that only a verdict here can keep a sweep from them.
    """
    wanted = set(digests)
    destination = account.junk if to_junk else INBOX
    if to_junk:
        disposition = Disposition.FILED if is_decided else Disposition.JUNKED
    else:
        disposition = Disposition.RESCUED if is_decided else Disposition.UNDONE
    with account.alone():
        settle(account)
        earlier = account.state.verdicts(wanted)
        aside = (each.destination for each in earlier.values() if each.state == Disposition.SET_ASIDE)
        places = sorted({INBOX, *aside, *(account.sorted_folders if to_junk else account.junk_folders)} - {destination})
        # A try that was cut short may have left a copy there already.
        in_place = _holding(account, destination, wanted)
        wanted -= {row.digest for row in in_place}
        if disposition == Disposition.RESCUED:
            waiting = unlearned & {digest for digest, verdict in earlier.items() if verdict.state == Disposition.LEFT}
            spared = [row._replace(stage=Stage.DONE) for row in in_place if row.digest in waiting]
            account.state.record(spared, [Verdict(str(row.digest), disposition, None, None, INBOX) for row in spared])
        moved: set[str] = set()
        for folder in places:
            rows = _holding(account, folder, wanted)
            account.state.keep_lock()
            account.mailbox.move(folder, [row.uid for row in rows], destination)
            found = [str(row.digest) for row in rows]
            sweeps = {digest: verdict.sweep for digest, verdict in earlier.items()}
            verdicts = [Verdict(digest, disposition, sweeps.get(digest), None, destination) for digest in found]
            account.state.record(verdicts=verdicts, gone=rows)
            moved.update(found)
    return Refiled(moved, wanted - moved)


def _holding(account: Account, folder: str, digests: set[str]) -> list[Seen]:
    """The backlog that no run has read cannot have been judged, so it is not fetched."""
    rows = (row for row in account.look(folder).messages if row.digest or row.stage == Stage.ARRIVED)
    return [row for row in account.with_digests(folder, rows) if row.digest in digests]
