"""Reading counts through the driver alone. SQLAlchemy takes longer to import than a message takes to classify."""

import os
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import Any, cast

from spamnb.errors import StoreError
from spamnb.model.counts import TokenRow
from spamnb.store import drivers
from spamnb.store.location import Location
from spamnb.store.state import State

_SELECT_TOKENS = "SELECT token, ham, spam, weight FROM tokens"
_QUERY_SIZES = (512, 64, 8, 1)  # few distinct statements, so that each is compiled only once


class Snapshot:
    """A store's state and its ``TokenCounts``, within one transaction on a DB-API connection."""

    def __init__(self, connection: Any, location: Location) -> None:
        self._connection, self._location = connection, location

    def generation(self) -> str:
        """A mark that is new after every write."""
        rows = self._connection.execute("SELECT value FROM settings WHERE name = 'generation'").fetchall()
        return rows[0][0] if rows else ""

    def state(self, salvage: bool = False) -> State:
        drivers.require_format(self._connection, self._location)
        return State.from_settings(self._connection.execute("SELECT name, value FROM settings").fetchall(), salvage)

    def rows(self, tokens: Sequence[str]) -> list[TokenRow]:
        execute = self._connection.execute
        if self._location.url:
            return list(execute(f"{_SELECT_TOKENS} WHERE token = ANY(%s)", [list(tokens)]).fetchall())
        rows: list[TokenRow] = []
        start = 0
        for size in _QUERY_SIZES:
            query = (
                f"WITH wanted(text) AS (VALUES {','.join(['(?)'] * size)}) {_SELECT_TOKENS}, wanted WHERE token = text"
            )
            while len(tokens) - start >= size:
                rows += execute(query, tokens[start : start + size]).fetchall()
                start += size
        return rows

    def all_rows(self) -> Iterable[TokenRow]:
        return cast(Iterable[TokenRow], self._connection.execute(_SELECT_TOKENS))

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

    @contextmanager
    def snapshot(self) -> Iterator[Snapshot]:
        try:
            with drivers.plain_errors(self.location):
                self._begin()
                yield Snapshot(self._connection, self.location)
                self._connection.execute("COMMIT")
        except BaseException:
            self.close()
            raise

    def _begin(self) -> None:
        begin = drivers.begin_reading(self.location)
        if self._connection is not None and self._opened_as == self._identity():
            # This fails if the server has restarted since the last use.
            with suppress(StoreError), drivers.plain_errors(self.location):
                self._connection.execute(begin)
                return
        self.close()
        self._opened_as = self._identity()
        self._connection = drivers.connect(self.location, read_only=True)
        if self.location.path:
            self._connection.execute("PRAGMA cache_size = -32768")
        self._connection.execute(begin)
        drivers.require_format(self._connection, self.location)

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
