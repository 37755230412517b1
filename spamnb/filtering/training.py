"""Learning and forgetting: which messages change a store, and the record of the run that changed it."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from spamnb.filtering import fitting
from spamnb.filtering.fitting import Change, Part
from spamnb.filtering.tokenized import TokenizedMessage
from spamnb.labels import HAM
from spamnb.store import bulk, ledger
from spamnb.store.database import Database
from spamnb.store.history import History
from spamnb.store.ledger import Ledger, StoredMessage
from spamnb.tokens import tokenizer

_BATCH = 10_000  # messages to a transaction


@dataclass
class Report:
    """What a training run did with its messages."""

    ham: int = 0
    spam: int = 0
    moved: int = 0
    """They had been learned under the other label."""
    relearned: int = 0
    """They had been learned by an older tokenizer."""
    known: int = 0
    conflicts: list[str] = field(default_factory=list)
    """The sources of those that were left alone, because a correction gave them the other label."""
    contradictions: list[str] = field(default_factory=list)
    """The sources of those that this run gave both labels. They are learned as ham, the safer mistake."""
    replayed: bool = False
    run: int | None = None
    """Its number in the history, if it changed anything."""
    given: int = 0
    unreadable: list[str] = field(default_factory=list)
    """The files of a queue that were set aside."""


class Training:
    """One run. Each batch is learned wholly or not at all."""

    def __init__(self, database: Database, description: str, force: bool = False) -> None:
        self._database, self._description, self._force = database, description, force
        self._labels: dict[str, str] = {}
        self.report = Report()

    def learn(self, messages: Sequence[TokenizedMessage], is_last: bool = False) -> None:
        """Learn one batch. Only the last can end with a replay."""
        self.report.given += len(messages)
        with ledger.writing(self._database) as store:
            change = self._change(store, self._distinct(messages))
            last = Part.ONLY_MESSAGE if self.report.given == 1 else Part.LAST_BATCH
            self.report.replayed = fitting.apply(store, change, last if is_last else Part.BATCH)

    def finish(self) -> Report:
        """End a run whose last batch could not be known in advance."""
        with ledger.writing(self._database) as store:
            self.report.replayed = fitting.apply(store, Change(), Part.LAST_BATCH)
        return self.report

    def _distinct(self, messages: Sequence[TokenizedMessage]) -> dict[str, TokenizedMessage]:
        chosen = {}
        for message in messages:
            earlier = self._labels.get(message.digest)
            if earlier == message.label:
                self.report.known += 1
                continue
            if earlier and not message.is_correction:
                self.report.contradictions.append(message.source)
                if earlier == HAM:
                    continue
            chosen[message.digest] = message
            self._labels[message.digest] = message.label
        return chosen

    def _change(self, store: Ledger, messages: dict[str, TokenizedMessage]) -> Change:
        report, stored = self.report, store.find(messages)
        ham, spam, moved = report.ham, report.spam, report.moved
        removed, added, confirmed = [], [], []
        for message in messages.values():
            old = stored.get(message.digest)
            if old is None:
                report.ham += message.label == HAM
                report.spam += message.label != HAM
            elif old.label != message.label:
                if old.is_correction and not (message.is_correction or self._force):
                    report.conflicts.append(message.source)
                    continue
                report.moved += 1
            elif old.tokenizer_version < tokenizer.VERSION:
                report.relearned += 1
                message = message._replace(is_correction=message.is_correction or old.is_correction)
            else:
                report.known += 1
                if message.is_correction and not old.is_correction:
                    confirmed.append(old)
                continue
            removed += [old] if old else []
            added.append(message)
        if not added and not confirmed:
            return Change()
        history = History(store.connection)
        report.run = report.run or history.start(self._description)
        history.record(report.run, report.ham - ham, report.spam - spam, report.moved - moved, removed + confirmed)
        store.put_messages(old._replace(is_correction=True, run=report.run) for old in confirmed)
        return Change(removed, [_stored(message, report.run) for message in added])


def _stored(message: TokenizedMessage, run: int) -> StoredMessage:
    return StoredMessage(
        **message._replace(source=bulk.storable(message.source))._asdict(),
        learned_at=time.time(),
        run=run,
        first_score=None,
        score=None,
        step=0.0,
        tokenizer_version=tokenizer.VERSION,
    )


def train(
    database: Database,
    messages: Iterable[TokenizedMessage],
    description: str,
    force: bool = False,
    advance: Callable[[int], object] = int,
) -> Report:
    """Learn messages as one run, a batch to a transaction. ``advance`` is told of each."""
    training, batch = Training(database, description, force), list[TokenizedMessage]()
    for message in messages:
        if len(batch) == _BATCH:
            training.learn(batch)
            batch = []
        batch.append(message)
        advance(1)
    if batch:
        training.learn(batch, is_last=True)
    return training.report


def learn_if_new(database: Database, message: TokenizedMessage, description: str) -> None:
    """Learn the filter's own verdict, which must never move what a person has labelled."""
    with ledger.reading(database) as store:
        is_known = bool(store.find([message.digest]))
    if not is_known:
        train(database, [message], description)


def forget(database: Database, digests: Iterable[str], label: str | None = None) -> int:
    """Take messages out. Return how many of them had been learned, under ``label`` if that is given."""
    wanted = set(digests)
    with ledger.writing(database) as store:
        known = [message for message in store.find(sorted(wanted)).values() if label in (None, message.label)]
        fitting.apply(store, Change(removed=known), Part.LAST_BATCH if len(known) > 1 else Part.ONLY_MESSAGE)
    return len(known)
