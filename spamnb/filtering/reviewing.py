"""Putting verdicts right: learning what a person says of messages, moving them to match, and taking that back."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from spamnb import labels
from spamnb.errors import InputError, SpamnbError, StoreError, describe, printable
from spamnb.filtering import naming, senders
from spamnb.filtering.accounts import moving
from spamnb.filtering.accounts.account import Account
from spamnb.filtering.spam_filter import SpamFilter
from spamnb.filtering.tokenized import Mail, TokenizedMessage, tokenized, tokens_of
from spamnb.filtering.verdict_log import LOGGED, Entry, is_test
from spamnb.labels import SPAM
from spamnb.message.canonical import Message
from spamnb.sources.items import Item, Skipped

Accounts = Callable[[str], AbstractContextManager[Account] | None]
"""Opens a saved account, given the log's name for it. None if it is not saved."""


class Case(NamedTuple):
    """A message under review."""

    mail: Mail
    user: str | None
    """Whose layer judges and learns it."""
    sender: str
    subject: str
    address: str | None = None
    """The sender's, if there is exactly one."""
    entry: Entry | None = None


@dataclass
class Moves:
    """What came of moving logged messages to the inbox or to Junk."""

    moved: list[Entry] = field(default_factory=list)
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

    @property
    def tests(self) -> list[Entry]:
        """Those that hold GTUBE. They are moved and leave the list like any other, but are not learned."""
        return [case.entry for case in self.cases if case.entry and is_test(case.entry)]


def named(spam_filter: SpamFilter, name: str) -> Case:
    """Return the message called ``log:ID`` or ``stored:DIGEST``. Raises InputError for any other name, or a path."""
    found = next(spam_filter.read([name])) if naming.is_name(name) else None
    if not isinstance(found, TokenizedMessage):
        raise InputError("that message is no longer in the log or the store")
    if name.startswith(LOGGED) and (logged := spam_filter.verdict_log().find(int(name.removeprefix(LOGGED)))):
        entry, content = logged
        address = _address(Message(b"From: %s\n\n" % content.raw_sender.strip()))
        return Case(found, entry.user or None, entry.sender, entry.subject, address, entry)
    # The store keeps no header, only its words.
    tagged = [printable(token).partition(":") for token in tokens_of(found)]
    sender, subject = (" · ".join(word for tag, _, word in tagged if tag == wanted) for wanted in ("from", "subject"))
    return Case(found, spam_filter.user, sender, subject)


def in_file(spam_filter: SpamFilter, path: str, source: str) -> Case:
    """Return the one message in a file, to be remembered as from ``source``. Raises InputError unless there is one."""
    items = spam_filter.read([path])
    first, second = next(items, None), next(items, None)
    if not isinstance(first, Item):
        raise InputError(f"{source}: {first.reason if isinstance(first, Skipped) else 'it has no mail'}")
    if second:
        raise InputError(f"{source} holds more than one message; give it to 'spamnb classify' or 'spamnb train'")
    message = Message(data := first.data.lstrip(b"\r\n"))
    if not message.fields:
        raise InputError(f"{source} has no mail header; save the message from your mail program as an .eml file")
    sender, subject = (printable(message.header(name))[:300] for name in ("from", "subject"))
    return Case(Item(source, data), spam_filter.user, sender, subject, _address(message))


def _address(message: Message) -> str | None:
    found = senders.addresses(message, "from")
    return found[0] if len(found) == 1 else None


def decide(spam_filter: SpamFilter, cases: Sequence[Case], label: str, accounts: Accounts) -> Decision:
    """Learn messages as corrections, each in its user's layer, and then move those that lie in a saved account."""
    decision = Decision(labels.checked(label), cases)
    entries = [case.entry for case in cases if case.entry]
    log = spam_filter.verdict_log().file  # now, since finding it takes the store, which may be what fails
    is_settled = False
    try:
        decision.runs = _learn(spam_filter, [case for case in cases if not is_test(case.entry)], label)
        _mark_in_log(spam_filter, dict.fromkeys(decision.tests, label))
        decision.moves = _refile(entries, accounts, label == SPAM, is_decided=True)
        is_settled = not decision.moves.troubles
    finally:
        if not is_settled:  # mail that may lie in the wrong folder stays on the list, to be tried again
            for entry in (entry for entry in entries if entry.account and entry not in decision.moves.moved):
                log.set_labels([(entry.digest, None)], entry.user)
    return decision


def _learn(spam_filter: SpamFilter, cases: Sequence[Case], label: str) -> list[tuple[str | None, int]]:
    runs = []
    for user in dict.fromkeys(case.user for case in cases):
        messages = [tokenized(case.mail._replace(label=label)) for case in cases if case.user == user]
        corrections = [message._replace(is_correction=True) for message in messages]
        report = spam_filter.for_user(user).train_tokenized(corrections, f"{label} from the review page")
        if report.tests or report.unreadable:
            raise InputError("a test message, or one that cannot be read, is never learned")
        runs += [(user, report.run)] if report.run else []
    return runs


def _mark_in_log(spam_filter: SpamFilter, labelled: dict[Entry, str | None]) -> None:
    with suppress(StoreError):  # the mail must move all the same, and status reports a log that cannot be used
        for entry, label in labelled.items():
            spam_filter.verdict_log().file.set_labels([(entry.digest, label)], entry.user)


def take_back(spam_filter: SpamFilter, decision: Decision, accounts: Accounts) -> Moves:
    """Undo what a decision taught, and move its mail back."""
    for user, run in decision.runs:
        spam_filter.for_user(user).undo(run)
    _mark_in_log(spam_filter, {entry: entry.label for entry in decision.tests})
    was_spam = decision.label == SPAM
    # Only what was junk goes back to Junk. Mail that was merely set aside is safer in the inbox.
    entries = [entry for entry in decision.moves.moved if was_spam or (entry.label or entry.verdict) == SPAM]
    return _refile(entries, accounts, not was_spam, is_decided=False)


def _refile(entries: Iterable[Entry], accounts: Accounts, to_junk: bool, is_decided: bool) -> Moves:
    by_account, moves = defaultdict[str, list[Entry]](list), Moves()
    for entry in entries:
        by_account[entry.account].append(entry)
    by_account.pop("", None)
    for name, own in by_account.items():
        try:
            if opened := accounts(name):
                digests = [entry.copy_digest for entry in own]
                tests = {entry.copy_digest for entry in own if is_test(entry)}
                with opened as account:
                    moved, missing = moving.refile(account, digests, tests, to_junk, is_decided)
                for entry in own:
                    if entry.copy_digest in moved:
                        moves.moved.append(entry)
                    elif entry.copy_digest in missing:
                        moves.missing += 1
                    else:
                        moves.in_place += 1
        except (SpamnbError, OSError) as error:
            moves.troubles.append(f"{name}: {describe(error)}")
    return moves
