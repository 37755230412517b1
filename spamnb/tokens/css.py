"""The style rules that bear on whether text can be seen.

The HTML parser's own engine reads the declarations and matches the selectors. It passes over @media, which is how most
mail tells a phone's layout from a desk's, so that is read here.
"""

import re
from collections.abc import Iterator
from functools import lru_cache
from typing import NamedTuple

from turbohtml.cssom import StyleDeclaration

from spamnb.tokens import shorthands, visibility
from spamnb.tokens.visibility import Declarations

_CODE_AND_COMMENT = re.compile(
    r"""((?>[^/<"'-]++|"[^"\n]*+"|'[^'\n]*+'|(?!/\*|<!--|-->).)*+)(?:/\*.*?(?:\*/|\Z)|<!--|-->)?""", re.S
)
_BLOCK_EDGE = re.compile(r"""((?>[^{}"']++|"[^"\n]*+"|'[^'\n]*+'|["'])*+)([{}]|\Z)""")
_SELECTOR = re.compile(r"(?>[^,(\[]|\([^()]*+\)|\[[^\]\[]*+\]|[(\[])++")
_SIMPLE_SELECTOR = re.compile(r"(#)[\w-]+|:(?:not|is|where)\(|(\[[^\]]*\]|[.:][\w-]+(?:\([^)]*\))?)|([a-zA-Z][\w-]*)")
# Rules for a state or a pseudo-element say nothing of the text at rest, and mail clients have no :has().
_NOT_AT_REST = re.compile(r"::|:(?:hover|active|focus|visited|target|before|after|first-l|has\()", re.I)
# The last tag, class or id of a selector, if only attributes and pseudo-classes follow it.
_SUBJECT = re.compile(r"""(?<![^\s>+~.#])([\w-]++)(?>\[[^]"']*+(?:"[^"]*+"|'[^']*+')?]|:[\w-]++(?:\([^()]*+\))?)*+$""")
_POSSIBLE_THREAT = re.compile(rf";\s*+((?:{'|'.join(visibility.THREAT_OF_PROPERTY)})\s*+:[^;]*+)")
_WIDTH = re.compile(r"\(\s*(min|max)-(?:device-)?width\s*:\s*([\d.]+\s*[a-z]*)\s*\)")
_SCREEN_WIDTHS = (375, 1280)  # a phone and a desk
_READ = visibility.PROPERTIES | shorthands.NAMES
_LONGEST_SELECTOR, _LONGEST_VALUE = 300, 200
_LONGEST_QUERY = _LONGEST_CACHED_BLOCK = 1000
ANY_SUBJECT = "*"


class Style(NamedTuple):
    normal: Declarations
    important: Declarations


def style(block: str) -> Style:
    """Return those of a block's declarations that ``visibility`` reads."""
    declared = StyleDeclaration.parse(block := block.lower())
    normal: Declarations = {}
    important: Declarations = {}
    for name in _in_winning_order(declared, block):
        found = important if "!" in block and declared.important(name) else normal
        if name in shorthands.NAMES:
            found |= shorthands.longhands(name, declared[name][:_LONGEST_VALUE])
        else:
            found[name] = declared[name][:_LONGEST_VALUE]
    if "overflow" in block and any(re.search("[1-9]", declared.get(name) or "") for name in visibility.MAKES_ROOM):
        important["overflow"] = "visible"
    if "animation" in block and any(declared.get(name, "none") != "none" for name in visibility.ANIMATES):
        important |= visibility.ANIMATED
    return Style(normal, important)


def _in_winning_order(declared: StyleDeclaration, block: str) -> list[str]:
    """The engine lists a repeated property where it first stands, but against a shorthand its last place counts."""
    names = [name for name in declared if name in _READ]
    if block.count(":") > len(declared) and not shorthands.NAMES.isdisjoint(names):
        text = "; " + declared.text
        names.sort(key=lambda name: text.rfind(f"; {name}: "))
    return names


def showing_style(block: str) -> Style:
    """Like ``style``, for a rule that applies on only some screens. Such a rule can show text, but cannot hide it."""
    return Style(*map(visibility.only_showing, style(block)))


