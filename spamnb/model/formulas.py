"""A message's score: naive Bayes evidence, plus learned weights for what independence gets wrong."""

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
_EVIDENCE_WEIGHT = 1.7  # balances the evidence against the weights, and puts the score near the scale of log odds
_EMPHASIS_SLOPE = 0.5  # a step goes mostly to the tokens that already tell the classes apart
_NEUTRAL_VOTES = 3  # added to every message, so that one strong token alone is not certainty
_UNSEEN_VOTE = 0.1  # mail unlike anything learned gets a weaker opinion
_SMALL_ORIGIN = 40  # an origin with less squared emphasis than about this gets less than an equal say
_SHORTNESS = 20  # keeps the few tokens of a short message from taking a whole step each
_RATE = 12.0  # the longest ordinary step
_MARGIN = 3.0  # mail that is right by much more than this hardly moves the weights
_LEAST_AFTER_STEP = 5.0  # however wrong a score is, one step takes it this far to the right side
_GRID = 1.5 * 2**24  # adding this and taking it off again rounds a number to 28 binary places
_SUSPECT_FROM = 1.0  # keeps a friend's mail from being junked for quoting a spam
_CONTEXT_SHARE = 0.5  # about this much of a step reaches a score whose text is not learned
_CLEARANCE = 2.0  # room for mail like it, and for the cutoff to move
_LEAST_FACTS = 6  # a sender's address alone gives more
_FACTS_PER_SUPPORT = 2.0  # the facts pull towards spam at most this many times as hard as the text and the fields do
_USUAL_NOVELTY = 0.25  # the share of a header's tokens that are new even in familiar mail, such as its identifiers
_NOVELTY_SLOPE = 3.5
_WEAK_TEXT, _PLAIN_TEXT = 3.5, 5.5  # a text that is plainly spam needs no familiar header

UNSHOWN, PASSAGE = "unshown", "passage"
DISCOUNTS = {UNSHOWN: 2.0, PASSAGE: 3.5}  # the best of many passages is high by chance alone
"""What can stand in for a message's text, and how much is then taken off the score."""

Vote = Callable[[Any], Any]
"""Gives how much a token counts in the mean of the evidence, from its ratio."""
Term = tuple[float, float, float, float, float]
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


def graded_vote(ratio: Any) -> Any:
    """Weak ratios are mostly noise, and would dilute the mean."""
    return ratio * ratio / _FULL_VOTE**2


def term(ratio: Any, weight: Any, vote_of: Vote) -> Term:
    """Return a known token's term, or arrays of terms for NumPy arrays of ratios and weights.

    Its parts are rounded to 28 binary places. Such numbers add up exactly, so a score owes nothing to their order.
    """
    vote = vote_of(ratio)
    emphasis = 1 + _EMPHASIS_SLOPE * abs(ratio)
    return (
        vote * ratio + _GRID - _GRID,
        vote + _GRID - _GRID,
        emphasis * emphasis + _GRID - _GRID,
        weight * emphasis + _GRID - _GRID,
        0.0 * emphasis,
    )


UNSEEN: Term = (0.0, _UNSEEN_VOTE + _GRID - _GRID, 1.0, 0.0, 1.0)
"""The term of a token that no learned message holds."""


class TermTotals(NamedTuple):
    """The terms of one origin's tokens, added up."""

    tokens: float = 0
    evidence: float = 0.0
    votes: float = 0.0
    squared_emphasis: float = 0.0
    weighted_emphasis: float = 0.0
    unseen: float = 0.0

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
    caution: float = 0.0
    """Has been taken off the score too."""


def scales(origins: Sequence[TermTotals]) -> tuple[float, list[float]]:
    """Return what the evidence is multiplied by, and what each origin's weighted emphasis is.

    Evidence is a mean and not a sum, so that long mail does not drown short mail. Each origin's emphases get about the
    same length, so that a thousand words cannot drown a dozen facts about the sender. So do the whole message's, so
    that a step moves each message's score alike.
    """
    tokens = votes = say = 0.0
    for each in origins:
        tokens += each.tokens
        votes += each.votes
        say += each.squared_emphasis / (each.squared_emphasis + _SMALL_ORIGIN)
    whole = say / tokens * (tokens + _SHORTNESS) if tokens else 1.0
    emphasis_scales = [(whole * (each.squared_emphasis + _SMALL_ORIGIN)) ** -0.5 for each in origins]
    return _EVIDENCE_WEIGHT / (votes + _NEUTRAL_VOTES), emphasis_scales


def pulls(origins: Sequence[TermTotals]) -> list[float]:
    """Return each origin's share of the score."""
    evidence_scale, emphasis_scales = scales(origins)
    return [
        each.evidence * evidence_scale + each.weighted_emphasis * scale
        for each, scale in zip(origins, emphasis_scales, strict=True)
    ]


def score(origins: Sequence[TermTotals]) -> float:
    """Return the score of these tokens, which is higher for spam."""
    return sum(pulls(origins))


def caution(origins: Sequence[TermTotals]) -> float:
    """Return what to take off a score that rests on who sent a message and how, and not on what it says.

    Where the learned ham is newsletters, a personal note has its facts in common with spam alone. So the facts need
    support, and all that points to spam counts for less, the more of the header is unlike any that was learned.
    """
    if len(origins) < 3 or origins[2].tokens < _LEAST_FACTS:
        return 0.0
    text, fields, facts = pulls(origins)
    supported = min(facts, _FACTS_PER_SUPPORT * max(text + fields, 0))
    novelty = origins[1].unseen / max(origins[1].tokens, 1)
    distrust = _share(_NOVELTY_SLOPE * (novelty - _USUAL_NOVELTY))
    distrust *= _share((_PLAIN_TEXT - text) / (_PLAIN_TEXT - _WEAK_TEXT))
    return facts - supported + distrust * max(supported + fields + max(text, 0), 0)


def _share(value: float) -> float:
    return min(max(value, 0), 1)


def _decided(origins: Sequence[TermTotals], tokens: Sequence[Tokens], stand_in: str | None = None) -> Decision:
    taken_off = caution(origins)
    return Decision(score(origins) - DISCOUNTS.get(stand_in or "", 0) - taken_off, tokens, stand_in, taken_off)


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
    candidates = [_decided(origins, document.origins)]
    for text, found in zip(document.unshown, unshown, strict=True):
        candidates.append(_decided([found, *origins[1:]], [text, *context], UNSHOWN))
    # Filler brings links of its own, and nothing says which passage a link belongs to.
    unlinked = [origins[1].less(links), *origins[2:]] if context else []
    if is_suspect(unlinked) and (passages := document.passages()):
        text, found = max(zip(passages, totals_of(passages), strict=True), key=lambda each: score([each[1], *unlinked]))
        tokens = [text, set(context[0]).difference(document.links), *context[1:]]
        candidates.append(_decided([found, *unlinked], tokens, PASSAGE))
    return max(candidates, key=lambda each: each.score)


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
