"""Tokens for links and the domains that they lead to."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from spamnb.tokens import domains, urls

_PATH_WORD = re.compile(r"[a-z0-9]+")
_MOST_LINKS = 200
_PATH_WORDS = 8


class Links:
    """The tokens of some links, and the domains that they lead to."""

    def __init__(self, links: Iterable[str]) -> None:
        self.tokens: list[str] = []
        self.domains: set[str] = set()
        distinct = dict.fromkeys(links)
        for link in islice(distinct, _MOST_LINKS):
            if url := urls.destination(link):
                self.domains.add(domains.registered(url.host))
                self.tokens += _url_tokens(url)
            elif ":" in link[:12]:
                self.tokens.append("url:" + link.partition(":")[0].strip().lower() + ":")


def _url_tokens(url: urls.Url) -> list[str]:
    host = url.host
    tokens = ["url:" + host, "url:" + domains.registered(host)]
    tokens.append("link:numeric-host" if domains.is_address(host) else "url:." + host.rpartition(".")[2])
    if url.has_user_name:
        tokens.append("link:user-name")
    if url.has_port:
        tokens.append("link:port")
    if url.is_redirected:
        tokens.append("link:redirected")
    if "xn--" in host or not host.isascii():
        tokens.append("link:international-host")
    return tokens + ["url:/" + word for word in _PATH_WORD.findall(url.rest, 0, 500)[:_PATH_WORDS] if len(word) <= 20]


def link_text_tokens(links: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Yield whether each link that shows a host name really leads there."""
    for target, text in islice(links, 5 * _MOST_LINKS):
        if (shown := domains.named_in(text[:200])) and (url := urls.destination(target)):
            yield (
                "link:text-names-its-host" if shown == domains.registered(url.host) else "link:text-names-another-host"
            )
