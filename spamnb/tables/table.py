"""A table file as a stream of rows, whatever its format."""

import shutil
import sys
import tempfile
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from typing import IO, NamedTuple

from spamnb.errors import InputError
from spamnb.names import folded
from spamnb.tables import formats
from spamnb.tables.formats import Row

SUFFIXES = (".csv", ".tsv", ".tab", ".jsonl", ".ndjson", ".xlsx", ".arff")
_MOST_TITLE_ROWS = 10


class Table(NamedTuple):
    """``first`` is the first row below any title: in most tables, the header. Every row has as many cells as it."""

    name: str
    first: Row
    rest: Iterator[Row]

    def column(self, wanted: str) -> int:
        """The position of a column given by name, in any letter case, or by number from 1."""
        names = self.first.cells
        exact = [position for position, name in enumerate(names) if name == wanted]
        matches = exact or [position for position, name in enumerate(names) if folded(name) == folded(wanted)]
        if len(matches) > 1:
            raise InputError(f"{self.name}: more than one column is named {wanted!r}")
        if matches:
            return matches[0]
        if wanted.isdecimal() and 1 <= int(wanted) <= len(names):
            return int(wanted) - 1
        listed = ", ".join(name[:30] for name in names[:30])
        raise InputError(f"{self.name} has no column {wanted!r}; its first row is: {listed}")


@contextmanager
def open_table(path: str, encoding: str | None = None) -> Iterator[Table]:
    """The table in a file, or on standard input for ``-``."""
    with ExitStack() as stack:
        stream = sys.stdin.buffer if path == "-" else stack.enter_context(open(path, "rb"))
        yield stack.enter_context(read_table(stream, "standard input" if path == "-" else path, encoding))


@contextmanager
def read_table(stream: IO[bytes], name: str, encoding: str | None = None) -> Iterator[Table]:
    # The format is settled before the first row is read, which takes a second pass. A pipe allows only one.
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy)
        copy.seek(0)
        with formats.rows(copy, name, encoding) as rows:
            sample = list(islice(rows, formats.SAMPLE_ROWS))
            rows = (row for row in chain(sample[_title_rows(sample) :], rows) if any(row.cells))
            first = next(rows, None)
            if first is None:
                raise InputError(f"{name} is empty")
            yield Table(name, first, _rectangular(name, first, rows))


def _title_rows(sample: list[Row]) -> int:
    """How many rows stand above the table: lone cells, and narrower rows set off by an empty one."""
    filled = [sum(map(bool, row.cells)) for row in sample]
    if max(filled, default=0) < 2:
        return 0
    width = Counter(len(row.cells) for row in sample if any(row.cells)).most_common(1)[0][0]
    start = 0
    for position in range(min(len(sample), _MOST_TITLE_ROWS)):
        is_lone_cell = position == start and filled[position] == 1
        is_gap = not filled[position] and all(
            len(sample[above].cells) != width or filled[above] * 2 <= width for above in range(start, position)
        )
        if (is_lone_cell or is_gap) and max(filled[position + 1 :], default=0) > 1:
            start = position + 1
    return start


def _rectangular(name: str, first: Row, rows: Iterator[Row]) -> Iterator[Row]:
    width = len(first.cells)
    named = max(position for position, cell in enumerate(first.cells, 1) if cell)
    for row in rows:
        if len(row.cells) != width:
            # Spreadsheets add and drop empty cells at the end of a row.
            if len(row.cells) < named or any(row.cells[width:]):
                raise InputError(
                    f"{name}, line {row.line}: {len(row.cells)} cell{'s' * (len(row.cells) > 1)}, "
                    f"but the first row (line {first.line}) has {named}; "
                    "quote cells that hold the separator, and remove any title or footer"
                )
            row = Row(row.line, (row.cells + [""] * width)[:width])
        yield row
