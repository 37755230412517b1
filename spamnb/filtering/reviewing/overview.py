"""Figures for a look back: verdicts by day, and what other cutoffs would have done."""

import math
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from datetime import date, timedelta
from typing import NamedTuple

from spamnb.filtering.verdict_log import Tally
from spamnb.labels import HAM, SPAM, UNSURE
from spamnb.store.state import State

_DAYS = 30
_STEPS = (-3, -2, -1, 0, 1, 2, 3)


class Day(NamedTuple):
    date: date
    """In UTC."""
    ham: int
    unsure: int
    spam: int
    corrected: int
    """Of all three, those that a person has since given another label."""


class Option(NamedTuple):
    """A cutoff, with how much learned mail scores at or above it."""

    score: float
    probability: float
    ham: int
    spam: int
    is_in_force: bool


def by_day(tallies: Sequence[Tally]) -> list[Day]:
    """Return the last month that has verdicts, with no day left out."""
    days = defaultdict[int, Counter[str]](Counter)
    for each in tallies:
        days[each.day][each.verdict] += each.messages
        days[each.day]["corrected"] += each.messages * (each.label not in ("", each.verdict))
    numbers = range(max(days) - _DAYS + 1, max(days) + 1) if days else ()
    return [
        Day(date(1970, 1, 1) + timedelta(number), *(days[number][name] for name in (HAM, UNSURE, SPAM, "corrected")))
        for number in numbers
    ]


def options(state: State, cutoff: float, scores: Mapping[str, Sequence[float]]) -> list[Option]:
    """Return a cutoff and its neighbours. ``scores`` are of learned mail, by label."""
    found = []
    for step in _STEPS:
        above = (sum(score >= cutoff + step for score in scores[label]) for label in (HAM, SPAM))
        found.append(
            Option(cutoff + step, state.calibration.probability(cutoff + step), next(above), next(above), not step)
        )
    return [each for each in found if 0 < each.probability < 1]


def histogram(scores: Sequence[float], reach: int) -> Counter[int]:
    """Count scores by their whole part. Those beyond ``reach`` either way are counted at the ends."""
    return Counter(max(-reach, min(reach - 1, math.floor(score))) for score in scores)
