"""CSV that is safe to open in a spreadsheet."""

import csv
import re
from collections.abc import Callable, Sequence
from typing import IO

from spamnb.errors import printable

_FORMULA = re.compile(r"(?![+-]?\d*\.?\d+(?:[eE][+-]?\d+)?\Z)\s*[=+\-@＝＋－＠]")
_MAY_NEED_CARE = re.compile(r"\r|\0\s*[=+\-@＝＋－＠]")


def row_writer(stream: IO[str]) -> Callable[[Sequence[str]], None]:
    writer = csv.writer(stream, lineterminator="\n")
    is_terminal = stream.isatty()

    def write(cells: Sequence[str]) -> None:
        if _MAY_NEED_CARE.search("\0" + "\0".join(cells)):
            # The csv module quotes only the line ending that it writes, and a bare CR would start a row.
            cells = [inert(cell.replace("\r", "\n")) for cell in cells]
        writer.writerow(map(printable, cells) if is_terminal else cells)

    return write


def inert(cell: str) -> str:
    """A cell that a spreadsheet takes for text or a number, never a formula.

    >>> inert("=1+1"), inert("-1.5")
    ("'=1+1", '-1.5')
    """
    return "'" + cell if _FORMULA.match(cell) else cell
