"""The link inside one that a mail gateway rewrote, or that goes through Google's redirector."""

import io
import re
from functools import cache

from spamnb.message import headers
from spamnb.tokens import domains

_SAFE_LINKS = tuple(f".safelinks.protection.{cloud}" for cloud in ("outlook.com", "office365.us", "apps.mil"))
_PROOFPOINT = ("urldefense.proofpoint.com", "urldefense.com", "urldefense.us")
_MIMECAST = ("mimecast.com", "mimecastprotect.com")
_BASE64_URL = b"ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"


def target(host: str, rest: str) -> str:
    """Return the link that a host passes a click on to, or an empty string. ``rest`` follows the host, as written.

    >>> target("eur01.safelinks.protection.outlook.com", "/?url=https%3A%2F%2Fshop.example&data=1")
    'https://shop.example'
    """
    if host.endswith(_SAFE_LINKS):
        return _parameter(rest, "url")
    if host == "linkprotect.cudasvc.com":
        return _parameter(rest, "a")
    if host in _PROOFPOINT:
        return _behind_proofpoint(rest)
    if "mimecast" in host and domains.registered(host) in _MIMECAST:
        return _parameter(rest, "domain")
    return _behind_google(host, rest) if is_open(host) else ""


def is_open(host: str) -> bool:
    """Return whether anyone can make a link through this host. Only a gateway can through the others."""
    return "google." in host and bool(re.fullmatch(r"google\.(?:com?\.)?\w{2,3}", domains.registered(host)))


def needs_its_case(text: str) -> bool:
    """Return whether text has a link that lower case would spoil. Proofpoint's hold base64."""
    return "urldefense." in text


def _behind_proofpoint(rest: str) -> str:
    version = rest[:4].lower()
    if version == "/v3/":
        link, ending, trailer = rest[4:].removeprefix("__").rpartition("__;")
        return _without_stars(link, trailer.partition("!")[0]) if ending else trailer.removesuffix("__")
    return _parameter(rest.replace("-", "%").replace("_", "/") if version == "/v2/" else rest, "u")


def _without_stars(link: str, trailer: str) -> str:
    """A star stands for the next byte of the trailer. Two stand for a run, and ``A`` after them says two bytes.

    >>> _without_stars("//b**Acher.example/*top", "w7wj")
    '//bücher.example/#top'
    """
    if not (taken := headers.decode_base64(trailer.replace("-", "+").replace("_", "/").encode(errors="replace"))):
        return link
    left = io.BytesIO(taken)

    def put_back(stars: re.Match[bytes]) -> bytes:
        return left.read(_BASE64_URL.index(stars[1]) + 2 if stars[1] else 1) or stars[0]

    whole = re.sub(rb"\*(?:\*([\w-]))?", put_back, link.encode(errors="replace"), count=len(taken))
    return whole.decode(errors="replace")


def _behind_google(host: str, rest: str) -> str:
    path = re.split("[?#]", rest, maxsplit=1)[0]
    query = rest[len(path) :]
    path = _resolved(path)
    if path.lower() == "/url":
        link = _parameter(query, "url") or _parameter(query, "q")
        return f"//{host}/{link.lstrip('/')}" if re.match(r"/?(?:amp/|url\?)", link) else link
    page = re.match("(?i)/amp/(?:s/)?", path)
    return f"//{path[page.end() :]}{query}" if page else ""


def _resolved(path: str) -> str:
    """The path that a browser asks for, with no dot segments or backslashes."""
    if not re.search(r"(?i)\\|/\.|/%2e", path):
        return path
    from turbohtml.extract import normalize_url  # few links need it, and plain mail starts sooner without

    return normalize_url(f"http://a{path.encode(errors='replace').decode()}").removeprefix("http://a")


def _parameter(rest: str, name: str) -> str:
    from urllib.parse import unquote

    found = _parameter_pattern(name).search(rest.partition("#")[0])
    # Given the whole value, unquote would work on each stray percent sign again at every depth.
    return re.sub(r"(?>%[0-9A-Fa-f]{2})++", lambda escapes: unquote(escapes[0]), found[1]) if found else ""


@cache
def _parameter_pattern(name: str) -> re.Pattern[str]:
    plain_or_escaped = "".join(f"(?:{letter}|%{ord(letter):x})" for letter in name)
    return re.compile(rf"[?&](?:amp;)?{plain_or_escaped}=([^&]+)", re.I)
