"""Fitting the weights afresh, in a way that owes nothing to the order of learning."""

import math
import zlib
from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamnb.model import doubt, formulas
from spamnb.model.corpus import Corpus, Floats
from spamnb.model.document import Document, Tokens
from spamnb.model.example import Fit
from spamnb.model.formulas import UNSEEN, TermTotals, Vote

_OWN_COUNTS = (1, 0), (0, 1), (0, 0)  # what a ham, a spam and a doubted example add to their tokens' counts
_UNCOUNTED = 2
_UNSCORED = -1
_MOST_KEPT_SHARES = 4_000_000  # each is needed in every order
_LARGE_PRIME, _MULTIPLIER = 2**61 - 1, 0x9E3779B97F4A7C15
_LEAST_SHUFFLES, _MOST_SHUFFLES, _STEPS_TO_SPARE = 2, 8, 8000


class _Pass(NamedTuple):
    """One fit to the examples that are trusted. The lists have an entry for every example."""

    weights: Floats
    scores: list[float]
    deciding_scores: list[float]
    steps: list[float]


class Replay:
    """The arguments are as in ``Classifier.replay``."""

    def __init__(
        self,
        corpus: Corpus,
        origin_of: Callable[[str], int | None],
        document_of: Callable[[str], Document] | None,
        is_link: Callable[[str], bool],
        vote: Vote,
    ) -> None:
        self._corpus, self._document_of, self._vote = corpus, document_of, vote
        origins = np.array([_UNSCORED if each is None else each for each in map(origin_of, corpus.vocabulary)], np.int8)
        # Shifted by one, so that the tokens which are not scored are the first origin, and can be sliced off.
        self._origins, self._width = origins - _UNSCORED, int(origins.max(initial=0)) + 2
        self._unlinked_origins = np.where(np.fromiter(map(is_link, corpus.vocabulary), bool), 0, self._origins)
        # An example's place in each order comes from its scored tokens, so that nothing else has a bearing on the fit.
        hashes = np.fromiter(map(zlib.crc32, map(str.encode, corpus.vocabulary)), np.int64) * (self._origins > 0)
        self._keys = [
            (int(hashes.take(tokens).sum()), digest)
            for tokens, digest in zip(corpus.tokens, corpus.digests, strict=True)
        ]

    def fit(self) -> tuple[Floats, list[Fit]]:
        """Return the weights and each example's fit. Doubted examples are taken out of the corpus's counts."""
        corpus = self._corpus
        if not (corpus.digests and corpus.all_totals.has_both_classes):
            return np.zeros(len(corpus.ham)), [Fit(None, 0.0)] * len(corpus.digests)
        fitted = self._fit_trusted()
        for _ in range(doubt.ROUNDS):
            doubted = self._doubted(fitted.scores)
            if doubted == corpus.doubted:
                break
            corpus.count(doubted)
            fitted = self._fit_trusted()
        fits = enumerate(zip(fitted.deciding_scores, fitted.steps, strict=True))
        return fitted.weights, [Fit(score, step, at in corpus.doubted) for at, (score, step) in fits]

    def _doubted(self, scores: list[float]) -> set[int]:
        corpus = self._corpus
        excesses = [
            -math.inf if is_certain else doubt.excess(is_spam, score, corpus.all_totals)
            for is_spam, is_certain, score in zip(corpus.is_spam, corpus.is_certain, scores, strict=True)
        ]
        classes = [[each for at, each in enumerate(excesses) if corpus.is_spam[at] == kind] for kind in (False, True)]
        is_called_for = bool(corpus.doubted) or any(map(doubt.shows_misfiling, classes))
        if is_called_for and all(map(doubt.leaves_enough, classes)):
            return {at for at, each in enumerate(excesses) if each > 0}
        return corpus.doubted

    def _fit_trusted(self) -> _Pass:
        """Take the trusted examples' steps in several orders, and average them."""
        corpus, size = self._corpus, len(self._corpus.digests)
        self._tabulate_terms()
        evidence, scales, kept_shares, room = [], [], [], _MOST_KEPT_SHARES
        for at, tokens in enumerate(corpus.tokens):
            unweighted = self._origin_totals(self._origins.take(tokens), self._terms_of(at))
            evidence.append(formulas.score(unweighted))
            scales.append(np.array([0.0, *formulas.scales(unweighted)[1]]))
            if (room := room - len(tokens)) >= 0:
                kept_shares.append(self._shares(at, scales[at]))
        orders = _orders(self._keys, size - len(corpus.doubted))
        latest = np.argsort(orders).argmax(axis=0).tolist()  # where the weights were most like the final ones
        fitted = _Pass(np.zeros(len(corpus.ham)), [0.0] * size, [0.0] * size, [0.0] * size)

        def scored(at: int, weights: Floats, is_recorded: bool) -> tuple[float, Floats, Floats]:
            tokens = corpus.tokens[at]
            shares = kept_shares[at] if at < len(kept_shares) else self._shares(at, scales[at])
            current = weights.take(tokens)
            score = evidence[at] + float((current * shares).sum())
            if is_recorded:
                fitted.scores[at], fitted.deciding_scores[at] = score, self._deciding_score(at, score, current)
            return score, current, shares

        for turn, order in enumerate(orders):
            weights = corpus.shared_weights.copy()
            for at in order:
                if at not in corpus.doubted:
                    score, current, shares = scored(at, weights, latest[at] == turn)
                    step = formulas.step(corpus.is_spam[at], score)
                    weights.put(corpus.tokens[at], current + step * shares)
                    fitted.steps[at] += step / len(orders)
            fitted.weights[:] += (weights - corpus.shared_weights) / len(orders)
        final = fitted.weights + corpus.shared_weights
        for at in corpus.doubted:
            scored(at, final, True)
        return fitted

    def _kind(self, at: int) -> int:
        return _UNCOUNTED if at in self._corpus.doubted else self._corpus.is_spam[at]

    def _tabulate_terms(self) -> None:
        """Each example is read by the counts less its own. Tokens that have the same counts have the same term."""
        corpus = self._corpus
        ratio, base = formulas.ratios(corpus.all_totals), corpus.all_totals.spam + 1
        ham, spam = corpus.all_counts()
        pairs, pair_of_token = np.unique(ham.astype(np.int64) * base + spam, return_inverse=True)
        self._pair_of_token, self._terms = pair_of_token.astype(np.int32), []
        for own_ham, own_spam in _OWN_COUNTS[: None if corpus.doubted else _UNCOUNTED]:
            others = [(max(pair // base - own_ham, 0), max(pair % base - own_spam, 0)) for pair in pairs.tolist()]
            terms = [formulas.term(ratio(*each), 0.0, self._vote) if any(each) else UNSEEN for each in others]
            self._terms.append(np.array(terms).T.copy())

    def _terms_of(self, at: int) -> Floats:
        """A row for each part of a term, and a column for each of the example's tokens."""
        terms: Floats = self._terms[self._kind(at)].take(self._pair_of_token.take(self._corpus.tokens[at]), axis=1)
        return terms

    def _shares(self, at: int, scales: Floats) -> Floats:
        """How much of a step each of an example's tokens takes."""
        tokens = self._corpus.tokens[at]
        squared = self._terms[self._kind(at)][2].take(self._pair_of_token.take(tokens))
        shares: Floats = np.sqrt(squared) * scales.take(self._origins.take(tokens))
        return shares

    def _origin_totals(self, origins: NDArray[np.int8], terms: Floats) -> list[TermTotals]:
        """``TermTotals.of`` for each origin of an example's tokens."""
        places = origins.astype(np.intp)
        return list(map(TermTotals, *[np.bincount(places, part, self._width).tolist()[1:] for part in (None, *terms)]))

    def _deciding_score(self, at: int, score: float, weights: Floats) -> float:
        """The spam cutoff rests on the worst of the ham, so a ham gets the score that it would really be judged by."""
        if not self._document_of:
            return score
        terms, tokens = self._terms_of(at), self._corpus.tokens[at]
        terms[3] = weights * np.sqrt(terms[2])
        context = (
            [] if self._corpus.is_spam[at] else self._origin_totals(self._unlinked_origins.take(tokens), terms)[1:]
        )
        if not formulas.is_suspect(context):
            return score - formulas.caution(self._origin_totals(self._origins.take(tokens), terms))
        document = self._document_of(self._corpus.digests[at])
        term_of = dict(zip(document.tokens(), terms.T.tolist(), strict=True))

        def totals_of(groups: Sequence[Tokens]) -> list[TermTotals]:
            # Sorted, because these weights are not rounded, and a set's order differs from one process to the next.
            return [TermTotals.of([term_of.get(token, UNSEEN) for token in sorted(group)]) for group in groups]

        return formulas.decision(document, totals_of(document.groups()), totals_of).score


def _orders(keys: Sequence[tuple[int, str]], trusted: int) -> list[list[int]]:
    """Shuffles, each forwards and backwards, so that no example is early in them all.

    A small corpus owes much to the luck of an order, and can afford more of them.
    """
    shuffles = min(max(_STEPS_TO_SPARE // (2 * max(trusted, 1)), _LEAST_SHUFFLES), _MOST_SHUFFLES)
    orders = []
    for _ in range(shuffles):
        keys = [(number * _MULTIPLIER % _LARGE_PRIME, digest) for number, digest in keys]
        order = sorted(range(len(keys)), key=keys.__getitem__)
        orders += [order, order[::-1]]
    return orders
