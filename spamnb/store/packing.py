"""How a message's tokens are kept: sorted, one to a line, in UTF-8, compressed by zlib."""

import struct
import zlib
from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamnb.errors import StoreError

_CELL = struct.Struct("<HIf")
_DAMAGED = "a stored message is damaged; run 'spamnb check --repair'"


class SortedMessage(NamedTuple):
    """A row of ``schema.sorter_messages``, less its layer."""

    digest: str
    category: str
    sent_at: int | None
    step: int
    probability: float | None
    was_right: bool
    tokens: bytes


def pack(tokens: Sequence[str]) -> bytes:
    return zlib.compress("\n".join(tokens).encode(), 1)  # higher levels take twice as long to save a tenth


def unpack(packed: bytes) -> list[str]:
    try:
        return lines(packed).decode().split("\n")[:-1]
    except UnicodeDecodeError as error:
        raise StoreError(_DAMAGED) from error


def lines(packed: bytes) -> bytes:
    """The tokens, each ending a line."""
    try:
        return zlib.decompress(packed) + b"\n"
    except (zlib.error, TypeError) as error:
        raise StoreError(_DAMAGED) from error


def pack_passages(texts: Sequence[Sequence[Iterable[str]]]) -> bytes:
    """Keep each text as a line of blocks, and each block as its distinct words, sorted so that they cannot be read."""
    return pack(["\t".join([" ".join(sorted(set(block))) for block in blocks]) for blocks in texts])


def unpack_passages(packed: bytes) -> list[list[list[str]]]:
    return [[block.split(" ") for block in line.split("\t") if block] for line in unpack(packed)]


def unpack_cells(packed: bytes) -> list[tuple[int, int, float]]:
    """Return a sorter's category, count and weight for each of a token's cells."""
    if len(packed) % _CELL.size:
        raise StoreError(_DAMAGED)
    return list(_CELL.iter_unpack(packed))


def pack_cells(cells: Iterable[Sequence[float]]) -> bytes:
    try:
        return b"".join(_CELL.pack(*cell) for cell in cells)
    except struct.error as error:
        raise ValueError from error
