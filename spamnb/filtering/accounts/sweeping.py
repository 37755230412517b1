"""Classifying the inbox, and moving what is spam."""

import time
from collections.abc import Callable, Iterator
from typing import NamedTuple

from spamnb.batching import batches
from spamnb.errors import InputError
from spamnb.filtering import scoring
from spamnb.filtering.accounts import filing, moving
from spamnb.filtering.accounts.account import Account
from spamnb.filtering.accounts.catching_up import catch_up, may_be_behind
from spamnb.filtering.accounts.learning import Learner
from spamnb.filtering.accounts.mailbox import INBOX
from spamnb.filtering.learning import Report
from spamnb.filtering.scoring import Classification, Judged
from spamnb.labels import HAM, SPAM, UNSURE, VERDICT_HEADER
from spamnb.sources import folders
from spamnb.store.imap import Disposition, Seen, Stage, Verdict

_CLASSIFIED_AT_ONCE = 16
# The hook writes the very first field, where no sender can. Such mail was filed in Junk, so its owner moved it here.
_JUNKED_BY_HOOK = f"{VERDICT_HEADER}: spam;".encode()


class Swept(NamedTuple):
    row: Seen
    sender: str
    subject: str
    result: Classification | None
    """None for mail that its owner has vouched for."""
    folder: str | None = None
    """Where the sorter would file it."""

    @property
    def verdict(self) -> str:
        return self.result.verdict if self.result else HAM

    @property
    def probability(self) -> float:
        return self.result.probability if self.result else 0.0


class Rules(NamedTuple):
    unsure_folder: str | None = None
    flag_unsure: bool = False
    limit: int = 200
    """The most that one sweep moves unconfirmed, since providers purge Junk."""
    everything: bool = False
    """Whether to take the whole inbox, and not only new unread mail."""
    takes_backlog: bool = True
    """Whether to take what an earlier sweep held back."""

    def moves(self, each: Swept) -> bool:
        return bool(each.folder) or each.verdict == SPAM or (each.verdict == UNSURE and bool(self.unsure_folder))


class Sweep(NamedTuple):
    """What a sweep did."""

    learned: Report
    judged: list[Swept]
    moved: dict[str, int]
    """By destination."""
    number: int = 0
    """For ``moving.undo``."""
    held: int = 0
    """How many would have moved, had they been within the limit or confirmed."""
    was_behind: bool = False
    """Whether the store lacked the record of earlier sweeps, so that what was in the inbox was left there."""


def sweep(account: Account, rules: Rules, confirm: Callable[[int], bool], advance: Callable[[int], None]) -> Sweep:
    """Learn from the owner's moves, then classify the inbox and move the spam.

    ``confirm`` is asked about a number past the limit. ``advance`` is told of the messages that are read.
    """
    with account.alone():
        started, before = time.time(), account.state.activity()
        sent = account.mailbox.special_folders().get(folders.SENT) if account.settings.trusts_sent else None
        # Taken first, so that whatever happens during this sweep makes the next one look.
        fingerprint = "; ".join(
            account.mailbox.fingerprint(name)
            for name in (*account.junk_folders, *account.sorted_folders, sent, INBOX)
            if name
        )
        is_quiet = fingerprint == before.fingerprint and not (rules.everything or (rules.takes_backlog and before.held))
        account.mailbox.passed_over.clear()
        done = Sweep(Report(), [], {}) if is_quiet else _sweep(account, rules, confirm, advance)
        passed_over = account.mailbox.passed_over
        account.state.update_activity(
            swept_at=started,
            fingerprint="" if passed_over else fingerprint,
            held=before.held
            if is_quiet
            else sum(row.stage == Stage.HELD for row in account.state.seen(INBOX).values()),
            **({"moved": sum(done.moved.values()), "moved_at": started} if done.moved else {}),
            **({"error": f"passed over {min(passed_over)}", "error_at": started} if passed_over else {}),
        )
        if not is_quiet:
            account.settings.note_sweep(started)
    return done


