"""Two-class multinomial naive Bayes over sparse counts."""

import math
import sys
from collections.abc import Iterable, Mapping, Sequence
from numbers import Real
from typing import Self

from spamnb.bayes.logspace import checked_alpha, log_ratio, normalise
from spamnb.errors import InputError

Row = Mapping[int, float]


class MultinomialNaiveBayes:
    """The textbook estimator. Labels are -1 and +1, and every pair is in the order (negative, positive).

    The vocabulary is the indices from 0 to the highest in any training row, as in a matrix of those rows.

    >>> model = MultinomialNaiveBayes().fit([{0: 3}, {1: 2, 2: 1}], [-1, +1])
    >>> model.predict([{1: 1}, {0: 1, 99: 5}])
    [1, -1]
    """

    def __init__(self, alpha: float | tuple[float, float] = 1.0) -> None:
        negative, positive = alpha if isinstance(alpha, Sequence) else (alpha, alpha)
        self.alpha = alpha
        self._alphas = (checked_alpha(negative), checked_alpha(positive))
        self._clear()

    def _clear(self) -> None:
        self._counts: dict[int, list[float]] = {}
        self._class_counts = [0.0, 0.0]
        self._totals = [0.0, 0.0]
        self.vocabulary_size = 0

    @classmethod
    def from_counts(
        cls,
        feature_counts: Mapping[int, Sequence[float]],
        *,
        class_counts: Sequence[float],
        feature_totals: Sequence[float],
        vocabulary_size: int,
        alpha: float | tuple[float, float] = 1.0,
    ) -> Self:
        """A model from stored counts. ``feature_counts`` need hold only the features that will be asked about.

        ``class_counts`` is the number of training rows of each class, and ``feature_totals`` each class's sum
        over the whole vocabulary.
        """
        model = cls(alpha)
        model._counts = {index: list(pair) for index, pair in feature_counts.items()}
        model._class_counts = list(class_counts)
        model._totals = list(feature_totals)
        model.vocabulary_size = vocabulary_size
        return model

    def fit(self, X: Iterable[Row], y: Iterable[int]) -> Self:
        """Learn from these rows alone. Raises InputError, and changes nothing, for a bad row or a missing class."""
        examples = _checked(X, y)
        if len({label for _, label in examples}) < 2:
            raise InputError("fitting needs rows of both classes, +1 and -1")
        self._clear()
        return self._count(examples)

    def partial_fit(self, X: Iterable[Row], y: Iterable[int]) -> Self:
        """Add rows to what is already learned. They may all be of one class."""
        return self._count(_checked(X, y))

    def _count(self, examples: list[tuple[Row, int]]) -> Self:
        for row, label in examples:
            side = int(label > 0)
            self._class_counts[side] += 1
            for index, count in row.items():
                self.vocabulary_size = max(self.vocabulary_size, index + 1)
                if count:
                    self._counts.setdefault(index, [0, 0])[side] += float(count)
                    self._totals[side] += float(count)
        return self

    def log_likelihoods(self, counts: Sequence[float]) -> tuple[float, float]:
        """``log P(feature | class)`` for a feature that each class has seen ``counts`` times."""
        alphas, totals, size = self._alphas, self._totals, self.vocabulary_size
        return (
            log_ratio(counts[0] + alphas[0], totals[0] + alphas[0] * size),
            log_ratio(counts[1] + alphas[1], totals[1] + alphas[1] * size),
        )

    def predict_log_probability(self, X: Iterable[Row]) -> list[tuple[float, float]]:
        """Each row's normalised log posteriors. An index that training never saw is ignored."""
        if not all(self._class_counts):
            raise InputError("predicting needs a model trained on both classes, +1 and -1")
        return [self._log_posterior(row) for row in X]

    def predict(self, X: Iterable[Row]) -> list[int]:
        """Each row's likelier label. A tie is -1."""
        return [1 if positive > negative else -1 for negative, positive in self.predict_log_probability(X)]

    def _log_posterior(self, row: Row) -> tuple[float, float]:
        _check_row(row)
        negative, positive = map(math.log, self._class_counts)
        for index, count in row.items():
            if count and index in self._counts:
                given_negative, given_positive = self.log_likelihoods(self._counts[index])
                negative += count * given_negative
                positive += count * given_positive
        negative, positive = normalise([negative, positive])
        return negative, positive


def _checked(X: Iterable[Row], y: Iterable[int]) -> list[tuple[Row, int]]:
    rows, labels = list(X), list(y)
    if len(rows) != len(labels):
        raise InputError(f"there are {len(rows)} rows but {len(labels)} labels")
    for row, label in zip(rows, labels, strict=True):
        _check_row(row)
        for index, _ in row.items():
            if not isinstance(index, Real) or index % 1:
                raise InputError(f"a feature's index must be a whole number, not {index!r:.40}; see CountVectorizer")
        if label not in (-1, 1):
            raise InputError(f"a label must be +1 or -1, not {label!r}")
    return list(zip(rows, labels, strict=True))


def _check_row(row: Row) -> None:
    if not hasattr(row, "items"):
        raise InputError(f"X must be a sequence of {{feature_index: count}} rows, but it holds {row!r:.40}")
    for index, count in row.items():
        if not hasattr(count, "__float__") or not 0 <= count <= sys.float_info.max:
            raise InputError(f"the count of feature {index} must be a finite number, 0 or more, not {count!r}")
