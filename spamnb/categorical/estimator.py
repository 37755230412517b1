"""Categorical mode as a library."""

import logging
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping
from typing import Any, Self

from spamnb.bayes.categorical import Counts, winner
from spamnb.bayes.categories import UNKNOWN
from spamnb.bayes.logspace import checked_alpha
from spamnb.categorical.classifying import Classifier
from spamnb.errors import InputError
from spamnb.tables.formats import cell_text

Record = Mapping[str, object]
DEFAULT_MODEL = "default"
_END = object()


class CategoricalNaiveBayes:
    """Naive Bayes over dict rows, with any number of classes.

    A value means what its text would mean in a table. One that is absent, blank, ``?``, None or NaN is unknown, and
    is left out. So is one that training never saw, with a warning to the ``spamnb`` logger.

    >>> model = CategoricalNaiveBayes().fit([{"tall": True}, {"tall": "no"}, {"tall": 0}], ["elf", "dwarf", "dwarf"])
    >>> model.predict([{"tall": 1}, {"tall": None}])
    ['elf', 'dwarf']
    """

    def __init__(self, alpha: float = 1.0) -> None:
        self.alpha = checked_alpha(alpha)
        self._counts = Counts()
        self._labels: dict[str, Any] = {}  # each class as it was given, by its text
        self._passed_over: list[str] = []
        self._built: tuple[float, Classifier] | None = None

    @classmethod
    def load(
        cls, path_or_url: str | os.PathLike[str] | None = None, model: str = DEFAULT_MODEL, alpha: float = 1.0
    ) -> Self:
        """A copy of a model that ``spamnb categorical train`` stored. Its classes are text."""
        from spamnb.categorical import saved

        stored, loaded = saved.load(path_or_url, model), cls(alpha)
        loaded._counts, loaded._passed_over = stored.counts, [stored.label_column, *stored.ignored]
        return loaded

    def fit(self, X: Iterable[Record], y: Iterable[Hashable]) -> Self:
        """Learn from these rows alone."""
        counts, labels = _count(X, y)
        if not labels:
            raise InputError("there are no rows to fit")
        self._counts, self._labels, self._passed_over, self._built = counts, labels, [], None
        return self

    def partial_fit(self, X: Iterable[Record], y: Iterable[Hashable]) -> Self:
        """Add rows to what is already learned."""
        counts, labels = _count(X, y)
        self._counts.update(counts)
        self._labels, self._built = labels | self._labels, None
        return self

    def predict(self, X: Iterable[Record]) -> list[Any]:
        """Each row's likeliest class."""
        return [winner(probabilities) for probabilities in self.predict_probability(X)]

    def predict_probability(self, X: Iterable[Record]) -> list[dict[Any, float]]:
        """Each row's posterior, as a dict from class to probability."""
        if self._built is None or self._built[0] != self.alpha:
            warn = logging.getLogger("spamnb").warning
            self._built = self.alpha, Classifier(self._counts, self.alpha, warn, self._passed_over)
        classifier = self._built[1]
        posteriors = (classifier.tables.posterior(classifier.evidence(_as_text(record))) for record in X)
        return [{self._labels.get(name, name): value for name, value in each.items()} for each in posteriors]


def _count(X: Iterable[Record], y: Iterable[Hashable]) -> tuple[Counts, dict[str, Any]]:
    counts, labels, remaining = Counts(), dict[str, Any](), iter(y)
    for number, record in enumerate(X, 1):
        label = next(remaining, _END)
        if label is _END or (text := cell_text(label)) in UNKNOWN:
            raise InputError(f"row {number} has no label")
        labels.setdefault(text, label)
        counts.add_row(text, _as_text(record))
    if next(remaining, _END) is not _END:
        raise InputError("there are more labels than rows")
    return counts, labels


def _as_text(record: Record) -> Iterator[tuple[str, str]]:
    if not isinstance(record, Mapping):
        raise InputError(f"a row must be a dict, not {type(record).__name__}; give a list of rows, even for one")
    return ((cell_text(name), cell_text(value)) for name, value in record.items())
