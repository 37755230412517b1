"""The sorter's model: naive Bayes evidence for any number of categories, and weights that make up for its mistakes."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, pairwise, repeat
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamnb.bayes.multinomial import MultinomialNaiveBayes

Floats = NDArray[np.floating[Any]]
CELL = np.dtype([("category", "<u2"), ("count", "<u4"), ("weight", "<f4")])
"""A token's row is the bytes of these, for just the categories in which it has a count or a weight."""

_SAY_OF_ORIGINS = np.array([1.0, 0.4, 0.1], np.float32)  # the text, the fields and the facts
_SOFTENING = 40  # keeps an origin of few tokens from having its full say
_SMOOTHING = 0.5
_LEAST_RATIO = -1.0  # a small category lacks most tokens by chance alone
_EVIDENCE_WEIGHT = 3
_RATE, _MARGIN = 8, 2
_LEAST_ERROR = 0.02  # smaller steps are not taken, so that the weights stay sparse
_STANDARD_ERRORS, _LEAST_SURE = 1.5, 0.7


class Example(NamedTuple):
    tokens: Sequence[str]
    origins: bytes
    """The origin of each token."""
    category: int = 0


class Guess(NamedTuple):
    category: int
    probability: float


class Pull(NamedTuple):
    """A token's share of the lead that the best category has over the next."""

    token: str
    pull: float
    messages: int
    """That hold it in the best category."""


