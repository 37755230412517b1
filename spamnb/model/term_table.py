"""Every token's term at once. For thousands of messages, reading the counts through beats looking each token up."""

from collections.abc import Callable, Collection, Iterable, Sequence
from functools import reduce
from operator import iadd

import numpy as np
from numpy.typing import NDArray

from spamnb.batching import batches
from spamnb.model import formulas
from spamnb.model.counts import TokenRow
from spamnb.model.formulas import UNSEEN, TermTotals, Vote

_Keys = NDArray[np.uint64]
_LAST_KEY = np.uint64(2**64 - 1)


class TermTable:
    """A matrix with a row for each token, in order of its key, and a last row for unseen tokens.

    A dictionary of this size waits on memory for every token. Arrays are searched for many tokens at once.
    """

    def __init__(self, rows: Iterable[TokenRow], ratio: Callable[[int, int], float], vote: Vote) -> None:
        keys, terms = [], []
        for block in batches(rows, 1000):
            tokens, ham, spam, weights = zip(*block, strict=True)
            ratios = np.fromiter(map(ratio, ham, spam), np.float64, len(block))
            keys.append(_keys(tokens))
            terms.append(np.column_stack(formulas.term(ratios, np.array(weights), vote)))
        unsorted = np.hstack([*keys, _LAST_KEY])
        order = unsorted.argsort()
        self._keys, self._terms = unsorted.take(order), np.vstack([*terms, UNSEEN]).take(order, axis=0)
        # Keys are spread evenly, so a key's leading bits say almost exactly where it lies.
        bits = len(order).bit_length()
        self._shift = np.uint64(64 - bits)
        self._starts = self._keys.searchsorted(np.arange(1 << bits, dtype=np.uint64) << self._shift).astype(np.int32)

    def term_totals(self, groups: Sequence[Collection[str]]) -> list[TermTotals]:
        """``TermTotals.of`` for many groups of tokens at once. The results are equal to the bit."""
        sizes = list(map(len, groups))
        terms = self._terms.take(self._rows(_keys(reduce(iadd, groups, []))), axis=0)
        totals = iter(np.add.reduceat(terms, np.cumsum([0, *filter(None, sizes)])[:-1]).tolist())
        return [TermTotals(size, *next(totals)) if size else TermTotals() for size in sizes]

    def _rows(self, keys: _Keys) -> NDArray[np.int32]:
        rows = self._starts.take((keys >> self._shift).view(np.int64))
        short = np.flatnonzero(self._keys.take(rows) < keys)
        while len(short):
            rows[short] += 1
            short = short[self._keys.take(rows[short]) < keys[short]]
        return np.where(self._keys.take(rows) == keys, rows, -1)


def _keys(tokens: Sequence[str]) -> _Keys:
    """Return a key of 64 bits for each token. In the largest table, a chance match has odds below 1 in 10¹².

    A string's hash covers its bytes in memory, which are the same for "ab" and "扡". Their lengths tell them apart.
    """
    hashes, lengths = (np.fromiter(map(part, tokens), np.int64, len(tokens)) for part in (hash, len))
    return (hashes ^ lengths).view(np.uint64)
