"""How each column is taken: as numbers or as categories, and which of its values mean that one is missing."""

from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

from spamnb.bayes import numbers
from spamnb.bayes.categories import Categories

NUMERIC, CATEGORICAL = "numeric", "categorical"
FEW_VALUES = 10
_GAPS = {
    "na",
    "n/a",
    "n.a.",
    "null",
    "-",
    "--",
    "–",
    "—",
    ".",
    "#n/a",
    "#nv",
    "#div/0!",
    "#value!",
    "#num!",
    "#ref!",
    "#name?",
    "#null!",
}


@dataclass
class Declarations:
    """What a user or a file has said about the columns."""

    kinds: dict[str, str] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)
    decimal: str | None = None
    is_literal: bool = False
    """For a model that a release stored, in which every value is a category."""


class Kind(NamedTuple):
    mark: str | None
    """The decimal mark, if the column is numeric."""
    missing: Collection[str]
    has_gaps: bool = False
    """Whether NA and its like are missing too. Among words they may be real."""

    def is_missing(self, value: str) -> bool:
        return value in self.missing or (self.has_gaps and is_gap(value))


def is_gap(value: str) -> bool:
    return value.lower() in _GAPS


def kinds_of(columns: Mapping[str, Collection[str]], declared: Declarations) -> dict[str, Kind]:
    """Return the kind of each column, from its distinct values."""
    if declared.is_literal:
        return dict.fromkeys(columns, Kind(None, ()))
    cells = {name: real_values(values, declared) for name, values in columns.items()}
    marks = {name: numbers.marks_of(values) for name, values in cells.items()}
    usual, kinds = decimal_mark(marks, declared) or numbers.POINT, {}
    for name, values in cells.items():
        is_code = any(value[0] == "0" and value[1:2].isdigit() for value in values)
        guess = NUMERIC if marks[name] and len(values) > FEW_VALUES and not is_code else CATEGORICAL
        mark = marks[name][0] if len(marks[name]) == 1 else usual
        has_gaps = bool(values and (marks[name] or Categories(values).is_boolean))
        is_numeric = declared.kinds.get(name, guess) == NUMERIC
        kinds[name] = Kind(mark if is_numeric else None, declared.missing, is_numeric or has_gaps)
    return kinds


def real_values(values: Collection[str], declared: Declarations) -> list[str]:
    return [value for value in values if not (is_gap(value) or value in declared.missing)]


def decimal_mark(marks: Mapping[str, list[str]], declared: Declarations) -> str | None:
    """Return the mark that the user gave, or the one that the columns which leave no doubt agree on."""
    certain = {each[0] for each in marks.values() if len(each) == 1}
    return declared.decimal or (certain.pop() if len(certain) == 1 else None)
