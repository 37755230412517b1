"""Cutting a column of numbers into ranges, by Fayyad and Irani's test of minimum description length."""

import math
from bisect import bisect_right
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import pairwise

from spamnb.bayes.numbers import number_in

_Tally = list[tuple[int, int]]
"""A number's count in each class that has it."""


class Ranges:
    """Stands in for ``Categories``. It needs only each value's count in each class.

    >>> Ranges([{"1": 9, "2": 9}, {"6": 9, "7": 9}], ".").ordered
    ['under 4', '4 or more']
    """

    is_boolean = False

    def __init__(self, by_class: Sequence[Mapping[str, int]], mark: str) -> None:
        self._mark, tallies = mark, defaultdict[float, _Tally](list)
        for label, counts in enumerate(by_class):
            for value, count in counts.items():
                if (number := number_in(value, mark)) is not None:
                    tallies[number].append((label, count))
        numbers = sorted(tallies)
        places = _cuts([sorted(tallies[number]) for number in numbers])
        self._cuts = [numbers[at - 1] / 2 + numbers[at] / 2 for at in places]
        ends = [f"{cut:.12g}" for cut in self._cuts]
        between = (f"{low} to {high}" for low, high in pairwise(ends))
        self.names = self.ordered = [f"under {ends[0]}", *between, f"{ends[-1]} or more"] if ends else ["any number"]

    def of(self, value: str) -> str | None:
        """Return the range of a number. Python's own way to write one is understood in any column."""
        number = number_in(value, self._mark)
        number = number_in(value) if number is None else number
        return None if number is None else self.names[bisect_right(self._cuts, number)]


def _cuts(tallies: Sequence[_Tally]) -> list[int]:
    cuts, spans = [], [(0, len(tallies))]
    while spans:
        start, end = spans.pop()
        if at := _best_cut(tallies[start:end]):
            cuts.append(start + at)
            spans += (start, start + at), (start + at, end)
    return sorted(cuts)


def _best_cut(tallies: Sequence[_Tally]) -> int:
    """The place that best parts the classes, or 0 if even that saves fewer bits than it costs to describe."""
    if len(tallies) < 2:
        return 0
    below, above = _bits_so_far(tallies), _bits_so_far(tallies[::-1])[::-1]
    at = min(range(1, len(tallies)), key=lambda at: below[at - 1][0] + above[at][0])
    whole, low, high = below[-1], below[at - 1], above[at]
    of_classes = [classes * bits / size for bits, size, classes in (whole, low, high)]
    cost = math.log2(whole[1] - 1) + math.log2(3 ** whole[2] - 2) - of_classes[0] + of_classes[1] + of_classes[2]
    return at if whole[0] - low[0] - high[0] > cost else 0


def _bits_so_far(tallies: Sequence[_Tally]) -> list[tuple[float, int, int]]:
    """After each number: the bits that it takes to give every row's class, the number of rows, and of classes."""
    counts, size, sum_of_logs, found = Counter[int](), 0, 0.0, []
    for tally in tallies:
        for label, count in tally:
            before = counts[label]
            counts[label] = after = before + count
            sum_of_logs += after * math.log2(after) - before * math.log2(before or 1)
            size += count
        found.append((size * math.log2(size) - sum_of_logs, size, len(counts)))
    return found
