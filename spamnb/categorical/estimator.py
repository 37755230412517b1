"""Categorical mode as a library."""

import logging
import os
from collections.abc import Hashable, Iterable, Iterator, Mapping, Sequence
from contextlib import suppress
from statistics import fmean
from typing import Any, Self

from spamnb import names
from spamnb.batching import batches
from spamnb.bayes.categorical import Counts, winner
from spamnb.bayes.categories import UNKNOWN
from spamnb.bayes.kinds import CATEGORICAL, NUMERIC, Declarations
from spamnb.bayes.logspace import checked_alpha
from spamnb.categorical.classifying import Classifier
from spamnb.categorical.frames import frame_of
from spamnb.errors import InputError
from spamnb.tables.formats import cell_text

Record = Mapping[str, object]
DEFAULT_MODEL = "default"
_PARAMETERS = ("alpha", "numeric", "categorical", "missing")
_ROWS_PER_BATCH = 20_000
_END = object()


class CategoricalNaiveBayes:
    """Naive Bayes over dict rows, a pandas frame or a two-dimensional array, with any number of classes.

    A value means what its text would mean in a table. One that is absent, blank, ``?``, None or NaN is unknown, and
    is left out. So is one that training never saw, with a warning to the ``spamnb`` logger.

    >>> model = CategoricalNaiveBayes().fit([{"tall": True}, {"tall": "no"}, {"tall": 0}], ["elf", "dwarf", "dwarf"])
    >>> model.predict([{"tall": 1}, {"tall": None}])
    ['elf', 'dwarf']
    """

    def __init__(
        self,
        alpha: float = 1.0,
        numeric: Sequence[Hashable] = (),
        categorical: Sequence[Hashable] = (),
        missing: Sequence[object] = (),
    ) -> None:
        """``numeric`` and ``categorical`` name columns, in place of a guess. ``missing`` values are unknown."""
        checked_alpha(alpha)
        self.alpha, self.numeric, self.categorical, self.missing = alpha, numeric, categorical, missing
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

    def fit(self, X: Any, y: Iterable[Hashable]) -> Self:
        """Learn from these rows alone."""
        counts, labels = self._count(X, y, Counts())
        if not labels:
            raise InputError("there are no rows to fit")
        self._counts, self._labels, self._passed_over, self._built = counts, labels, [], None
        return self

    def partial_fit(self, X: Any, y: Iterable[Hashable], classes: object = None) -> Self:
        """Add rows to what is already learned. scikit-learn's programs give ``classes``, which are not needed."""
        counts, labels = self._count(X, y, self._counts)
        self._counts.declared = counts.declared
        self._counts.update(counts)
        self._counts.bound()
        self._labels, self._built = labels | self._labels, None
        return self

    def _count(self, X: Any, y: Iterable[Hashable], earlier: Counts) -> tuple[Counts, dict[str, Any]]:
        frame = frame_of(X, list(earlier.values))
        kinds = earlier.declared.kinds | dict.fromkeys(frame.categorical if frame else (), CATEGORICAL)
        given = {
            name: kind
            for kind, each in ((NUMERIC, self.numeric), (CATEGORICAL, self.categorical))
            for name in _texts(each)
        }
        missing = sorted({*earlier.declared.missing, *_texts(self.missing)})
        counts, labels = (
            Counts(declared=Declarations(kinds | given, missing, earlier.declared.decimal)),
            dict[str, Any](),
        )
        for batch in batches(_labelled(frame.rows if frame else X, y, labels), _ROWS_PER_BATCH):
            if frame:
                places = {name: at for at, name in enumerate(frame.names)}
                counts.add_rows(places, len(places), [(*row, label) for row, label in batch])
            else:
                for record, label in batch:
                    counts.add_row(label, _as_text(record))
            counts.bound(is_finished=False)
        counts.bound()
        if unknown := given.keys() - counts.values.keys() - earlier.values.keys():
            raise names.not_found(min(unknown), counts.values, "column")
        return counts, labels

    def predict(self, X: Any) -> Any:
        """Return each row's likeliest class: in an array for a frame or an array, and otherwise in a list."""
        found = [winner(probabilities) for probabilities in self.predict_probability(X)]
        return _array(found) if hasattr(X, "shape") else found

    def predict_probability(self, X: Any) -> list[dict[Any, float]]:
        """Return each row's posterior, as a dict from class to probability."""
        classifier = self._classifier()
        if frame := frame_of(X, list(self._counts.values)):
            places = {name: at for at, given in enumerate(frame.names) if (name := classifier.attribute(given))}
            evidence = (classifier.evidence_in(row, places) for row in frame.rows)
        else:
            evidence = (classifier.evidence(_as_text(record)) for record in X)
        posteriors = map(classifier.tables.posterior, evidence)
        return [{self._labels.get(name, name): value for name, value in each.items()} for each in posteriors]

    def _classifier(self) -> Classifier:
        if self._built is None or self._built[0] != self.alpha:
            warn = logging.getLogger("spamnb").warning
            self._built = self.alpha, Classifier(self._counts, self.alpha, warn, self._passed_over)
        return self._built[1]

    def _classes(self) -> list[Any]:
        classes = [self._labels.get(name, name) for name in self._classifier().tables.classes]
        with suppress(TypeError):
            return sorted(classes)
        return classes

    # What scikit-learn asks of a classifier.

    @property
    def classes_(self) -> Any:
        """The classes in a sorted array. Like scikit-learn's, it is not there before training."""
        if not self._counts.classes:
            raise AttributeError("the model has not been trained")
        return _array(self._classes())

    def predict_proba(self, X: Any) -> Any:
        """Return an array with a row for each row, and a column for each of ``classes_``."""
        classes = self._classes()
        return _array([[each[label] for label in classes] for each in self.predict_probability(X)])

    def score(self, X: Any, y: Iterable[Hashable]) -> float:
        """Return the share of the rows that are predicted rightly."""
        class_of = self._classifier().tables.class_of
        pairs = zip(map(cell_text, self.predict(X)), map(cell_text, _flat(y)), strict=True)
        return fmean(class_of(guess) == class_of(truth) for guess, truth in pairs)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in _PARAMETERS}

    def set_params(self, **parameters: Any) -> Self:
        for name, value in parameters.items():
            setattr(self, names.require(name, _PARAMETERS, "parameter"), value)
        return self

    def __sklearn_is_fitted__(self) -> bool:
        return bool(self._counts.classes)

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, InputTags, Tags, TargetTags

        accepted = InputTags(allow_nan=True, string=True, categorical=True)
        return Tags("classifier", TargetTags(required=True), classifier_tags=ClassifierTags(), input_tags=accepted)


