"""Measuring a sorter as it would be used: each batch of mail is sorted, and then learned."""

import os
import tempfile
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from spamnb.batching import batches
from spamnb.sorting import Sorter, Sorting
from spamnb.sources.items import Item


class Filing(NamedTuple):
    tested: int
    right: int
    sure: int
    sure_and_right: int
    confusions: Counter[tuple[str, str]]
    """By the true category and the guess."""


def run(items: Sequence[Item], batch: int, precision: float | None = None) -> Filing:
    """Test all but the first batch, in the order given, on a store of its own."""
    outcomes: list[tuple[str, Sorting]] = []
    with tempfile.TemporaryDirectory(prefix="spamnb-") as folder, Sorter.open(os.path.join(folder, "db")) as sorter:
        if precision:
            sorter.set_precision(precision)
        groups = list(batches(items, batch))
        for learned, tested in pairwise(groups):
            sorter.learn_items(learned)
            outcomes += zip(
                (str(item.label) for item in tested), sorter.classify_many(item.data for item in tested), strict=True
            )
    wrong = [(truth, result) for truth, result in outcomes if result.category != truth]
    sure, sure_but_wrong = (sum(result.is_sure for _, result in each) for each in (outcomes, wrong))
    confusions = Counter((truth, result.category) for truth, result in wrong if result.category)
    return Filing(len(outcomes), len(outcomes) - len(wrong), sure, sure - sure_but_wrong, confusions)
