"""Noticing mail that is given a label which its folder's name speaks against."""

import os
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from spamnb.sources import folders, layout
from spamnb.sources.items import Found, Item


class Misnamed(NamedTuple):
    folder: str
    label: str
    hint: str
    """What the folder's name says: ``ham``, ``spam`` or ``trash``."""


class NameWatch:
    """``paths`` are those that were given, each with its stated label or None."""

    def __init__(self, paths: Sequence[tuple[str, str | None]]) -> None:
        self._stated = {os.path.normpath(path): stated for path, stated in paths if stated}
        self._labels = defaultdict[str, Counter[str]](Counter)

    def watch(self, found: Iterable[Found]) -> Iterator[Found]:
        for each in found:
            if isinstance(each, Item) and each.label:
                self._labels[each.folder][each.label] += 1
            yield each

    @property
    def misnamed(self) -> list[Misnamed]:
        """One message may be a correction, and a file that gives both labels has its own, so neither counts."""
        found: dict[str, Misnamed] = {}
        for folder, counts in self._labels.items():
            if len(counts) == 1 and counts.total() > 1:
                [label] = counts
                for place in self._places(folder):
                    if hint := folders.hinted_by(layout.holder_of(os.path.abspath(place).split(os.sep))):
                        found |= {place: Misnamed(place, label, hint)} if hint != label else {}
                        break
        return list(found.values())

    def _places(self, folder: str) -> Iterator[str]:
        """A folder, and then the given path that it lies in."""
        yield (folder := os.path.normpath(folder))
        while (above := os.path.dirname(folder)) != folder:
            if (folder := above) in self._stated:
                yield folder
