"""The links that a mail client makes of plain text, where nothing but their spelling says where they end."""

import re
from collections.abc import Iterator

from spamnb.tokens import domains, redirectors, urls, words

_NEVER_IN_LINK = r"\s<>\")\]、。」】"
# Of ASCII's signs, only $%+-_ are in hosts that Chromium or Firefox looks up. Punycode can spell any sign beyond it.
_LABEL = rf"[^\0-#&-*,./:-@\[-^`{{-\x7f{_NEVER_IN_LINK}]++"
_HOST = rf"(?![$+]){_LABEL}(?>\.{_LABEL}){{0,126}}+|\[(?=[^\]:]{{0,4}}:)[0-9a-f:.]{{2,45}}\]"
_SCHEME_AND_USER = rf"https?://[/\\]*+(?:[^/?#\\{_NEVER_IN_LINK}]*@)?"
_WWW_OF_NO_MAILBOX = r"www\.(?![a-z0-9_.+-]{0,60}@)"
_UP_TO_HOST = re.compile(rf"(?:{_SCHEME_AND_USER}|{_WWW_OF_NO_MAILBOX})({_HOST})")
# These three are compiled on first use, because many deliveries need none of them.
_PORT_AND_PATH = rf"\.?(?::[0-9]*+)?(?:[/?#\\][^'{_NEVER_IN_LINK}]*)?(?<![.,;:!?])"
# A Latin, Greek or Cyrillic letter goes on with the word, which may imitate another.
_ASCII_TOP_LEVEL = r"(?:xn--[a-z0-9-]++|[a-z0-9]++)(?=[\0-\xbf]|[^\0-\u05ff]|$)"
_ASCII_LINK = r"(?:https?://|www\.)[!#-&(*-;=?-\\^-~]+(?<![.,;:!?])"


def find(written: str, undisguised: str) -> list[str]:
    """Return the links in a text, given as it was written and in lower case without its disguises.

    A host that only looks like another stays as it was written, because a click goes there. So does a link
    whose case matters.

    >>> find("www.b\\u0430nk.example or htt\\u0440://shop.example", "www.bank.example or http://shop.example")
    ['www.bаnk.example', 'http://shop.example']
    """
    found = list(_links(undisguised, _UP_TO_HOST))
    if not found or (written.isascii() and not redirectors.needs_its_case(undisguised)):
        return found
    as_written: dict[str, list[str]] = {}
    for link in sorted(set(_links(words.normalised(written), re.compile(_UP_TO_HOST.pattern, re.I)))):
        if (not link.isascii() or redirectors.needs_its_case(link.lower())) and urls.destination(link):
            as_written.setdefault(words.undisguised(link).lower(), []).append(link)
    return [spelling for link in dict.fromkeys(found) for spelling in as_written.get(link, [link])]


def removed(text: str) -> str:
    """Return a text without its links, as far as they are ASCII, so that no prose in another script goes with them."""
    return re.sub(_ASCII_LINK, "", text)


def _links(text: str, up_to_host: re.Pattern[str]) -> Iterator[str]:
    end = 0
    while link := up_to_host.search(text, end):
        end = link.start(1) + len(_without_prose(link[1]))
        if end == link.end() and (rest := re.compile(_PORT_AND_PATH).match(text, end)):
            end = rest.end()
        yield text[link.start() : end]


def _without_prose(host: str) -> str:
    """Cut off prose that runs straight on from a top-level domain. No public host ends that way, so none is cut.

    >>> [_without_prose(host) for host in ("a.de-seite", "a.рф»", "a.com.谢谢", "a.com·b.org")]
    ['a.de', 'a.рф', 'a.com', 'a.com·b.org']
    """
    before, _, label = host.rpartition(".")
    while before and "%" not in label and not host.startswith("["):  # an escape may stand for another dot
        if top := _top_level_at_start(label.lower()):
            return host[: len(before) + 1 + len(top)]
        before, _, label = before.rpartition(".")
    return host


def _top_level_at_start(label: str) -> str:
    if label[0].isascii() and label[0].isalnum():  # it need not be listed: a network has its own names, and numbers
        return word[0] if (word := re.match(_ASCII_TOP_LEVEL, label)) else label
    return domains.top_level_at_start(label)
