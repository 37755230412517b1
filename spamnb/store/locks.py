"""Named locks on a store, for work that spans many transactions. A crash releases them."""

import sqlite3
import zlib
from collections.abc import Callable, Iterator
from contextlib import closing, contextmanager
from os import path

from spamnb.store import drivers
from spamnb.store.location import Location

# A plain SET would fail on a server that is too old to have one of the settings.
_MAY_IDLE = """SELECT set_config(name, '0', true) FROM pg_settings
    WHERE name IN ('idle_in_transaction_session_timeout', 'transaction_timeout')"""


class BusyError(Exception):
    """Someone else holds the lock."""


@contextmanager
def holding(location: Location, name: str, patience: float) -> Iterator[Callable[[], None]]:
    """Hold a lock against other threads and processes. Raises BusyError after ``patience`` seconds of waiting.

    A server that ends the lock's session releases it. The function that this gives then raises StoreError.
    """
    key = zlib.crc32(name.encode(errors="replace"))
    with drivers.plain_errors(location):
        if location.url:
            connection = drivers.connect(location, read_only=False)
            # A pooler such as PgBouncer may share a session between clients, but never a transaction.
            take = f"""BEGIN ISOLATION LEVEL READ COMMITTED; {_MAY_IDLE};
                SET LOCAL lock_timeout = {int(1000 * patience)}; SELECT pg_advisory_xact_lock({key})"""
        else:  # an empty database is a lock that works wherever SQLite does
            folder, store = path.split(location.path)
            connection = sqlite3.connect(
                path.join(folder, f"lock-{store}-{key:08x}"), timeout=patience, isolation_level=None
            )
            take = "BEGIN EXCLUSIVE"

    def require_held() -> None:
        with drivers.plain_errors(location):
            connection.execute("SELECT 1")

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
        yield require_held
