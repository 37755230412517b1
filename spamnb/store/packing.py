"""How a message's tokens are kept: sorted, one to a line, in UTF-8, compressed by zlib."""

import zlib
from collections.abc import Iterable, Sequence

from spamnb.errors import StoreError

_DAMAGED = "a stored message is damaged; run 'spamnb check --repair'"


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
