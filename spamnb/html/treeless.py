"""HTML read by patterns alone, in linear time, for where it would cost too much to parse."""

import re

import turbohtml

# Few pages need these, so they are compiled where they are used.
_TAG = r"<[a-zA-Z/!][^<>]*+>"
_SHEET_OR_SCRIPT = r"(?i)<(?:style|script)(?:\s[^<>]*+)?>[^<]*+(?=</s)"
_TARGET = r"""(?i)\b(?:href|action)\s*+=\s*+["']?([^\s"'<>]+)"""


def text(source: str) -> str:
    """Return all but the tags, sheets and scripts. Any doubt about where one ends leaves its text in.

    >>> text("<style>p {}</style><p>Fish &amp; chips").strip()
    'Fish & chips'
    """
    return turbohtml.unescape(re.sub(_TAG, " ", re.sub(_SHEET_OR_SCRIPT, " ", source)))


def targets(source: str) -> list[str]:
    """Return the distinct targets of links."""
    return list(map(turbohtml.unescape, dict.fromkeys(re.findall(_TARGET, source))))
