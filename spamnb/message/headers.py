"""Header fields: splitting a block of them, and decoding their values."""

import binascii
import re
from urllib.parse import unquote_to_bytes

from spamnb.message import charsets, limits

Field = tuple[str, bytes]
"""A name in lower case, and its value, unfolded."""

# A byte-order mark ends up below the first line when a header is added above it.
_LINE = re.compile(rb"(?:(?:\xef\xbb\xbf)?([!-9;-~]{1,100})[ \t]*:(?!//))?(.*(?:\n[ \t].*)*)\n?")
_ENCODED_WORD = re.compile(rb"=\?([\w.:-]{1,40})(?:\*[\w-]*)?\?([BbQq])\?([^?]*)\?=(?:\s+(?==\?))?")
_PARAMETER = re.compile(rb';\s*([\w-]+)(\*\d*\*?)?\s*=\s*(?:"([^"]*)"?|([^;\s]*))')
_BASE64_LINES = re.compile(rb"\s*(?:[A-Za-z0-9+/]+=*[ \t]*(?:\n+|\Z))*+")
_NOT_BASE64 = bytes(set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="))


def split_block(data: bytes, start: int, end: int) -> tuple[list[Field], bytes, int]:
    """Read the header block at ``start``: its fields, its lines that are no fields, and where the body begins."""
    if data.startswith(b"\n", start, end):
        return [], b"", start + 1
    stop = min(end, start + limits.HEADER_BYTES)
    blank = data.find(b"\n\n", start, stop)
    stop, body = (stop, stop) if blank < 0 else (blank, blank + 2)
    lines = _LINE.findall(data, start, stop)
    fields = [(name.decode().lower(), b" ".join(value.split())) for name, value in lines if name]
    stray = b"\n".join(value for name, value in lines if value and not name)
    return fields, stray, body


def first(fields: list[Field], name: str) -> bytes:
    """The first value of a field, or nothing."""
    for found, value in fields:
        if found == name:
            return value
    return b""


def decode_value(value: bytes, charset: str = "") -> str:
    """A value as text, with RFC 2047's encoded words decoded. ``charset`` is tried for raw 8-bit bytes."""
    value = value[: limits.FIELD_BYTES]
    if b"=?" not in value:
        return value.decode() if value.isascii() and b"\x1b" not in value else charsets.decode(value, charset)
    # Senders cut encoded words in the middle of a character, so neighbours are joined before they are decoded.
    runs: list[tuple[str, bytes]] = []
    position = 0
    for word in _ENCODED_WORD.finditer(value):
        if word.start() > position:
            runs.append(("", value[position : word.start()]))
        label = word[1].decode().lower()
        data = binascii.a2b_qp(word[3], header=True) if word[2] in b"Qq" else _lenient_base64(word[3])
        if runs and runs[-1][0] == label and not label.startswith("iso-2022"):
            data = runs.pop()[1] + data
        runs.append((label, data))
        position = word.end()
    runs.append(("", value[position:]))
    return "".join(charsets.decode(data, label or ("" if data.isascii() else charset)) for label, data in runs)


def parameters(value: bytes) -> dict[str, bytes]:
    """The parameters of a Content-Type or Content-Disposition, with RFC 2231's pieces joined."""
    found: dict[str, bytes] = {}
    for raw_name, star, quoted, bare in _PARAMETER.findall(value[: limits.FIELD_BYTES]):
        name, piece = raw_name.decode().lower(), quoted or bare
        if star.endswith(b"*"):
            piece = unquote_to_bytes(piece.rpartition(b"'")[2])
        if star.strip(b"*0"):
            found[name] = found.get(name, b"") + piece
        else:
            found.setdefault(name, piece)
    return found


def decode_base64(data: bytes) -> bytes:
    """Decode a base64 body. Plain text after it, such as a mailing list's footer, is kept as it is."""
    lines = _BASE64_LINES.match(data)
    end = lines.end() if lines else 0
    rest = data[end:]
    if b" " not in rest.strip():  # not prose, so damaged base64, which mail readers decode all the same
        return _lenient_base64(data)
    return _lenient_base64(data[:end]) + b"\n" + rest


def _lenient_base64(data: bytes) -> bytes:
    pieces = data.translate(None, _NOT_BASE64).split(b"=")
    return b"".join(binascii.a2b_base64((piece[:-1] if len(piece) % 4 == 1 else piece) + b"==") for piece in pieces)
