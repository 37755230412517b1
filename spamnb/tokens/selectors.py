"""What can be told from the text of a selector, without a page."""

import re
from functools import lru_cache

from turbohtml.convert import css_specificity

from spamnb.tokens import css_syntax
from spamnb.tokens.css_syntax import SPACE

ANY = "*"

_LONGEST = 300
# The last tag, class or id, if only attributes and pseudo-classes follow it.
_SUBJECT = re.compile(r"""(?<![^\s>+~.#])([\w-]++)(?>\[[^]"']*+(?:"[^"]*+"|'[^']*+')?]|:[\w-]++(?:\([^()]*+\))?)*+$""")
_STATES = "hover|active|focus|visited|target"
_PSEUDO_ELEMENTS = "before|after|first-line|first-letter"
_NO_TEXT = re.compile(
    rf"::|:(?:{_STATES}|{_PSEUDO_ELEMENTS}|host|-(?!\w+-any))"  # vendors' own are for controls and the like
    r"|\w\*(?!=)",  # only Outlook reads v\:*, which is for its drawings
    re.I,
)
_LAST_PSEUDO_ELEMENT = re.compile(f"(?:::?(?:{_PSEUDO_ELEMENTS})|::(?:marker|placeholder|selection))$", re.I)
_FIRST_LINE = re.compile("::?first-line$", re.I)
_NTH_FORMULA = re.compile(r"\([\dn+ -]*+\)")
# The parser's engine takes these, but mail clients refuse them or match them otherwise.
_DOUBTED = re.compile(
    r"(?<![\w-])-?\d"  # a name that starts with a digit
    r"|\|(?!=)|-->|\\"  # a namespace, the end of an HTML comment, or a backslash that escapes nothing
    rf"|:(?!not|is|where|link|root|empty|checked|disabled|lang|nth-|first-|last-|only-|{_STATES})",
    re.I,
)


def by_subject(selectors: str) -> list[tuple[str, str]]:
    """Return the subject and the text of each selector of a list.

    A subject is a tag, class or id, in lower case, that an element must have to be reached.

    >>> by_subject("td > .Aside[title], [hidden]")
    [('aside', 'td > .Aside[title]'), ('*', '[hidden]')]
    """
    return [(found[1].lower() if (found := _subject(each)) else ANY, each) for each in _listed(selectors)]


def widened(selectors: str) -> str:
    """Return one selector that the engine can match, and that reaches all that a list could, however it is read.

    >>> widened("div > b"), widened("div > .aside:has(b)"), widened("b, i")
    ('div > b', '.aside', '*')
    """
    if "," not in selectors and specificity(selectors) is not None:
        return selectors
    if "," in selectors or not (found := _subject(selectors)):
        return ANY
    return sign + found[1] if (sign := selectors[: found.start()][-1:]) in (".", "#") else found[1]


def of_first_line(selector: str) -> str | None:
    """Return a selector for the elements whose first lines this one styles, if it does.

    >>> of_first_line("p::first-line"), of_first_line("p")
    ('p:nth-child(n)', None)
    """
    found = _FIRST_LINE.search(selector)
    return selector[: found.start()] + ":nth-child(n)" if found else None  # unlike *, that may follow a name


def can_reach_text(selector: str) -> bool:
    """Return whether a selector can reach a page's own text, while nobody is pointing at it."""
    if ":" not in selector or len(selector) > _LONGEST:
        return True
    plain = css_syntax.without_literals(selector)
    befores = (plain[: each.start()] for each in _NO_TEXT.finditer(plain))
    return all(before.count("(") > before.count(")") for before in befores)  # in :not() or :is(), it settles nothing


def specificity(selector: str) -> tuple[int, int, int] | None:
    """Return the numbers of ids, of classes and the like, and of tags. None if clients may not read it as we do."""
    return _specificity(selector) if len(selector) <= _LONGEST else None


@lru_cache(maxsize=256)
def _specificity(selector: str) -> tuple[int, int, int] | None:
    if _DOUBTED.search(_NTH_FORMULA.sub("", css_syntax.without_literals(selector))):
        return None
    try:
        return css_specificity(selector)[0]
    except ValueError:
        return None


def are_valid(selectors: str) -> bool:
    """Return whether every client reads each selector of a list. One that it cannot read voids the whole rule."""
    # The engine reads no pseudo-elements, so a pseudo-class stands in for one.
    return all(specificity(_LAST_PSEUDO_ELEMENT.sub(":root", each)) is not None for each in _listed(selectors))


def _listed(selectors: str) -> list[str]:
    if "," not in selectors:
        return [selectors]
    return [each.strip(SPACE) for each, _ in css_syntax.split(selectors, ",")]


def _subject(selector: str) -> re.Match[str] | None:
    return _SUBJECT.search(selector) if len(selector) <= _LONGEST and "\\" not in selector else None
