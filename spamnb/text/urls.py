"""Where a click on a link would go. Links are read as text, and never followed."""

import re
from functools import lru_cache
from typing import NamedTuple

from spamnb.text import redirectors

_WEB = re.compile(r"(?:(?ai:https?):[/\\]*|[/\\]{2,})([^/?#\\]*)(.*)", re.S)
# Clients take a link with no scheme for a host name, unless it looks like a file.
_BARE = re.compile(
    r"((?:[\w-]+\.)+(?!(?ai:s?html?|php|aspx?|jsp|cgi|cfm|gif|jpe?g|png|bmp|svg|webp|pdf|css|js|txt|exe)\b)[^\W\d_]{2,}"
    r"(?::\d+)?)((?:[/?#].*)?)",
    re.S,
)
_PLAIN_HOST = re.compile(r"(?:[a-z0-9_-]+\.)*[a-z][a-z0-9-]*\.?|(?:(?:[1-9]\d{0,2}|0)\.){3}(?:[1-9]\d{0,2}|0)")
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^:]*)(:?)")
_C0_AND_SPACE = "".join(map(chr, range(33)))
_LONGEST_HOST = 1000
_MOST_REWRITINGS = 8  # each reply in a thread can add one
_LONGEST_REWRITTEN = 8000


class Url(NamedTuple):
    host: str
    """In lower case."""
    rest: str
    """All that follows the host and port, as it was written."""
    has_user_name: bool = False
    has_port: bool = False
    is_redirected: bool = False
    """Whether it lay inside a link that anyone can make, and not one that the recipient's site rewrote."""


def destination(link: str) -> Url | None:
    """Return where a link leads, through any known redirector, or None if it is no web address.

    >>> destination(" HTTP:\\\\good.example@0x7f.1:81\\\\a")
    Url(host='127.0.0.1', rest='\\\\a', has_user_name=True, has_port=True, is_redirected=False)
    """
    url = _parsed(link)
    for _ in range(_MOST_REWRITINGS):
        target = redirectors.target(url.host, url.rest[:_LONGEST_REWRITTEN]) if url else ""
        if not (url and target and (inner := _parsed(target))):
            break
        url = inner._replace(is_redirected=url.is_redirected or redirectors.is_google(url.host))
    return url


def _parsed(link: str) -> Url | None:
    link = link.strip(_C0_AND_SPACE).replace("\n", "").replace("\r", "").replace("\t", "")
    match = _WEB.match(link) or _BARE.fullmatch(link[:_LONGEST_HOST])
    if not match:
        return None
    _, at, place = match[1].rpartition("@")
    host, has_port = _host_and_port(place[:_LONGEST_HOST])
    return Url(host, match[2], bool(at), has_port) if host else None


@lru_cache(maxsize=64)  # most of a message's links lead to one place
def _host_and_port(place: str) -> tuple[str, bool]:
    place = place.replace("Σ", "σ").lower()  # at the end of a word it would become ς, which is another host
    host, colon = _HOST_AND_PORT.findall(place)[0]
    return (host if _PLAIN_HOST.fullmatch(host) else _as_browsers_read(host)).rstrip("."), bool(colon)


def _as_browsers_read(host: str) -> str:
    from turbohtml.extract import normalize_url  # few links need it, and plain mail starts sooner without

    try:
        return normalize_url(f"http://{host}/").split("/")[2]
    except (ValueError, IndexError):
        return ""
