"""Fitting the weights afresh, in a way that owes nothing to the order of learning."""

import math
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamnb.bayes.sorted_vectorizer import SortedVectorizer
from spamnb.model import doubt, formulas
from spamnb.model.classifier import Example, Fit
from spamnb.model.counts import TokenRow, Totals
from spamnb.model.formulas import UNSEEN, TermTotals

Floats = NDArray[np.float64]
_OWN_COUNTS = (1, 0), (0, 1), (0, 0)  # what a ham, a spam and a doubted example add to their tokens' counts
_UNCOUNTED = 2


class Corpus:
    """Examples as sparse rows, and what those that are not doubted add up to."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self.digests: list[str] = []
        self.is_spam: list[bool] = []
        self.is_certain: list[bool] = []

        def documents() -> Iterator[bytes]:
            for example in examples:
                self.digests.append(example.digest)
                self.is_spam.append(example.is_spam)
                self.is_certain.append(example.is_certain)
                yield example.lines

        self._vectorizer = SortedVectorizer(documents())
        self.tokens = self._vectorizer.rows
        self.count(doubted=set())

    def count(self, doubted: set[int]) -> None:
        """Count every example but these."""
        self.doubted = doubted
        self.ham, self.spam = np.zeros((2, len(self._vectorizer)), np.int32)
        totals = Totals()
        for at, (is_spam, tokens) in enumerate(zip(self.is_spam, self.tokens, strict=True)):
            if at not in doubted:
                (self.spam if is_spam else self.ham)[tokens] += 1
                totals = totals.plus(is_spam, 1, len(tokens))
        self.totals = totals._replace(vocabulary=int(np.count_nonzero(self.ham + self.spam)))

    def rows(self, weights: Floats | None = None) -> Iterator[TokenRow]:
        """Yield the row of every token that is counted, in order of token."""
        weights = np.zeros(len(self.ham)) if weights is None else weights
        rows = zip(self._vectorizer, _values(self.ham), _values(self.spam), _values(weights), strict=True)
        return compress(rows, _values(self.ham + self.spam)) if self.doubted else rows


def fit(corpus: Corpus) -> tuple[Floats, list[Fit]]:
    """Return the weights and each example's fit. Doubted examples are taken out of the corpus's counts."""
    if not corpus.totals.has_both_classes:
        return np.zeros(len(corpus.ham)), [Fit(None, 0.0)] * len(corpus.digests)
    weights, scores, steps = _fit_trusted(corpus)
    for _ in range(doubt.ROUNDS):
        excesses = [
            -math.inf if is_certain else doubt.excess(is_spam, score, corpus.totals)
            for is_spam, is_certain, score in zip(corpus.is_spam, corpus.is_certain, scores, strict=True)
        ]
        classes = [[each for at, each in enumerate(excesses) if corpus.is_spam[at] == kind] for kind in (False, True)]
        doubted = {at for at, each in enumerate(excesses) if each > 0}
        is_called_for = bool(corpus.doubted) or any(map(doubt.shows_misfiling, classes))
        if doubted == corpus.doubted or not (is_called_for and all(map(doubt.leaves_enough, classes))):
            break
        corpus.count(doubted)
        weights, scores, steps = _fit_trusted(corpus)
    return weights, [Fit(scores[at], steps[at], at in corpus.doubted) for at in range(len(scores))]


def _fit_trusted(corpus: Corpus) -> tuple[Floats, list[float], list[float]]:
    """Take the trusted examples' steps in four orders. Return the mean weights, and every example's score and step."""
    emphasis, unweighted = _left_out(corpus)
    orders = _orders(corpus.digests)
    total = np.zeros(len(corpus.ham))
    scores, steps = np.zeros((2, len(orders), len(corpus.digests)))
    for turn, order in enumerate(orders):
        weights = np.zeros(len(corpus.ham))
        for at in order:
            if at in corpus.doubted:
                continue
            is_spam, tokens = corpus.is_spam[at], corpus.tokens[at].astype(np.intp)
            evidence, scale = unweighted[at]
            shares, current = emphasis[is_spam].take(tokens) * scale, weights.take(tokens)
            scores[turn, at] = score = evidence + float((current * shares).sum())
            steps[turn, at] = step = formulas.step(is_spam, score)
            weights[tokens] = current + step * shares
        total += weights
    weights = total / len(orders)
    # Where an example came latest, the weights were most like the final ones.
    latest = np.choose(np.argsort(orders).argmax(axis=0), scores)
    for at in corpus.doubted:
        (evidence, scale), row = unweighted[at], corpus.tokens[at]
        latest[at] = evidence + scale * (weights.take(row) * emphasis[_UNCOUNTED].take(row)).sum()
    return weights, latest.tolist(), steps.mean(axis=0).tolist()


def _left_out(corpus: Corpus) -> tuple[list[Floats], list[tuple[float, float]]]:
    """Read each example by the counts less its own.

    Return every token's emphasis in each kind of example, and each example's score without weights and emphasis scale.
    """
    ratio, base = formulas.ratios(corpus.totals), corpus.totals.spam + 1
    pairs, pair_of_token = np.unique(corpus.ham.astype(np.int64) * base + corpus.spam, return_inverse=True)
    pair_of_token = pair_of_token.astype(np.int32)
    terms = []
    for own_ham, own_spam in _OWN_COUNTS:
        others = [(max(pair // base - own_ham, 0), max(pair % base - own_spam, 0)) for pair in pairs.tolist()]
        terms.append(np.array([formulas.term(ratio(*each), 0.0) if any(each) else UNSEEN for each in others]).T.copy())
    unweighted = []
    for at, tokens in enumerate(corpus.tokens):
        kind = _UNCOUNTED if at in corpus.doubted else corpus.is_spam[at]
        totals = TermTotals(len(tokens), *terms[kind].take(pair_of_token.take(tokens), axis=1).sum(axis=1).tolist())
        unweighted.append((totals.score, totals.emphasis_scale))
    return [np.sqrt(squared_emphasis).take(pair_of_token) for _, _, squared_emphasis, _ in terms], unweighted


def _orders(digests: Sequence[str]) -> list[list[int]]:
    """Two shuffles, each forwards and backwards, so that no example is early in them all."""
    by_start = sorted(range(len(digests)), key=digests.__getitem__)
    by_end = sorted(range(len(digests)), key=lambda at: digests[at][::-1])
    return [by_start, by_start[::-1], by_end, by_end[::-1]]


def _values(column: NDArray[Any]) -> Iterator[Any]:
    """As Python numbers, a slice at a time: all at once they would take eight times the memory."""
    return chain.from_iterable(column[at : at + 65536].tolist() for at in range(0, len(column), 65536))
