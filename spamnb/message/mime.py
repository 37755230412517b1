"""The parts of a MIME message.

Parts are found by searching for boundaries, and are held as offsets. So an attachment is never copied, split into
lines or decoded, which is where the standard parser spends its time and memory.
"""

import binascii
import heapq
import re
from collections.abc import Iterator
from itertools import islice, pairwise

from spamnb.message import charsets, folding, headers, limits
from spamnb.message.headers import Block, Field

_MEDIA_TYPE = re.compile(rb"\s*([\w.+-]{1,40})\s*/\s*([\w.+-]{1,80})")
_ENCLOSED_MESSAGES = ("message/rfc822", "message/global")
_DESCRIBING_FIELDS = ("content-type", "content-transfer-encoding")
_HTML_TYPES = ("text/html", "text/x-amp-html", "text/watch-html", "application/xhtml+xml", "image/svg+xml")
_HTML_EXTENSIONS = (".htm", ".html", ".shtm", ".shtml", ".xht", ".xhtml", ".svg")
_FOLDED_TYPES = ("text/calendar", "text/x-vcalendar", "text/vcard", "text/x-vcard", "text/directory")
_PADDED_BREAK = re.compile(rb"=[ \t]++\n")  # transport may add spaces to a line of quoted-printable
_PADDED_LINE = re.compile(rb"\n(?<=[= \t][ \t]\n)")  # quicker to rule out, as HTML has far more = than lines
_NOT_TEXT = re.compile(rb"(?im)^content-type:\s*+(?!text/|message/|multipart/)\w+/")
_MISSES_WORTH_A_PATTERN = 20


