"""Who handed a message to whom, as the common servers write it in a Received field."""

import re
from functools import lru_cache
from typing import NamedTuple

from spamnb.message import limits

_BY = re.compile(r"by (?<!\Sby )([\w.-]+)")
_FROM = re.compile(r"from (\S+)")
_IP = r"\d+(?:\.\d+){3}"
_ADDRESS = re.compile(rf"[\[(@ ](?:ipv6:)?(?:::ffff:)?({_IP}|[23][\da-f]{{3}}:[\da-f:]+)[\])]")
_PRIVATE = re.compile(r"127\.|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.|100\.(?:6[4-9]|[7-9]\d|1[01]\d|12[0-7])\.")
_LOOKUP = re.compile(r" \((?:\S+@)?(?:\[|<unknown> |(?=[\d._-]*+[a-z])([\w.-]++)[ )])")
_BARE_ADDRESS = r" \([\da-f.:]++\)"  # compiled only where no other layout fits
# Later comments can quote a sender, as Postfix's does the name in a certificate. So these stop short of them.
_UNCONFIRMED = re.compile(r" \([^()]*+\(may be forged\)")
_GREETING = re.compile(r" \((?:helo |ehlo |(?:\[\S++ |port=\d++ )?helo=)([^\s)]*)")
_EXIM = re.compile(r' with [^<@"]{0,200}\(exim ')


class Hop(NamedTuple):
    """All is in lower case."""

    server: str
    greeting: str = ""
    """The name that the client gave, which it is free to choose."""
    host: str | None = None
    """The name that the client's address has. It is empty if there is none, and None if the server does not say."""
    is_public: bool = False
    """Whether the client has an address outside any private network."""
    relay: str = ""
    """The name by which the client can pass for one of the server's own site, or an empty string."""
    is_unconfirmed: bool = False
    """Whether sendmail says that ``host`` may be forged, or the layout is unknown. There is then no ``relay``."""


@lru_cache(maxsize=16)  # several readers ask about each field
def hop(value: bytes) -> Hop:
    """Read a field's value.

    >>> hop(b"from hello.example (out.example [192.0.2.1]) by mx.example; today")[:3]
    ('mx.example', 'hello.example', 'out.example')
    """
    text = value[: limits.FIELD_BYTES].decode("latin-1").lower()
    client = _FROM.match(text)
    by = _by(text, client.end() if client else 0)
    server, end = (by[1], by.start()) if by else ("", len(text))
    if not client:
        return Hop(server)
    name, rest = client[1], text[client.end() : end]
    is_public = not all(map(_PRIVATE.match, _ADDRESS.findall(text, 0, end)))
    greeting = _GREETING.match(rest)
    if greeting and re.fullmatch(_IP, name):  # Yahoo
        return Hop(server, greeting[1], None, is_public or not _PRIVATE.match(name))
    if greeting or (by and _EXIM.match(text, by.end())):  # Exim and qmail put the host first
        return Hop(server, greeting[1] if greeting else name, _host(name), is_public)
    if lookup := _LOOKUP.match(rest):  # Postfix and sendmail put it in brackets
        host, is_unconfirmed = _host(lookup[1] or ""), bool(_UNCONFIRMED.match(rest))
        return Hop(server, name, host, is_public, "" if is_unconfirmed else host, is_unconfirmed)
    if re.match(_BARE_ADDRESS, rest):  # Exchange tells its own hops by nothing better
        return Hop(server, name, None, is_public, name)
    return Hop(server, name, None, is_public, is_unconfirmed=True)


def _by(text: str, start: int) -> re.Match[str] | None:
    """The first clause of that name outside comments. Where a greeting leaves one open, the first after a ")"."""
    depth, counted = 0, start
    for by in _BY.finditer(text, start):
        depth += text.count("(", counted, by.start()) - text.count(")", counted, by.start())
        if depth <= 0:
            return by
        counted = by.start()
    return next((by for by in _BY.finditer(text, start) if text.endswith(") ", 0, by.start())), None)


def _host(name: str) -> str:
    return "" if name == "unknown" or name.startswith("[") else name.rstrip(".")
