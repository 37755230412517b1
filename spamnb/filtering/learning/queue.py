"""A folder of moved mail that waits to be learned, so that a mail server never waits for a learner."""

import os
import re
from contextlib import suppress

from spamnb.errors import InputError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning.report import Report
from spamnb.filtering.learning.training import Training
from spamnb.filtering.mail import TokenizedMessage, tokenized
from spamnb.message import limits
from spamnb.sources import trees
from spamnb.sources.items import Item
from spamnb.store.ledger import Layer
from spamnb.store.location import Location
from spamnb.store.site import checked_name

SET_ASIDE = "could not be read, so it was set aside"
_WAITING = re.compile(r"(\d+)-.*\.(?:ham|spam)")
_FOR_A_USER = re.compile(r"\.user\.(?:ham|spam)$")
_UNREADABLE = re.compile(r"(\d+)-.*\.unreadable")
_SHARED_FOLDER = "/var/lib/spamnb/queue"
_BATCH = 2000


def folder_of(location: Location) -> str:
    """Return a store's queue. It lies beside an SQLite file, where ``chmod 640 spamnb.db*`` does not reach it."""
    folder, name = os.path.split(location.path)
    return os.path.join(folder, f"queue-{name}") if location.path else _SHARED_FOLDER


def contents(folder: str) -> tuple[list[str], list[str]]:
    """Return the names that wait and those set aside, oldest first. A queue out of our reach has none."""
    with suppress(OSError):
        return _names(folder, _WAITING), _names(folder, _UNREADABLE)
    return [], []


def _names(folder: str, pattern: re.Pattern[str]) -> list[str]:
    numbered = [(int(match[1]), name) for name in os.listdir(folder) if (match := pattern.fullmatch(name))]
    return [name for _, name in sorted(numbered)]


def drain(handle: StoreHandle, folder: str) -> Report:
    """Learn the queue's files as corrections, and delete them. One that cannot be read is renamed ``*.unreadable``.

    One named ``*.user.spam`` or ``*.user.ham`` starts with a line that names the user whose layer it is for. A file is
    deleted only once it is learned, and learning it again after a crash changes nothing.
    """
    with handle.writable_layer(create=True) as layer:
        return _drain(layer, folder)


def _drain(shared: Layer, folder: str) -> Report:
    report, runs = Report(), dict[str | None, Training]()
    while names := _names(folder, _WAITING):
        by_user: dict[str | None, dict[str, TokenizedMessage | None]] = {}
        for path in (os.path.join(folder, name) for name in names[:_BATCH]):
            try:
                user, message = _read(path)
                by_user.setdefault(shared.user if user is None else user, {})[path] = message
            except FileNotFoundError:
                if os.path.lexists(path):  # a broken link; otherwise another learner has taken it
                    _set_aside(path, report)
            except (OSError, InputError):
                _set_aside(path, report)
        for user, read in by_user.items():
            run = runs.setdefault(user, Training(shared._replace(user=user), "moves in a mail client"))
            run.learn(list(filter(None, read.values())), is_last=True)
            for path in read:
                with suppress(FileNotFoundError):
                    os.remove(path)
            run.catch_up()
    for run in runs.values():
        report.add(run.report)
    return report


def _read(path: str) -> tuple[str | None, TokenizedMessage | None]:
    with trees.open_file(path) as file:
        user = os.fsdecode(file.readline(1000).rstrip(b"\n")) if _FOR_A_USER.search(path) else None
        raw = file.read(limits.MESSAGE_BYTES)
    message = tokenized(Item("moved", raw, path.rpartition(".")[2]))._replace(is_correction=True) if raw else None
    if message and message.is_unread:
        raise InputError(message.refusal)
    return checked_name(user), message


def _set_aside(path: str, report: Report) -> None:
    os.rename(path, f"{path}.unreadable")
    report.refused.append((f"{path}.unreadable", SET_ASIDE))
