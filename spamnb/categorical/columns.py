"""What each column of a table is for."""

import re
from collections import Counter
from collections.abc import Callable, Collection, Iterable, Iterator
from typing import NamedTuple

from spamnb import names
from spamnb.bayes.categorical import Counts
from spamnb.bayes.categories import UNKNOWN
from spamnb.bayes.kinds import Declarations
from spamnb.errors import InputError
from spamnb.tables.formats import Row
from spamnb.tables.table import Table

MOST_VALUES = 100_000
MOST_CLASSES = 10_000
_NAMES_OF_A_CLASS = ("class", "label", "target")
_TOTAL = re.compile(r"(?i)(?:grand |sub-?)?(?:totals?|totale?|totaal|sum|summe|summa|gesamt\w*|итого|合计|合計)\s?:?")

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
        for line, cells, *_ in self._without_totals(table, warn):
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

    def _without_totals(self, table: Table, warn: Warn) -> Iterator[Row]:
        last, labels = next(table.rest, None), set[str]()
        for row in table.rest:
            if last:
                labels.add(last.cells[self.label_at] if len(labels) <= MOST_CLASSES else "")
                yield last
            last = row
        if not last:
            return
        headings = last.cells[self.label_at], next(filter(None, last.cells))
        if name := next((each for each in headings if _TOTAL.fullmatch(each) and each not in labels), None):
            warn(f"{table.name}: left out line {last.line}, since {name!r} looks like a row of totals")
        else:
            yield last

    def declarations(self, table: Table, earlier: Declarations, given: Declarations) -> Declarations:
        """Return what the file, an earlier run and the user have said of the columns. The later prevails."""
        of_file = dict(zip(table.first.cells, table.first.declared, strict=False))
        kinds = {names.require(name, self.attributes, "column"): kind for name, kind in given.kinds.items()}
        missing = sorted({*earlier.missing, *given.missing})
        return Declarations(of_file | earlier.kinds | kinds, missing, given.decimal or earlier.decimal)

    def require_within_limits(self, counts: Counts, is_finished: bool = True) -> None:
        """Shorten numbers that are too many to keep, and raise InputError for too many of anything else."""
        counts.bound(is_finished)
        if len(counts.classes) > MOST_CLASSES:
            raise InputError(
                f"{self.label!r} has over the limit of {MOST_CLASSES:,} classes; name another with --label"
            )
        for name, by_class in counts.values.items():
            most = MOST_VALUES if is_finished else 3 * MOST_VALUES  # its numbers may have yet to be shortened
            if sum(map(len, by_class.values())) > most and len(counts.distinct(name)) > MOST_VALUES:
                raise InputError(f"{name!r} has over the limit of {MOST_VALUES:,} values; leave it out with --ignore")
