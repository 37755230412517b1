"""How a message's tokens are kept: sorted, one to a line, in UTF-8, compressed by zlib."""

import zlib
from collections.abc import Sequence

from spamnb.errors import StoreError


def pack(tokens: Sequence[str]) -> bytes:
    return zlib.compress("\n".join(tokens).encode(), 1)  # higher levels take twice as long to save a tenth


def unpack(packed: bytes) -> list[str]:
    try:
        text = zlib.decompress(packed).decode()
    except (zlib.error, UnicodeDecodeError, TypeError) as error:
        raise StoreError("a stored message is damaged; run 'spamnb check --repair'") from error
    return text.split("\n") if text else []
