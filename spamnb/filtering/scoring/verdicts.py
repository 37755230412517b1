"""From a score to what the filter says of a message."""

from dataclasses import dataclass
from typing import NamedTuple

from spamnb.bayes.logspace import sigmoid
from spamnb.filtering.scoring import schemes
from spamnb.labels import HAM, SPAM, UNSURE
from spamnb.message.canonical import Message
from spamnb.model.classifier import Pull
from spamnb.store.site import Site
from spamnb.store.state import State
from spamnb.tokens.tokenizer import Reading


@dataclass(frozen=True)
class Classification:
    """The filter's opinion of one message."""

    verdict: str
    """``spam``, ``ham`` or ``unsure``."""
    probability: float
    """That the message is spam."""
    score: float
    """Unbounded, and higher for spam. It still ranks messages where the probability has reached 1."""
    reason: str | None = None
    """Why the filter could form no opinion, if it could not."""
    rule: str | None = None
    """What gave the verdict in place of the score, if anything did: ``allowed-sender``, for one."""
    is_error: bool = False
    """Whether the reason is a fault of spamnb's."""


class Judged(NamedTuple):
    """A result, with what was read to reach it. That is None for a message that was stored, or could not be read."""

    result: Classification
    message: Message | None
    reading: Reading | None
    is_rejectable: bool = False
    """Whether a server could be asked to refuse it: it was read, no rule protects it, and the store is large enough."""
    site: Site | None = None
    """As it was then, so that the verdict can be logged without the store."""
    has_sorter: bool = False
    """Whether any layer of the store has one."""
    user: str | None = None


_LEAST_TO_REJECT = 100  # of each class
DISCOUNT = "(one passage decided)"
"""Names the discount for either kind of ``stand_in`` among an explanation's pulls. Programs may rely on its words."""
CAUTION = "(unfamiliar sender)"
"""Likewise for ``formulas.caution``."""


@dataclass(frozen=True)
class Explanation:
    """A classification, taken apart."""

    result: Classification
    pulls: list[Pull]
    """Of every known token, strongest first. They add up to the score."""
    unseen: int
    """How many of its tokens no learned message holds."""
    shared_pulls: list[Pull] | None = None
    """For a user who has a layer, the pulls that the shared store alone would give."""
    stand_in: str | None = None
    """``passage`` or ``unshown``, if such a part was scored in place of the whole text."""


class Cutoffs(NamedTuple):
    """Mail is ham below the probability ``ham``, and spam from the probability ``spam``."""

    ham: float
    spam: float
    is_ham_fitted: bool
    is_spam_fitted: bool
    """False for a cutoff that the user set."""
    ham_score: float
    spam_score: float
    """The same cutoffs as scores."""


def cutoffs(state: State) -> Cutoffs:
    """Return the cutoffs in force. One that the user set prevails over a fitted one that crosses it."""
    fitted = state.calibration
    ham = fitted.ham_cutoff if state.ham_cutoff is None else fitted.score_at(state.ham_cutoff)
    caution = schemes.of(state).caution if state.totals.has_both_classes else 0.0
    spam = fitted.spam_cutoff + caution if state.spam_cutoff is None else fitted.score_at(state.spam_cutoff)
    ham, spam = (ham, max(ham, spam)) if state.spam_cutoff is None else (min(ham, spam), spam)
    low, high = (round(fitted.probability(score), 12) for score in (ham, spam))
    return Cutoffs(low, high, state.ham_cutoff is None, state.spam_cutoff is None, ham, spam)


def judge(state: State, score: float) -> Classification:
    """Return the verdict and probability that a score has in this store."""
    limits = cutoffs(state)
    verdict = SPAM if score >= limits.spam_score else HAM if score < limits.ham_score else UNSURE
    return Classification(verdict, state.calibration.probability(score), score)


def judge_log_odds(state: State, log_odds: float) -> Classification:
    """Like ``judge``, for the textbook's score, which is a probability already."""
    verdict = judge(state, state.calibration.score_at_log_odds(log_odds)).verdict
    return Classification(verdict, sigmoid(log_odds), log_odds)


def is_large_enough(state: State) -> bool:
    """Return whether a store knows enough for mail to be refused on its word."""
    return min(state.totals.ham, state.totals.spam) >= _LEAST_TO_REJECT


def no_opinion(state: State) -> Classification:
    """Return the result of a store that lacks a class."""
    missing = [label for label, count in ((HAM, state.totals.ham), (SPAM, state.totals.spam)) if not count]
    command = " ".join(f"--{label} PATH" for label in missing)
    return Classification(UNSURE, 0.5, 0.0, f"no {' or '.join(missing)} is learned yet; run 'spamnb train {command}'")


def failure(cause: str) -> Classification:
    """Return the result for a message on which spamnb itself failed."""
    return Classification(UNSURE, 0.5, 0.0, f"{cause}, so it is left unsure", is_error=True)
