"""Header fields: splitting a block of them, and decoding their values."""

import binascii
import re
from typing import NamedTuple

from spamnb.message import charsets, limits

Field = tuple[str, bytes]
"""A name in lower case, and its value, unfolded."""

# A byte-order mark ends up below the first line when a header is added above it.
_LINE = re.compile(rb"(?:(?:\xef\xbb\xbf)?([!-9;-~]{1,100})[ \t]*:(?!//))?(.*+(?>\n[ \t].*+)*+)\n?")
_ENCODED_WORD = re.compile(rb"=\?([\w.:-]{1,40})(?:\*[\w-]*)?\?([BbQq])\?([^?]*)\?=(?:\s+(?==\?))?")
_PARAMETER = re.compile(rb';\s*+([\w-]++)(?:\*(\d{1,4}))?(\*?)\s*+=\s*+(?:"((?>[^"\\]++|\\.)*+)"?|([^;\s]*))')
_COMMENT_PIECE = re.compile(rb'\\.|["()]|[^\\"()]+')
_FIELD_LINES = re.compile(rb"(?>(?:\xef\xbb\xbf)?[!-9;-~]{1,100}[ \t]*:(?!//).*+(?>\n[ \t].*+)*+\n)*+")
_ESSENTIAL = (b"content-type", b"content-transfer-encoding", b"content-disposition", b"subject", b"from")
# A line with spaces in it is base64 if it also has a run longer than words are.
_BASE64_LINES = re.compile(
    rb"\s*(?>(?:[ \t]*+[A-Za-z0-9+/]++|(?=.*?[A-Za-z0-9+/]{25})[A-Za-z0-9+/ \t]++)=*+[ \t]*+(?:\n+|\Z))*+"
)
_NOT_BASE64 = bytes(set(range(256)) - set(b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/="))
_NOT_NOISE = bytes([*b"\t\n\r", *range(32, 127), *range(128, 256)])  # an eighth of random bytes are not among these


class Block(NamedTuple):
    fields: list[Field]
    stray: bytes
    """The lines that are no fields."""
    body: int
    """Where the body begins or, if the header is too long, where reading it stopped."""
    is_cut: bool = False


def split_block(data: bytes, start: int, end: int) -> Block:
    """Read the header block at ``start``. A message's digest depends on the result, so it must never change."""
    if data.startswith(b"\n", start, end):
        return Block([], b"", start + 1)
    stop = min(end, start + limits.HEADER_BYTES)
    blank = data.find(b"\n\n", start, stop)
    stop, body = (stop, stop) if blank < 0 else (blank, blank + 2)
    lines = _LINE.findall(data, start, stop)
    fields = [(name.decode().lower(), b" ".join(value.split())) for name, value in lines if name]
    stray = b"\n".join(value for name, value in lines if value and not name)
    return Block(fields, stray, body, is_cut=blank < 0 and stop < end)


def essential_fields(block: Block, data: bytes, end: int) -> tuple[list[Field], int]:
    """Return a block's fields up to the limits, with those past them that a reader needs, and where the body begins."""
    if len(block.fields) <= limits.FIELDS and not block.is_cut:
        return block.fields, block.body
    fields, later, body = block.fields[: limits.FIELDS], dict(reversed(block.fields[limits.FIELDS :])), block.body
    if block.is_cut and (blank := data.find(b"\n\n", body - 1, end)) >= 0:
        for name in _ESSENTIAL:
            pattern = re.compile(rb"(?i)\n%s[ \t]*:(.*+(?>\n[ \t].*+)*+)" % name)
            if found := pattern.search(data, body - 200, blank):
                later[name.decode()] = b" ".join(found[1][: limits.HEADER_BYTES].split())
        body = blank + 2
    return fields + [(name, later[name]) for name in map(bytes.decode, _ESSENTIAL) if name in later], body


def first_stray_line(data: bytes, start: int) -> int:
    """Return where the first line from ``start`` on that is no field begins."""
    fields = _FIELD_LINES.match(data, start, start + limits.HEADER_BYTES)
    return fields.end() if fields else start


def without_comments(value: bytes) -> bytes:
    """Return a structured field's value with a space for each comment. Comments nest, and end no quoted string."""
    if b"(" not in value:
        return value
    kept, depth, is_quoted = [], 0, False
    for piece in _COMMENT_PIECE.findall(value):
        if piece == b"(" and not is_quoted:
            depth += 1
        elif not depth:
            kept.append(piece)
            is_quoted ^= piece == b'"'
        elif piece == b")" and not (depth := depth - 1):
            kept.append(b" ")
    return b"".join(kept)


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
    """Return the parameters of a Content-Type or Content-Disposition, with RFC 2231's pieces joined in their order."""
    pieces: dict[str, dict[int, bytes]] = {}
    for name, number, is_encoded, quoted, bare in _PARAMETER.findall(value):
        piece = re.sub(rb"\\(.)", rb"\1", quoted) if b"\\" in quoted else quoted or bare
        if is_encoded:
            from urllib.parse import unquote_to_bytes

            piece = unquote_to_bytes(piece if int(number or 0) else piece.split(b"'", 2)[-1])
        pieces.setdefault(name.decode().lower(), {}).setdefault(int(number or 0), piece)
    return {name: b"".join(piece for _, piece in sorted(found.items())) for name, found in pieces.items()}


def decode_base64(data: bytes) -> bytes:
    """Decode a base64 body. Plain text after it, such as a mailing list's footer, is kept as it is."""
    if b" " not in data:
        return _lenient_base64(data)
    lines = _BASE64_LINES.match(data)
    end = lines.end() if lines else 0
    head, whole = _lenient_base64(data[:end]), _lenient_base64(data)
    # Mail readers decode it all the same. Damaged base64 then gives text, and prose gives noise.
    rest = whole[len(head) :]
    is_damaged = b" " not in data[end:].strip() or 20 * len(rest.translate(None, _NOT_NOISE)) <= len(rest)
    return whole if is_damaged else head + b"\n" + data[end:]


def _lenient_base64(data: bytes) -> bytes:
    pieces = data.translate(None, _NOT_BASE64).split(b"=")
    return b"".join(binascii.a2b_base64((piece[:-1] if len(piece) % 4 == 1 else piece) + b"==") for piece in pieces)
