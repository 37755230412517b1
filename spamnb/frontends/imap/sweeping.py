"""Classifying the inbox, moving what is spam, and moving it back."""

from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

from spamnb.batching import batches
from spamnb.errors import InputError
from spamnb.filtering.scoring import UNSURE, Classification, Scorer
from spamnb.frontends.imap.account import MOVED_BY_SWEEP, Account
from spamnb.frontends.imap.login import ImapError
from spamnb.frontends.imap.session import INBOX
from spamnb.labels import HAM, SPAM
from spamnb.message.canonical import Message
from spamnb.store.imap import Disposition, Seen, Stage, Verdict
from spamnb.tokens.tokenizer import tokenize

_CLASSIFIED_AT_ONCE = 64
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


def judge(account: Account, scorer: Scorer, everything: bool, advance: Callable[[int], None]) -> Iterator[Judged]:
    """Changes nothing, on the server or in the store."""
    inbox = account.look(INBOX, remember=False)
    due = {
        row.uid: row for row in inbox.messages if everything or (row.uid in inbox.unread and row.stage != Stage.DONE)
    }
    for batch in batches(_read(account, due), _CLASSIFIED_AT_ONCE):
        digests = [str(unjudged.row.digest) for unjudged, _, _ in batch]
        verdicts, ham = account.state.verdicts(digests), account.state.learned_as(HAM, digests)
        results = scorer.classify_tokens([tokens for _, tokens, _ in batch])
        for (unjudged, _, is_marked_not_junk), result in zip(batch, results, strict=True):
            row, verdict = unjudged.row, verdicts.get(unjudged.row.digest)
            has_come_back = verdict and (verdict.state != Disposition.FILED or row.stage == Stage.ARRIVED)
            if not has_come_back:
                yield unjudged._replace(result=None if is_marked_not_junk or row.digest in ham else result)
            elif row.stage == Stage.WAITING:
                yield unjudged
        advance(len(batch))


def _read(account: Account, rows: dict[int, Seen]) -> Iterator[tuple[Judged, list[str], bool]]:
    for uid, data, is_marked_not_junk in account.session.fetch(INBOX, rows):
        message = Message(data)
        row, sender, subject = rows[uid]._replace(digest=message.digest), *map(message.header, ("from", "subject"))
        yield Judged(row, sender[:200], subject[:200], None), tokenize(message), is_marked_not_junk


def leave(account: Account, staying: list[Judged]) -> None:
    account.state.record([each.row._replace(stage=Stage.DONE) for each in staying])


def move(account: Account, going: dict[str, list[Judged]]) -> int:
    """``going`` is by destination. Returns the number of the run, for ``undo``."""
    state, number = account.state, account.state.last_sweep() + 1
    for destination, messages in going.items():
        for batch in batches(messages, _MOVED_AT_ONCE):
            least_uid = account.session.next_uid(destination)
            verdicts = [
                Verdict(str(each.row.digest), _DISPOSITIONS[each.verdict], number, least_uid, destination)
                for each in batch
            ]
            rows = [each.row._replace(stage=Stage.MOVING) for each in batch]
            state.record(rows, verdicts)
            try:
                account.session.move(INBOX, [row.uid for row in rows], destination)
            except ImapError:
                with suppress(ImapError):  # at once if we can, so that a move by hand is not taken for ours
                    settle(account)
                raise
            state.record(verdicts=verdicts, gone=rows)
    return number


def settle(account: Account) -> None:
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
    account.session.remove_copied(INBOX, [row.uid for row in rows if row.digest in copied])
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
        return account.with_digests(folder, account.look(account.session.folder(folder)).messages)
    except InputError:  # its owner has deleted the folder
        return []


def undo(account: Account, number: int | None) -> tuple[int, int, int]:
    """Returns the run's number, how many messages went back, and how many were no longer where it put them."""
    settle(account)
    state, session = account.state, account.session
    number = number or state.last_sweep(MOVED_BY_SWEEP)
    verdicts = [verdict for verdict in state.verdicts_of(number) if verdict.state in MOVED_BY_SWEEP]
    if not verdicts:
        raise InputError(f"there is no sweep {f'{number} ' if number else ''}to undo for {session.login.account}")
    half_undone = [verdict for verdict in verdicts if verdict.state == Disposition.UNDOING]
    arrived = (row for row in account.look(INBOX).messages if half_undone and row.stage != Stage.DONE)
    copied = _copied(half_undone, account.with_digests(INBOX, arrived))
    found, count, least_uid = {verdict.digest for verdict in half_undone}, 0, session.next_uid(INBOX)
    for destination in sorted({verdict.destination for verdict in verdicts}):
        sent = {verdict.digest: verdict for verdict in verdicts if verdict.destination == destination}
        rows = [row for row in _contents(account, destination) if row.digest in sent]
        uncopied = (sent[str(row.digest)] for row in rows if row.digest not in copied)
        state.record(
            verdicts=[verdict._replace(state=Disposition.UNDOING, least_uid=least_uid) for verdict in uncopied]
        )
        session.remove_copied(destination, [row.uid for row in rows if row.digest in copied])
        for uids in batches((row.uid for row in rows if row.digest not in copied), _MOVED_AT_ONCE):
            session.move(destination, uids, INBOX)
        found.update(str(row.digest) for row in rows)
        count += len(rows)
    missing = [verdict._replace(sweep=None) for verdict in verdicts if verdict.digest not in found]
    state.record(
        verdicts=[*missing, *(each._replace(state=Disposition.UNDONE) for each in verdicts if each.digest in found)]
    )
    return number, count, len(missing)