class Categories:
    """The counts and weights of some tokens. ``messages`` and ``tokens`` are each category's totals."""

    def __init__(
        self, messages: Sequence[int], tokens: Sequence[int], rows: Mapping[str, bytes], more: Sequence[str] = ()
    ) -> None:
        """``more`` are tokens that have no row yet, and are to be learned."""
        self.messages, self.tokens = np.array(messages, np.int64), np.array(tokens, np.int64)
        self._places = {token: at for at, token in enumerate(chain(rows, more), 1)}  # row 0 is for any other
        self._counts, self._weights = np.zeros((2, len(self._places) + 1, len(messages)), np.float32)
        cells = np.frombuffer(b"".join(rows.values()), CELL)
        at = np.repeat(np.arange(1, len(rows) + 1), [len(row) // CELL.itemsize for row in rows.values()])
        self._counts[at, cells["category"]], self._weights[at, cells["category"]] = cells["count"], cells["weight"]
        self._holders = self._counts.sum(axis=1)
        self._lone_rows: dict[str, bytes] = {}

    @classmethod
    def for_learning(
        cls, messages: Sequence[int], tokens: Sequence[int], rows: Mapping[str, bytes], examples: Counter[str]
    ) -> "Categories":
        """Most new tokens are in only one of the ``examples``, and need no place in the matrices."""
        return cls(
            messages, tokens, rows, [token for token, count in examples.items() if count > 1 and token not in rows]
        )

    def _at(self, example: Example) -> NDArray[np.intp]:
        return np.fromiter(map(self._places.get, example.tokens, repeat(0)), np.intp, len(example.tokens))

    def _emphasis(self, at: NDArray[np.intp], origins: NDArray[np.uint8]) -> Floats:
        """Rare tokens count for more, and the whole has length 1."""
        holders = self._holders[at]
        rarity = np.log((self.messages.sum() + 1) / (holders + 1)) * np.where(holders > 0, 1, 0.5)
        scales = _SAY_OF_ORIGINS / np.sqrt(np.bincount(origins, rarity**2, 3) + _SOFTENING)
        emphasis = rarity * scales[origins]
        return np.asarray(emphasis / max(np.sqrt(emphasis @ emphasis), 1e-9), np.float32)

    def _ratios(self, at: NDArray[np.intp]) -> Floats:
        """How much likelier each token is in each category than in all. Smoothing goes by a category's size."""
        total, size = max(int(self.tokens.sum()), 1), len(self._places)
        totals = np.maximum(self.tokens, 1).astype(np.float32)
        counts, of_category = MultinomialNaiveBayes.smoothed(
            self._counts[at], totals, _SMOOTHING * totals / total, size
        )
        holders, of_all = MultinomialNaiveBayes.smoothed(self._holders[at], total, _SMOOTHING, size)
        counts *= of_all / of_category
        counts /= holders[:, None]
        return np.asarray(np.maximum(np.log(counts), _LEAST_RATIO))

    def _scores(self, at: NDArray[np.intp], emphasis: Floats) -> Floats:
        known = self._holders[at] > 0
        at, emphasis = at[known], emphasis[known]
        scores = _EVIDENCE_WEIGHT * emphasis**2 @ self._ratios(at) + emphasis @ self._weights[at]
        return np.where(self.messages > 0, scores, -1e9)

    def guess(self, example: Example) -> Guess:
        at = self._at(example)
        return _best(self._scores(at, self._emphasis(at, np.frombuffer(example.origins, np.uint8))))

    def explain(self, example: Example) -> tuple[int, list[Pull]]:
        """Return the second best category, and each known token's pull away from it, strongest first."""
        at = self._at(example)
        emphasis = self._emphasis(at, np.frombuffer(example.origins, np.uint8))
        best, second = np.argsort(-self._scores(at, emphasis), kind="stable")[:2]
        shares = emphasis[:, None] * (_EVIDENCE_WEIGHT * emphasis[:, None] * self._ratios(at) + self._weights[at])
        leads, counts = (shares[:, best] - shares[:, second]).tolist(), self._counts[at, best].astype(int).tolist()
        pulls = (
            Pull(token, lead, count)
            for token, lead, count, row in zip(example.tokens, leads, counts, at, strict=True)
            if row
        )
        return int(second), sorted(pulls, key=lambda each: -each.pull)

    def learn(self, example: Example) -> Guess | None:
        """Take one step and count the example. Return the guess from before, if there was a choice."""
        at, origins, truth = self._at(example), np.frombuffer(example.origins, np.uint8), example.category
        emphasis = self._emphasis(at, origins)
        scores = self._scores(at, emphasis)
        guess = _best(scores) if np.count_nonzero(self.messages) > 1 else None
        scores[truth] = (scores[truth] if self.messages[truth] else 0) - _MARGIN
        errors = -_softmax(scores)
        errors[truth] += 1
        steps = np.where(np.abs(errors) > _LEAST_ERROR, _RATE * errors, 0)
        stepped = np.flatnonzero(steps)
        self._weights[at[:, None], stepped] += emphasis[:, None] * steps[stepped]
        self._count(at, truth, 1)
        for origin in range(len(_SAY_OF_ORIGINS)):  # within an origin, new tokens are all alike
            if lone := np.flatnonzero((at == 0) & (origins == origin)).tolist():
                cells = [(each, each == truth, emphasis[lone[0]] * steps[each]) for each in sorted({truth, *stepped})]
                self._lone_rows.update(
                    zip(map(example.tokens.__getitem__, lone), repeat(np.array(cells, CELL).tobytes()))
                )
        return guess

    def uncount(self, example: Example) -> None:
        """Take an example out of the counts. Learning it under another category then outweighs its step."""
        self._count(self._at(example), example.category, -1)

    def _count(self, at: NDArray[np.intp], category: int, change: int) -> None:
        self._counts[at, category] += change
        self._holders[at] += change
        self._counts[0] = self._weights[0] = self._holders[0] = 0
        self.messages[category] += change
        self.tokens[category] += change * len(at)

    def rows(self) -> Iterator[tuple[str, bytes]]:
        """Yield every token's row."""
        at, categories = np.nonzero((self._counts != 0) | (self._weights != 0))
        cells = np.empty(len(at), CELL)
        cells["category"], cells["count"], cells["weight"] = (
            categories,
            self._counts[at, categories],
            self._weights[at, categories],
        )
        packed, ends = cells.tobytes(), np.cumsum(np.bincount(at, minlength=len(self._counts))) * CELL.itemsize
        yield from zip(self._places, (packed[start:end] for start, end in pairwise(ends.tolist())), strict=True)
        yield from self._lone_rows.items()


def _softmax(scores: Floats) -> Floats:
    powers = np.exp(scores - scores.max())
    return np.asarray(powers / powers.sum())


def _best(scores: Floats) -> Guess:
    return Guess(int(scores.argmax()), float(_softmax(scores).max()))


def least_sure_probability(guesses: Sequence[tuple[float, bool]], precision: float) -> float | None:
    """Return the probability from which out-of-sample guesses were right often enough, or None if there is none.

    The less certain half of them must be good enough by itself, and the whole with room to spare, since mail changes.
    For that reason too, it is never below 0.7.

    >>> least_sure_probability([(0.99, True)] * 50 + [(0.5, False)] * 30, 0.9)
    0.7
    """
    ranked = sorted(guesses, key=lambda each: (-each[0], each[1]))
    right, sizes = np.cumsum([is_right for _, is_right in ranked]), np.arange(1, len(ranked) + 1)
    recent = (right - np.concatenate([[0], right])[sizes // 2]) / (sizes - sizes // 2)
    shares = right / (sizes + 1)
    good = np.flatnonzero(
        (shares - _STANDARD_ERRORS * np.sqrt(shares * (1 - shares) / sizes) >= precision) & (recent >= precision)
    )
    return max(ranked[good[-1]][0], _LEAST_SURE) if len(good) else None
