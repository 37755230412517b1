"""HTML read by patterns alone, in linear time, for where it would cost too much to parse."""

import re
from collections.abc import Iterable

import turbohtml

# Few pages need these, so they are compiled where they are used.
_TAG = r"<[a-zA-Z/!][^<>]*+>"
_SHEET_OR_SCRIPT = r"(?i)<(?:style|script)(?:\s[^<>]*+)?>([^<]*+)(?=</s)"


def text(html: str) -> str:
    """Return all but the tags, sheets and scripts. Any doubt about where one ends leaves its text in.

    >>> text("<style>p {}</style><p>Fish &amp; chips").strip()
    'Fish & chips'
    """
    return turbohtml.unescape(re.sub(_TAG, " ", re.sub(_SHEET_OR_SCRIPT, " ", html)))


def sheets_and_scripts(html: str) -> list[str]:
    """Return what ``text`` leaves out, other than tags."""
    return re.findall(_SHEET_OR_SCRIPT, html)


def attribute_values(html: str, names: Iterable[str]) -> list[str]:
    """Return the value of each attribute that has one of these names, whatever its tag."""
    found = re.findall(rf"""(?i)\b(?:{"|".join(names)})\s*+=\s*+(?:"([^"]*+)|'([^']*+)|([^\s>]*+))""", html)
    return [turbohtml.unescape("".join(each)) for each in found]


def targets(html: str) -> list[str]:
    """Return the distinct targets of links."""
    found = re.findall(r"(?i)\b(?:href|(?:form)?action)\s*+=\s*+[\"']?([^\s\"'<>]+)", html)
    # Only the parser reads entities as an attribute has them. These tags cannot nest, so it is quick.
    tags = turbohtml.parse("".join(f'<br href="{target}">' for target in dict.fromkeys(found)), positions=False)
    return [tag.attr("href") or "" for tag in tags.iter_elements(["br"])]
