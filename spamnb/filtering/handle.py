"""A store, and whose layer of it is meant. Every use in ``filtering`` starts from one of these."""

import copy
import os
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, Self

from spamnb.errors import StoreError
from spamnb.filtering.scoring import Content, Judged, Scorer
from spamnb.store.location import Location
from spamnb.store.site import Site, checked_name

# What writes is imported where it is used, so that a process which only classifies never loads SQLAlchemy.
if TYPE_CHECKING:
    from spamnb.store.database import Database
    from spamnb.store.ledger import Layer, Ledger

__all__ = ["Location", "StoreHandle"]


class _Connections:
    """What the handles of all users share."""

    def __init__(self, location: Location) -> None:
        self.scorer = Scorer(location)
        self.database: Database | None = None
        self.write_lock = threading.RLock()
        self.has_forgotten = self.is_closed = False


class StoreHandle:
    """Connects when it is first used. Threads may share one. Once it is closed, its methods raise StoreError."""

    def __init__(
        self,
        path_or_url: str | os.PathLike[str] | None = None,
        *,
        user: str | None = None,
        read_only: bool = False,
        scratch: bool = False,
        patience: int | None = None,
    ) -> None:
        """A ``scratch`` store never waits for the disk. ``patience`` cuts the seconds to wait for another writer."""
        self.location, self.user = Location(path_or_url), checked_name(user)
        self._read_only, self._scratch, self._patience = read_only, scratch, patience
        self._shared = _Connections(self.location)

    def for_user(self, user: str | None) -> "StoreHandle":
        """Return a handle on the same connections for another user, or for nobody. Closing one closes both."""
        other = copy.copy(self)
        other.user = checked_name(user)
        return other

    @property
    def scorer(self) -> Scorer:
        self._require_open()
        return self._shared.scorer

    def site(self) -> Site:
        """Return what the administrator has said about the site."""
        return self.scorer.site()

    def judge(self, content: Content) -> Judged:
        """Return this user's verdict on a message."""
        return self.scorer.judge([content], self.user)[0]

    def layer(self, create: bool = False) -> "Layer":
        """Return the layer on the lasting connection, migrating the store. Only ``create`` may make one."""
        from spamnb.store.database import Database
        from spamnb.store.ledger import Layer

        with self._shared.write_lock:
            self._require_open()
            if self._shared.database is None:
                self._shared.database = Database(self.location, self._read_only, create, self._scratch, self._patience)
            return Layer(self._shared.database, self.user)

    @contextmanager
    def writable_layer(self, create: bool = False) -> Iterator["Layer"]:
        """Like ``layer``, for one thread at a time, and for work that takes several transactions."""
        if self._read_only:
            raise StoreError(f"the store {self.location} was opened read-only")
        with self._shared.write_lock:
            yield self.layer(create)

    @contextmanager
    def writing(self, create: bool = False) -> Iterator["Ledger"]:
        """Give the layer in one transaction. Only ``create`` may make the store, or a layer for the user."""
        from spamnb.store import ledger

        with self.writable_layer(create) as layer, ledger.writing(layer, create) as store:
            yield store

    @contextmanager
    def reading(self) -> Iterator["Ledger"]:
        """Give one view of the layer, on a connection of its own that migrates nothing and waits for no writer."""
        from spamnb.store import ledger
        from spamnb.store.database import Database

        self._require_open()
        with (
            Database(self.location, read_only=True) as database,
            ledger.reading(ledger.Layer(database, self.user)) as store,
        ):
            yield store

    def migrate(self) -> None:
        """Bring the store to this release's format, creating it if need be."""
        with self.writable_layer(create=True):
            pass

    def note_forgetting(self) -> None:
        """Have an SQLite file rewritten when it is released, since its pages keep copies of deleted rows."""
        self._shared.has_forgotten = True

    def prepare_to_fork(self) -> bool:
        """Return whether workers may be forked. They must inherit no connection."""
        if self._shared.database is None:
            self._shared.scorer.close()
        return self._shared.database is None

    def release(self) -> None:
        """Drop the connections. The next use makes new ones."""
        shared = self._shared
        with shared.write_lock:
            shared.scorer.close()
            if database := shared.database:
                shared.database = None
                if shared.has_forgotten:
                    shared.has_forgotten = False
                    with suppress(StoreError):
                        database.compact()
                database.close()

    def close(self) -> None:
        with self._shared.write_lock:
            self._shared.is_closed = True
            self.release()

    def _require_open(self) -> None:
        if self._shared.is_closed:
            raise StoreError("this SpamFilter is closed")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
