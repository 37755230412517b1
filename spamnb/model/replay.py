"""Fitting the weights afresh, in a way that owes nothing to the order of learning."""

from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamnb.bayes.sorted_vectorizer import SortedVectorizer
from spamnb.model import formulas
from spamnb.model.classifier import Example, Fit
from spamnb.model.counts import TokenRow, Totals
from spamnb.model.formulas import UNSEEN, TermTotals

Floats = NDArray[np.float64]


class Corpus:
    """Examples as sparse rows, and what they add up to."""

    def __init__(self, examples: Iterable[Example]) -> None:
        self.digests: list[str] = []
        self.is_spam: list[bool] = []

        def documents() -> Iterator[bytes]:
            for example in examples:
                self.digests.append(example.digest)
                self.is_spam.append(example.is_spam)
                yield example.lines

        self._vectorizer = SortedVectorizer(documents())
        self.tokens = self._vectorizer.rows
        self.ham, self.spam = np.zeros((2, len(self._vectorizer)), np.int32)
        self.totals = Totals(vocabulary=len(self._vectorizer))
        for is_spam, tokens in zip(self.is_spam, self.tokens, strict=True):
            (self.spam if is_spam else self.ham)[tokens] += 1
            self.totals = self.totals.plus(is_spam, 1, len(tokens))

    def rows(self, weights: Floats | None = None) -> Iterator[TokenRow]:
        """Yield every token's row, in order of token."""
        weights = np.zeros(len(self.ham)) if weights is None else weights
        return zip(self._vectorizer, _values(self.ham), _values(self.spam), _values(weights), strict=True)


def fit(corpus: Corpus) -> tuple[Floats, list[Fit]]:
    """Take every example's step in four orders. Return the mean weights, and each example's fit."""
    size = len(corpus.digests)
    if not corpus.totals.has_both_classes:
        return np.zeros(len(corpus.ham)), [Fit(None, 0.0)] * size
    emphasis, unweighted = _left_out(corpus)
    orders = _orders(corpus.digests)
    total = np.zeros(len(corpus.ham))
    scores, steps = np.zeros((2, len(orders), size))
    for turn, order in enumerate(orders):
        weights = np.zeros(len(corpus.ham))
        for at in order:
            is_spam, tokens = corpus.is_spam[at], corpus.tokens[at].astype(np.intp)
            evidence, scale = unweighted[at]
            shares, current = emphasis[is_spam].take(tokens) * scale, weights.take(tokens)
            scores[turn, at] = score = evidence + float((current * shares).sum())
            steps[turn, at] = step = formulas.step(is_spam, score)
            weights[tokens] = current + step * shares
        total += weights
    # Where an example came latest, the weights were most like the final ones.
    latest = np.argsort(orders).argmax(axis=0)
    return total / len(orders), list(map(Fit, np.choose(latest, scores).tolist(), steps.mean(axis=0).tolist()))


def _left_out(corpus: Corpus) -> tuple[list[Floats], list[tuple[float, float]]]:
    """Read each example by the counts less its own.

    Return every token's emphasis in a ham and in a spam, and each example's score without weights and emphasis scale.
    """
    ratio, base = formulas.ratios(corpus.totals), corpus.totals.spam + 1
    pairs, pair_of_token = np.unique(corpus.ham.astype(np.int64) * base + corpus.spam, return_inverse=True)
    pair_of_token = pair_of_token.astype(np.int32)
    terms = []
    for is_spam in (False, True):
        others = [(max(pair // base - (not is_spam), 0), max(pair % base - is_spam, 0)) for pair in pairs.tolist()]
        terms.append(np.array([formulas.term(ratio(*each), 0.0) if any(each) else UNSEEN for each in others]).T.copy())
    unweighted = []
    for is_spam, tokens in zip(corpus.is_spam, corpus.tokens, strict=True):
        totals = TermTotals(len(tokens), *terms[is_spam].take(pair_of_token.take(tokens), axis=1).sum(axis=1).tolist())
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
