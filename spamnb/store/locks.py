"""Named locks on a store, for work that spans many transactions. A crash releases them."""

import sqlite3
import zlib
from collections.abc import Iterator
from contextlib import closing, contextmanager
from os import path

from spamnb.store import drivers
from spamnb.store.location import Location


class BusyError(Exception):
    """Someone else holds the lock."""


@contextmanager
def holding(location: Location, name: str, patience: float) -> Iterator[None]:
    """Hold a lock against other threads and processes. Raises BusyError after ``patience`` seconds of waiting."""
    key = zlib.crc32(name.encode(errors="replace"))
    with drivers.plain_errors(location):
        if location.url:
            connection = drivers.connect(location, read_only=False)
            take = f"SET lock_timeout = {int(1000 * patience)}; SELECT pg_advisory_lock({key})"
        else:  # an empty database is a lock that works wherever SQLite does
            folder, store = path.split(location.path)
            connection = sqlite3.connect(
                path.join(folder, f"lock-{store}-{key:08x}"), timeout=patience, isolation_level=None
            )
            take = "BEGIN EXCLUSIVE"
    with closing(connection):
        with drivers.plain_errors(location):
            try:
                connection.execute(take)
            except Exception as error:
                if (
                    getattr(error, "sqlstate", None) == "55P03"
                    or getattr(error, "sqlite_errorname", "") == "SQLITE_BUSY"
                ):
                    raise BusyError from error
                raise
        yield
