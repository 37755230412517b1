"""Cross-validation of a table."""

import random
import sys
from collections import Counter
from typing import NamedTuple

from spamnb.bayes.categorical import Counts, Tables, winner
from spamnb.bayes.kinds import Declarations
from spamnb.categorical.classifying import Classifier
from spamnb.categorical.columns import Columns, Warn
from spamnb.categorical.doubts import doubts
from spamnb.errors import InputError
from spamnb.tables.table import Table


class Validation(NamedTuple):
    classes: list[str]
    confusion: Counter[tuple[str, str | None]]
    """Rows by true and predicted class. None is the prediction where alpha 0 left no class possible."""

    @property
    def right(self) -> int:
        return sum(self.confusion[label, label] for label in self.classes)


def cross_validate(
    table: Table, columns: Columns, declared: Declarations, folds: int, seed: int, alpha: float, warn: Warn
) -> Validation:
    rows = [tuple(map(sys.intern, cells)) for cells in columns.labelled_rows(table, warn)]
    if len(rows) < folds:
        raise InputError(f"{table.name} has {len(rows)} rows, too few for {folds} folds; lower --folds")
    declared = columns.declarations(table, Declarations(), declared)
    whole = Counts(declared=declared)
    whole.add_rows(columns.attributes, columns.label_at, rows)
    columns.require_within_limits(whole)
    for doubt in doubts(columns, whole):
        warn(doubt)
    tables = Tables(whole, alpha)
    class_of = {label: tables.class_of(label) for label in whole.classes}

    # Dealing the classes out in turn gives each fold its share of each.
    random.Random(seed).shuffle(rows)
    rows.sort(key=lambda row: class_of[row[columns.label_at]])
    parts = [Counts() for _ in range(folds)]
    for fold, part in enumerate(parts):
        part.add_rows(columns.attributes, columns.label_at, rows[fold::folds])

    confusion: Counter[tuple[str, str | None]] = Counter()
    for fold in range(folds):
        others = Counts(declared=declared)
        for part in parts[:fold] + parts[fold + 1 :]:
            others.update(part)
        classifier = Classifier(others, alpha, warn=lambda _: None)  # a fold is bound to hold values of its own
        for row, count in Counter(rows[fold::folds]).items():
            evidence = classifier.evidence_in(row, columns.attributes)
            try:
                predicted = class_of[winner(classifier.tables.posterior(evidence))]
            except InputError:
                predicted = None
            confusion[class_of[row[columns.label_at]], predicted] += count
    return Validation(tables.classes, confusion)
