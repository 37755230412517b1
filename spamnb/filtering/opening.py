"""The connections to one store, each made when it is first needed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cached_property
from typing import TYPE_CHECKING

from spamnb.errors import StoreError
from spamnb.filtering.scoring import Scorer
from spamnb.store.location import Location

# What writes is imported where it is used, so that a process which only classifies never loads SQLAlchemy.
if TYPE_CHECKING:
    from spamnb.store.database import Database
    from spamnb.store.ledger import Layer
    from spamnb.store.log import Log


class OpenStore:
    """Every user's ``SpamFilter`` on a store shares one. Any method raises StoreError once it is closed."""

    def __init__(self, location: Location, read_only: bool, scratch: bool, patience: int | None) -> None:
        self.location, self.read_only, self._scratch, self._patience = location, read_only, scratch, patience
        self.has_forgotten = False
        self._scorer = Scorer(location)
        self._database: Database | None = None
        self._write_lock = threading.RLock()
        self._is_closed = False

    @property
    def scorer(self) -> Scorer:
        self._require_open()
        return self._scorer

    @cached_property
    def log(self) -> "Log":
        from spamnb.store.log import Log

        return Log(self.location)

    def _require_open(self) -> None:
        if self._is_closed:
            raise StoreError("this SpamFilter is closed")

    def layer(self, user: str | None, create: bool) -> "Layer":
        """Return a layer on the lasting connection, which has migrated the store unless it is read-only."""
        from spamnb.store.database import Database
        from spamnb.store.ledger import Layer

        with self._write_lock:
            self._require_open()
            if self._database is None:
                self._database = Database(self.location, self.read_only, create, self._scratch, self._patience)
            return Layer(self._database, user)

    @contextmanager
    def writing(self, user: str | None, create: bool = False) -> Iterator["Layer"]:
        """Give a layer to one thread at a time. Only with ``create`` may that make the store."""
        if self.read_only:
            raise StoreError(f"the store {self.location} was opened read-only")
        with self._write_lock:
            yield self.layer(user, create)

    @contextmanager
    def reading(self, user: str | None) -> Iterator["Layer"]:
        """Give a layer on a connection of its own, which migrates nothing and waits for no writer."""
        from spamnb.store.database import Database
        from spamnb.store.ledger import Layer

        self._require_open()
        with Database(self.location, read_only=True) as database:
            yield Layer(database, user)

    def prepare_to_fork(self) -> bool:
        """Return whether workers may be forked. They must inherit no connection."""
        if self._database is None:
            self._scorer.close()
        return self._database is None

    def release(self) -> None:
        """Drop the connections. If anything was forgotten, an SQLite file is first rewritten without it."""
        with self._write_lock:
            self._scorer.close()
            if database := self._database:
                self._database = None
                if self.has_forgotten:
                    self.has_forgotten = False
                    # Deleted rows are overwritten, but only rewriting the file clears the copies that pages keep.
                    with suppress(StoreError):
                        database.compact()
                database.close()

    def close(self) -> None:
        with self._write_lock:
            self._is_closed = True
            self.release()
