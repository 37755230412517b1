"""Keeping SQLite's checkpoints apart from other connections' writes.

Up to 3.51.2, a checkpoint that starts while another connection resets the write-ahead log can corrupt the database
(the "WAL-reset bug" of its wal.html). Any commit may checkpoint, and does so after giving up SQLite's own lock.
"""

import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress

_POLL_SECONDS = 0.005


@contextmanager
def alone(path: str, patience: float) -> Iterator[None]:
    """Hold this around a write or a checkpoint, on an open database. It fails as SQLite does when that is locked."""
    with ExitStack() as held:
        # Not the database's own file, since closing that would drop SQLite's locks on it.
        with suppress(FileNotFoundError, ImportError):  # it has no such log, or this system has no such locks
            import fcntl

            log = held.enter_context(open(f"{os.path.realpath(path)}-wal", "rb", buffering=0))
            deadline = time.monotonic() + patience
            while True:
                with suppress(BlockingIOError):
                    fcntl.flock(log, fcntl.LOCK_EX | fcntl.LOCK_NB)
                    break
                if time.monotonic() > deadline:
                    error = sqlite3.OperationalError("database is locked")
                    error.sqlite_errorcode = sqlite3.SQLITE_BUSY
                    raise error
                time.sleep(_POLL_SECONDS)
        yield
