"""The parts of a MIME message.

Parts are found by searching for boundaries, and are held as offsets. So an attachment is never copied, split into
lines or decoded, which is where the standard parser spends its time and memory.
"""

import binascii
import re
from collections.abc import Iterator
from itertools import islice

from spamnb.message import charsets, headers, limits
from spamnb.message.headers import Field

_MEDIA_TYPE = re.compile(rb"[\w.+-]{1,40}/[\w.+-]{1,80}")
_ENCLOSED_MESSAGES = ("message/rfc822", "message/global")


class Part:
    """A message or one of its parts: header fields, and a body that lies in ``data[start:end]``."""

    def __init__(self, fields: list[Field], data: bytes, start: int, end: int, default_type: str = "text/plain"):
        self.fields = fields
        self.data, self.start, self.end = data, start, end
        declared = headers.first(fields, "content-type")
        media_type = _MEDIA_TYPE.match(declared)
        self.media_type = media_type[0].decode().lower() if media_type else default_type
        self.parameters = headers.parameters(declared)
        self.charset = _label(self.parameters.get("charset", b""))
        self.transfer_encoding = _label(headers.first(fields, "content-transfer-encoding"))

    @classmethod
    def parse(cls, data: bytes, start: int, end: int, default_type: str = "text/plain") -> "Part":
        fields, stray, body = headers.split_block(data, start, end)
        if stray and not headers.first(fields, "content-type"):
            body = start  # the sender left out the empty line, so what looked like a header is the text
        return cls(fields[: limits.FIELDS], data, body, end, default_type)

    def header(self, name: str) -> str:
        """The first value of a field as text, or an empty string."""
        return headers.decode_value(headers.first(self.fields, name), self.charset)

    @property
    def filename(self) -> str:
        disposition = headers.parameters(headers.first(self.fields, "content-disposition"))
        return headers.decode_value(disposition.get("filename") or self.parameters.get("name", b""))

    def content(self, limit: int = limits.PART_BYTES) -> bytes:
        """The first ``limit`` bytes of the body, less their transfer encoding."""
        body = self.data[self.start : min(self.end, self.start + limit)]
        if self.transfer_encoding == "base64":
            return headers.decode_base64(body)
        if self.transfer_encoding == "quoted-printable":
            return binascii.a2b_qp(body)
        return body

    def text(self, limit: int = limits.PART_BYTES) -> str:
        return charsets.decode(self.content(limit), self.charset)

    def children(self) -> Iterator["Part"]:
        if self.media_type in _ENCLOSED_MESSAGES:
            if self.transfer_encoding in ("base64", "quoted-printable"):
                enclosed = self.content().replace(b"\r\n", b"\n")
                yield Part.parse(enclosed, 0, len(enclosed))
            else:
                yield Part.parse(self.data, self.start, self.end)
        elif self.media_type.startswith("multipart/"):
            default_type = "message/rfc822" if self.media_type == "multipart/digest" else "text/plain"
            for start, end in self._sections():
                yield Part.parse(self.data, start, end, default_type)

    def _sections(self) -> Iterator[tuple[int, int]]:
        boundary = self.parameters.get("boundary", b"").strip()
        opened = None
        for line_start, line_end, closes in self._delimiters(b"\n--" + boundary) if boundary else ():
            if opened is not None:
                yield min(opened, line_start), line_start
            if closes:
                return
            opened = min(line_end + 1, self.end)
        if opened is not None:
            yield opened, self.end

    def _delimiters(self, delimiter: bytes) -> Iterator[tuple[int, int, bool]]:
        position = max(self.start - 1, 0)
        for _ in range(limits.PARTS):
            found = self.data.find(delimiter, position, self.end)
            if found < 0:
                return
            position = self.data.find(b"\n", found + 1, self.end)
            if position < 0:
                position = self.end
            rest = self.data[found + len(delimiter) : position].strip()
            if rest in (b"", b"--"):
                yield found, position, bool(rest)


def walk(root: Part) -> Iterator[tuple[Part, bool]]:
    """Every part, depth first and within the limits, with whether its body is text to read."""
    return islice(_walk(root, 0), limits.PARTS)


def _walk(part: Part, depth: int) -> Iterator[tuple[Part, bool]]:
    children = part.children() if depth < limits.NESTING else iter(())
    child = next(children, None)
    # A container with no parts is broken or too deep. Its words are still there to be read.
    yield part, child is None and part.media_type.startswith(("text/", "multipart/", "message/"))
    while child is not None:
        yield from _walk(child, depth + 1)
        child = next(children, None)


def attached_messages(root: Part, depth: int = 0) -> Iterator[Part]:
    """Yield the parts whose content is a whole message, without looking inside those."""
    for part in islice(root.children(), limits.PARTS) if root.media_type.startswith("multipart/") else ():
        if part.media_type in _ENCLOSED_MESSAGES or part.filename.lower().endswith(".eml"):
            yield part
        elif depth < limits.NESTING:
            yield from attached_messages(part, depth + 1)


def _label(value: bytes) -> str:
    return value[:40].decode("ascii", "ignore").strip("'\"; ").lower()
