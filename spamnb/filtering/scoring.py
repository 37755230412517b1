"""Classifying messages from a store's counts. This is on every delivery's path, so it imports little."""

import sys
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Self

from spamnb.bayes.logspace import sigmoid
from spamnb.bayes.multinomial import MultinomialNaiveBayes
from spamnb.bayes.vectorizer import CountVectorizer
from spamnb.labels import HAM, SPAM
from spamnb.message.canonical import Message
from spamnb.model import formulas
from spamnb.model.formulas import UNSEEN, Sums, Term
from spamnb.store.location import Location
from spamnb.store.reader import Counts, Reader, TokenRow
from spamnb.store.state import State, Totals
from spamnb.tokens.tokenizer import token_set

if TYPE_CHECKING:
    from spamnb.model.term_table import TermTable

UNSURE = "unsure"
_MOST_CACHED_TERMS = 500_000
_SHARE_WORTH_A_TABLE = 0.1  # of the vocabulary: a run that has scored this many tokens will probably score many more


@dataclass(frozen=True)
class Classification:
    verdict: str
    """``spam``, ``ham`` or ``unsure``."""
    probability: float
    """That the message is spam."""
    score: float
    """Unbounded, and higher for spam. It still ranks messages where the probability has reached 1."""
    reason: str | None = None
    """Why the filter could form no opinion, if it could not."""


class Model:
    """Scores tokens against one state of a store, which must have both classes."""

    def __init__(self, totals: Totals) -> None:
        self._totals = totals
        self._likelihoods = self._naive_bayes([])
        self.ratio = cache(self._ratio)

    def _naive_bayes(self, rows: Sequence[TokenRow]) -> MultinomialNaiveBayes:
        totals = self._totals
        return MultinomialNaiveBayes.from_counts(
            {index: (ham, spam) for index, (_, ham, spam, _) in enumerate(rows)},
            class_counts=(totals.ham, totals.spam),
            feature_totals=(totals.ham_tokens, totals.spam_tokens),
            vocabulary_size=totals.vocabulary,
            alpha=formulas.alphas(totals.ham_tokens, totals.spam_tokens),
        )

    def terms(self, rows: Iterable[TokenRow]) -> dict[str, Term]:
        return {token: formulas.term(self.ratio(ham, spam), weight) for token, ham, spam, weight in rows}

    def _ratio(self, ham: int, spam: int) -> float:
        given_ham, given_spam = self._likelihoods.log_likelihoods((ham, spam))
        return given_spam - given_ham

    def plain_score(self, tokens: list[str], rows: list[TokenRow]) -> float:
        """The log odds of the textbook posterior."""
        vectors = CountVectorizer().fit([[token for token, *_ in rows]]).transform([tokens])
        [(ham, spam)] = self._naive_bayes(rows).predict_log_probability(vectors)
        return spam - ham


def cutoffs(state: State) -> tuple[float, float]:
    """The scores below which mail is ham, and from which it is spam."""
    fitted = state.calibration
    ham = fitted.ham_cutoff if state.ham_cutoff is None else fitted.score_at(state.ham_cutoff)
    spam = fitted.spam_cutoff if state.spam_cutoff is None else fitted.score_at(state.spam_cutoff)
    if state.spam_cutoff is None:  # the user's cutoff prevails over a fitted one that crosses it
        return ham, max(ham, spam)
    return min(ham, spam), spam


def judge(state: State, score: float) -> Classification:
    ham_cutoff, spam_cutoff = cutoffs(state)
    verdict = SPAM if score >= spam_cutoff else HAM if score < ham_cutoff else UNSURE
    return Classification(verdict, state.calibration.probability(score), score)


def _judge_plainly(state: State, log_odds: float) -> Classification:
    probability = sigmoid(log_odds)
    return Classification(judge(state, state.calibration.score_at_log_odds(log_odds)).verdict, probability, log_odds)


def no_opinion(totals: Totals) -> Classification:
    missing = [label for label, count in ((HAM, totals.ham), (SPAM, totals.spam)) if not count]
    command = " ".join(f"--{label} PATH" for label in missing)
    return Classification(UNSURE, 0.5, 0.0, f"no {' or '.join(missing)} is learned yet; run 'spamnb train {command}'")


class Scorer:
    """Classifies from a store that others may be training. It keeps what it has looked up until the store changes."""

    def __init__(self, location: Location, is_bulk: bool = False) -> None:
        """``is_bulk`` allows a pause to read the whole store, once a run has proved long."""
        self._reader = Reader(location)
        self._may_read_all = is_bulk and sys.hash_info.width >= 64
        self._generation: str | None = None
        self._state = State()
        self._terms: dict[str, Term] = {}
        self._table: TermTable | None = None
        self._tokens_scored = 0

    def state(self) -> State:
        with self._reader.snapshot() as counts:
            return counts.state()

    def classify(self, messages: Iterable[bytes], plain: bool = False) -> list[Classification]:
        return self.classify_tokens((token_set(Message(raw)) for raw in messages), plain)

    def classify_tokens(self, documents: Iterable[Collection[str]], plain: bool = False) -> list[Classification]:
        with self._reader.snapshot() as counts:
            state = self._current_state(counts)
            if not state.totals.has_both_classes:
                return [no_opinion(state.totals) for _ in documents]
            if plain:
                scores = [self._model.plain_score(tokens, counts.tokens(tokens)) for tokens in map(sorted, documents)]
                return [_judge_plainly(state, score) for score in scores]
            return [judge(state, sums.score) for sums in self._sums(counts, documents)]

    def _sums(self, counts: Counts, documents: Iterable[Collection[str]]) -> list[Sums]:
        is_long_run = self._tokens_scored > _SHARE_WORTH_A_TABLE * self._state.totals.vocabulary
        if self._may_read_all and is_long_run and not self._table:
            from spamnb.model.term_table import TermTable

            self._table, self._terms = TermTable(counts.token_blocks(), self._model.ratio), {}
        if self._table:
            return self._table.sums(documents)
        documents = list(documents)
        self._tokens_scored += sum(map(len, documents))
        missing = sorted(set[str]().union(*documents).difference(self._terms))
        found = self._model.terms(counts.tokens(missing))
        self._terms.update(dict.fromkeys(missing, UNSEEN))
        self._terms.update(found)
        term_of = self._terms.__getitem__
        return [Sums.of(list(map(term_of, tokens))) for tokens in documents]

    def _current_state(self, counts: Counts) -> State:
        generation = counts.generation()
        if generation != self._generation or len(self._terms) > _MOST_CACHED_TERMS:
            self._state, self._terms, self._table, self._tokens_scored = counts.state(), {}, None, 0
            if self._state.totals.has_both_classes:
                self._model = Model(self._state.totals)
            self._generation = generation
        return self._state

    def close(self) -> None:
        self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
