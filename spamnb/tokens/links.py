"""Tokens for links and the domains that they lead to. Links are read as text, and never followed."""

import re
from collections.abc import Iterable, Iterator

URL = re.compile(r"(?:https?://|www\.)[^\s<>\"')\]]+")
_AUTHORITY = re.compile(r"(?:https?:)?//([^/?#\\]*)(.*)|(www\.[^/?#\\]*)(.*)", re.S)
_HOST = re.compile(r"(?<![\w.-])(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}(?![\w-])")
_PATH_WORD = re.compile(r"[a-z0-9]+")
# Under a country's code these are registries, not owners: example.co.uk. It spares us a public suffix list.
_SECOND_LEVELS = {"ac", "co", "com", "edu", "go", "gov", "ne", "net", "or", "org"}
_MOST_LINKS = 200
_PATH_WORDS = 8


def domain(host: str) -> str:
    """The part of a host name that one owner registers.

    >>> domain("mail.example.co.uk"), domain("a.b.example.com")
    ('example.co.uk', 'example.com')
    """
    labels = host.strip(".").split(".")
    under_registry = len(labels) > 2 and len(labels[-1]) == 2 and labels[-2] in _SECOND_LEVELS
    return ".".join(labels[-3 if under_registry else -2 :])


def domain_named_in(text: str) -> str:
    """The first domain that ``text`` spells out, or an empty string."""
    host = _HOST.search(text.lower()) if "." in text else None
    return domain(host[0]) if host else ""


def _split(url: str) -> tuple[str, str, str]:
    """The authority, its host, and the rest. All are empty for what is no web address."""
    match = _AUTHORITY.match(url.strip()[:500].lower())
    if not match:
        return "", "", ""
    authority = match[1] or match[3] or ""
    return authority, authority.rpartition("@")[2].partition(":")[0], match[2] or match[4] or ""


def domains(urls: Iterable[str]) -> set[str]:
    return {domain(host) for url in urls if (host := _split(url)[1])}


def distinct(urls: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(urls))[:_MOST_LINKS]


def url_tokens(url: str) -> Iterator[str]:
    authority, host, rest = _split(url)
    if not host:
        if ":" in url[:12]:
            yield "url:" + url.partition(":")[0].strip().lower() + ":"
        return
    if host.replace(".", "").isdigit():
        yield "link:numeric-host"
    if "@" in authority:
        yield "link:user-name"
    if ":" in authority:
        yield "link:port"
    if "xn--" in host or not host.isascii():
        yield "link:international-host"
    yield "url:" + host
    yield "url:" + domain(host)
    yield "url:." + host.rpartition(".")[2]
    for word in _PATH_WORD.findall(rest)[:_PATH_WORDS]:
        if len(word) <= 20:
            yield "url:/" + word


def link_text_tokens(links: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Whether a link that shows a host name really leads there."""
    for target, text in links:
        if (shown := domain_named_in(text[:200])) and (host := _split(target)[1]):
            yield "link:text-names-its-host" if shown == domain(host) else "link:text-names-another-host"
