"""Every token's term at once. For thousands of messages, reading the counts through beats looking each token up."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain

import numpy as np

from spamnb.batching import batches
from spamnb.model import formulas
from spamnb.model.counts import TokenRow
from spamnb.model.formulas import UNSEEN, TermTotals


class TermTable:
    """A matrix with a row for each token, and a last row for unseen tokens.

    A token is known by its 64-bit hash, which is good only in this process. Sorted hashes take a fraction of a
    dictionary's memory and time, and since Python keys its hash afresh in each run, no mail can aim at a collision.
    """

    def __init__(self, rows: Iterable[TokenRow], ratio: Callable[[int, int], float], is_graded: bool) -> None:
        hashes, blocks = [np.empty(0, np.int64)], []
        for block in batches(rows, 2000):
            tokens, ham, spam, weights = zip(*block, strict=True)
            hashes.append(np.fromiter(map(hash, tokens), np.int64, len(block)))
            ratios = np.fromiter(map(ratio, ham, spam), np.float64, len(block))
            blocks.append(np.column_stack(formulas.term(ratios, np.array(weights), is_graded)))
        keys = np.concatenate([*hashes, [np.iinfo(np.int64).max]])
        order = keys.argsort()
        self._hashes, self._terms = keys.take(order), np.vstack([*blocks, UNSEEN]).take(order, axis=0)

    def term_totals(self, groups: Sequence[Collection[str]]) -> list[TermTotals]:
        """``TermTotals.of`` for many groups of tokens at once. The results are equal to the bit."""
        sizes = list(map(len, groups))
        wanted = np.fromiter(map(hash, chain.from_iterable(groups)), np.int64, sum(sizes))
        order, rows = wanted.argsort(), np.empty(len(wanted), np.intp)
        rows[order] = self._hashes.searchsorted(wanted.take(order))  # in order, the search stays in the cache
        rows[self._hashes.take(rows) != wanted] = -1
        starts = np.cumsum([0, *filter(None, sizes)])[:-1]
        totals = iter(np.add.reduceat(self._terms.take(rows, axis=0), starts).tolist())
        return [TermTotals(size, *next(totals)) if size else TermTotals() for size in sizes]
