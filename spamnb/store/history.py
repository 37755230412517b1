"""The training runs, and what it takes to undo one."""

import time
from collections.abc import Iterable
from typing import NamedTuple

from sqlalchemy import Connection, delete, func, select, update

from spamnb.store import bulk
from spamnb.store.ledger import StoredMessage
from spamnb.store.schema import messages, moves, runs


class Run(NamedTuple):
    id: int
    started_at: float
    description: str
    ham: int
    spam: int
    moved: int
    is_undone: bool


class History:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def start(self, description: str) -> int:
        run = (self._connection.execute(select(func.max(runs.c.id))).scalar() or 0) + 1
        bulk.insert(self._connection, runs, [Run(run, time.time(), bulk.storable(description)[:500], 0, 0, 0, False)])
        return run

    def record(self, run: int, ham: int, spam: int, moved: int, earlier: Iterable[StoredMessage]) -> None:
        """Add to a run's figures, and remember what the messages that it changed were before."""
        added = {"ham": runs.c.ham + ham, "spam": runs.c.spam + spam, "moved": runs.c.moved + moved}
        self._connection.execute(update(runs).where(runs.c.id == run).values(added))
        rows = [
            (old.digest, run, old.run, old.label, old.is_correction, old.is_doubted)
            for old in earlier
            if old.run != run
        ]
        bulk.insert(self._connection, moves, rows, replacing=tuple(moves.c.keys()[2:]))

    def runs(self, most: int | None = None) -> list[Run]:
        """Newest first."""
        return [Run(*row) for row in self._connection.execute(select(runs).order_by(runs.c.id.desc()).limit(most))]

    def take_back(self, run: int) -> tuple[list[StoredMessage], list[StoredMessage]]:
        """Strike a run from the record. Returns its messages as they stand, and as those that it only moved were."""
        execute = self._connection.execute
        earlier = {row.digest: row for row in execute(select(moves).where(moves.c.run == run))}
        current = [StoredMessage(*row) for row in execute(select(messages).where(messages.c.run == run))]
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
        later = execute(select(moves).where(moves.c.earlier_run == run)).all()
        execute(delete(moves).where((moves.c.run == run) | (moves.c.earlier_run == run)))
        relinked = [(row.digest, row.run, *earlier[row.digest][2:]) for row in later if row.digest in earlier]
        bulk.insert(self._connection, moves, relinked)
        execute(update(runs).where(runs.c.id == run).values(is_undone=True))
        return current, restored

    def drop_empty_runs(self) -> None:
        """All but the newest, whose number must not be used again."""
        newest = select(func.max(runs.c.id)).scalar_subquery()
        in_use = select(messages.c.run).union(select(moves.c.earlier_run))
        self._connection.execute(delete(runs).where(runs.c.id.not_in(in_use), runs.c.id < newest))
