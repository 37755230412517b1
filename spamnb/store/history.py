"""A layer's training runs, and what it takes to undo one."""

import re
import sys
import time
from collections import defaultdict
from collections.abc import Collection, Iterable
from typing import NamedTuple

from sqlalchemy import func

from spamnb.store import bulk
from spamnb.store.ledger import StoredMessage
from spamnb.store.scope import Scope

_FORGOTTEN = "forgotten mail"


class Run(NamedTuple):
    """A training run, with the numbers of messages that it learned under each label, and moved between them."""

    id: int
    started_at: float
    description: str
    ham: int
    spam: int
    moved: int
    is_undone: bool


class History:
    def __init__(self, scope: Scope) -> None:
        self._scope, self._execute = scope, scope.connection.execute
        self._runs, self._moves = scope.runs, scope.moves

    def _newest(self) -> int:
        return self._execute(self._scope.select(self._runs, func.max(self._runs.c.id))).scalar() or 0

    def start(self, description: str) -> int:
        run = self._newest() + 1
        self._scope.insert(self._runs, [Run(run, time.time(), bulk.storable(description)[:500], 0, 0, 0, False)])
        return run

    def record(self, run: int, ham: int, spam: int, moved: int, earlier: Iterable[StoredMessage]) -> None:
        """Add to a run's figures, and remember what the messages that it changed were before."""
        runs = self._runs.c
        added = {"ham": runs.ham + ham, "spam": runs.spam + spam, "moved": runs.moved + moved}
        self._execute(self._scope.update(self._runs).where(runs.id == run).values(added))
        rows = [
            (old.digest, run, old.run, old.label, old.is_correction, old.is_doubted)
            for old in earlier
            if old.run != run
        ]
        self._scope.insert(
            self._moves, rows, replacing=("earlier_run", "earlier_label", "was_correction", "was_doubted")
        )

    def runs(self, most: int | None = None) -> list[Run]:
        """Newest first."""
        query = self._scope.select(self._runs).order_by(self._runs.c.id.desc()).limit(most and min(most, sys.maxsize))
        return [Run(*row) for row in self._execute(query)]

    def size_of(self, run: int) -> int:
        """How many messages ``take_back`` would return. The run's own figures leave out some, and outlast others."""
        messages = self._scope.messages
        return int(self._execute(self._scope.select(messages, func.count()).where(messages.c.run == run)).scalar_one())

    def take_back(self, run: int) -> tuple[list[StoredMessage], list[StoredMessage]]:
        """Strike a run from the record. Return its messages as they stand, and as those that it only moved were."""
        scope, execute, moves = self._scope, self._execute, self._moves
        earlier = {row.digest: row for row in execute(scope.select(moves).where(moves.c.run == run))}
        current = [
            StoredMessage(*row) for row in execute(scope.select(scope.messages).where(scope.messages.c.run == run))
        ]
        restored = [
            message._replace(
                run=was.earlier_run,
                label=was.earlier_label,
                is_correction=was.was_correction,
                is_doubted=was.was_doubted,
            )
            for message in current
            if (was := earlier.get(message.digest))
        ]
        # A later run that changed one of these messages again now follows on from what came before this one.
        later = execute(scope.select(moves).where(moves.c.earlier_run == run)).all()
        execute(scope.delete(moves).where((moves.c.run == run) | (moves.c.earlier_run == run)))
        scope.insert(moves, [(row.digest, row.run, *earlier[row.digest][2:]) for row in later if row.digest in earlier])
        execute(scope.update(self._runs).where(self._runs.c.id == run).values(is_undone=True))
        return current, restored

    def erase_names(self, forgotten: Collection[StoredMessage]) -> None:
        """Take the names of messages that are about to be forgotten out of the runs' descriptions."""
        scope, messages, moves = self._scope, self._scope.messages.c, self._moves.c
        digests, sources = {each.digest for each in forgotten}, {each.source for each in forgotten}
        held = defaultdict[int, set[str]](set)
        for query in (
            scope.select(scope.messages, messages.run, messages.digest),
            scope.select(self._moves, moves.earlier_run, moves.digest),
        ):
            for run, digest in self._execute(query):
                held[run].add(digest)
        for run in self.runs():
            text = run.description
            if run.id in held and held[run.id] <= digests:
                text = _FORGOTTEN
            for source in (each for each in sources if each in text and not each.isalpha()):  # a word names a front end
                text = re.sub(rf"(?<![^\s']){re.escape(source)}(?![^\s'])", f"({_FORGOTTEN})", text)
            if text != run.description:
                self._execute(scope.update(self._runs).where(self._runs.c.id == run.id).values(description=text))

    def drop_empty_runs(self) -> None:
        """All but the newest, whose number must not be used again."""
        scope, number = self._scope, self._runs.c.id
        in_use = scope.select(scope.messages, scope.messages.c.run).union(
            scope.select(self._moves, self._moves.c.earlier_run)
        )
        self._execute(scope.delete(self._runs).where(number.not_in(in_use), number < self._newest()))
