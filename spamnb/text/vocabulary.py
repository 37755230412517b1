"""Numbering the tokens of a whole store, in little memory."""

import heapq
import io
from array import array
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import count, repeat
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

_TOKENS_PER_DICTIONARY = 1_000_000  # each costs some 150 bytes in a dictionary, and 20 once it is packed


class _Part(NamedTuple):
    lines: bytes
    """Its own vocabulary, sorted, one token to a line."""
    rows: list[NDArray[np.int32]]


class Vocabulary:
    """``rows`` holds each document's tokens as their positions in the sorted vocabulary.

    >>> vocabulary = Vocabulary([["b", "c"], ["a", "c"]])
    >>> list(vocabulary), [row.tolist() for row in vocabulary.rows]
    (['a', 'b', 'c'], [[1, 2], [0, 2]])
    """

    def __init__(self, documents: Iterable[list[str]], tokens_per_dictionary: int = _TOKENS_PER_DICTIONARY) -> None:
        remaining = iter(documents)
        parts = []
        while (part := _number(remaining, tokens_per_dictionary)).rows:
            parts.append(part)
        self._lines = parts[0].lines if len(parts) == 1 else _merge(parts)
        self.rows = [row for part in parts for row in part.rows]

    def __len__(self) -> int:
        return self._lines.count(b"\n")

    def __iter__(self) -> Iterator[str]:
        stream = io.BytesIO(self._lines)
        while block := stream.read(1 << 20) + stream.readline():
            yield from block.decode().split("\n")[:-1]


def _number(documents: Iterator[list[str]], most_tokens: int) -> _Part:
    """Take documents until the dictionary is full."""
    numbers: dict[str, int] = defaultdict(count().__next__)
    rows = []
    for tokens in documents:
        rows.append(np.fromiter(map(numbers.__getitem__, tokens), np.int32, len(tokens)))
        if len(numbers) >= most_tokens:
            break
    names = sorted(numbers)
    ranks = np.empty(len(names), np.int32)
    ranks[np.fromiter(map(numbers.__getitem__, names), np.int32, len(names))] = np.arange(len(names))
    _renumber(rows, ranks)
    return _Part("\n".join([*names, ""]).encode(), rows)


def _merge(parts: list[_Part]) -> bytes:
    """The parts' vocabularies as one. Their rows are renumbered to match."""
    merged, positions = io.BytesIO(), [array("i") for _ in parts]
    previous, position = None, -1
    for line, at in heapq.merge(*(zip(io.BytesIO(part.lines), repeat(at)) for at, part in enumerate(parts))):
        if line != previous:
            merged.write(line)
            previous, position = line, position + 1
        positions[at].append(position)
    for part, numbers in zip(parts, positions, strict=True):
        _renumber(part.rows, np.array(numbers, np.int32))
    return merged.getvalue()


def _renumber(rows: list[NDArray[np.int32]], numbers: NDArray[np.int32]) -> None:
    for row in rows:
        row[:] = numbers.take(row)
