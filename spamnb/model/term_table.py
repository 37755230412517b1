"""Every token's term at once. For thousands of messages, reading the store through beats looking each token up."""

from collections.abc import Callable, Collection, Iterable, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamnb.model import formulas
from spamnb.model.formulas import UNSEEN, Sums
from spamnb.store.reader import TokenRow


class TermTable:
    """Tokens are known by Python's keyed 64-bit hash. Two would share one about once in ten billion messages."""

    def __init__(self, blocks: Iterable[Sequence[TokenRow]], ratio: Callable[[int, int], float]) -> None:
        hashes, terms = map(np.concatenate, zip(*(_columns(rows, ratio) for rows in blocks), strict=True))
        order = hashes.argsort()
        self._hashes = hashes.take(order)
        self._terms = np.vstack([terms.take(order, axis=0), UNSEEN])

    def sums(self, documents: Iterable[Collection[str]]) -> list[Sums]:
        hashed = list(map(_hashes, documents))
        sizes, wanted = list(map(len, hashed)), np.concatenate(hashed)
        order, found = wanted.argsort(), np.empty(len(wanted), np.intp)
        found[order] = self._hashes.searchsorted(wanted.take(order))  # in order, the searches stay in the cache
        found[self._hashes.take(found, mode="clip") != wanted] = len(self._hashes)
        totals = np.add.reduceat(self._terms.take(found, axis=0), np.cumsum([0, *sizes[:-1]]))
        return [Sums(size, *total) for size, total in zip(sizes, totals.tolist(), strict=True)]


def _columns(rows: Sequence[TokenRow], ratio: Callable[[int, int], float]) -> tuple[Any, Any]:
    tokens, ham, spam, weights = zip(*rows, strict=True)
    ratios: Any = np.fromiter(map(ratio, ham, spam), np.float64, len(rows))
    terms = formulas.term(ratios, np.array(weights))  # type: ignore[arg-type]
    return _hashes(tokens), np.column_stack(terms)


def _hashes(tokens: Collection[str]) -> NDArray[np.int64]:
    return np.fromiter(map(hash, tokens), np.int64, len(tokens))
