"""A folder of moved mail that waits to be learned, so that a mail server never waits for a learner."""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from spamnb.errors import InputError

if TYPE_CHECKING:
    from spamnb.filtering.tokenized import TokenizedMessage
    from spamnb.filtering.training import Report
    from spamnb.store.database import Database
    from spamnb.store.location import Location

_WAITING = re.compile(r"(\d+)-.*\.(?:ham|spam)")
_SET_ASIDE = re.compile(r"(\d+)-.*\.unreadable")
_SHARED_FOLDER = "/var/lib/spamnb/queue"
_BATCH = 2000


def folder_of(location: "Location") -> str:
    """Return a store's queue. It lies beside an SQLite file, where ``chmod 640 spamnb.db*`` does not reach it."""
    folder, name = os.path.split(location.path)
    return os.path.join(folder, f"queue-{name}") if location.path else _SHARED_FOLDER


def contents(folder: str) -> tuple[list[str], list[str]]:
    """Return the names that wait and those set aside, oldest first. A queue out of our reach has none."""
    with suppress(OSError):
        return _names(folder, _WAITING), _names(folder, _SET_ASIDE)
    return [], []


def _names(folder: str, pattern: re.Pattern[str]) -> list[str]:
    numbered = [(int(match[1]), name) for name in os.listdir(folder) if (match := pattern.fullmatch(name))]
    return [name for _, name in sorted(numbered)]


def drain(database: "Database", folder: str) -> "Report":
    """Learn the queue's files as corrections, and delete them. One that cannot be read is renamed ``*.unreadable``.

    A file is deleted only once it is learned, and learning it again after a crash changes nothing.
    """
    from spamnb.filtering.training import Training

    training = Training(database, "moves in a mail client")
    while names := _names(folder, _WAITING):
        read = {}
        for path in (os.path.join(folder, name) for name in names[:_BATCH]):
            try:
                read[path] = _read(path)
            except FileNotFoundError:
                if os.path.lexists(path):  # a broken link; otherwise another learner has taken it
                    _set_aside(path, training.report)
            except (OSError, InputError):
                _set_aside(path, training.report)
        training.learn(list(filter(None, read.values())), is_last=len(names) <= _BATCH)
        for path in read:
            with suppress(FileNotFoundError):
                os.remove(path)
    return training.report


def _read(path: str) -> "TokenizedMessage | None":
    from spamnb.filtering.tokenized import tokenized
    from spamnb.message import limits
    from spamnb.sources import trees
    from spamnb.sources.items import Item

    with trees.open_file(path) as file:
        raw = file.read(limits.MESSAGE_BYTES)
    message = tokenized(Item("moved", raw, path.rpartition(".")[2]), is_correction=True) if raw else None
    if message and not message.tokens:
        raise InputError("cannot be read")
    return message


def _set_aside(path: str, report: "Report") -> None:
    os.rename(path, f"{path}.unreadable")
    report.unreadable.append(f"{path}.unreadable")
