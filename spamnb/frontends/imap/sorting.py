"""A sorter, as an account's sweeps use it."""

from collections.abc import Iterable, Sequence

from spamnb.filtering.scoring import Judged
from spamnb.sorting import Sorter
from spamnb.sources.items import Item


class FolderSorter:
    def __init__(self, sorter: Sorter, folders: Sequence[str]) -> None:
        self._sorter, self.folders = sorter, folders

    def learn(self, items: Iterable[Item]) -> int:
        report = self._sorter.learn_items(items)
        return report.learned + report.moved

    def category_of(self, judged: Judged) -> str | None:
        if not (judged.message and judged.reading) or self._sorter.knows(judged.message):
            return None
        [result] = self._sorter.sort([judged.reading], judged.user)
        return result.category if result.is_sure else None