def _sweep(account: Account, rules: Rules, confirm: Callable[[int], bool], advance: Callable[[int], None]) -> Sweep:
    destinations = {SPAM: account.junk}
    if rules.unsure_folder:
        destinations[UNSURE] = account.mailbox.folder(rules.unsure_folder, create=True)
        if destinations[UNSURE] in (INBOX, *account.junk_folders, *account.sorted_folders):
            raise InputError("--unsure-folder must be neither the inbox nor Junk, nor a folder that is sorted into")
    account.state.update_activity(fingerprint="")
    was_behind = catch_up(account)
    learned = Learner(account, advance=advance).learn_moves()
    moving.settle(account)
    filing.teach(account, advance=advance)
    _release_read(account)
    judged = list(judge(account, rules, advance, is_logged=True))
    going = [each for each in judged if rules.moves(each)]
    if rules.flag_unsure:
        account.mailbox.flag(INBOX, [each.row.uid for each in judged if each.verdict == UNSURE])
    _leave(account, [each for each in judged if not rules.moves(each)], Stage.SUSPECT)
    if len(going) > rules.limit and not confirm(len(going)):
        _leave(account, going, Stage.HELD)
        return Sweep(learned, judged, {}, held=len(going), was_behind=was_behind)
    by_destination = {
        name: [each.row for each in going if each.verdict == verdict] for verdict, name in destinations.items()
    }
    by_destination |= {name: [each.row for each in going if each.folder == name] for name in account.sorted_folders}
    number = moving.move_out(account, by_destination)
    return Sweep(
        learned,
        judged,
        {name: len(rows) for name, rows in by_destination.items() if rows},
        number,
        was_behind=was_behind,
    )


def _release_read(account: Account) -> None:
    """Held mail that its owner has since read is no longer waiting to be moved."""
    if account.state.activity().held:
        inbox = account.look(INBOX)
        read = [row for row in inbox.messages if row.stage == Stage.HELD and row.uid not in inbox.unread]
        account.state.record([row._replace(stage=Stage.SUSPECT) for row in read])


def _leave(account: Account, staying: list[Swept], stage_of_suspects: Stage) -> None:
    """Mail that is not taken for ham is remembered, so that merely reading it does not make it ham."""
    suspects = [each for each in staying if each.verdict != HAM]
    rows = [
        each.row._replace(stage=Stage.DONE if each.verdict == HAM and not each.folder else stage_of_suspects)
        for each in staying
    ]
    account.state.record(
        rows, [Verdict(str(each.row.digest), Disposition.LEFT, None, None, INBOX) for each in suspects]
    )


def judge(account: Account, rules: Rules, advance: Callable[[int], None], is_logged: bool = False) -> Iterator[Swept]:
    """Classify what a sweep would. This changes nothing on the server or in the store."""
    if not (is_logged or rules.everything) and may_be_behind(account):  # a real sweep would have caught up first
        return
    inbox = account.look(INBOX, remember=False)
    is_due = {Stage.ARRIVED, Stage.WAITING, Stage.MOVING}.__contains__
    due = {
        row.uid: row
        for row in inbox.messages
        if rules.everything
        or (row.uid in inbox.unread and (is_due(row.stage) or (row.stage == Stage.HELD and rules.takes_backlog)))
    }
    for batch in batches(account.fetch(INBOX, due), _CLASSIFIED_AT_ONCE):
        read = [scoring.read(data) for _, data in batch]
        results = account.handle.scorer.judge(read, account.layer.user, servers=account.settings.servers)
        verdicts = account.state.verdicts(each.message.copy_digest for each in results if each.message)
        new = []
        for (uid, data), judged in zip(batch, results, strict=True):
            if (message := judged.message) is None:
                account.mailbox.passed_over.add(f"message {uid} of {INBOX}, because {judged.result.reason}")
                continue
            row, verdict = due[uid]._replace(digest=message.copy_digest), verdicts.get(message.copy_digest)
            unjudged = Swept(row, message.header("from")[:200], message.header("subject")[:200], None)
            if _has_come_back(row, verdict):
                if row.stage == Stage.WAITING:
                    yield unjudged
            elif (
                uid in inbox.marked_not_junk
                or (uid in inbox.moved and due[uid].digest is None)  # a dry run has not caught up
                or data.startswith(_JUNKED_BY_HOOK)
                or account.is_learned_as_ham(message.digests)
            ):
                yield unjudged
            else:
                yield (each := unjudged._replace(result=judged.result, folder=_folder_for(account, judged)))
                if is_due(row.stage) or rules.moves(each):
                    new.append(judged)
        if account.log and is_logged:
            account.log.record(new, account.mailbox.account)
        advance(len(batch))


def _folder_for(account: Account, judged: Judged) -> str | None:
    sorter = account.settings.sorter
    return sorter.folder_for(judged, account.sorted_folders) if sorter and judged.result.verdict == HAM else None


def _has_come_back(row: Seen, verdict: Verdict | None) -> bool:
    if verdict is None or verdict.state == Disposition.LEFT:
        return False
    return verdict.state != Disposition.FILED or row.stage == Stage.ARRIVED
