"""A folder of moved mail that waits to be learned, so that a mail server never waits for a learner."""

import os
import re
from contextlib import suppress
from typing import TYPE_CHECKING

from spamnb.errors import InputError

if TYPE_CHECKING:
    from spamnb.filtering.tokenized import TokenizedMessage
    from spamnb.filtering.training import Report
    from spamnb.store.ledger import Layer
    from spamnb.store.location import Location

_WAITING = re.compile(r"(\d+)-.*\.(?:ham|spam)")
_FOR_A_USER = re.compile(r"\.user\.(?:ham|spam)$")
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


def drain(shared: "Layer", folder: str) -> "Report":
    """Learn the queue's files as corrections, and delete them. One that cannot be read is renamed ``*.unreadable``.

    One named ``*.user.spam`` or ``*.user.ham`` starts with a line that names the user whose layer it is for. A file is
    deleted only once it is learned, and learning it again after a crash changes nothing.
    """
    from spamnb.filtering.training import Report, Training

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
    for name in ("ham", "spam", "moved", "relearned", "known", "given"):
        setattr(report, name, sum(getattr(run.report, name) for run in runs.values()))
    report.tests = [source for run in runs.values() for source in run.report.tests]
    return report


def _read(path: str) -> "tuple[str | None, TokenizedMessage | None]":
    from spamnb.filtering.tokenized import tokenized
    from spamnb.message import limits
    from spamnb.sources import trees
    from spamnb.sources.items import Item
    from spamnb.store.site import checked_name

    with trees.open_file(path) as file:
        user = os.fsdecode(file.readline(1000).rstrip(b"\n")) if _FOR_A_USER.search(path) else None
        raw = file.read(limits.MESSAGE_BYTES)
    message = tokenized(Item("moved", raw, path.rpartition(".")[2]))._replace(is_correction=True) if raw else None
    if message and not (message.tokens or message.name):
        raise InputError("cannot be read")
    return checked_name(user), message


def _set_aside(path: str, report: "Report") -> None:
    os.rename(path, f"{path}.unreadable")
    report.unreadable.append(f"{path}.unreadable")