def _array(values: Any) -> Any:
    import numpy

    return numpy.array(values)


def _texts(values: Sequence[object]) -> list[str]:
    return list(map(cell_text, [values] if isinstance(values, str) else values))


def _flat(y: Any) -> Iterable[Hashable]:
    """Labels may come as a frame or an array of one column."""
    labels: Iterable[Hashable] = _array(y)[:, 0].tolist() if getattr(y, "shape", ())[1:] == (1,) else y
    return labels


def _labelled(rows: Iterable[Any], y: Iterable[Hashable], labels: dict[str, Any]) -> Iterator[tuple[Any, str]]:
    """Yield each row with its label as text, and note in ``labels`` how that was given."""
    remaining = iter(_flat(y))
    for number, row in enumerate(rows, 1):
        label = next(remaining, _END)
        if label is _END or (text := cell_text(label)) in UNKNOWN:
            raise InputError(f"row {number} has no label")
        labels.setdefault(text, label)
        yield row, text
    if next(remaining, _END) is not _END:
        raise InputError("there are more labels than rows")


def _as_text(record: Record) -> Iterator[tuple[str, str]]:
    if not isinstance(record, Mapping):
        raise InputError(
            f"a row must be a dict or a list, not {type(record).__name__}; give a list of rows, even for one"
        )
    return ((cell_text(name), cell_text(value)) for name, value in record.items())
