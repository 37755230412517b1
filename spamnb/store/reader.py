"""Reading counts through the driver alone. SQLAlchemy takes longer to import than a message takes to classify."""

import os
import time
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from functools import cached_property
from typing import Any, cast

from spamnb.errors import StoreError
from spamnb.model.counts import TokenRow
from spamnb.store import drivers, formats
from spamnb.store.location import Location
from spamnb.store.site import Site
from spamnb.store.state import State

SHARED_LAYER = 0
"""The shared store's number, in the tables that it has in common with the users."""
_QUERY_SIZES = (512, 64, 8, 1)  # few distinct statements, so that each is compiled only once
_SHORTEST_TIME_OUT_SECONDS = 2  # that PostgreSQL's driver allows for connecting
_REST_SECONDS = 15


class Snapshot:
    """One layer's state and its ``TokenCounts``, within one transaction on a DB-API connection."""

    def __init__(self, connection: Any, location: Location, layer: int | None = None) -> None:
        """``layer`` is a user's number, or None for the shared store."""
        self._connection, self._location, self.layer = connection, location, layer
        # The layer is a parameter, so that a thousand users share each compiled statement.
        self._within, self._key = ("TRUE", []) if layer is None else ("layer = ?", [layer])
        self._prefix = "" if layer is None else "user_"

    def of_layer(self, layer: int | None) -> "Snapshot":
        return Snapshot(self._connection, self._location, layer)

    def shared(self) -> "Snapshot":
        return self.of_layer(None)

    def _cursor(self, query: str, *parameters: object) -> Any:
        return self._connection.execute(query.replace("?", "%s") if self._location.url else query, parameters)

    def _fetch(self, query: str, *parameters: object) -> list[Any]:
        return list(self._cursor(query, *parameters).fetchall())

    def _setting(self, name: str) -> str:
        rows = self._fetch(
            f"SELECT value FROM {self._prefix}settings WHERE {self._within} AND name = ?", *self._key, name
        )
        return rows[0][0] if rows else ""

    @cached_property
    def _has_layers(self) -> bool:
        return self._format >= formats.FIRST_WITH_USERS

    @cached_property
    def _format(self) -> str:
        return str(self._fetch("SELECT version_num FROM alembic_version")[0][0])

    def has_sorter(self) -> bool:
        """Whether any layer has one."""
        return self._format >= formats.FIRST_WITH_SORTERS and bool(self._fetch("SELECT 1 FROM sorters LIMIT 1"))

    def sorter_summary(self, layer: int) -> str | None:
        rows = self._fetch("SELECT summary FROM sorters WHERE layer = ?", layer) if self.has_sorter() else []
        return rows[0][0] if rows else None

    def sorter_rows(self, layer: int, tokens: Sequence[str]) -> dict[str, bytes]:
        return dict(self._of_tokens("token, cells", "sorter_tokens", "layer = ?", [layer], tokens))

    def sorter_knows(self, layer: int, digest: str) -> bool:
        return bool(self._fetch("SELECT 1 FROM sorter_messages WHERE layer = ? AND digest = ?", layer, digest))

    def generation(self) -> str:
        """A mark that is new after every write to this layer."""
        return self._setting("generation")

    def site(self) -> Site:
        return Site.from_json(self.shared()._setting("site") or "{}")

    def state(self, salvage: bool = False) -> State:
        if self.layer is None:
            drivers.require_format(self._connection, self._location)
        query = f"SELECT name, value FROM {self._prefix}settings WHERE {self._within}"
        return State.from_settings(self._fetch(query, *self._key), salvage)

    def layer_of(self, user: str) -> int | None:
        rows = self._fetch("SELECT id FROM users WHERE name = ?", user) if self._has_layers else []
        return rows[0][0] if rows else None

    def correction(self, digests: Sequence[str]) -> str | None:
        """The label that a correction gave to the message with these digests."""
        query = f"SELECT label FROM {self._prefix}messages WHERE {self._within} AND is_correction"
        marks = ", ".join("?" * len(digests))
        return next((label for (label,) in self._fetch(f"{query} AND digest IN ({marks})", *self._key, *digests)), None)

    @cached_property
    def has_senders(self) -> bool:
        query = "SELECT 1 FROM senders WHERE layer IN (?, ?) LIMIT 1"
        return (self.layer is not None or self._has_layers) and bool(
            self._fetch(query, SHARED_LAYER, self.layer or SHARED_LAYER)
        )

    def senders(self, entries: Sequence[str]) -> list[tuple[bool, str, str]]:
        """Those of these entries that the shared store or this layer has: whether each is the user's, and its kind."""
        marks = ", ".join("?" * len(entries))
        query = f"SELECT layer, entry, kind FROM senders WHERE layer IN (?, ?) AND entry IN ({marks})"
        rows = self._fetch(query, SHARED_LAYER, self.layer or SHARED_LAYER, *entries)
        return [(layer != SHARED_LAYER, entry, kind) for layer, entry, kind in rows]

    def rows(self, tokens: Sequence[str]) -> list[TokenRow]:
        return self._of_tokens("token, ham, spam, weight", f"{self._prefix}tokens", self._within, self._key, tokens)

    def _of_tokens(self, columns: str, table: str, within: str, key: list[int], tokens: Sequence[str]) -> list[Any]:
        select = f"SELECT {columns} FROM"
        if self._location.url:
            return self._fetch(f"{select} {table} WHERE token = ANY(?) AND {within}", list(tokens), *key)
        rows: list[Any] = []
        start = 0
        for size in _QUERY_SIZES:
            wanted = f"WITH wanted(text) AS (VALUES {','.join(['(?)'] * size)})"
            query = f"{wanted} {select} wanted CROSS JOIN {table} WHERE token = text AND {within}"
            while len(tokens) - start >= size:
                rows += self._connection.execute(query, [*tokens[start : start + size], *key]).fetchall()
                start += size
        return rows

    def all_rows(self) -> Iterable[TokenRow]:
        query = f"SELECT token, ham, spam, weight FROM {self._prefix}tokens WHERE {self._within}"
        return cast(Iterable[TokenRow], self._cursor(query, *self._key))

    def add(self, changes: Iterable[TokenRow]) -> None:
        raise StoreError(f"the store {self._location} was opened read-only")

    def replace(self, rows: Iterable[TokenRow]) -> None:
        raise StoreError(f"the store {self._location} was opened read-only")


