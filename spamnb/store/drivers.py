"""Plain DB-API connections to a store, and their failures in plain words."""

import os
import sqlite3
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from spamnb.errors import EmptyStoreError, StoreError, describe, require_extra
from spamnb.store import permissions
from spamnb.store.formats import FORMATS
from spamnb.store.location import Location

_READER_PATIENCE_SECONDS = 3
WRITER_PATIENCE_SECONDS = 900  # long enough to outwait the refit of a very large store
START_AGAIN = "move it away with its -wal and -shm files, then import a backup or train again"
_DAMAGED = f"is damaged; {START_AGAIN}"
_SIGNS_OF_DAMAGE = ("no such", "Could not decode", "unsupported file format")  # these have no error code of their own
_OUR_TABLES = {"categorical_models", "imap_verdicts"}  # other programs use Alembic too
_SQLITE_CAUSES = {
    sqlite3.SQLITE_NOTADB: f"is damaged, or is not a spamnb store; if it was one, {START_AGAIN}",
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_FULL: "cannot grow: the disk is full",
    sqlite3.SQLITE_IOERR: "met a disk error: the disk may be full, or over its quota",
    sqlite3.SQLITE_BUSY: "is locked by another program",
    sqlite3.SQLITE_READONLY: "is read-only",
    sqlite3.SQLITE_CANTOPEN: "cannot be opened",
}


class SilentStoreError(StoreError):
    """A server did not answer in time."""


def require_postgresql() -> None:
    require_extra("psycopg", "postgresql", "a PostgreSQL store")


def connect(location: Location, read_only: bool, is_urgent: bool = False) -> Any:
    """A connection that starts no transaction by itself. ``is_urgent`` says that mail waits for it."""
    if location.url:
        require_postgresql()
        from spamnb.store import postgresql

        try:
            return postgresql.connect(location, is_urgent)
        except UnicodeError as error:
            # Only the codec for host names raises the base class, or names itself.
            is_host = getattr(error, "encoding", "idna") == "idna"
            cause = "an impossible host name" if is_host else "bytes that are not UTF-8; write % as %25"
            raise StoreError(f"the URL of the store {location} has {cause}") from None  # the error holds the password
    permissions.require_readable(location.path)
    options = "mode=rw" if not read_only else "immutable=1" if is_frozen(location) else "mode=ro"
    path = location.path.replace("%", "%25").replace("?", "%3f").replace("#", "%23").replace(os.sep, "/")
    return sqlite3.connect(
        f"file:///{path.lstrip('/')}?{options}",
        uri=True,
        timeout=_READER_PATIENCE_SECONDS if read_only else WRITER_PATIENCE_SECONDS,
        isolation_level=None,
        check_same_thread=False,
    )


def refuses_writes(connection: Any, location: Location) -> bool:
    """Whether this is a read-only session of PostgreSQL, as on a standby. Servers say so from version 14."""
    settings = ("in_hot_standby", "default_transaction_read_only") if location.url else ()
    return any(connection.info.parameter_status(name) == "on" for name in settings)


def is_frozen(location: Location) -> bool:
    """Whether to read the file as it lies, because its side files are gone and are not ours to make.

    With no -wal file nobody is writing, and the main file holds everything. Side files that a guest made would
    lock the owner out.
    """
    return not permissions.side_files(location.path) and not permissions.may_make_side_files(location.path)


def begin_reading(location: Location) -> str:
    return "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY" if location.url else "BEGIN"


def stored_format(connection: Any, location: Location) -> str | None:
    """The store's format, or None if the database is still empty. Anything that we must not touch is refused."""
    listing = "pg_tables WHERE schemaname = current_schema()" if location.url else "sqlite_master WHERE type = 'table'"
    column = "tablename" if location.url else "name"
    tables = {name for (name,) in connection.execute(f"SELECT {column} FROM {listing}").fetchall()}
    if not tables:
        return None
    is_ours = "alembic_version" in tables and tables & _OUR_TABLES
    if not (is_ours and (revisions := connection.execute("SELECT version_num FROM alembic_version").fetchall())):
        raise StoreError(f"{location} is some other program's database, not a spamnb store")
    if revisions[0][0] not in FORMATS:
        raise StoreError(f"the store {location} is in the format of a newer release; upgrade spamnb to use it")
    return str(revisions[0][0])


def require_format(connection: Any, location: Location) -> str:
    found = stored_format(connection, location)
    if found is None:
        raise EmptyStoreError(f"the store {location} is empty; run 'spamnb train' first")
    return found


@contextmanager
def plain_errors(location: Location) -> Iterator[None]:
    """Turn a driver's exception, bare or wrapped by SQLAlchemy, into a StoreError."""
    try:
        yield
    except Exception as error:
        cause = getattr(error, "orig", error)
        if isinstance(cause, sqlite3.Error):
            raise StoreError(f"the store {location} {_sqlite_cause(cause, location)}") from error
        if isinstance(cause, UnicodeDecodeError) and cause.object.startswith(b"malformed database schema"):
            raise StoreError(f"the store {location} {_DAMAGED}") from error  # SQLite's message quotes the garbled text
        if "psycopg" in sys.modules and isinstance(cause, sys.modules["psycopg"].Error):
            detail = location.redact(str(cause)).partition("\n")[0]
            kind = (
                SilentStoreError if isinstance(cause, sys.modules["psycopg"].errors.ConnectionTimeout) else StoreError
            )
            raise kind(f"the store {location} failed: {detail}") from None  # the cause may quote the password
        raise


def _sqlite_cause(error: sqlite3.Error, location: Location) -> str:
    code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    is_damaged = any(sign in str(error) for sign in _SIGNS_OF_DAMAGE)
    cause = _SQLITE_CAUSES.get(code) or (_DAMAGED if is_damaged else f"failed: {describe(error)}")
    if code in (sqlite3.SQLITE_READONLY, sqlite3.SQLITE_CANTOPEN):
        return "; ".join([cause, *permissions.diagnose(location.path)[:1]])
    return cause
