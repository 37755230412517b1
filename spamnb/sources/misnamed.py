"""Noticing mail that is given a label which its folder's name speaks against."""

import os
import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import NamedTuple

from spamnb.sources import exports, folders
from spamnb.sources.items import Found, Item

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
        self._singled_out = Counter[str]()

    def watch(self, found: Iterable[Found]) -> Iterator[Found]:
        """A few messages that are named one by one are passed over, since people correct mail where it lies."""
        for each in found:
            if isinstance(each, Item) and each.label and not _is_in_whole_takeout(each):
                is_named = each.source in self._stated or each.source.rpartition("#")[0] in self._stated
                self._singled_out[each.folder] += is_named
                if not is_named or self._singled_out[each.folder] > _MOST_CORRECTED:
                    self._labels[each.folder][each.label] += 1
            yield each

    @property
    def misnamed(self) -> list[Misnamed]:
        """A file that gives both labels has its own, whatever it is called."""
        given, found = {os.path.abspath(path): path for path in self._stated}, dict[str, Misnamed]()
        for folder, counts in self._labels.items():
            if len(counts) == 1:
                [label] = counts
                # The folder speaks first, and then any given path that it lies in.
                above = (given[path] for path in map(str, Path(os.path.abspath(folder)).parents) if path in given)
                hints = ((place, hint) for place in (folder, *above) if (hint := _hint_of(place)))
                place, hint = next(hints, (folder, label))
                if hint != label:
                    found[place] = Misnamed(place, label, hint)
        return list(found.values())


def _is_in_whole_takeout(item: Item) -> bool:
    """Then its file's name says nothing: in most languages, it holds the word Spam."""
    gmail = exports.GmailLabels.of(item.data)
    if not gmail.names or gmail.label not in (None, item.label):
        return False
    return folders.bare_name(os.path.basename(item.folder)) not in gmail.names  # or it is that label's own file


def _hint_of(path: str) -> str | None:
    return folders.hinted_by(os.path.basename(_INSIDE_A_MAILBOX.sub("", os.path.abspath(path))))
