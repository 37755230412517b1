"""The rules of a style sheet, and how sure it is that each applies. The parser's own reader passes over @media."""

import re
from collections.abc import Iterator

from spamnb.tokens import css_spelling, css_syntax, media, selectors
from spamnb.tokens.css_syntax import SPACE

NEVER, UNKNOWN, SOMETIMES, ALWAYS = range(4)
"""When a rule applies. Inside a block, the lesser of its own and the block's holds.

UNKNOWN is for a rule whose rank or reach is in doubt as well, because it is nested, layered or malformed.
"""

Rule = tuple[str, str, int]
"""Its selectors, its block, and when it applies."""

_OF_QUERIES = {True: ALWAYS, None: SOMETIMES, False: NEVER}
_OF_AT_RULE = {"supports": SOMETIMES, "container": SOMETIMES, "layer": UNKNOWN, "scope": UNKNOWN}
_STATEMENTS = ("@import", "@charset", "@layer")
_AT_RULE = re.compile(r"@([\w\\-]*)(.*)", re.S)
_DEFAULT_NAMESPACE = re.compile(r"""@namespace\s*+(?:["']|url\()""", re.I)
_JOINT = re.compile(r"\s*(<!--|[\s,>+~])\s*")
_LEADING_COMMENTS = re.compile(rf"\A(?>[{SPACE}]*+/\*.*?\*/)*+", re.S)
_HTML_COMMENT_MARKS = re.compile(rf"\A(?>[{SPACE}]|<!--|-->)*+")


def rules(sheet: str, queries: str) -> Iterator[Rule]:
    """Yield the rules that may apply on a screen. ``queries`` are those of the sheet's ``media`` attribute.

    >>> list(rules("@media (max-width: 40em) {p {top: 0}} @media print {b {}}", "")) == [("p", "top: 0", SOMETIMES)]
    True
    """
    sheet = css_spelling.unescaped(sheet)
    selector_list, applies = "", _OF_QUERIES[media.applies(queries)]
    if _DEFAULT_NAMESPACE.search(sheet):
        applies = min(applies, UNKNOWN)
    outer: list[tuple[str, int]] = []  # those two, for each block around the one that is open
    follows_stray_brace = False
    for text, brace in css_syntax.split(sheet, "{}"):
        if selector_list and applies != NEVER:
            if brace == "{":  # clients differ on a rule that has another inside it
                selector_list, applies = selectors.widened(selector_list), UNKNOWN
            if ":" in text:
                yield selector_list, text, applies
        if brace == "{":
            prelude, is_sound = _prelude(text, is_outermost=not outer)
            outer.append((selector_list, applies))
            if follows_stray_brace or not is_sound:
                applies, follows_stray_brace = min(applies, UNKNOWN), False
            if prelude[:1] == "@":
                applies = min(applies, _at_rule(prelude))
            else:
                selector_list = prelude or "&"  # with no selector it is still a rule, and those in it are nested
        elif outer:
            selector_list, applies = outer.pop()
        else:
            follows_stray_brace = True


def _prelude(text: str, is_outermost: bool) -> tuple[str, bool]:
    """The selectors or the at-rule that open a block, and whether all that stands before them is sound."""
    if "/*" in text and "/*" in (text := _LEADING_COMMENTS.sub("", text)):
        text, joined = css_syntax.uncommented(text), css_syntax.uncommented(text, "")
        if "@" not in text and _JOINT.sub(r"\1", text.strip()) != _JOINT.sub(r"\1", joined.strip()):
            return selectors.ANY, False  # between two names of a selector, a comment is neither a space nor nothing
    if ";" not in text and "--" not in text:
        return text.strip(SPACE), True
    pieces = (piece.strip(SPACE) for piece, _ in css_syntax.split(text, ";"))
    *statements, prelude = (_HTML_COMMENT_MARKS.sub("", each) if is_outermost else each for each in pieces)
    return prelude, all(each.lower().startswith(_STATEMENTS) for each in statements)


def _at_rule(prelude: str) -> int:
    keyword, condition = _AT_RULE.findall(prelude)[0]
    if keyword.lower() == "media":
        return _OF_QUERIES[media.applies(condition)]
    return _OF_AT_RULE.get(keyword.lower(), NEVER)
