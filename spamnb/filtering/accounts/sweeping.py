"""Classifying the inbox, moving what is spam, and moving it back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from spamnb.batching import batches
from spamnb.errors import InputError
from spamnb.filtering.accounts.account import MOVED_BY_SWEEP, Account
from spamnb.filtering.accounts.learning import Learner
from spamnb.filtering.accounts.mailbox import INBOX, MailboxError
from spamnb.filtering.training import Report
from spamnb.filtering.verdicts import Classification
from spamnb.labels import HAM, SPAM, UNSURE
from spamnb.message.canonical import Message
from spamnb.store.imap import Disposition, Seen, Stage, Verdict

_CLASSIFIED_AT_ONCE = 16
_MOVED_AT_ONCE = 100
_DISPOSITIONS = {SPAM: Disposition.JUNKED, UNSURE: Disposition.SET_ASIDE}


class Judged(NamedTuple):
    row: Seen
    sender: str
    subject: str
    result: Classification | None
    """None for mail that its owner has vouched for."""

    @property
    def verdict(self) -> str:
        return self.result.verdict if self.result else HAM

    @property
    def probability(self) -> float:
        return self.result.probability if self.result else 0.0


class Rules(NamedTuple):
    unsure_folder: str | None
    flag_unsure: bool
    limit: int
    """The most that one sweep moves unconfirmed, since providers purge Junk."""

    def moves(self, each: Judged) -> bool:
        return each.verdict == SPAM or (each.verdict == UNSURE and bool(self.unsure_folder))


class Sweep(NamedTuple):
    """What a sweep did."""

    learned: Report
    judged: list[Judged]
    moved: dict[str, int]
    """By destination."""
    number: int
    """For ``undo``."""
    held: int = 0
    """How many would have moved, had they been within the limit or confirmed."""


def sweep(
    account: Account, rules: Rules, everything: bool, confirm: Callable[[int], bool], advance: Callable[[int], None]
) -> Sweep:
    """Learn from the owner's moves, then classify new unread mail, or ``everything``, and move the spam.

    ``confirm`` is asked about a number past the limit. ``advance`` is told of the messages that are read.
    """
    destinations = {SPAM: account.junk}
    if rules.unsure_folder:
        destinations[UNSURE] = account.mailbox.folder(rules.unsure_folder, create=True)
        if destinations[UNSURE] in (INBOX, account.junk):
            raise InputError("--unsure-folder must be neither the inbox nor Junk")
    learned = Learner(account, advance=advance).learn_moves()
    _settle(account)
    judged = list(judge(account, everything, advance))
    going = {name: [each for each in judged if each.verdict == verdict] for verdict, name in destinations.items()}
    if (count := sum(map(len, going.values()))) > rules.limit and not confirm(count):
        return Sweep(learned, judged, {}, 0, held=count)
    if rules.flag_unsure:
        account.mailbox.flag(INBOX, [each.row.uid for each in judged if each.verdict == UNSURE])
    account.state.record([each.row._replace(stage=Stage.DONE) for each in judged if not rules.moves(each)])
    number = _move(account, going)
    return Sweep(learned, judged, {name: len(messages) for name, messages in going.items() if messages}, number)


def judge(account: Account, everything: bool, advance: Callable[[int], None]) -> Iterator[Judged]:
    """Classify what a sweep would. This changes nothing, on the server or in the store."""
    inbox = account.look(INBOX, remember=False)
    due = {
        row.uid: row for row in inbox.messages if everything or (row.uid in inbox.unread and row.stage != Stage.DONE)
    }
    for batch in batches(_read(account, due), _CLASSIFIED_AT_ONCE):
        digests = [str(unjudged.row.digest) for unjudged, _, _ in batch]
        verdicts = account.state.verdicts(digests)
        results = [each.result for each in account.scorer.judge([raw for _, raw, _ in batch], account.layer.user)]
        for (unjudged, _, is_vouched_for), result in zip(batch, results, strict=True):
            row, verdict = unjudged.row, verdicts.get(unjudged.row.digest)
            has_come_back = verdict and (verdict.state != Disposition.FILED or row.stage == Stage.ARRIVED)
            if not has_come_back:
                yield unjudged._replace(result=None if is_vouched_for else result)
            elif row.stage == Stage.WAITING:
                yield unjudged
        advance(len(batch))


def _read(account: Account, rows: dict[int, Seen]) -> Iterator[tuple[Judged, bytes, bool]]:
    for uid, data, is_marked_not_junk in account.mailbox.fetch(INBOX, rows):
        message = Message(data)
        row, sender, subject = rows[uid]._replace(digest=message.copy_digest), *map(message.header, ("from", "subject"))
        yield (
            Judged(row, sender[:200], subject[:200], None),
            data,
            is_marked_not_junk or account.is_learned_as_ham(message.digests),
        )


def _move(account: Account, going: dict[str, list[Judged]]) -> int:
    """``going`` is by destination. Returns the number of the run, for ``undo``."""
    state, number = account.state, account.state.last_sweep() + 1
    for destination, messages in going.items():
        for batch in batches(messages, _MOVED_AT_ONCE):
            least_uid = account.mailbox.next_uid(destination)
            verdicts = [
                Verdict(str(each.row.digest), _DISPOSITIONS[each.verdict], number, least_uid, destination)
                for each in batch
            ]
            rows = [each.row._replace(stage=Stage.MOVING) for each in batch]
            state.record(rows, verdicts)
            try:
                account.mailbox.move(INBOX, [row.uid for row in rows], destination)
            except MailboxError:
                with suppress(MailboxError):  # at once if we can, so that a move by hand is not taken for ours
                    _settle(account)
                raise
            state.record(verdicts=verdicts, gone=rows)
    return number


def _settle(account: Account) -> None:
    """Tidy up after a move that was cut short: finish it if the copy was made, or else forget that it was meant."""
    state = account.state
    if not any(row.stage == Stage.MOVING for row in state.seen(INBOX).values()):
        return
    account.look(INBOX)
    rows = [row for row in state.seen(INBOX).values() if row.stage == Stage.MOVING]
    verdicts = [each for each in state.verdicts(row.digest for row in rows).values() if each.state in MOVED_BY_SWEEP]
    copied: set[str] = set()
    for name in {each.destination for each in verdicts}:
        copied |= _copied((each for each in verdicts if each.destination == name), _contents(account, name))
    account.mailbox.remove_copied(INBOX, [row.uid for row in rows if row.digest in copied])
    state.record(
        [row._replace(stage=Stage.WAITING) for row in rows if row.digest not in copied],
        gone=[row for row in rows if row.digest in copied],
        withdrawn=[verdict for verdict in verdicts if verdict.digest not in copied],
    )


def _copied(verdicts: Iterable[Verdict], contents: list[Seen]) -> set[str]:
    newest = {row.digest: row.uid for row in sorted(contents)}
    return {each.digest for each in verdicts if newest.get(each.digest, -1) >= (each.least_uid or 0)}


def _contents(account: Account, folder: str) -> list[Seen]:
    try:
        return account.with_digests(folder, account.look(account.mailbox.folder(folder)).messages)
    except InputError:  # its owner has deleted the folder
        return []


def undo(account: Account, number: int | None) -> tuple[int, int, int]:
    """Returns the run's number, how many messages went back, and how many were no longer where it put them."""
    _settle(account)
    state, mailbox = account.state, account.mailbox
    number = number or state.last_sweep(MOVED_BY_SWEEP)
    verdicts = [verdict for verdict in state.verdicts_of(number) if verdict.state in MOVED_BY_SWEEP]
    if not verdicts:
        raise InputError(f"there is no sweep {f'{number} ' if number else ''}to undo for {mailbox.account}")
    half_undone = [verdict for verdict in verdicts if verdict.state == Disposition.UNDOING]
    arrived = (row for row in account.look(INBOX).messages if half_undone and row.stage != Stage.DONE)
    copied = _copied(half_undone, account.with_digests(INBOX, arrived))
    found, count, least_uid = {verdict.digest for verdict in half_undone}, 0, mailbox.next_uid(INBOX)
    for destination in sorted({verdict.destination for verdict in verdicts}):
        sent = {verdict.digest: verdict for verdict in verdicts if verdict.destination == destination}
        rows = [row for row in _contents(account, destination) if row.digest in sent]
        uncopied = (sent[str(row.digest)] for row in rows if row.digest not in copied)
        state.record(
            verdicts=[verdict._replace(state=Disposition.UNDOING, least_uid=least_uid) for verdict in uncopied]
        )
        mailbox.remove_copied(destination, [row.uid for row in rows if row.digest in copied])
        for uids in batches((row.uid for row in rows if row.digest not in copied), _MOVED_AT_ONCE):
            mailbox.move(destination, uids, INBOX)
        found.update(str(row.digest) for row in rows)
        count += len(rows)
    missing = [verdict._replace(sweep=None) for verdict in verdicts if verdict.digest not in found]
    state.record(
        verdicts=[*missing, *(each._replace(state=Disposition.UNDONE) for each in verdicts if each.digest in found)]
    )
    return number, count, len(missing)
