"""Which labels to doubt. Real folders hold the wrong mail, and a few such messages would set the cutoffs."""

import math
from collections.abc import Sequence

from spamnb.model.counts import Totals

_DOUBT_MARGIN = 3.0  # a score must lie at least this far on the wrong side
_MARGIN_PAST_LEAN = 2.0  # scores lean towards the larger class, by about the log of their ratio
_SMALL_CLASS = 100  # a few messages show little of what their class can be, so its honest members often score wrongly
_LEAST_SHARE = 0.004  # of a class. Any fewer are hard, honest examples, and the best that there are to learn from
_LEAST_TRUSTED = 15

ROUNDS = 3
"""Misfiled messages vouch for one another, so each fit without some of them shows more."""


def excess(is_spam: bool, score: float, totals: Totals) -> float:
    """Return how far an out-of-sample score lies past the worst that its label explains. Above 0, it is doubtful."""
    sign, own, other = (-1, totals.spam, totals.ham) if is_spam else (1, totals.ham, totals.spam)
    return sign * score - max(_DOUBT_MARGIN, _MARGIN_PAST_LEAN + math.log(other / own) + _SMALL_CLASS / own)


def shows_misfiling(excesses: Sequence[float]) -> bool:
    """Return whether the doubtful messages of one class are more than the filter's own mistakes.

    Mistakes thin out with distance, so there are more just short of the line than past it. Misfiled mail lies far out.
    """
    doubtful = sum(each > 0 for each in excesses)
    near = sum(-_DOUBT_MARGIN < each <= 0 for each in excesses)
    return doubtful > near and doubtful >= _LEAST_SHARE * len(excesses)


def leaves_enough(excesses: Sequence[float]) -> bool:
    """Return whether enough of a class is beyond doubt to judge the rest by."""
    trusted = sum(each <= 0 for each in excesses)
    return trusted >= _LEAST_TRUSTED and 2 * trusted > len(excesses)
