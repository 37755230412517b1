"""Writing to the terminal. Everything passes through here, so that no control character from mail gets out."""

import json
import sys
import time
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import TYPE_CHECKING, TypeVar

from spamnb.errors import as_typed, printable

if TYPE_CHECKING:
    pass

_Each = TypeVar("_Each")


def say(line: str = "") -> None:
    print(printable(as_typed(line)))


def say_json(value: object) -> None:
    print(json.dumps(value))


def warn(line: str) -> None:
    print(f"spamnb: {printable(as_typed(line))}", file=sys.stderr)


def log_to_standard_error() -> None:
    import logging

    handler = logging.StreamHandler()
    handler.setFormatter(logging.Formatter("spamnb: %(message)s"))
    logging.getLogger("spamnb").addHandler(handler)
    logging.getLogger("spamnb").setLevel(logging.INFO)


def say_table(rows: Iterable[Sequence[object]], align: str) -> None:
    """``align`` has ``<`` or ``>`` for each column."""
    from rich.cells import cell_len  # a Chinese character takes two places, and a combining mark none

    cells = [[printable(as_typed(str(cell))) for cell in row] for row in rows]
    widths = [min(max(map(cell_len, column)), 60) for column in zip(*cells, strict=True)]
    for row in cells:
        gaps = (" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True))
        padded = (cell + gap if side == "<" else gap + cell for cell, gap, side in zip(row, gaps, align, strict=True))
        say("  ".join(padded).rstrip())


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 'es' if noun.endswith('s') else 's'}"


def local_time(seconds: float) -> str:
    return time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(seconds))


@contextmanager
def progress(activity: str) -> Iterator[Callable[[int], None]]:
    """Gives a function that counts messages as done. The count is shown only on a terminal."""
    if not sys.stderr.isatty():
        yield lambda _: None
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TimeElapsedColumn

    columns = (SpinnerColumn(), activity + ": {task.completed:,.0f} messages", TimeElapsedColumn())
    with Progress(*columns, console=Console(stderr=True), transient=True, redirect_stdout=False) as display:
        task = display.add_task(activity, total=None)
        yield lambda count: display.advance(task, count)


def counting(values: Iterable[_Each], advance: Callable[[int], None]) -> Iterator[_Each]:
    for value in values:
        advance(1)
        yield value
