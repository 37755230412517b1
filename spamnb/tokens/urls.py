"""Where a click on a link would go. Links are read as text, and never followed."""

import re
from functools import lru_cache
from itertools import filterfalse
from typing import NamedTuple

from spamnb.tokens import domains, words

# A host with no path can run straight into punctuation, or into a script that is written without spaces.
_HOST_ALONE = r"[a-z0-9-]++(?>\.[a-z0-9-]++)++(?=\.?(?:[,;!*|(«»]|[^\0-\u05ff]))(?![^\s/]{0,200}(?:@|\S\.\w))"
IN_TEXT = re.compile(rf"(?:https?://|www\.)(?:{_HOST_ALONE}|[^\s<>\"')\]、。，；！？）」】]+(?<![.,;:!?]))")
_WEB = re.compile(r"(?:https?:[/\\]*|[/\\]{2,})([^/?#\\]*)(.*)", re.S)
# Clients take a link with no scheme for a host name, unless it looks like a file.
_BARE = re.compile(
    r"((?:[\w-]+\.)+(?!(?:s?html?|php|aspx?|jsp|cgi|cfm|gif|jpe?g|png|bmp|svg|webp|pdf|css|js|txt|exe)\b)[^\W\d_]{2,}"
    r"(?::\d+)?)((?:[/?#].*)?)",
    re.S,
)
_PLAIN_HOST = re.compile(r"(?:[a-z0-9_-]+\.)*[a-z][a-z0-9-]*\.?|(?:(?:[1-9]\d{0,2}|0)\.){3}(?:[1-9]\d{0,2}|0)")
_HOST_AND_PORT = re.compile(r"(\[[^\]]*\]|[^:]*)(:?)")
_C0_AND_SPACE = "".join(map(chr, range(33)))
_LONGEST_HOST = 1000
_MOST_REWRITINGS = 4


class Url(NamedTuple):
    """In lower case."""

    host: str
    rest: str
    has_user_name: bool = False
    has_port: bool = False
    is_redirected: bool = False
    """Whether it lay inside a link that anyone can make, and not one that the recipient's site rewrote."""


def in_text(written: str, undisguised: str) -> list[str]:
    """Return the links in a text, given as it was written and in lower case without its disguises.

    A host that only looks like another stays as it was written, because a click goes there.

    >>> in_text("www.b\\u0430nk.example or htt\\u0440://shop.example", "www.bank.example or http://shop.example")
    ['www.bаnk.example', 'http://shop.example']
    """
    found = IN_TEXT.findall(undisguised)
    if not found or written.isascii():
        return found
    beyond_ascii = filterfalse(str.isascii, set(re.findall(IN_TEXT.pattern, words.normalised(written), re.I)))
    as_written = {words.undisguised(link).lower(): link for link in sorted(beyond_ascii) if destination(link)}
    return [as_written.get(link, link) for link in found]


def destination(link: str) -> Url | None:
    """Return where a link leads, through any known redirector, or None if it is no web address.

    >>> destination(" HTTP:\\\\good.example@0x7f.1:81\\\\a")
    Url(host='127.0.0.1', rest='\\\\a', has_user_name=True, has_port=True, is_redirected=False)
    """
    url = _parsed(link)
    for _ in range(_MOST_REWRITINGS):
        if url is None or not (target := _target(url)) or (inner := _parsed(target)) is None:
            break
        url = inner._replace(is_redirected=url.is_redirected or "google." in url.host)
    return url


def _parsed(link: str) -> Url | None:
    link = link.replace("Σ", "σ").lower()  # at the end of a word it would become ς, which is another host
    link = link.strip(_C0_AND_SPACE).replace("\n", "").replace("\r", "").replace("\t", "")
    match = _WEB.match(link) or _BARE.fullmatch(link[:_LONGEST_HOST])
    if not match:
        return None
    _, at, place = match[1].rpartition("@")
    host, has_port = _host_and_port(place[:_LONGEST_HOST])
    return Url(host, match[2], bool(at), has_port) if host else None


@lru_cache(maxsize=64)  # most of a message's links lead to one place
def _host_and_port(place: str) -> tuple[str, bool]:
    host, colon = _HOST_AND_PORT.findall(place)[0]
    return (host if _PLAIN_HOST.fullmatch(host) else _as_browsers_read(host)).rstrip("."), bool(colon)


def _as_browsers_read(host: str) -> str:
    from turbohtml.extract import normalize_url  # few links need it, and plain mail starts sooner without

    try:
        return normalize_url(f"http://{host}/").split("/")[2]
    except (ValueError, IndexError):
        return ""


def _target(url: Url) -> str:
    host, rest = url.host, url.rest
    if host.endswith((".safelinks.protection.outlook.com", ".safelinks.protection.office365.us")):
        return _parameter(rest, "url")
    if host == "linkprotect.cudasvc.com":
        return _parameter(rest, "a")
    if host in ("urldefense.proofpoint.com", "urldefense.com", "urldefense.us"):
        if rest.startswith("/v3/__"):
            return rest[6:].partition("__;")[0].removesuffix("__")
        return _parameter(rest.replace("-", "%").replace("_", "/") if rest.startswith("/v2/") else rest, "u")
    if "mimecast" in host and domains.registered(host) in ("mimecast.com", "mimecastprotect.com"):
        return _parameter(rest, "domain")
    if rest.startswith(("/url?", "/amp/")) and re.fullmatch(r"google\.(?:com?\.)?\w{2,3}", domains.registered(host)):
        if rest.startswith("/amp/"):
            return re.sub("^/amp/(?:s/)?", "//", rest)
        return _parameter(rest, "url") or _parameter(rest, "q")
    return ""


def _parameter(rest: str, name: str) -> str:
    from urllib.parse import unquote

    found = re.search(rf"[?&](?:amp;)?{name}=([^&]+)", rest.partition("#")[0])
    return unquote(found[1]) if found else ""
