"""A sorter, as an account's sweeps use it."""

from collections.abc import Iterable, Sequence

from spamnb.filtering.scoring import Judged
from spamnb.sorting import Sorter
from spamnb.sources.items import Item


class FolderSorter:
    def __init__(self, sorter: Sorter, folders: Sequence[str]) -> None:
        self._sorter, self.folders = sorter, folders

    def learn(self, items: Iterable[Item]) -> int:
        report = self._sorter.learn_items(item._replace(label=_category(str(item.label))) for item in items)
        return report.learned + report.moved

    def folder_for(self, judged: Judged, folders: Sequence[str]) -> str | None:
        if not (judged.message and judged.reading) or self._sorter.knows(judged.message):
            return None
        [result] = self._sorter.sort([judged.reading], judged.user)
        return next((name for name in folders if result.is_sure and _category(name) == result.category), None)


def _category(folder: str) -> str:
    """Servers differ in how they join a folder's levels. This is the name that it has when it is learned from disk."""
    return folder.replace(".", "/").removeprefix("INBOX/")
