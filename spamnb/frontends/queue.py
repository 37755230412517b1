"""A folder of moved mail that waits to be learned, so that a mail server never waits for a learner."""

import os
import re
from contextlib import suppress

from spamnb.filtering.lessons import lesson
from spamnb.filtering.training import Report, Training
from spamnb.message import limits
from spamnb.sources.reading import Item
from spamnb.store.database import Database

_NAME = re.compile(r"(\d+)-.*\.(ham|spam)")
_BATCH = 2000


def beside(store_path: str) -> str:
    """The queue of an SQLite store. ``chmod 640 spamnb.db*`` does not reach it."""
    folder, name = os.path.split(store_path)
    return os.path.join(folder, f"queue-{name}")


def waiting(folder: str) -> list[str]:
    """Oldest first. A queue that does not exist, or is someone else's, has nothing for us."""
    with suppress(OSError):
        return _names(folder)
    return []


def _names(folder: str) -> list[str]:
    numbered = [(int(match[1]), name) for name in os.listdir(folder) if (match := _NAME.fullmatch(name))]
    return [name for _, name in sorted(numbered)]


def drain(database: Database, folder: str) -> Report:
    """A file is deleted only once it is learned. Learning it again after a crash changes nothing."""
    training = Training(database, "moves in a mail client")
    while names := _names(folder):
        paths = [os.path.join(folder, name) for name in names[:_BATCH]]
        lessons = []
        for path in paths:
            with open(path, "rb") as file:
                if raw := file.read(limits.MESSAGE_BYTES):
                    lessons.append(lesson(Item("moved", raw, path.rpartition(".")[2]), is_correction=True))
        training.learn(lessons, is_last=len(names) <= _BATCH)
        for path in paths:
            os.remove(path)
    return training.report