class Reader:
    """A read-only connection that never waits for a writer, and opens itself again when it must."""

    def __init__(self, location: Location) -> None:
        self.location = location
        self._connection: Any = None
        self._opened_as: object = None
        self._rests_until = 0.0

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        try:
            with drivers.plain_errors(self.location):
                self._begin()
                yield Snapshot(self._connection, self.location)
                self._connection.execute("COMMIT")
        except BaseException as error:
            if isinstance(error, drivers.SilentStoreError):
                self._rests_until = time.monotonic() + _REST_SECONDS
            self.close()
            raise

    def _begin(self) -> None:
        begin = drivers.begin_reading(self.location)
        if self._connection is not None and self._opened_as == self._identity():
            # This fails if the server has restarted since the last use.
            try:
                with drivers.plain_errors(self.location):
                    self._connection.execute(begin)
                return
            except drivers.SilentStoreError:
                raise
            except StoreError:
                pass
        self.close()
        self._opened_as = self._identity()
        self._connection = self._connect()
        if self.location.path:
            self._connection.execute("PRAGMA cache_size = -32768")
        self._connection.execute(begin)
        drivers.require_format(self._connection, self.location)

    def _connect(self) -> Any:
        """After a time-out this fails at once for a while, or each message would wait for those before it too."""
        if (started := time.monotonic()) < self._rests_until:
            raise StoreError(f"the store {self.location} did not answer a moment ago, and will be tried again soon")
        try:
            return drivers.connect(self.location, read_only=True, is_urgent=True)
        except Exception:
            if self.location.url and time.monotonic() - started >= _SHORTEST_TIME_OUT_SECONDS:
                self._rests_until = time.monotonic() + _REST_SECONDS
            raise

    def _identity(self) -> object:
        """Changes when the file is replaced, and when one that is read as it lies may have been written."""
        if self.location.url or not os.path.exists(self.location.path):
            return None
        found = os.stat(self.location.path)
        return found.st_ino, drivers.is_frozen(self.location) and found.st_mtime_ns

    def close(self) -> None:
        if self._connection is not None:
            self._connection.close()
            self._connection = None
