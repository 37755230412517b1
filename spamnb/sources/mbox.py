"""Splitting an mbox into messages, as a stream."""

import re
from collections.abc import Iterator
from typing import IO

from spamnb.message import limits

# Not every writer quotes "From " in a body. So a separator must look like one, and a header field must follow it.
_SEPARATOR = re.compile(
    rb"""\nFrom\ (?:
        [^\n]{0,300}\d:\d\d[^\n]{0,200}                         # with a time of day, it may stand anywhere
        | (?:(?<=\n\nFrom\ )|(?<=\n\r\nFrom\ ))\S{0,300}[ \t\r]{0,9}  # without, only after an empty line
    )\n(?:[!-9;-~]{1,100}[ \t]?:|>+From\ )""",
    re.VERBOSE,
)
_LONGEST_SEPARATOR = 1024
_HEADER_END = re.compile(rb"\n\r?\n")
_CONTENT_LENGTH = re.compile(rb"\nContent-Length:[ \t]*(\d{1,9})\s", re.I)
_BETWEEN_MESSAGES = re.compile(rb"[\r\n]{0,4}(?:From |\Z)")
_BLOCK_BYTES = limits.MEBIBYTE


def is_mbox(start: bytes) -> bool:
    return (
        re.match(rb"(?:\xef\xbb\xbf)?[\r\n]*From (?![ \t]*:)[^\n]*\n(?:>+From [^\n]*\n)*[!-9;-~]+[ \t]?:", start)
        is not None
    )


def holds_several(data: bytes) -> bool:
    return is_mbox(data) and _SEPARATOR.search(data) is not None


def line_of_first_separator(data: bytes) -> int | None:
    """Return the number of the line, after the first, at which a message starts."""
    separator = _SEPARATOR.search(data)
    return separator and data.count(b"\n", 0, separator.start()) + 2


def split(stream: IO[bytes]) -> Iterator[bytes]:
    """Each message with its ``From`` line, cut to the size limit. Reads mboxo, mboxrd and Content-Length mboxes."""
    buffer = _Buffer(stream)
    buffer.fill(_BLOCK_BYTES)
    del buffer.data[: max(buffer.data.find(b"From "), 0)]
    while buffer.fill(1):
        yield buffer.take_message()


class _Buffer:
    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self.data = bytearray()

    def fill(self, size: int) -> bool:
        """Hold at least ``size`` bytes, unless the stream ends first."""
        while len(self.data) < size and (block := self._stream.read(_BLOCK_BYTES)):
            self.data += block
        return len(self.data) >= size

    def take_message(self) -> bytes:
        data, searched, oversized = self.data, self._declared_end(), b""
        while not (separator := _SEPARATOR.search(data, searched)):
            searched = max(searched, len(data) - _LONGEST_SEPARATOR)
            if searched > limits.MESSAGE_BYTES:
                oversized = oversized or bytes(data[: limits.MESSAGE_BYTES])
                del data[:searched]
                searched = 0
            if not self.fill(len(data) + 1):
                break
        end = separator.start() + 1 if separator else len(data)
        message = oversized or bytes(data[:end])
        del data[:end]
        return message

    def _declared_end(self) -> int:
        """Where to start looking for the next message: near the end of Content-Length's body, if one starts there."""
        self.fill(1 << 16)
        header_end = _HEADER_END.search(self.data, 0, 1 << 16)
        length = header_end and _CONTENT_LENGTH.search(self.data, 0, header_end.end())
        if not header_end or not length or int(length[1]) > limits.MESSAGE_BYTES:
            return 0
        end = header_end.end() + int(length[1])
        self.fill(end + _LONGEST_SEPARATOR)
        return end - 1 if end <= len(self.data) and _BETWEEN_MESSAGES.match(self.data, end) else 0
