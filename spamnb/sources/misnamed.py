"""Noticing mail that is given a label which its folder's name speaks against."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from spamnb.sources import folders
from spamnb.sources.items import Found, Item, Skipped

_INSIDE_A_MAILBOX = re.compile(r"[/\\](?:cur|new)\Z|(?<=\.mbox)[/\\]mbox\Z")
_MOST_CORRECTED = 10  # messages of one folder. More were given by a pattern, such as Junk/*


class Misnamed(NamedTuple):
    folder: str
    label: str
    hint: str
    """What the folder's name says: ``ham``, ``spam`` or ``trash``."""


class NameWatch:
    """``paths`` are those that were given, each with its stated label or None."""

    def __init__(self, paths: Sequence[tuple[str, str | None]]) -> None:
        self._stated = {path for path, stated in paths if stated}
        self._labels = defaultdict[str, Counter[str]](Counter)
        self._singled_out, self._with_left_out = Counter[str](), set[str]()

    def watch(self, found: Iterable[Found]) -> Iterator[Found]:
        """A few messages that are named one by one are passed over, since people correct mail where it lies."""
        for each in found:
            if isinstance(each, Item) and each.label:
                self._singled_out[each.folder] += each.source in self._stated
                if each.source not in self._stated or self._singled_out[each.folder] > _MOST_CORRECTED:
                    self._labels[each.folder][each.label] += 1
            elif isinstance(each, Skipped) and each.outcome == folders.LEFT_OUT:
                self._with_left_out.add(each.source)
            yield each

    @property
    def misnamed(self) -> list[Misnamed]:
        """A file that gives both labels, or has some of its mail left out, has its own labels whatever it is called."""
        given, found = {os.path.abspath(path): path for path in self._stated}, dict[str, Misnamed]()
        for folder, counts in self._labels.items():
            if len(counts) == 1 and folder not in self._with_left_out:
                [label] = counts
                # The folder speaks first, and then any given path that it lies in.
                above = (given[path] for path in map(str, Path(os.path.abspath(folder)).parents) if path in given)
                hints = ((place, hint) for place in (folder, *above) if (hint := _hint_of(place)))
                place, hint = next(hints, (folder, label))
                if hint != label:
                    found[place] = Misnamed(place, label, hint)
        return list(found.values())


def _hint_of(path: str) -> str | None:
    return folders.hinted_by(os.path.basename(_INSIDE_A_MAILBOX.sub("", os.path.abspath(path))))
