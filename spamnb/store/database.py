"""A store opened through SQLAlchemy: creating it, migrating it, and its transactions."""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import AbstractContextManager, closing, contextmanager, nullcontext, suppress
from typing import Any, Self

from sqlalchemy import Connection, StaticPool, create_engine

from spamnb.errors import StoreError
from spamnb.store import checkpoints, drivers, permissions
from spamnb.store.creating import write_new_store
from spamnb.store.formats import FORMATS
from spamnb.store.location import Location

# Writers take turns, on PostgreSQL as on SQLite. With one lock there can be no deadlock and no lost count.
# At any stricter isolation, a writer would not see what was written while it waited.
_TAKE_TURN = ("BEGIN ISOLATION LEVEL READ COMMITTED", "SELECT pg_advisory_xact_lock(126879363657314)")  # "spamnb"


class Database:
    """Opening for writing creates or migrates the store. Opening read-only changes nothing."""

    def __init__(
        self,
        location: Location,
        read_only: bool = False,
        create: bool = True,
        scratch: bool = False,
        patience: int | None = None,
    ) -> None:
        """A ``scratch`` store never waits for the disk. ``patience`` cuts the seconds to wait for another writer."""
        self.location, self._read_only, self._scratch, self._patience = location, read_only, scratch, patience
        if location.path and not read_only:
            if create and not os.path.exists(location.path):
                with drivers.plain_errors(location):
                    permissions.create(location.path, write_new_store)
            permissions.require_writable(location.path)
        if location.url:
            drivers.require_postgresql()
            options: dict[str, Any] = {"pool_pre_ping": True, "paramstyle": "format", "use_native_hstore": False}
            self._engine = create_engine("postgresql+psycopg://", creator=self._connect, **options)
        else:
            self._engine = create_engine("sqlite://", creator=self._connect, poolclass=StaticPool)
        try:
            self._open(may_be_empty=create and not read_only)
        except BaseException:
            self._engine.dispose()
            raise

    def _open(self, may_be_empty: bool) -> None:
        self._file = self._file_in_place()
        with self.reading() as connection:
            check = drivers.stored_format if may_be_empty else drivers.require_format
            self.format_found = check(driver_of(connection), self.location)
        if not self._read_only:
            self._prepare()

    def _file_in_place(self) -> int | None:
        return os.stat(self.location.path).st_ino if os.path.exists(self.location.path) else None

    def _follow_replacement(self) -> None:
        """A server outlives its store's file. What it wrote to one that has been moved away would be lost."""
        if self._file != self._file_in_place():
            self._engine.dispose()
            try:
                self._open(may_be_empty=False)
            except BaseException:
                self._file = -1  # so that the next use looks again
                raise

    def _connect(self) -> Any:
        connection = drivers.connect(self.location, self._read_only)
        if self._patience:
            setting = "SET lock_timeout" if self.location.url else "PRAGMA busy_timeout"
            connection.execute(f"{setting} = {1000 * self._patience}")
        if self.location.path:
            try:
                connection.execute("PRAGMA cache_size = -32768")
                connection.execute("PRAGMA secure_delete = ON")  # what is forgotten is overwritten
                connection.execute(f"PRAGMA synchronous = {'OFF' if self._scratch else 'FULL'}")
            except sqlite3.Error:
                connection.close()
                raise
        return connection

    def _prepare(self) -> None:
        if self.location.path:
            self._use_write_ahead_log()
            permissions.share_side_files(self.location.path)
        if self.format_found != FORMATS[-1]:
            with self.writing() as connection:
                # Whoever had the lock before us may have done it.
                if drivers.stored_format(driver_of(connection), self.location) != FORMATS[-1]:
                    from spamnb.store.migrate import upgrade

                    upgrade(connection)
            self.format_found = FORMATS[-1]

    def _use_write_ahead_log(self) -> None:
        """So that readers never wait. SQLite does not queue for the lock that this takes, so we do."""
        deadline = time.monotonic() + 60
        with self._connection() as connection:
            while True:
                try:
                    driver_of(connection).execute("PRAGMA journal_mode = WAL").fetchall()
                    return
                except sqlite3.OperationalError as error:
                    if error.sqlite_errorcode & 0xFF != sqlite3.SQLITE_BUSY or time.monotonic() > deadline:
                        raise
                time.sleep(0.05)

    @contextmanager
    def _connection(self) -> Iterator[Connection]:
        self._follow_replacement()
        with drivers.plain_errors(self.location), self._engine.connect() as connection:
            if not self._read_only and drivers.refuses_writes(driver_of(connection), self.location):
                connection.detach()  # it would stay so, while a new session may reach the primary again
            yield connection

    def _alone(self, patience: float | None = None) -> AbstractContextManager[None]:
        patience = patience or self._patience or drivers.WRITER_PATIENCE_SECONDS
        return checkpoints.alone(self.location.path, patience) if self.location.path else nullcontext()

    @contextmanager
    def reading(self) -> Iterator[Connection]:
        """One consistent view of the store."""
        with self._connection() as connection:
            connection.exec_driver_sql(drivers.begin_reading(self.location))
            yield connection

    @contextmanager
    def writing(self) -> Iterator[Connection]:
        """A transaction that happens wholly or not at all, with no other writer beside it."""
        if self._read_only:
            raise StoreError(f"the store {self.location} was opened read-only")
        with self._connection() as connection, self._alone():
            for statement in _TAKE_TURN if self.location.url else ("BEGIN IMMEDIATE",):
                connection.exec_driver_sql(statement)
            yield connection
            connection.commit()

    def compact(self) -> None:
        """Give free space back. The file is rewritten in place, so it keeps its owner and mode."""
        with self._connection() as connection, self._alone():
            if self.location.url:
                driver_of(connection).execute("VACUUM")  # FULL would make readers wait
            else:
                driver_of(connection).execute("VACUUM")
                driver_of(connection).execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()

    def close(self) -> None:
        if self.location.url or self._read_only:
            self._engine.dispose()
            return
        # A user who may only read needs the side files. The last connection to close deletes them, unless it is
        # read-only. Nor does that one empty the log, so we do that first.
        try:
            with suppress(StoreError), self._connection() as connection, self._alone(0.25):
                driver_of(connection).execute("PRAGMA busy_timeout = 250")
                driver_of(connection).execute("PRAGMA wal_checkpoint(TRUNCATE)").fetchall()
            with suppress(StoreError, sqlite3.Error), closing(drivers.connect(self.location, read_only=True)) as last:
                last.execute("PRAGMA schema_version").fetchall()
                permissions.share_side_files(self.location.path)
                self._engine.dispose()
        finally:
            self._engine.dispose()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def driver_of(connection: Connection) -> Any:
    return connection.connection.dbapi_connection
