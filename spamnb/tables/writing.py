"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Callable, Iterable
from typing import IO

from spamnb.errors import printable

_FORMULA = re.compile(r"(?![+-]?\d*\.?\d+(?:[eE][+-]?\d+)?\Z)\s*[=+\-@＝＋－＠]")


def row_writer(stream: IO[str]) -> Callable[[Iterable[str]], None]:
    writer = csv.writer(stream, lineterminator="\n")
    shown = printable if stream.isatty() else str

    def write(cells: Iterable[str]) -> None:
        # The csv module quotes only the line ending that it writes, and a bare CR would start a row.
        writer.writerow(shown(inert(cell.replace("\r", "\n"))) for cell in cells)

    return write


def inert(cell: str) -> str:
    """A cell that a spreadsheet takes for text or a number, never a formula.

    >>> inert("=1+1"), inert("-1.5")
    ("'=1+1", '-1.5')
    """
    return "'" + cell if _FORMULA.match(cell) else cell
