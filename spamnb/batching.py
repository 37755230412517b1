"""Cutting a stream into lists."""

from collections.abc import Iterable, Iterator
from itertools import islice
from typing import TypeVar

_Value = TypeVar("_Value")


def batches(values: Iterable[_Value], size: int = 500) -> Iterator[list[_Value]]:
    """Yield lists of at most ``size`` values, in order. The default suits an SQL IN list or an IMAP command."""
    remaining = iter(values)
    while batch := list(islice(remaining, size)):
        yield batch
