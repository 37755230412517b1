"""Measures of a filter, from its results on labelled mail."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Sequence
from typing import NamedTuple

from spamnb.filtering.scoring import Classification
from spamnb.labels import HAM, SPAM, UNSURE

_Z_95 = 1.959964
_BINS = 10


class Outcome(NamedTuple):
    """What the filter said of a message that it had not been trained on."""

    label: str
    result: Classification
    source: str = ""
    subject: str = ""


class Share(NamedTuple):
    some: int
    total: int

    @property
    def rate(self) -> float:
        return self.some / self.total

    @property
    def interval(self) -> tuple[float, float]:
        """Wilson's, at 95%. Unlike the normal approximation, it holds when there were no mistakes at all."""
        spread = _Z_95**2 / self.total
        centre = (self.rate + spread / 2) / (1 + spread)
        reach = math.sqrt(spread * self.rate * (1 - self.rate) + spread**2 / 4) / (1 + spread)
        return centre - reach if self.some else 0.0, centre + reach if self.some < self.total else 1.0

    def __str__(self) -> str:
        low, high = self.interval
        return f"{self.rate:.2%} ({self.some:,} of {self.total:,}; 95% interval {low:.2%} to {high:.2%})"


class Bin(NamedTuple):
    messages: int
    mean_probability: float
    spam_share: float


class Summary(NamedTuple):
    ham_junked: Share
    spam_caught: Share
    unsure: Share
    one_minus_roca_percent: float
    calibration_error: float

    def described(self) -> list[tuple[str, str]]:
        return [
            ("Ham junked", str(self.ham_junked)),
            ("Spam caught", str(self.spam_caught)),
            ("Unsure", str(self.unsure)),
            ("(1-ROCA)%", f"{self.one_minus_roca_percent:.4f} (the share of ham and spam pairs ranked the wrong way)"),
            ("Calibration error", f"{self.calibration_error:.4f} (how far probabilities are off, on average)"),
        ]


def summarise(outcomes: Sequence[Outcome]) -> Summary:
    """Both classes must be among the outcomes."""

    def share(verdict: str, label: str | None = None) -> Share:
        verdicts = [outcome.result.verdict for outcome in outcomes if label in (None, outcome.label)]
        return Share(verdicts.count(verdict), len(verdicts))

    misses = sum(each.messages * abs(each.mean_probability - each.spam_share) for each in bins(outcomes))
    ranking = one_minus_roca_percent(scores(outcomes, HAM), scores(outcomes, SPAM))
    return Summary(share(SPAM, HAM), share(SPAM, SPAM), share(UNSURE), ranking, misses / len(outcomes))


def scores(outcomes: Sequence[Outcome], label: str) -> list[float]:
    return [outcome.result.score for outcome in outcomes if outcome.label == label]


def one_minus_roca_percent(ham_scores: Sequence[float], spam_scores: Sequence[float]) -> float:
    """The percentage of (ham, spam) pairs that are ranked the wrong way. A tie counts half.

    >>> one_minus_roca_percent([0, 2], [2, 3])
    12.5
    """
    spam = sorted(spam_scores)
    wrong = sum(bisect_left(spam, score) + bisect_right(spam, score) for score in ham_scores) / 2
    return 100 * wrong / (len(ham_scores) * len(spam))


def bins(outcomes: Sequence[Outcome]) -> list[Bin]:
    """Tenths of the range of probability, less those that are empty."""
    groups: list[list[Outcome]] = [[] for _ in range(_BINS)]
    for outcome in outcomes:
        groups[min(int(outcome.result.probability * _BINS), _BINS - 1)].append(outcome)
    return [
        Bin(
            len(group),
            sum(outcome.result.probability for outcome in group) / len(group),
            sum(outcome.label == SPAM for outcome in group) / len(group),
        )
        for group in groups
        if group
    ]


def worst_mistakes(outcomes: Sequence[Outcome], most: int) -> list[Outcome]:
    """Messages that got the other class's verdict, the surest first."""
    wrong = [outcome for outcome in outcomes if outcome.result.verdict not in (outcome.label, UNSURE)]
    return sorted(wrong, key=lambda outcome: -abs(outcome.result.probability - (outcome.label == SPAM)))[:most]
