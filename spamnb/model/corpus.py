"""Many messages as sparse rows, and the counts that they add up to."""

from collections.abc import Iterable, Iterator
from itertools import chain, compress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamnb.batching import batches
from spamnb.bayes.sorted_vectorizer import SortedVectorizer
from spamnb.model.counts import Shared, TokenRow, Totals
from spamnb.model.example import Example

Floats = NDArray[np.float64]


class Corpus:
    """Examples as sparse rows, and what those that are not doubted add up to."""

    def __init__(self, examples: Iterable[Example], shared: Shared | None = None) -> None:
        self.digests: list[str] = []
        self.is_spam: list[bool] = []
        self.is_certain: list[bool] = []

        def documents() -> Iterator[bytes]:
            for example in examples:
                self.digests.append(example.digest)
                self.is_spam.append(example.is_spam)
                self.is_certain.append(example.is_certain)
                yield example.lines

        self.vocabulary = SortedVectorizer(documents())
        self.tokens = self.vocabulary.rows
        self._shared_totals = shared.totals if shared else Totals()
        self._shared_ham, self._shared_spam = np.zeros((2, len(self.vocabulary)), np.int32)
        self.shared_weights = np.zeros(len(self.vocabulary))
        """Where the weights start from."""
        for batch in batches(enumerate(self.vocabulary), 10_000) if shared else ():
            place = {token: at for at, token in batch}
            for token, *row in shared.counts.rows(list(place)) if shared else ():
                self._shared_ham[place[token]], self._shared_spam[place[token]], self.shared_weights[place[token]] = row
        self.count(doubted=set())

    def count(self, doubted: set[int]) -> None:
        """Count every example but these."""
        self.doubted = doubted
        self.ham, self.spam = np.zeros((2, len(self.vocabulary)), np.int32)
        totals = Totals()
        for at, (is_spam, tokens) in enumerate(zip(self.is_spam, self.tokens, strict=True)):
            if at not in doubted:
                (self.spam if is_spam else self.ham)[tokens] += 1
                totals = totals.plus(is_spam, 1, len(tokens))
        self.totals = totals._replace(vocabulary=int(np.count_nonzero(self.ham + self.spam)))
        self.all_totals = self.totals.added_to(self._shared_totals)

    def certain_ham(self) -> list[str]:
        """Return the digests of the ham whose label is beyond doubt, sorted."""
        labels = zip(self.digests, self.is_spam, self.is_certain, strict=True)
        return sorted(digest for digest, is_spam, is_certain in labels if is_certain and not is_spam)

    def all_counts(self) -> tuple[NDArray[np.int32], NDArray[np.int32]]:
        """Return each token's ham and spam, with those that are shared."""
        return self.ham + self._shared_ham, self.spam + self._shared_spam

    def common_rows(self, share: float) -> Iterator[tuple[str, int, int]]:
        """Yield each token that over this share of a class holds, with its ham and its spam."""
        is_common = (self.ham > share * self.totals.ham) | (self.spam > share * self.totals.spam)
        tokens = compress(self.vocabulary, _values(is_common))
        return zip(tokens, self.ham[is_common].tolist(), self.spam[is_common].tolist(), strict=True)

    def rows(self, weights: Floats | None = None) -> Iterator[TokenRow]:
        """Yield the row of every token that is counted, in order of token."""
        weights = np.zeros(len(self.ham)) if weights is None else weights
        rows = zip(self.vocabulary, _values(self.ham), _values(self.spam), _values(weights), strict=True)
        return compress(rows, _values(self.ham + self.spam)) if self.doubted else rows


def _values(column: NDArray[Any]) -> Iterator[Any]:
    """As Python numbers, a slice at a time: all at once they would take eight times the memory."""
    return chain.from_iterable(column[at : at + 65536].tolist() for at in range(0, len(column), 65536))
