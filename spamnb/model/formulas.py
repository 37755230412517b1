"""A message's score: naive Bayes evidence, plus learned weights for what independence gets wrong.

docs/model.md gives the reason for each constant.
"""

import math
from collections.abc import Callable, Sequence
from functools import cache
from operator import sub
from typing import Any, NamedTuple

from spamnb.bayes.logspace import sigmoid
from spamnb.bayes.multinomial import MultinomialNaiveBayes
from spamnb.model.counts import Totals
from spamnb.model.document import Document, Tokens

_SMOOTHING = 0.05  # shared between the classes by size, so that an unseen token says nothing
_FULL_VOTE = 4.0  # the log-likelihood ratio at which a token counts as one in the mean
_LEAST_EVIDENCE = 2.0  # where votes are not graded, a ratio nearer to zero than this has none
_EVIDENCE_WEIGHT = 1.7
_EMPHASIS_SLOPE = 0.5
_NEUTRAL_VOTES = 3  # added to every message, so that one strong token alone is not certainty
_UNSEEN_VOTE = 0.1  # mail unlike anything learned gets a weaker opinion
_SMALL_ORIGIN = 40  # an origin with less squared emphasis than about this gets less than an equal say
_SHORTNESS = 20  # keeps the few tokens of a short message from taking a whole step each
_RATE = 12.0
_MARGIN = 3.0
_LEAST_AFTER_STEP = 5.0
_GRID = 1.5 * 2**24
_SUSPECT_FROM = 1.0
_CONTEXT_SHARE = 0.5  # about this much of a step reaches a score whose text is not learned
_CLEARANCE = 2.0  # room for mail like it, and for the cutoff to move

UNSHOWN, PASSAGE = "unshown", "passage"
DISCOUNTS = {UNSHOWN: 2.0, PASSAGE: 3.5}  # the best of many passages is high by chance alone
"""What can stand in for a message's text, and how much is then taken off the score."""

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


def term(ratio: Any, weight: Any, is_graded: bool) -> Term:
    """Return a known token's term, or arrays of terms for NumPy arrays of ratios and weights.

    Its parts are rounded to 28 binary places. Such numbers add up exactly, so a score owes nothing to their order.
    """
    strength = abs(ratio)
    vote = ratio * ratio / _FULL_VOTE**2 if is_graded else 1.0 * (strength > _LEAST_EVIDENCE)
    emphasis = 1 + _EMPHASIS_SLOPE * strength
    return (
        vote * ratio + _GRID - _GRID,
        vote + _GRID - _GRID,
        emphasis * emphasis + _GRID - _GRID,
        weight * emphasis + _GRID - _GRID,
    )


UNSEEN: Term = (0.0, _UNSEEN_VOTE + _GRID - _GRID, 1.0, 0.0)
"""The term of a token that no learned message holds."""


class TermTotals(NamedTuple):
    """The terms of one origin's tokens, added up."""

    tokens: float = 0
    evidence: float = 0.0
    votes: float = 0.0
    squared_emphasis: float = 0.0
    weighted_emphasis: float = 0.0

    @classmethod
    def of(cls, terms: Sequence[Term]) -> "TermTotals":
        return cls(len(terms), *map(sum, zip(*terms, strict=True)))

    def less(self, part: "TermTotals") -> "TermTotals":
        return TermTotals(*map(sub, self, part))


class Decision(NamedTuple):
    """The score that decides a verdict."""

    score: float
    tokens: Sequence[Tokens]
    """Those that it rests on, by origin."""
    stand_in: str | None = None
    """Which of the ``DISCOUNTS`` applies, if any."""


def evidence_scale(origins: Sequence[TermTotals]) -> float:
    """Evidence is a mean and not a sum, so that long mail does not drown short mail."""
    return _EVIDENCE_WEIGHT / (sum([each.votes for each in origins]) + _NEUTRAL_VOTES)


def emphasis_scales(origins: Sequence[TermTotals]) -> list[float]:
    """Give each origin's emphases about the same length, and the whole message's too.

    So a thousand words cannot drown a dozen facts about the sender, and a step moves each message's score alike.
    """
    tokens = sum([each.tokens for each in origins])
    squared = sum([each.squared_emphasis / (each.squared_emphasis + _SMALL_ORIGIN) for each in origins])
    whole = squared / tokens * (tokens + _SHORTNESS) if tokens else 1.0
    return [1 / math.sqrt(whole * (each.squared_emphasis + _SMALL_ORIGIN)) for each in origins]


def score(origins: Sequence[TermTotals]) -> float:
    """Return the score of these tokens, which is higher for spam.

    It is their evidence and weighted emphases by the scales above, in one pass, since every passage needs it.
    """
    tokens = evidence = votes = say = weighted = 0.0
    for more_tokens, more_evidence, more_votes, squared_emphasis, weighted_emphasis in origins:
        tokens += more_tokens
        evidence += more_evidence
        votes += more_votes
        say += squared_emphasis / (squared_emphasis + _SMALL_ORIGIN)
        weighted += weighted_emphasis / math.sqrt(squared_emphasis + _SMALL_ORIGIN)
    whole = say / tokens * (tokens + _SHORTNESS) if tokens else 1.0
    return _EVIDENCE_WEIGHT * evidence / (votes + _NEUTRAL_VOTES) + weighted / math.sqrt(whole)


def is_suspect(context: Sequence[TermTotals]) -> bool:
    """Return whether a message leans to spam without its text and links. Only then is a passage looked at alone."""
    return score(context) > _SUSPECT_FROM


def decision(
    document: Document, totals: Sequence[TermTotals], totals_of: Callable[[Sequence[Tokens]], list[TermTotals]]
) -> Decision:
    """Return the highest of a document's scores. ``totals`` are those of its ``groups``.

    Innocent words around a spammy passage must not excuse it, and spam must not hide where it is not shown.
    """
    size, (_, *context) = len(document.origins), document.origins
    origins, links, unshown = totals[:size], totals[size], totals[size + 1 :]
    best = Decision(score(origins), document.origins)
    for text, found in zip(document.unshown, unshown, strict=True):
        if (discounted := score([found, *origins[1:]]) - DISCOUNTS[UNSHOWN]) > best.score:
            best = Decision(discounted, [text, *context], UNSHOWN)
    # Filler brings links of its own, and nothing says which passage a link belongs to.
    unlinked = [origins[1].less(links), *origins[2:]] if context else []
    if is_suspect(unlinked) and (passages := document.passages()):
        scores = [score([found, *unlinked]) - DISCOUNTS[PASSAGE] for found in totals_of(passages)]
        if (highest := max(scores)) > best.score:
            tokens = [passages[scores.index(highest)], set(context[0]).difference(document.links), *context[1:]]
            best = Decision(highest, tokens, PASSAGE)
    return best


def step(is_spam: bool, score: float) -> float:
    """Return how far to move the weights of a message that had this score before it was learned.

    Mail that is already scored well moves them hardly at all. A bad mistake moves them far enough to be mended.
    """
    sign = 1 if is_spam else -1
    rightness = sign * score
    return sign * max(_RATE * sigmoid(_MARGIN - rightness), _LEAST_AFTER_STEP - rightness)


def step_against_stand_in(ham: Decision, spam_cutoff: float) -> float:
    """Return the step that keeps a ham clear of the cutoff, if something stands in for its text.

    It goes no further, because it falls on tokens that spam shares.
    """
    excess = ham.score - (spam_cutoff - _CLEARANCE)
    return -excess / _CONTEXT_SHARE if ham.stand_in and excess > 0 else 0.0
