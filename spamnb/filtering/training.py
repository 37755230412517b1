"""Learning and forgetting: which messages change a store, and the record of the run that changed it."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field

from spamnb.filtering import fitting
from spamnb.filtering.fitting import Change
from spamnb.filtering.lessons import Lesson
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


class Training:
    """One run. Each batch is learned wholly or not at all."""

    def __init__(self, database: Database, description: str, force: bool = False) -> None:
        self._database, self._description, self._force = database, description, force
        self._labels: dict[str, str] = {}
        self._given = 0
        self.report = Report()

    def learn(self, lessons: Sequence[Lesson], is_last: bool = False) -> None:
        self._given += len(lessons)
        with ledger.writing(self._database) as store:
            change = self._change(store, self._distinct(lessons))
            is_bulk = self._given != 1 or not is_last
            self.report.replayed = fitting.apply(store, change, is_bulk, is_last)

    def finish(self) -> Report:
        """End a run whose last batch could not be known in advance."""
        with ledger.writing(self._database) as store:
            self.report.replayed = fitting.apply(store, Change(), is_bulk=True)
        return self.report

    def _distinct(self, lessons: Sequence[Lesson]) -> dict[str, Lesson]:
        chosen = {}
        for lesson in lessons:
            earlier = self._labels.get(lesson.digest)
            if earlier == lesson.label:
                self.report.known += 1
                continue
            if earlier and not lesson.is_correction:
                self.report.contradictions.append(lesson.source)
                if earlier == HAM:
                    continue
            chosen[lesson.digest] = lesson
            self._labels[lesson.digest] = lesson.label
        return chosen

    def _change(self, store: Ledger, lessons: dict[str, Lesson]) -> Change:
        report, stored = self.report, store.find(lessons)
        ham, spam, moved = report.ham, report.spam, report.moved
        removed, added, confirmed = [], [], []
        for lesson in lessons.values():
            old = stored.get(lesson.digest)
            if old is None:
                report.ham += lesson.label == HAM
                report.spam += lesson.label != HAM
            elif old.label != lesson.label:
                if old.is_correction and not (lesson.is_correction or self._force):
                    report.conflicts.append(lesson.source)
                    continue
                report.moved += 1
            elif old.tokenizer_version < tokenizer.VERSION:
                report.relearned += 1
                lesson = lesson._replace(is_correction=lesson.is_correction or old.is_correction)
            else:
                report.known += 1
                if lesson.is_correction and not old.is_correction:
                    confirmed.append(old)
                continue
            removed += [old] if old else []
            added.append(lesson)
        if not added and not confirmed:
            return Change()
        history = History(store.connection)
        report.run = report.run or history.start(self._description)
        history.record(report.run, report.ham - ham, report.spam - spam, report.moved - moved, removed + confirmed)
        store.put_messages(old._replace(is_correction=True, run=report.run) for old in confirmed)
        return Change(removed, [_stored(lesson, report.run) for lesson in added])


def _stored(lesson: Lesson, run: int) -> StoredMessage:
    return StoredMessage(
        **lesson._replace(source=bulk.storable(lesson.source))._asdict(),
        learned_at=time.time(),
        run=run,
        first_score=None,
        score=None,
        step=0.0,
        tokenizer_version=tokenizer.VERSION,
    )


def train(database: Database, lessons: Iterable[Lesson], description: str, force: bool = False) -> Report:
    training, batch = Training(database, description, force), list[Lesson]()
    for lesson in lessons:
        if len(batch) == _BATCH:
            training.learn(batch)
            batch = []
        batch.append(lesson)
    if batch:
        training.learn(batch, is_last=True)
    return training.report


def learn_if_new(database: Database, lesson: Lesson, description: str) -> None:
    """For the filter's own verdict, which must never move what a person has labelled."""
    with ledger.reading(database) as store:
        is_known = bool(store.find([lesson.digest]))
    if not is_known:
        train(database, [lesson], description)


def forget(database: Database, digests: Iterable[str], label: str | None = None) -> int:
    """Returns how many of the messages had been learned, under ``label`` if that is given."""
    wanted = set(digests)
    with ledger.writing(database) as store:
        known = [message for message in store.find(sorted(wanted)).values() if label in (None, message.label)]
        fitting.apply(store, Change(removed=known), is_bulk=len(known) > 1)
    return len(known)
