"""A message's score: naive Bayes evidence, plus a learned correction for what independence gets wrong.

docs/model.md gives the formulas, and the reason for each constant.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from spamnb.bayes.logspace import sigmoid

SMOOTHING = 0.05  # shared between the classes by size, so that an unseen token says nothing
TELLING = 2.0  # a log-likelihood ratio nearer to zero than this is noise
EVIDENCE_WEIGHT = 1.7
EMPHASIS_SLOPE = 0.5
_SILENT_TOKENS = 3  # added to every message, so that one telling token alone is not certainty
_UNSEEN_SILENCE = 0.1  # mail unlike anything learned gets a weaker opinion
_SHORTNESS = 20  # keeps the few tokens of a short message from taking a whole step each
_RATE = 12.0
_MARGIN = 3.0
_LEAST_AFTER_STEP = 3.0
# Adding this and taking it away rounds a number to 28 binary places. Such numbers add up exactly, so a score does
# not depend on the order of its terms.
_GRID = 1.5 * 2**24

Term = tuple[float, float, float, float]
"""What one token adds to each field of ``Sums`` after the first. Plain tuples, because there are millions."""

UNSEEN: Term = (0.0, _UNSEEN_SILENCE + _GRID - _GRID, 1.0, 0.0)


def alphas(ham_tokens: int, spam_tokens: int) -> tuple[float, float]:
    total = ham_tokens + spam_tokens
    return SMOOTHING * ham_tokens / total, SMOOTHING * spam_tokens / total


def term(log_likelihood_ratio: float, weight: float) -> Term:
    """It has no branch, so that it takes whole arrays too."""
    strength = abs(log_likelihood_ratio)
    voice, emphasis = 1.0 * (strength > TELLING), 1 + EMPHASIS_SLOPE * strength
    return (
        voice * log_likelihood_ratio + _GRID - _GRID,
        voice,
        emphasis * emphasis + _GRID - _GRID,
        weight * emphasis + _GRID - _GRID,
    )


class Sums(NamedTuple):
    """A message's terms, added up."""

    tokens: int
    telling_ratios: float
    voices: float
    squared_emphasis: float
    weighted_emphasis: float

    @classmethod
    def of(cls, terms: Sequence[Term]) -> "Sums":
        return cls(len(terms), *map(sum, zip(*terms, strict=True)))

    @property
    def evidence_scale(self) -> float:
        """Evidence is a mean and not a sum, so that long mail does not drown short mail."""
        return EVIDENCE_WEIGHT / (self.voices + _SILENT_TOKENS)

    @property
    def emphasis_scale(self) -> float:
        """Gives every message's emphases about the same length, so that a step moves each score alike."""
        return 1 / math.sqrt(self.squared_emphasis / self.tokens * (self.tokens + _SHORTNESS))

    @property
    def score(self) -> float:
        return self.evidence_scale * self.telling_ratios + self.emphasis_scale * self.weighted_emphasis


def shares_of_step(terms: Sequence[Term]) -> list[float]:
    """How much of a message's step goes to each of its tokens' weights."""
    scale = Sums.of(terms).emphasis_scale
    return [scale * math.sqrt(squared_emphasis) for _, _, squared_emphasis, _ in terms]


def step(sign: int, score: float) -> float:
    """How far to move a message's weights. ``sign`` is +1 for spam and -1 for ham.

    Mail that is already scored well moves them hardly at all. A bad mistake moves them far enough to be mended.
    """
    rightness = sign * score
    return sign * max(_RATE * sigmoid(_MARGIN - rightness), _LEAST_AFTER_STEP - rightness)
