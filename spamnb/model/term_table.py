"""Every token's term at once. For thousands of messages, reading the counts through beats looking each token up."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain, count, repeat

import numpy as np

from spamnb.batching import batches
from spamnb.bayes.vectorizer import CountVectorizer
from spamnb.model import formulas
from spamnb.model.counts import TokenRow
from spamnb.model.formulas import UNSEEN, TermTotals


class TermTable:
    """A matrix with a row for each token of a vectorizer's vocabulary, and a last row for unseen tokens.

    Keying it by ``hash()`` would be faster, and wrong: that covers a string's raw bytes, so "ab" collides with "扡".
    """

    def __init__(self, rows: Iterable[TokenRow], ratio: Callable[[int, int], float], is_graded: bool) -> None:
        self._vectorizer, blocks = CountVectorizer(), []
        vocabulary = self._vectorizer.vocabulary
        for block in batches(rows, 2000):
            tokens, ham, spam, weights = zip(*block, strict=True)
            vocabulary.update(zip(tokens, count(len(vocabulary))))
            ratios = np.fromiter(map(ratio, ham, spam), np.float64, len(block))
            blocks.append(np.column_stack(formulas.term(ratios, np.array(weights), is_graded)))
        self._terms = np.vstack([*blocks, UNSEEN])

    def term_totals(self, groups: Sequence[Collection[str]]) -> list[TermTotals]:
        """``TermTotals.of`` for many groups of tokens at once. The results are equal to the bit."""
        sizes = list(map(len, groups))
        indices = map(self._vectorizer.vocabulary.get, chain.from_iterable(groups), repeat(-1))
        terms = self._terms.take(np.fromiter(indices, np.intp, sum(sizes)), axis=0)
        totals = iter(np.add.reduceat(terms, np.cumsum([0, *filter(None, sizes)])[:-1]).tolist())
        return [TermTotals(size, *next(totals)) if size else TermTotals() for size in sizes]
