"""The link inside one that a mail gateway rewrote, or that goes through Google's redirector."""

import re
from urllib.parse import unquote

# A gateway's hosts, and where its links hold the real one.
_GATEWAYS = {
    r".*\.safelinks\.protection\.(?:outlook\.com|office365\.us)": r"[?&;]url=([^&#]+)",
    r"linkprotect\.cudasvc\.com": r"[?&;]a=([^&#]+)",
    r"(?!www\.).*\.mimecast(?:protect)?\.com": r"[?&;]domain=([^&#]+)",
    r"urldefense\.(?:proofpoint\.com|com|us)": r"^/v3/__(.+?)__|[?&;]u=([^&#]+)",
}
_GATEWAY = re.compile("|".join(f"({hosts})" for hosts in _GATEWAYS))
_GOOGLE = re.compile(r"(?:www\.)?google\.(?:com|(?:com?\.)?[a-z]{2})")
_BEHIND_GOOGLE = r"^/url(?=\?).*?[?&;](?:q|url)=([^&#]+)|^/amp/(?:s/)?(.+)"


def target(host: str, rest: str) -> str:
    """Return the link that a host passes a click on to, or an empty string. ``rest`` follows the host, as written.

    >>> target("eur01.safelinks.protection.outlook.com", "/?url=https%3A%2F%2Fshop.example&data=1")
    'https://shop.example'
    """
    if gateway := _GATEWAY.fullmatch(host):
        place = list(_GATEWAYS.values())[(gateway.lastindex or 1) - 1]
    elif is_google(host):
        place = _BEHIND_GOOGLE
    else:
        return ""
    if rest.startswith("/v2/"):  # Proofpoint's own escapes
        rest = rest.replace("-", "%").replace("_", "/")
    found = re.search(place, rest)
    return unquote(found[found.lastindex or 1]) if found else ""


def is_gateway(host: str) -> bool:
    """Return whether a host serves the links that a recipient's site has rewritten."""
    return _GATEWAY.fullmatch(host) is not None


def is_google(host: str) -> bool:
    """Return whether a host is Google's redirector, through which anyone can make a link."""
    return _GOOGLE.fullmatch(host) is not None
