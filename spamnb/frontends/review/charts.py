"""Where a score lies on a chart."""

import math
from typing import NamedTuple

from spamnb.filtering.scoring import Cutoffs

_LEAST_REACH, _MOST_REACH = 20, 40


class Scale(NamedTuple):
    """An axis of scores, from minus ``reach`` to plus ``reach``."""

    reach: int

    @classmethod
    def around(cls, cutoffs: Cutoffs, score: float) -> "Scale":
        furthest = max(map(abs, (cutoffs.ham_score, cutoffs.spam_score, score)))
        return cls(min(max(_LEAST_REACH, 10 * math.ceil(furthest / 10)), _MOST_REACH))

    def at(self, score: float) -> float:
        """Return the distance from the left edge, in percent.

        >>> [Scale(20).at(score) for score in (-99, 0, 10)]
        [0.0, 50.0, 75.0]
        """
        return round(50 + 50 * max(-1, min(1, score / self.reach)), 2) + 0.0
