"""Reading mail by path, or by a name under which spamnb itself holds it."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager
from itertools import groupby
from typing import TYPE_CHECKING

from spamnb.filtering.tokenized import STORED, Mail, TokenizedMessage
from spamnb.sources import reading
from spamnb.sources.items import Found, Skipped

if TYPE_CHECKING:
    from spamnb.store.database import Database

Opener = Callable[[], AbstractContextManager["Database"]]
Paths = Sequence[tuple[str, str | None]]


def read(
    paths: Paths, files: Callable[[Paths], Iterator[Found]], opened: Opener, needs_labels: bool
) -> Iterator[Mail | Skipped]:
    """Yield the mail in each path, in order. ``files`` reads those that are no names."""
    for are_names, group in groupby(paths, key=lambda pair: _is_name(pair[0])):
        if not are_names:
            yield from files(list(group))
            continue
        for name, label in group:
            yield Skipped(name, reading.UNLABELLED) if needs_labels and not label else _stored(name, label, opened)


def _is_name(path: str) -> bool:
    return path.startswith(STORED) and not os.path.lexists(path)


def _stored(name: str, label: str | None, opened: Opener) -> TokenizedMessage | Skipped:
    from spamnb.store import bulk, ledger

    with opened() as database, ledger.reading(database) as store:
        found = store.find([bulk.storable(name.removeprefix(STORED).lower())])
    for message in found.values():
        # Whoever names one message has looked at it, so its label is a correction however many are named.
        return TokenizedMessage.of_stored(message)._replace(label=label or message.label, is_correction=True, name=name)
    return Skipped(name, "the store holds no such message; 'spamnb misfiled' prints such names")