class Part:
    """A message or one of its parts: header fields, and a body that lies in ``data[start:end]``."""

    def __init__(self, fields: list[Field], data: bytes, start: int, end: int, default_type: str = "text/plain"):
        self.fields = fields
        self.data, self.start, self.end = data, start, end
        declared = headers.without_comments(headers.first(fields, "content-type"))
        media_type = _MEDIA_TYPE.match(declared)
        self.media_type = b"/".join(media_type.groups()).decode().lower() if media_type else default_type
        self.parameters = headers.parameters(declared)
        self.charset = self._parameter("charset")
        self.transfer_encoding = _label(headers.without_comments(headers.first(fields, "content-transfer-encoding")))

    @classmethod
    def parse(cls, data: bytes, start: int, end: int, default_type: str = "text/plain") -> "Part":
        """Read the part, header and all, that lies in ``data[start:end]``."""
        block = headers.split_block(data, start, end)
        if block.stray and not headers.first(block.fields, "content-type"):
            return cls(block.fields, data, start, end, default_type)  # what looked like a header is the text
        return cls.of_block(block, data, start, end, default_type)

    @classmethod
    def of_block(cls, block: Block, data: bytes, start: int, end: int, default_type: str = "text/plain") -> "Part":
        """Like ``parse``, for a header that is already split."""
        fields, body = headers.essential_fields(block, data, end)
        part = cls(fields, data, body, end, default_type)
        if block.stray and (part.transfer_encoding != "base64" or body >= end):
            part.start = headers.first_stray_line(data, start)  # the sender left out the empty line
        return part

    def by_last_fields(self) -> "Part | None":
        """Return the part as clients read it that take the last of a repeated field, or None if that is the same."""
        last = dict(self.fields)
        for name in _DESCRIBING_FIELDS:
            if name in last and last[name] != headers.first(self.fields, name):
                return Part(self.fields[::-1], self.data, self.start, self.end)
        return None

    def header(self, name: str) -> str:
        """Return the first value of a field as text, or an empty string."""
        return headers.decode_value(headers.first(self.fields, name), self.charset)

    @property
    def filename(self) -> str:
        disposition = headers.parameters(headers.first(self.fields, "content-disposition"))
        return headers.decode_value(disposition.get("filename") or self.parameters.get("name", b""))

    @property
    def is_attachment(self) -> bool:
        return headers.first(self.fields, "content-disposition")[:10].lower() == b"attachment"

    @property
    def is_described(self) -> bool:
        """Whether its header says what it is, or how it is encoded."""
        return any(name in _DESCRIBING_FIELDS for name, _ in self.fields)

    @property
    def is_html(self) -> bool:
        """Whether it opens as a page, as SVG does too. A file that is not declared as text may do so by its name."""
        if self.media_type.startswith(("text/", "message/", "multipart/")):
            return self.media_type in _HTML_TYPES
        return self.media_type in _HTML_TYPES or self.filename.lower().endswith(_HTML_EXTENSIONS)

    def content(self, limit: int = limits.PART_BYTES) -> bytes:
        """Return the first ``limit`` bytes of the body, less their transfer encoding."""
        body = self.data[self.start : min(self.end, self.start + limit)]
        if self.transfer_encoding == "base64":
            return headers.decode_base64(body)
        if self.transfer_encoding == "quoted-printable":
            return binascii.a2b_qp(_PADDED_BREAK.sub(b"", body) if _PADDED_LINE.search(body) else body)
        return body

    def text(self, limit: int = limits.PART_BYTES) -> str:
        """Like ``content``, decoded, and with the lines that its own format has folded made whole."""
        content = self.content(limit)
        if self.media_type in _FOLDED_TYPES:
            content = folding.calendar_lines(content)
        text = charsets.decode(content, self.charset)
        if self._parameter("format") == "flowed" and self._parameter("delsp") == "yes":
            return folding.unflowed(text)
        return text

    def _parameter(self, name: str) -> str:
        return _label(self.parameters.get(name, b""))

    @property
    def is_container(self) -> bool:
        return self.media_type.startswith("multipart/") or self.media_type in _ENCLOSED_MESSAGES

    def children(self) -> Iterator["Part"]:
        """Yield a multipart's parts, or an enclosed message."""
        if self.media_type in _ENCLOSED_MESSAGES:
            if self.transfer_encoding in ("base64", "quoted-printable"):
                enclosed = self.content().replace(b"\r\n", b"\n")
                yield Part.parse(enclosed, 0, len(enclosed))
            else:
                yield Part.parse(self.data, self.start, self.end)
        elif self.is_container:
            default_type = "message/rfc822" if self.media_type == "multipart/digest" else "text/plain"
            for start, end in self._sections():
                yield Part.parse(self.data, start, end, default_type)

    def salvaged(self, start: int) -> list["Part"]:
        """Return the largest texts from ``start`` on, cutting at anything like a boundary, however it is nested."""
        lines = re.compile(rb"\n--[^\n]*+(?>\n--[^\n]*+)*+").finditer(self.data, max(start - 1, 0), self.end)
        edges = pairwise(_between((each.span() for each in lines), start, self.end))

        def worth(span: tuple[int, int]) -> tuple[bool, int]:
            body = max(self.data.find(b"\n\n", span[0] - 1, span[1] + 1), span[0] - 2)
            return not _NOT_TEXT.search(self.data, span[0], body), span[1] - body

        spans = heapq.nlargest(limits.PARTS, islice(edges, 0, None, 2), key=worth)
        return [Part.parse(self.data, *span) for span in sorted(spans) if span[0] < span[1]]

    def _sections(self) -> Iterator[tuple[int, int]]:
        opened = None
        for line_start, line_end, closes in self._delimiters(self.parameters.get("boundary", b"")):
            if opened is not None:
                yield min(opened, line_start), line_start
            if closes:
                return
            opened = min(line_end + 1, self.end)
        if opened is not None:
            yield opened, self.end

    def _delimiters(self, boundary: bytes) -> Iterator[tuple[int, int, bool]]:
        """The boundary is compared by words, since unfolding a field has changed the spaces between them."""
        if not (words := boundary.split()):
            return
        opening = b"\n--" + boundary[: boundary.index(words[0])]
        position, misses, closing = max(self.start - 1, 0), 0, [*words[:-1], words[-1] + b"--"]
        while misses < _MISSES_WORTH_A_PATTERN or len(words) > 70:
            if (found := self.data.find(opening + words[0], position, self.end)) < 0:
                return
            if (position := self.data.find(b"\n", found + 1, self.end)) < 0:
                position = self.end
            line = self.data[found + 3 : position].split(None, len(words))
            if line in (words, closing):
                yield found, position, line == closing
            else:
                misses += 1
        delimiter = re.compile(opening + rb"[ \t]++".join(map(re.escape, words)) + rb"(--)?[ \t\r]*+$", re.M)
        yield from ((*each.span(), bool(each[1])) for each in delimiter.finditer(self.data, position, self.end))


def _between(spans: Iterator[tuple[int, int]], start: int, end: int) -> Iterator[int]:
    yield start
    for line_start, line_end in spans:
        yield from (line_start, line_end + 1)
    yield end


def attached_messages(root: Part, depth: int = 0) -> Iterator[Part]:
    """Yield the parts whose content is a whole message, without looking inside those."""
    if root.media_type in _ENCLOSED_MESSAGES:
        yield root
    for part in islice(root.children(), limits.PARTS) if root.media_type.startswith("multipart/") else ():
        if part.media_type in _ENCLOSED_MESSAGES or part.filename.lower().endswith(".eml"):
            yield part
        elif depth < limits.NESTING:
            yield from attached_messages(part, depth + 1)


def _label(value: bytes) -> str:
    return value[:40].decode("ascii", "ignore").strip("'\"; ").lower()
