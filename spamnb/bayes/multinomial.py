"""Multinomial naive Bayes over sparse counts."""

import math
import sys
from collections.abc import Hashable, Iterable, Mapping, Sequence
from numbers import Real
from typing import Any, Self

from spamnb.bayes.logspace import checked_alpha, log_ratio, normalise
from spamnb.errors import InputError

Row = Mapping[int, float]
_SIGNS = [-1, 1]


class MultinomialNaiveBayes:
    """The textbook estimator. What it takes or gives for each class is in the order of ``classes``, which are sorted.

    The vocabulary is the indices from 0 to the highest in any training row, as in a matrix of those rows.

    >>> model = MultinomialNaiveBayes().fit([{0: 3}, {1: 2, 2: 1}], [-1, +1])
    >>> model.predict([{1: 1}, {0: 1, 99: 5}])
    [1, -1]
    """

    def __init__(self, alpha: float | Sequence[float] = 1.0) -> None:
        self.alpha = alpha
        self._given_alphas = list(map(checked_alpha, alpha if isinstance(alpha, Sequence) else [alpha]))
        self._clear()

    def _clear(self) -> None:
        self._counts: dict[int, dict[Any, float]] = {}
        self._class_counts: dict[Any, float] = {}
        self._totals: dict[Any, float] = {}
        self.classes: list[Any] = list(_SIGNS)
        self.vocabulary_size = 0

    @classmethod
    def from_counts(
        cls,
        feature_counts: Mapping[int, Sequence[float]],
        *,
        class_counts: Sequence[float],
        feature_totals: Sequence[float],
        vocabulary_size: int,
        alpha: float | Sequence[float] = 1.0,
        classes: Sequence[Hashable] = (-1, 1),
    ) -> Self:
        """A model from stored counts. ``feature_counts`` need hold only the features that will be asked about.

        ``class_counts`` is the number of training rows of each class, and ``feature_totals`` each class's sum
        over the whole vocabulary.
        """
        model = cls(alpha)
        model.classes = list(classes)
        model._counts = {index: dict(zip(classes, each, strict=True)) for index, each in feature_counts.items()}
        model._class_counts = dict(zip(classes, class_counts, strict=True))
        model._totals = dict(zip(classes, feature_totals, strict=True))
        model.vocabulary_size = vocabulary_size
        return model

    def fit(self, X: Iterable[Row], y: Iterable[Hashable]) -> Self:
        """Learn from these rows alone. Raises InputError, and changes nothing, for a bad row or only one class."""
        examples = _checked(X, y)
        if len(classes := self._classes_among({label for _, label in examples}, fits=True)) < 2:
            raise InputError("fitting needs rows of both classes, such as +1 and -1")
        self._clear()
        return self._count(examples, classes)

    def partial_fit(self, X: Iterable[Row], y: Iterable[Hashable]) -> Self:
        """Add rows to what is already learned. They may all be of one class."""
        examples = _checked(X, y)
        return self._count(examples, self._classes_among({*self._class_counts, *(label for _, label in examples)}))

    def _classes_among(self, labels: set[Any], fits: bool = False) -> list[Any]:
        if labels <= set(_SIGNS) and (len(labels) == 2 or not fits):
            return list(_SIGNS)
        try:
            return sorted(labels)
        except TypeError as error:
            raise InputError("the labels must be of one kind, such as numbers or strings") from error

    def _count(self, examples: list[tuple[Row, Hashable]], classes: list[Any]) -> Self:
        self.classes = classes
        for row, label in examples:
            self._class_counts[label] = self._class_counts.get(label, 0) + 1
            for index, count in row.items():
                self.vocabulary_size = max(self.vocabulary_size, index + 1)
                if count:
                    counts = self._counts.setdefault(index, {})
                    counts[label] = counts.get(label, 0) + float(count)
                    self._totals[label] = self._totals.get(label, 0) + float(count)
        return self

    @staticmethod
    def smoothed(count: Any, total: Any, alpha: Any, vocabulary_size: int) -> tuple[Any, Any]:
        """Return the numerator and the denominator of ``P(feature | class)``, from numbers or from arrays."""
        return count + alpha, total + alpha * vocabulary_size

    def log_likelihoods(self, counts: Sequence[float]) -> tuple[float, ...]:
        """``log P(feature | class)`` for a feature that each class has seen ``counts`` times."""
        alphas = self._given_alphas * (1 if isinstance(self.alpha, Sequence) else len(self.classes))
        if len(alphas) != len(self.classes):
            raise InputError(f"there are {len(self.classes)} classes, but {len(alphas)} alphas")
        return tuple(
            log_ratio(*self.smoothed(count, self._totals.get(label, 0), alpha, self.vocabulary_size))
            for label, count, alpha in zip(self.classes, counts, alphas, strict=True)
        )

    def predict_log_probability(self, X: Iterable[Row]) -> list[tuple[float, ...]]:
        """Each row's normalised log posteriors. An index that training never saw is ignored."""
        if len(self.classes) < 2 or not all(map(self._class_counts.get, self.classes)):
            raise InputError("predicting needs a model trained on both classes, such as +1 and -1")
        return [self._log_posterior(row) for row in X]

    def predict(self, X: Iterable[Row]) -> list[Any]:
        """Each row's likeliest label. A tie goes to the first."""
        return [self.classes[each.index(max(each))] for each in self.predict_log_probability(X)]

    def _log_posterior(self, row: Row) -> tuple[float, ...]:
        _check_row(row)
        sums = [math.log(self._class_counts[label]) for label in self.classes]
        for index, count in row.items():
            if count and (counts := self._counts.get(index)) is not None:
                given = self.log_likelihoods([counts.get(label, 0) for label in self.classes])
                sums = [total + count * each for total, each in zip(sums, given, strict=True)]
        return tuple(normalise(sums))


def _checked(X: Iterable[Row], y: Iterable[Hashable]) -> list[tuple[Row, Hashable]]:
    rows, labels = list(X), list(y)
    if len(rows) != len(labels):
        raise InputError(f"there are {len(rows)} rows but {len(labels)} labels")
    for row, label in zip(rows, labels, strict=True):
        _check_row(row)
        for index, _ in row.items():
            if not isinstance(index, Real) or index % 1:
                raise InputError(f"a feature's index must be a whole number, not {index!r:.40}; see CountVectorizer")
        if label is None or not isinstance(label, Hashable) or label != label:
            raise InputError(f"a label must be a number or a string, not {label!r:.40}")
    return list(zip(rows, labels, strict=True))


def _check_row(row: Row) -> None:
    if not hasattr(row, "items"):
        raise InputError(f"X must be a sequence of {{feature_index: count}} rows, but it holds {row!r:.40}")
    for index, count in row.items():
        if not hasattr(count, "__float__") or not 0 <= count <= sys.float_info.max:
            raise InputError(f"the count of feature {index} must be a finite number, 0 or more, not {count!r}")
