"""The addresses in a header field. Display names are never decoded, so none can pass for an address."""

import re
from typing import NamedTuple

from spamnb.message import headers, limits

_QUOTED_NAME = re.compile(rb'"(?>[^"\\]++|\\.)*+"(?!@)')
_IN_BRACKETS = re.compile(r"<([^<>@]*+@[^<>]*+)>")
_HOST = re.compile(r"[\w.-]{1,253}")


class Address(NamedTuple):
    mailbox: str
    host: str

    def __str__(self) -> str:
        return f"{self.mailbox}@{self.host}"


def parse(value: bytes) -> list[Address]:
    """Return a field's addresses in lower case, however odd the names before them.

    >>> list(map(str, parse(b'"a@fake.example" <Ann@reed.example>, bo@hill.example (Bo), Cy @ 7" <cy@dale.example>')))
    ['ann@reed.example', 'bo@hill.example', 'cy@dale.example']
    """
    value = value[: 4 * limits.FIELD_BYTES]
    plain = _QUOTED_NAME.sub(b" ", headers.without_comments(value + b"\n"))
    # A bracket or a quotation mark that is never closed takes all the rest, which may hold the address.
    is_whole = b"@" in plain and (plain.rstrip(b" ").endswith((b"\n", b">")) or b"<" not in value)
    found = []
    for piece in (plain if is_whole else value).decode("utf-8", "replace").lower().split(","):
        before, at, after = (_IN_BRACKETS.findall(piece) or [piece])[-1].rpartition("@")
        if at and (host := _HOST.match(after)):
            mailbox = before.rpartition("<")[2].rpartition(" ")[2].rpartition(":")[2]
            found.append(Address(mailbox.strip('"'), host[0].strip(".")))
    return found
