"""What each column of a table is for."""

from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from spamnb import names
from spamnb.bayes.categorical import Counts
from spamnb.bayes.categories import UNKNOWN, Categories
from spamnb.errors import InputError
from spamnb.tables.table import Table

MOST_VALUES = 100_000
MOST_CLASSES = 10_000
_NAMES_OF_A_CLASS = ("class", "label", "target")
_ROWS_TO_JUDGE = 10
_NEARLY_ALL = 0.8

Warn = Callable[[str], object]


def positions(table: Table) -> dict[str, int]:
    """Of the columns that have a name. Those without are row numbers or padding."""
    for name, count in Counter(table.first.cells).items():
        if name and count > 1:
            raise InputError(f"{table.name}: the column {name!r} is repeated; the first row must name each column once")
    return {name: at for at, name in enumerate(table.first.cells) if name}


class Columns(NamedTuple):
    """The columns of a table that is learned from."""

    label: str
    label_at: int
    attributes: dict[str, int]
    ignored: list[str]
    rival: str | None = None
    """A column that is named like the class, where the first was taken for want of --label."""

    @classmethod
    def of(cls, table: Table, label: str | None, ignore: Iterable[str], also_ignore: Collection[str] = ()) -> "Columns":
        found = positions(table)

        def named(wanted: str) -> str:
            by_number = (name for name, at in found.items() if wanted == str(at + 1))
            return names.find(wanted, found) or next(by_number, None) or names.require(wanted, found, "column")

        rival = None
        if label is None and table.first.class_at is not None:
            label = table.first.cells[table.first.class_at]
        elif label is None:
            label = next(iter(found))
            rival = next((name for name in found if name.casefold() in _NAMES_OF_A_CLASS), label)
        label = named(label)
        ignored = list(dict.fromkeys([*also_ignore, *map(named, ignore)]))
        if label in ignored:
            raise InputError(f"{label!r} cannot be both the class and left out; name the class with --label")
        attributes = {name: at for name, at in found.items() if name != label and name not in ignored}
        if not attributes:
            raise InputError(f"{table.name} has no column but the class, {label!r}; is it a table, with separators?")
        return cls(label, found[label], attributes, ignored, rival if rival in attributes else None)

    def labelled_rows(self, table: Table, warn: Warn) -> Iterator[list[str]]:
        unlabelled, first_line, any_labelled = 0, 0, False
        named = max(positions(table).values()) + 1
        for line, cells, _ in table.rest:
            if not any_labelled and any(cells[named:]):
                raise InputError(
                    f"{table.name}, line {line}: has cells in columns that line {table.first.line} does not name; "
                    "name them or, if that line is a title, remove it"
                )
            if cells[self.label_at] in UNKNOWN:
                unlabelled, first_line = unlabelled + 1, first_line or line
            elif cells != table.first.cells:  # files that were joined repeat their header
                any_labelled = True
                yield cells
        if not any_labelled:
            raise InputError(f"{table.name} has no row with a class in the column {self.label!r}")
        if unlabelled:
            warn(f"{table.name}: left out {unlabelled:,} row(s) with no class, the first on line {first_line}")

    def require_within_limits(self, counts: Counts) -> None:
        if len(counts.classes) > MOST_CLASSES:
            raise InputError(
                f"{self.label!r} has over the limit of {MOST_CLASSES:,} classes; name another with --label"
            )
        for name, by_class in counts.values.items():
            if sum(map(len, by_class.values())) > MOST_VALUES and len(counts.distinct(name)) > MOST_VALUES:
                raise InputError(f"{name!r} has over the limit of {MOST_VALUES:,} values; leave it out with --ignore")

    def doubts(self, counts: Counts) -> Iterator[str]:
        """What suggests that the table is not being read as its owner means."""
        if self.rival:
            yield f"took the first column, {self.label!r}, as the class; for {self.rival!r}, give --label {self.rival}"
        if len(counts.classes) == 1:
            yield f"every row has the same class in {self.label!r}; if another column is the class, use --label"
        if self.label in counts.classes:
            yield f"{self.label!r} is both the class column's name and a class; the first row must name the columns"
        if _is_nearly_all(len(counts.classes), counts.classes.total()):
            yield f"the class column {self.label!r} looks like an identifier; name another with --label and --replace"
        for name in (self.label, *counts.values):
            if pair := Categories(counts.classes if name == self.label else counts.distinct(name)).lookalikes():
                yield f"the column {name!r} has both {pair[0]!r} and {pair[1]!r}, which count as different values"
        for name, by_class in counts.values.items():
            if _is_nearly_all(len(counts.distinct(name)), sum(values.total() for values in by_class.values())):
                yield (
                    f"the column {name!r} looks like an identifier or a measurement, since nearly all its values "
                    f"are distinct; leave it out with --ignore {name!r}"
                )


def _is_nearly_all(distinct: int, rows: int) -> bool:
    return rows >= _ROWS_TO_JUDGE and distinct >= _NEARLY_ALL * rows