def threats(block: str) -> set[str]:
    """Return at least the ``visibility.threats`` of a block. Its declarations recur far more often than it does."""
    if len(block) > _LONGEST_CACHED_BLOCK or "\\" in block or "/*" in block:
        return _threats(block)
    return set().union(*map(_cached_threats, _POSSIBLE_THREAT.findall(";" + block.lower())))


def _threats(block: str) -> set[str]:
    return set().union(*map(visibility.threats, style(block)))


_cached_threats = lru_cache(1024)(_threats)


def rules(sheet: str, media: str) -> Iterator[tuple[str, str, bool]]:
    """Yield the selectors and the block of each rule that applies on some screen, and whether it does on all."""
    conditions, selectors = [_applies(media[:_LONGEST_QUERY].lower())], ""
    if "/*" in sheet or "--" in sheet:
        sheet = "".join(_CODE_AND_COMMENT.findall(sheet))
    for text, brace in _BLOCK_EDGE.findall(sheet):
        if brace == "{":
            outer = conditions[-1]
            if selectors and selectors[0] != "@":  # the rule is nested in another, whose reach is not worked out
                outer = outer and None
            selectors = text.rpartition(";")[2].strip()
            conditions.append(_within(outer, selectors) if selectors[:1] == "@" else outer)
        elif len(conditions) > 1:  # the end of the sheet closes a block too
            applies = conditions.pop()
            if selectors and applies is not False and selectors[0] != "@":
                yield selectors, text, bool(applies)
            selectors = ""


def by_subject(selectors: str) -> list[tuple[str, str]]:
    """Return the subject and the text of each selector of a list that can reach text at rest.

    A subject is a tag, class or id, in lower case, that an element must have to be reached.

    >>> by_subject("td > .Aside[title], a:hover, [hidden]")
    [('aside', 'td > .Aside[title]'), ('*', '[hidden]')]
    """
    return [
        (found[1].lower() if "\\" not in each and (found := _SUBJECT.search(each)) else ANY_SUBJECT, each)
        for each in (map(str.strip, _SELECTOR.findall(selectors)) if "," in selectors else [selectors])
        if len(each) <= _LONGEST_SELECTOR and not (":" in each and _NOT_AT_REST.search(each))
    ]


def specificity(selector: str) -> tuple[int, int, int]:
    """Return a selector's numbers of ids, of classes and the like, and of tags."""
    kinds = [each.lastindex for each in _SIMPLE_SELECTOR.finditer(selector)]
    return kinds.count(1), kinds.count(2), kinds.count(3)


def _within(outer: bool | None, prelude: str) -> bool | None:
    if outer is False:
        return outer
    keyword, condition = re.findall(r"(?s)@([\w-]*)(.*)", prelude[:_LONGEST_QUERY].lower())[0]
    inner = (
        _applies(condition) if keyword == "media" else None if keyword in ("supports", "layer", "container") else False
    )
    return inner and outer


@lru_cache(maxsize=128)
def _applies(media: str) -> bool | None:
    """Whether a list of media queries holds on every screen. None if it holds on some, or if that cannot be told."""
    results = set()
    for width in _SCREEN_WIDTHS:
        queries = {_holds(query, width) for query in media.split(",")}
        results.add(True if True in queries else None if None in queries else False)
    return results.pop() if len(results) == 1 else None


def _holds(query: str, width: int) -> bool | None:
    conjunction = re.sub(r"^\s*(?:not|only)\b", "", query)
    terms = {_term_holds(term.strip(), width) for term in re.split(r"\band\b", conjunction)}
    holds = False if False in terms else None if None in terms else True
    return holds if holds is None else holds != query.lstrip().startswith("not")


def _term_holds(term: str, width: int) -> bool | None:
    if bound := _WIDTH.fullmatch(term):
        pixels = visibility.pixels(bound[2], 16)
        return None if pixels is None else width >= pixels if bound[1] == "min" else width <= pixels
    return True if term in ("", "all", "screen") else False if term in ("print", "speech") else None
