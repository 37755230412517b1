"""The links that a mail client makes of plain text, where nothing but their spelling says where they end."""

import re

# A host may imitate another with Latin, Greek or Cyrillic letters. Any other script is prose that runs straight on.
_LABEL = r"[a-z0-9_%\u00c0-\u052f-]++"
_PATH = r"[!#-&(*-;=?-\\^-~]"  # ASCII, less the quotes and brackets that close around a link
_LINK = re.compile(
    rf"(?:https?://(?:[^\s/?#@<>\"]{{1,200}}@)?|www\.(?![\w.+-]{{0,60}}@))"
    rf"{_LABEL}(?>\.{_LABEL})*+(?::\d++)?(?:[/?#]{_PATH}*(?<![.,;:!?]))?"
)


def find(text: str) -> list[str]:
    """Return the links in a text that is in lower case.

    >>> find("see www.shop.example, or (https://shop.example/a?b).")
    ['www.shop.example', 'https://shop.example/a?b']
    """
    return _LINK.findall(text) if "http" in text or "www." in text else []


def removed(text: str) -> str:
    """Return a text without its links."""
    return re.sub(rf"(?:https?://|www\.){_PATH}+(?<![.,;:!?])", "", text)
