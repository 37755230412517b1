"""A folder of moved mail that waits to be learned, so that a mail server never waits for a learner.

A file is named ``NUMBER-ANYTHING.KIND``. Besides ``ham`` and ``spam``, the kind is ``left`` for mail that left Junk,
which is ham unless the same bytes follow as ``copied``. With ``.user`` or ``.by`` before the kind, its first line names
the user whose layer it is for, or who moved it.
"""

import os
import re
import time
from collections.abc import Callable
from contextlib import suppress
from itertools import chain
from typing import NamedTuple

from spamnb.errors import InputError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning.report import Report
from spamnb.filtering.learning.training import Training
from spamnb.filtering.mail import TokenizedMessage, tokenized
from spamnb.filtering.verdict_log import VerdictLog
from spamnb.labels import HAM, LABELS, SPAM
from spamnb.message import limits
from spamnb.sources import trees
from spamnb.sources.items import Item
from spamnb.store.ledger import Layer
from spamnb.store.location import Location
from spamnb.store.site import checked_name

SET_ASIDE = "could not be read, so it was set aside"
_WAITING = re.compile(r"(\d+)-.*\.(?:ham|spam|left|copied)")
_NAMES_A_USER = re.compile(r"\.(user|by)\.[a-z]+(?:\.unreadable)?$")
_UNREADABLE = re.compile(r"(\d+)-.*\.unreadable")
_SHARED_FOLDER = "/var/lib/spamnb/queue"
_BATCH = 500
_SECONDS_TO_HEAR_OF_A_COPY = 2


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


class _Move(NamedTuple):
    path: str
    kind: str
    """``ham``, ``spam``, ``left`` or ``copied``."""
    raw: bytes
    user: str | None
    """Whose layer it is for."""
    mover: str | None
    """Who moved it, if it is for a layer that others share."""


def drain(handle: StoreHandle, folder: str) -> Report:
    """Learn the queue's files as corrections, and delete them. One that cannot be read is renamed ``*.unreadable``.

    A file is deleted only once it is learned, and learning it again after a crash changes nothing.
    """
    report, runs = Report(), dict[tuple[str | None, str | None], Training]()
    handle.migrate()
    while moves := _next_moves(folder, report):
        for key in dict.fromkeys((move.user, move.mover) for move in moves):
            own = [move for move in moves if (move.user, move.mover) == key]
            with handle.for_user(key[0] or handle.user).writable_layer() as layer:
                if key not in runs:
                    runs[key] = _training(handle, layer, key[1])
                runs[key].learn(_corrections(own, report), is_last=True)
                for move in own:
                    with suppress(FileNotFoundError):
                        os.remove(move.path)
                runs[key].catch_up()
    for run in runs.values():
        report.add(run.report)
    return report


def remove_moves_of(folder: str, is_theirs: Callable[[str], bool]) -> int:
    """Delete the files that name a user, and return their number."""
    count = 0
    for name in filter(_NAMES_A_USER.search, chain(*contents(folder))):
        with suppress(FileNotFoundError, InputError):
            move = _read(os.path.join(folder, name))
            if is_theirs(move.user or move.mover or ""):
                os.remove(move.path)
                count += 1
    return count


def _training(handle: StoreHandle, layer: Layer, mover: str | None) -> Training:
    """One account must not be able to switch off the shared store for everyone, so there its moves can be doubted."""
    recipient = VerdictLog.of(handle).recipient_named(mover) if mover else None
    may_doubt = layer.user is None and mover is not None
    return Training(layer, "moves in a mail client", recipient=recipient, may_doubt=may_doubt)


def _next_moves(folder: str, report: Report) -> list[_Move]:
    """Dovecot tells of a copy just after it has told that the message left Junk, so that news is given a moment."""
    names = _names(folder, _WAITING)[:_BATCH]
    if any(name.endswith(".left") for name in names):
        time.sleep(_SECONDS_TO_HEAR_OF_A_COPY)
        names += (name for name in _names(folder, _WAITING)[len(names) :] if name.endswith(".copied"))
    moves = []
    for path in (os.path.join(folder, name) for name in names):
        try:
            moves.append(_read(path))
        except (OSError, InputError):
            if os.path.lexists(path):  # otherwise another learner has taken it
                _set_aside(path, report)
    return moves or (_next_moves(folder, report) if names else [])


def _read(path: str) -> _Move:
    with trees.open_file(path) as file:
        whose = _NAMES_A_USER.search(path)
        name = checked_name(os.fsdecode(file.readline(1000).rstrip(b"\n"))) if whose else None
        user, mover = (name, None) if whose and whose[1] == "user" else (None, name)
        return _Move(path, path.rpartition(".")[2], file.read(limits.MESSAGE_BYTES), user, mover)


def _corrections(moves: list[_Move], report: Report) -> list[TokenizedMessage]:
    copied, found = {move.raw for move in moves if move.kind == "copied"}, []
    for move in moves:
        if move.raw and (move.kind in LABELS or (move.kind == "left" and move.raw not in copied)):
            message = tokenized(Item("moved", move.raw, SPAM if move.kind == SPAM else HAM))
            if message.is_unread:
                _set_aside(move.path, report)
            else:
                found.append(message._replace(is_correction=True))
    return found


def _set_aside(path: str, report: Report) -> None:
    os.rename(path, f"{path}.unreadable")
    report.refused.append((f"{path}.unreadable", SET_ASIDE))
