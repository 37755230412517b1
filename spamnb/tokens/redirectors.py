"""The link inside one that a mail gateway rewrote, or that goes through Google's redirector."""

import io
import re
from functools import cache

from spamnb.tokens import domains

_MICROSOFT_CLOUDS = ("outlook.com", "office365.us", "apps.mil", "partner.outlook.cn")
_SAFE_LINKS = tuple(f".safelinks.protection.{cloud}" for cloud in _MICROSOFT_CLOUDS)
_PROOFPOINT = ("urldefense.proofpoint.com", "urldefense.com", "urldefense.us")
_MIMECAST = ("mimecast.com", "mimecastprotect.com")
_BASE64_DIGITS = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"


def target(host: str, rest: str) -> str:
    """Return the link that a host passes a click on to, or an empty string. ``rest`` follows the host, as written.

    >>> target("eur01.safelinks.protection.outlook.com", "/?url=https%3A%2F%2Fshop.example&data=1")
    'https://shop.example'
    """
    if host in _PROOFPOINT:
        return _behind_proofpoint(rest)
    if name := _parameter_of_gateway(host):
        return _parameter(rest, name)
    return _behind_google(host, rest) if is_google(host) else ""


def is_gateway(host: str) -> bool:
    """Return whether a host serves the links that a recipient's site has rewritten."""
    return host in _PROOFPOINT or bool(_parameter_of_gateway(host))


def is_google(host: str) -> bool:
    """Return whether a host is Google's, through which anyone can make a link."""
    return "google." in host and bool(
        re.fullmatch(r"google\.(?:com|cat|(?:com?\.)?[a-z]{2})", domains.registered(host))
    )


def needs_its_case(lowered: str) -> bool:
    """Return whether lower case may have spoilt a link in this text. Proofpoint's links hold base64."""
    return "urldefense" in lowered


def unescaped(text: str) -> str:
    """Return a part of a link with its percent escapes decoded."""
    from urllib.parse import unquote

    # Given the whole text, unquote would work on each stray percent sign again at every depth.
    return re.sub(r"(?>%[0-9A-Fa-f]{2})++", lambda escapes: unquote(escapes[0]), text)


def _parameter_of_gateway(host: str) -> str:
    if host.endswith(_SAFE_LINKS) or host == "statics.teams.cdn.office.net":
        return "url"
    if "mimecast" in host and domains.registered(host) in _MIMECAST and host.removeprefix("www.") not in _MIMECAST:
        return "domain"
    return "a" if host == "linkprotect.cudasvc.com" else ""


def _behind_proofpoint(rest: str) -> str:
    if not rest.startswith("/v3/__"):
        return _parameter(rest.replace("-", "%").replace("_", "/") if rest.startswith("/v2/") else rest, "u")
    starred = rest.removeprefix("/v3/__")
    if "__;" not in starred:
        return starred.removesuffix("__")
    depth = starred.partition("__;")[0].count("/v3/__")  # each link of this kind inside it has its own trailer
    *pieces, trailer = starred.split("__;", depth + 1)
    return _without_stars("__;".join(pieces), trailer)


def _without_stars(link: str, trailer: str) -> str:
    """Put back the bytes that the trailer holds in base64. A star stands for one of them.

    Two stars stand for a run, whose length is two more than the base64 digit after them.

    >>> _without_stars("//b**Acher.example/*top", "w7wj!!signature$")
    '//bücher.example/#top'
    """
    digits = re.findall(r"(?a)^(?>[\w-]{4})*+(?:[\w-]{2,3})?", trailer)[0]  # a lone last digit holds no byte
    if not digits:
        return link
    from base64 import urlsafe_b64decode  # few links need it, and every delivery starts sooner without

    removed = io.BytesIO(urlsafe_b64decode(digits + "=="))

    def put_back(stars: re.Match[bytes]) -> bytes:
        return removed.read(_BASE64_DIGITS.index(stars[1]) + 2 if stars[1] else 1) or stars[0]

    # The count spares the work on stars that stand for nothing.
    whole = re.sub(rb"\*(?:\*([\w-]))?", put_back, link.encode(errors="replace"), count=len(digits))
    return whole.decode(errors="replace")


def _behind_google(host: str, rest: str) -> str:
    path = re.split("[?#]", rest, maxsplit=1)[0]
    query = rest[len(path) :]
    path = _resolved(path)
    if path.lower() == "/url":
        link = _parameter(query, "url") or _parameter(query, "q")
        is_relative = re.match(r"(?i)/(?![/\\])|amp/|url\?", link)
        return f"//{host}/{link.lstrip('/')}" if is_relative else link
    page = re.match("(?i)/amp/(?:s/)?", path)
    return f"//{path[page.end() :]}{query}" if page else ""


def _resolved(path: str) -> str:
    """The path that a browser asks for, with no dot segments or backslashes."""
    if not re.search(r"(?i)\\|/(?:\.|%2e){1,2}(?:/|$)", path):
        return path
    from turbohtml.extract import normalize_url  # few links need it, and plain mail starts sooner without

    return normalize_url(f"http://a{path.encode(errors='replace').decode()}").removeprefix("http://a")


def _parameter(rest: str, name: str) -> str:
    found = _parameter_pattern(name).search("&" + rest.partition("#")[0].partition("?")[2])
    return unescaped(found[1]) if found else ""


@cache
def _parameter_pattern(name: str) -> re.Pattern[str]:
    plain_or_escaped = "".join(f"(?:{letter}|%{ord(letter):x})" for letter in name)
    return re.compile(rf"&(?:amp;)?{plain_or_escaped}=([^&]+)", re.I)
