"""A message's score: naive Bayes evidence, plus learned weights for what independence gets wrong.

docs/model.md gives the reason for each constant.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from typing import Any, NamedTuple

from spamnb.bayes.logspace import sigmoid
from spamnb.bayes.multinomial import MultinomialNaiveBayes
from spamnb.model.counts import Totals

_SMOOTHING = 0.05  # shared between the classes by size, so that an unseen token says nothing
_LEAST_EVIDENCE = 2.0  # a log-likelihood ratio nearer to zero than this is noise
_EVIDENCE_WEIGHT = 1.7
_EMPHASIS_SLOPE = 0.5
_NEUTRAL_TOKENS = 3  # added to every message, so that one strong token alone is not certainty
_UNSEEN_DILUTION = 0.1  # mail unlike anything learned gets a weaker opinion
_SHORTNESS = 20  # keeps the few tokens of a short message from taking a whole step each
_RATE = 12.0
_MARGIN = 3.0
_LEAST_AFTER_STEP = 3.0
_GRID = 1.5 * 2**24

Term = tuple[float, float, float, float]
"""What one token adds to each field of ``TermTotals`` after the first."""


def naive_bayes(totals: Totals, counts: Sequence[tuple[int, int]] = ()) -> MultinomialNaiveBayes:
    """Return the textbook model of a store that has both classes. Feature n has the nth (ham, spam) of ``counts``."""
    tokens = totals.ham_tokens + totals.spam_tokens
    return MultinomialNaiveBayes.from_counts(
        dict(enumerate(counts)),
        class_counts=(totals.ham, totals.spam),
        feature_totals=(totals.ham_tokens, totals.spam_tokens),
        vocabulary_size=totals.vocabulary,
        alpha=(_SMOOTHING * totals.ham_tokens / tokens, _SMOOTHING * totals.spam_tokens / tokens),
    )


def ratios(totals: Totals) -> Callable[[int, int], float]:
    """Return the function from a token's ham and spam counts to its log-likelihood ratio of spam to ham."""
    log_likelihoods = naive_bayes(totals).log_likelihoods

    @cache  # a million tokens have a few thousand pairs of counts between them
    def ratio(ham: int, spam: int) -> float:
        given_ham, given_spam = log_likelihoods((ham, spam))
        return given_spam - given_ham

    return ratio


def term(ratio: Any, weight: Any) -> Term:
    """Return a known token's term. There is no branch, so NumPy arrays of ratios and weights give arrays of terms."""
    strength = abs(ratio)
    is_evidence, emphasis = 1.0 * (strength > _LEAST_EVIDENCE), 1 + _EMPHASIS_SLOPE * strength
    return is_evidence * ratio, is_evidence, emphasis * emphasis, weight * emphasis


def rounded(parts: Term) -> Term:
    """Round to 28 binary places. Such numbers add up exactly, so a score does not depend on the order of its terms."""
    evidence, count, squared, weighted = parts
    return evidence + _GRID - _GRID, count + _GRID - _GRID, squared + _GRID - _GRID, weighted + _GRID - _GRID


UNSEEN = rounded((0.0, _UNSEEN_DILUTION, 1.0, 0.0))
"""The term of a token that no learned message holds."""


class TermTotals(NamedTuple):
    """A message's terms, added up."""

    tokens: int
    evidence: float
    evidence_count: float
    squared_emphasis: float
    weighted_emphasis: float

    @classmethod
    def of(cls, terms: Sequence[Term]) -> "TermTotals":
        return cls(len(terms), *map(sum, zip(*terms, strict=True)))

    @property
    def evidence_scale(self) -> float:
        """Evidence is a mean and not a sum, so that long mail does not drown short mail."""
        return _EVIDENCE_WEIGHT / (self.evidence_count + _NEUTRAL_TOKENS)

    @property
    def emphasis_scale(self) -> float:
        """Gives every message's emphases about the same length, so that a step moves each score alike."""
        return 1 / math.sqrt(self.squared_emphasis / self.tokens * (self.tokens + _SHORTNESS))

    @property
    def score(self) -> float:
        return self.evidence_scale * self.evidence + self.emphasis_scale * self.weighted_emphasis


def shares_of_step(terms: Sequence[Term]) -> list[float]:
    """Return how much of a message's step goes to each of its tokens' weights."""
    scale = TermTotals.of(terms).emphasis_scale
    return [scale * math.sqrt(squared_emphasis) for _, _, squared_emphasis, _ in terms]


def step(is_spam: bool, score: float) -> float:
    """Return how far to move the weights of a message that had this score before it was learned.

    Mail that is already scored well moves them hardly at all. A bad mistake moves them far enough to be mended.
    """
    sign = 1 if is_spam else -1
    rightness = sign * score
    return sign * max(_RATE * sigmoid(_MARGIN - rightness), _LEAST_AFTER_STEP - rightness)
