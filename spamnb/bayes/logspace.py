"""Arithmetic on logarithms of probabilities."""

import math
from collections.abc import Sequence

from spamnb.errors import InputError


def log_ratio(numerator: float, denominator: float) -> float:
    """``log(numerator / denominator)``, where nothing out of anything is impossible and not an error."""
    return math.log(numerator) - math.log(denominator) if numerator else -math.inf


def normalise(log_weights: Sequence[float]) -> list[float]:
    """Shift log weights so that their probabilities sum to 1, by log-sum-exp."""
    top = max(log_weights)
    if top == -math.inf:
        raise InputError("this evidence is impossible for every class when alpha is 0; use an alpha above 0")
    log_total = math.log(math.fsum(math.exp(weight - top) for weight in log_weights))
    return [weight - top - log_total for weight in log_weights]


def sigmoid(log_odds: float) -> float:
    """The probability that has these log odds."""
    if log_odds >= 0:
        return 1 / (1 + math.exp(-log_odds))
    odds = math.exp(log_odds)
    return odds / (1 + odds)


def checked_alpha(alpha: float) -> float:
    if not 0 <= alpha < math.inf:
        raise InputError(f"alpha must be a finite number, 0 or more, not {alpha!r}")
    return alpha
