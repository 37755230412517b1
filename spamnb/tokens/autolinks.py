"""The links that a mail client makes of plain text, where nothing but their spelling says where they end."""

import re

from spamnb.tokens import redirectors, urls, words

_NEVER_IN_LINK = r"\s<>\")\]、。，；！？）」】"
# Browsers look up no host with other ASCII signs. Any character beyond ASCII can be spelt in Punycode.
_IN_LABEL = rf"[^\0-$&-,./:-@\[-^`{{-\x7f{_NEVER_IN_LINK}]"
_SIGN_OR_UNSPACED_SCRIPT = r"[^\0-\xa0\xc0-\u05ff]"
_LABEL_AND_DOT = rf"(?>{_IN_LABEL}++\.)"
# A top-level domain can run straight into prose. If another dot follows, it may all be one host.
_HOST_BEFORE_PROSE = rf"{_LABEL_AND_DOT}+[a-z0-9-]++(?=\.?{_SIGN_OR_UNSPACED_SCRIPT})(?!\.?{_LABEL_AND_DOT}{_IN_LABEL})"
_HOST = rf"{_LABEL_AND_DOT}*{_IN_LABEL}+(?<![_-])|\[[0-9a-f:.]{{2,45}}\]"
_SCHEME_AND_USER = rf"https?://[/\\]*+(?:[^/?#\\{_NEVER_IN_LINK}]*@)?"
_WWW = r"www\.(?![a-z0-9_.+-]{0,60}@)"
_PORT_AND_PATH = rf"\.?(?::[0-9]*+)?(?:[/?#\\][^'{_NEVER_IN_LINK}]*)?"
_LINK = re.compile(rf"(?:{_SCHEME_AND_USER}|{_WWW})(?:{_HOST_BEFORE_PROSE}|(?:{_HOST}){_PORT_AND_PATH}(?<![.,;:!?]))")


def find(written: str, undisguised: str) -> list[str]:
    """Return the links in a text, given as it was written and in lower case without its disguises.

    A host that only looks like another stays as it was written, because a click goes there. So does a link
    whose case matters.

    >>> find("www.b\\u0430nk.example or htt\\u0440://shop.example", "www.bank.example or http://shop.example")
    ['www.bаnk.example', 'http://shop.example']
    """
    found = _LINK.findall(undisguised)
    if not found or (written.isascii() and not redirectors.needs_its_case(undisguised)):
        return found
    as_written: dict[str, list[str]] = {}
    for link in sorted(set(re.findall(_LINK.pattern, words.normalised(written), re.I))):
        if (not link.isascii() or redirectors.needs_its_case(link.lower())) and urls.destination(link):
            as_written.setdefault(words.undisguised(link).lower(), []).append(link)
    return [spelling for link in dict.fromkeys(found) for spelling in as_written.get(link, [link])]


def removed(text: str) -> str:
    """Return a text without its links."""
    return _LINK.sub("", text)
