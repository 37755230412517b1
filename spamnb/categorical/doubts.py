"""Signs that a table is not being read as its owner means."""

from collections.abc import Collection, Iterator

from spamnb.bayes import numbers
from spamnb.bayes.categorical import Counts
from spamnb.bayes.categories import Categories
from spamnb.bayes.kinds import FEW_VALUES, Kind, decimal_mark, is_gap, real_values
from spamnb.categorical.columns import Columns

_ROWS_TO_JUDGE = 10
_NEARLY_ALL = 0.8


def doubts(columns: Columns, counts: Counts) -> Iterator[str]:
    """Yield a warning for each."""
    if rival := columns.rival:
        yield f"took the first column, {columns.label!r}, as the class; for {rival!r}, give --label {rival}"
    if len(counts.classes) == 1:
        yield f"every row has the same class in {columns.label!r}; if another column is the class, use --label"
    if columns.label in counts.classes:
        yield f"{columns.label!r} is both the class column's name and a class; the first row must name the columns"
    if _is_nearly_all(len(counts.classes), counts.classes.total()):
        yield f"the class column {columns.label!r} looks like an identifier; name another with --label and --replace"
    yield from _doubts_of_values(counts, kinds := counts.kinds())
    for name in (columns.label, *(name for name in kinds if not kinds[name].mark)):
        if pair := Categories(counts.classes if name == columns.label else counts.distinct(name)).lookalikes():
            yield f"the column {name!r} has both {pair[0]!r} and {pair[1]!r}, which count as different values"
    for name, by_class in counts.values.items():
        rows = sum(values.total() for values in by_class.values())
        if not _is_nearly_all(len(values := counts.distinct(name)), rows):
            continue
        if _counts_up(values) or not (kinds[name].mark or numbers.marks_of(values)):
            yield f"the column {name!r} looks like an identifier; leave it out with --ignore {name!r}"
        elif not kinds[name].mark and name not in counts.declared.kinds:
            yield f"the column {name!r} is taken as categories; if it is a measurement, give --numeric {name!r}"


def _doubts_of_values(counts: Counts, kinds: dict[str, Kind]) -> Iterator[str]:
    cells = {name: sorted(real_values(counts.distinct(name), counts.declared)) for name in kinds}
    marks = {name: numbers.marks_of(values) for name, values in cells.items()}
    for name, kind in kinds.items():
        values = cells[name]
        if gap := min(
            (each for each in counts.distinct(name) if is_gap(each) and not kind.is_missing(each)), default=""
        ):
            yield f"kept {gap!r} as a value of {name!r}; if it means that one is missing, give --missing {gap!r}"
        if not marks[name] and (kind.mark or name not in counts.declared.kinds):
            strays = min(
                ([each for each in values if numbers.number_in(each, mark) is None] for mark in numbers.MARKS), key=len
            )
            if kind.mark:
                yield f"{strays[0]!r} in {name!r} is not a number like the rest, so it is taken as unknown"
            elif len(values) > FEW_VALUES and _is_nearly_all(len(values) - len(strays), len(values)):
                yield f"{name!r} is taken as categories, since {strays[0]!r} is no number; --numeric overrides that"
        elif kind.mark and not decimal_mark(marks, counts.declared) and len(marks[name]) > 1:
            twofold = [each for each in values if len({numbers.number_in(each, mark) for mark in numbers.MARKS}) > 1]
            are_measurements = len(twofold) == len(values) and all(
                each.lstrip("-").replace(".", "").isdecimal() for each in values
            )
            if twofold and not are_measurements:  # such as 1.234 in every cell
                number = numbers.number_in(twofold[0], kind.mark)
                yield f"{twofold[0]!r} in {name!r} is ambiguous, and was read as {number:g}; give --decimal . or ,"


def _counts_up(values: Collection[str]) -> bool:
    """Whether these are row numbers."""
    whole = [int(value) for value in values if value.isdecimal() and len(value) < 19]
    return len(whole) == len(values) == max(whole, default=0) - min(whole, default=0) + 1


def _is_nearly_all(distinct: int, rows: int) -> bool:
    return rows >= _ROWS_TO_JUDGE and distinct >= _NEARLY_ALL * rows
