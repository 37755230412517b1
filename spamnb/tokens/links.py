"""Tokens for links and the domains that they lead to."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice

from spamnb.text import autolinks, disguises, domains, redirectors, urls, words

_FIRST_PATH_WORDS = re.compile(8 * r"[^a-z0-9]*+([a-z0-9]*+)")  # a tracking link has dozens more
_MOST_LINKS = 200
_LONGEST_PATH_WORD = 20
_LONGEST_LINK_TEXT = 4000


class Links:
    """The tokens of some links, and the domains that they lead to."""

    def __init__(self, links: Iterable[str]) -> None:
        self.tokens: set[str] = set()
        self.facts: set[str] = set()
        """Tokens for what is odd about them."""
        found: list[urls.Url] = []
        for link in dict.fromkeys(links):
            if len(found) == _MOST_LINKS:
                self.facts.add("link:past-the-limit")
                break
            if url := urls.destination(link):
                found.append(url)
            elif ":" in link[:12] and len(self.tokens) < _MOST_LINKS:
                self.tokens.add("url:" + link.partition(":")[0].strip().lower() + ":")
        hosts = {url.host for url in found}
        self.domains = set(map(domains.registered, hosts))
        suffixes = ["." + host.rpartition(".")[2] for host in hosts if not domains.is_address(host)]
        starts = (_FIRST_PATH_WORDS.match(url.rest[:500].lower()) for url in found)
        path_words = set().union(*[start.groups() for start in starts if start])
        paths = ["/" + word for word in path_words if 0 < len(word) <= _LONGEST_PATH_WORD]
        self.tokens.update(words.tagged("url", [*hosts, *self.domains, *suffixes, *paths]))
        oddities = (
            {
                "link:numeric-host": len(suffixes) < len(hosts),
                "link:international-host": any("xn--" in host or not host.isascii() for host in hosts),
                "link:user-name": any(url.has_user_name for url in found),
                "link:port": any(url.has_port for url in found),
                "link:redirected": any(url.is_redirected for url in found),
            }
            if found
            else {}
        )
        self.facts.update(filter(oddities.get, oddities))


def link_text_tokens(links: Iterable[tuple[str, str]]) -> Iterator[str]:
    """Yield whether each link that shows a host name really leads there."""
    for target, text in islice(links, 5 * _MOST_LINKS):
        shown = _domain_named(text[:_LONGEST_LINK_TEXT])
        if shown and urls.destination(shown) and (url := urls.destination(target)):
            yield (
                "link:text-names-its-host" if shown == domains.registered(url.host) else "link:text-names-another-host"
            )


def _domain_named(text: str) -> str:
    """A reply shows a rewritten link as its text. That names the host inside it, and never the gateway."""
    host = domains.host_in(disguises.undisguised(text[:200]))
    if redirectors.is_gateway(host) or redirectors.is_google(host):
        links = autolinks.find(text.lower())
        if links and host in links[0] and (url := urls.destination(links[0])):
            host = url.host if domains.is_address(url.host) else domains.host_in(url.host)
    return "" if redirectors.is_gateway(host) else domains.registered(host)
