"""Turning scores into probabilities and verdicts, fitted to one mailbox's out-of-sample scores.

Each number starts from a cautious prior, which the scores outweigh as they grow in number.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

from spamnb.bayes.logspace import sigmoid

_SLOPE_PRECISION = 25.0  # the slope is near 1 on every kind of mail, so it takes much to move it
_INTERCEPT_PRECISION = 1.0
_LEAST_SLOPE = 0.2
_MIDPOINT_LEAN = 0.6  # scores lean towards the class with more training, by this much of the log of their ratio

_CUTOFF = 4.2  # above the lean, with room to spare
_FEW_HAM_CAUTION = 4.0  # few ham show little of what ham can be
_SCARCITY_CAUTION, _SCARCE_FROM = 0.4, 1.5  # where spam far outnumbers ham, anything new looks like spam
_MISFILING_CAUTION, _MOST_MISFILED = 3.0, 0.1  # the hardest honest ham is doubted too, which flatters the rest
_STRANGER_CAUTION, _ENOUGH_OWN_HAM = 1.0, 100  # other people's ham shows little of a user's
_TAIL_SHARE = 0.005  # far enough from the top that a few misfiled messages do not set the cutoff
_TAIL_MARGIN = 5.3  # the cutoff moves towards this far above that share of the ham
_TAIL_TRUSTED_AT = 3000  # with this many ham, their own scores and the prior have an equal say
_LEAST_SPAM_PROBABILITY = 0.9  # junking real mail is the worse error
_HAM_PROBABILITY = 0.3  # mail that is nearer than this to even odds deserves a look


class Calibration(NamedTuple):
    """The probability is ``sigmoid(slope * score + intercept)``. The cutoffs are scores."""

    slope: float = 1.0
    intercept: float = 0.0
    ham_cutoff: float = 0.0
    spam_cutoff: float = _CUTOFF

    def probability(self, score: float) -> float:
        return sigmoid(self.slope * score + self.intercept)

    def score_at(self, probability: float) -> float:
        return self.score_at_log_odds(math.log(probability / (1 - probability)))

    def score_at_log_odds(self, log_odds: float) -> float:
        return (log_odds - self.intercept) / self.slope

    def shifted(self, imbalance: float) -> "Calibration":
        """Return this for a model whose log of spam over ham has grown by ``imbalance``."""
        lean = _MIDPOINT_LEAN * imbalance
        return Calibration(
            self.slope, self.intercept - lean, self.ham_cutoff + lean / self.slope, self.spam_cutoff + imbalance
        )


def prior_spam_cutoff(ham: int, spam: int) -> float:
    """Return the score that the spam cutoff starts from, with these numbers of messages learned."""
    imbalance = math.log(spam / ham)
    cutoff = _CUTOFF + imbalance + _FEW_HAM_CAUTION / math.sqrt(ham)
    return cutoff + _SCARCITY_CAUTION * max(0, imbalance - _SCARCE_FROM)


def calibrate(
    ham_scores: Sequence[float],
    spam_scores: Sequence[float],
    ham: int,
    spam: int,
    own_ham: int | None = None,
    doubted_ham: int = 0,
) -> Calibration:
    """``ham`` and ``spam`` count the messages learned. The scores may be of only some of them.

    In a user's layer, ``own_ham`` counts the ham that is theirs. ``doubted_ham`` were left out of ``ham``.
    """
    imbalance = math.log(spam / ham)
    curve = Calibration(*_logistic_fit(ham_scores, spam_scores, prior_intercept=-_MIDPOINT_LEAN * imbalance))

    cutoff = prior_spam_cutoff(ham, spam)
    if own_ham is not None:
        cutoff += (
            _STRANGER_CAUTION
            * _ENOUGH_OWN_HAM
            / (_ENOUGH_OWN_HAM + own_ham)
            * min(1, (ham - own_ham) / _ENOUGH_OWN_HAM)
        )
    if ham_scores:
        tail = sorted(ham_scores, reverse=True)[int(len(ham_scores) * _TAIL_SHARE)]
        trust = len(ham_scores) / (len(ham_scores) + _TAIL_TRUSTED_AT)
        cutoff += trust * (tail + _TAIL_MARGIN - cutoff)
    misfiled_share = doubted_ham / spam  # of the spam, which is what doubted ham probably is
    cutoff += _MISFILING_CAUTION * min(misfiled_share, _MOST_MISFILED)
    return curve._replace(
        ham_cutoff=curve.score_at(_HAM_PROBABILITY), spam_cutoff=max(cutoff, curve.score_at(_LEAST_SPAM_PROBABILITY))
    )


def _logistic_fit(
    ham_scores: Sequence[float], spam_scores: Sequence[float], prior_intercept: float
) -> tuple[float, float]:
    """The likeliest slope and intercept under a normal prior, by Newton's method with short steps."""
    slope, intercept = 1.0, prior_intercept
    for _ in range(100):
        by_slope, by_intercept = _SLOPE_PRECISION * (slope - 1), _INTERCEPT_PRECISION * (intercept - prior_intercept)
        slope_bend, cross_bend, intercept_bend = _SLOPE_PRECISION, 0.0, _INTERCEPT_PRECISION
        for is_spam, scores in enumerate((ham_scores, spam_scores)):
            for score in scores:
                probability = sigmoid(slope * score + intercept)
                error, bend = probability - is_spam, probability * (1 - probability)
                by_slope += error * score
                by_intercept += error
                slope_bend += bend * score * score
                cross_bend += bend * score
                intercept_bend += bend
        determinant = slope_bend * intercept_bend - cross_bend * cross_bend
        slope_step = (intercept_bend * by_slope - cross_bend * by_intercept) / determinant
        intercept_step = (slope_bend * by_intercept - cross_bend * by_slope) / determinant
        length = 5 * abs(slope_step) + abs(intercept_step)
        slope -= slope_step / max(length, 1)
        intercept -= intercept_step / max(length, 1)
        if length < 1e-4:
            break
    # Labels that are noise would flatten or reverse the curve, and a higher score must stay the likelier spam.
    return max(slope, _LEAST_SLOPE), intercept
