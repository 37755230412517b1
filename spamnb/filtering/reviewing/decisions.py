"""Putting verdicts right: learning what a person says of messages, moving them to match, and taking that back."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field

from spamnb import labels
from spamnb.errors import SpamnbError, StoreError, describe
from spamnb.filtering import learning
from spamnb.filtering.accounts import Account, moving
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.mail import TokenizedMessage
from spamnb.filtering.reviewing.cases import Case, Copy, located
from spamnb.filtering.verdict_log import Entry, VerdictLog
from spamnb.labels import SPAM

Accounts = Callable[[str], AbstractContextManager[Account] | None]
"""Opens a saved account, given the log's name for it. None if it is not saved."""


@dataclass
class Moves:
    """What came of moving messages to the inbox or to Junk."""

    moved: list[Copy] = field(default_factory=list)
    in_place: int = 0
    """How many were there already."""
    missing: int = 0
    """How many had been deleted, or filed somewhere else."""
    troubles: list[str] = field(default_factory=list)
    """Why mail in a saved account could not be moved."""


@dataclass
class Decision:
    """What came of giving messages a label."""

    label: str
    cases: Sequence[Case]
    runs: list[tuple[str | None, int]] = field(default_factory=list)
    """Each with its user."""
    moves: Moves = field(default_factory=Moves)
    refused: list[tuple[str, str]] = field(default_factory=list)
    """As in ``Report``. They are moved and leave the list like any other."""


def decide(handle: StoreHandle, cases: Sequence[Case], label: str, accounts: Accounts) -> Decision:
    """Learn messages as corrections, each in its user's layer, and then move those that lie in a saved account."""
    cases = [located(handle, case) for case in cases]
    decision, copies = Decision(labels.checked(label), cases), [copy for case in cases for copy in case.copies]
    log = VerdictLog.of(handle).file  # now, since finding it takes the store, which may be what fails
    is_settled = False
    try:
        _learn(handle, decision)
        decision.moves = _refile(copies, _unlearned(cases), accounts, label == SPAM, is_decided=True)
        is_settled = not decision.moves.troubles
    finally:
        if not is_settled:  # mail that may lie in the wrong folder stays on the list, to be tried again
            for case in cases:
                if case.entry and not set(case.copies) <= set(decision.moves.moved):
                    log.set_labels([(case.entry.digest, None)], case.entry.user)
    return decision


def _learn(handle: StoreHandle, decision: Decision) -> None:
    for user in dict.fromkeys(case.user for case in decision.cases):
        items = [case.mail._replace(label=decision.label) for case in decision.cases if case.user == user]
        report = learning.train(handle.for_user(user), items, f"{decision.label} from the review page", corrects=True)
        decision.refused += report.refused
        if report.run:
            decision.runs.append((user, report.run))


def _unlearned(cases: Sequence[Case]) -> list[Entry]:
    return [
        case.entry for case in cases if case.entry and isinstance(case.mail, TokenizedMessage) and case.mail.refusal
    ]


def take_back(handle: StoreHandle, decision: Decision, accounts: Accounts) -> Moves:
    """Move a decision's mail back, and undo what it taught. After any trouble, this can be done again."""
    was_spam = decision.label == SPAM
    # Only what was junk goes back to Junk. Mail that was merely set aside is safer in the inbox.
    copies = [copy for copy in decision.moves.moved if was_spam or copy.is_junk]
    moves = _refile(copies, [], accounts, not was_spam, is_decided=False)
    if moves.troubles:
        return moves
    for user, run in list(decision.runs):
        learning.undo(handle.for_user(user), run)
        decision.runs.remove((user, run))
    with suppress(StoreError):  # status reports a log that cannot be used
        for entry in _unlearned(decision.cases):  # no run marked these
            VerdictLog.of(handle).file.set_labels([(entry.digest, entry.label)], entry.user)
    return moves


def _refile(
    copies: Iterable[Copy], unlearned: Iterable[Entry], accounts: Accounts, to_junk: bool, is_decided: bool
) -> Moves:
    by_account, moves = defaultdict[str, list[Copy]](list), Moves()
    for copy in copies:
        by_account[copy.account].append(copy)
    refused = {entry.copy_digest for entry in unlearned}
    for name, own in by_account.items():
        try:
            if opened := accounts(name):
                digests = [copy.digest for copy in own]
                with opened as account:
                    moved, missing = moving.refile(account, digests, refused, to_junk, is_decided)
                for copy in own:
                    if copy.digest in moved:
                        moves.moved.append(copy)
                    elif copy.digest in missing:
                        moves.missing += 1
                    else:
                        moves.in_place += 1
        except (SpamnbError, OSError) as error:
            moves.troubles.append(f"{name}: {describe(error)}")
    return moves
