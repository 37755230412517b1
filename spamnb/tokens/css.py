"""The style rules that bear on whether text can be seen, and the elements that they reach.

The HTML parser's own engine reads the declarations and matches the selectors. It passes over @media, which is how most
mail tells a phone's layout from a desk's, so that is read here.
"""

import re
from collections.abc import Callable, Iterator
from functools import lru_cache, wraps
from typing import NamedTuple, TypeVar

from turbohtml.cssom import StyleDeclaration

from spamnb.tokens import visibility

_CODE_AND_COMMENT = re.compile(
    r"""((?:[^/<"'-]++|"[^"\n]*+"|'[^'\n]*+'|(?!/\*|<!--|-->).)*+)(?:/\*.*?(?:\*/|\Z)|<!--|-->)?""", re.S
)
_BLOCK_EDGE = re.compile(r"""((?:[^{}"']++|"[^"\n]*+"|'[^'\n]*+'|["'])*+)([{}]|\Z)""")
_SELECTOR = re.compile(r"(?:[^,(\[]|\([^()]*+\)|\[[^\]\[]*+\]|[(\[])++")
_SIMPLE_SELECTOR = re.compile(r"(#)[\w-]+|:(?:not|is|where)\(|(\[[^\]]*\]|[.:][\w-]+(?:\([^)]*\))?)|([a-zA-Z][\w-]*)")
# Rules for a state or a pseudo-element say nothing of the text at rest, and mail clients have no :has().
_NOT_AT_REST = re.compile(r"::|:(?:hover|active|focus|visited|target|before|after|first-l|has\()")
# The classes and ids that an element must have. Others, as within brackets or with an escape, give an empty string.
_REQUIRED_NAME = re.compile(r"""\[[^]"'\\]*+]|[\[(\\].*|[.#]([^\s.#>+~:\[(\\]++)(?!\\)""", re.S)
_WIDTH = re.compile(r"\(\s*(min|max)-(?:device-)?width\s*:\s*([\d.]+\s*[a-z]*)\s*\)")
_SCREEN_WIDTHS = (375, 1280)  # a phone and a desk
_LONGEST_SELECTOR = 300

Declarations = tuple[tuple[str, str], ...]
_Value = TypeVar("_Value")


class Style(NamedTuple):
    normal: Declarations
    important: Declarations


class Rule(NamedTuple):
    specificity: tuple[int, int, int]
    selector: str
    style: Style


def _cached(most: int, longest: int) -> Callable[[Callable[[str], _Value]], Callable[[str], _Value]]:
    """Like ``lru_cache``, for short texts alone. The same few templates lie under much of the mail."""

    def decorated(read: Callable[[str], _Value]) -> Callable[[str], _Value]:
        remembered = lru_cache(most)(read)
        return wraps(read)(lambda text: remembered(text) if len(text) <= longest else read(text))

    return decorated


@_cached(4096, longest=1000)
def style(block: str) -> Style:
    """Return those of a block's declarations that ``visibility`` reads."""
    declared = StyleDeclaration.parse(block.lower())
    found: tuple[list[tuple[str, str]], ...] = ([], [])
    for name in filter(visibility.PROPERTIES.__contains__, declared.properties()):
        found[declared.important(name)].extend(visibility.longhands(name, declared[name][:200]))
    if "overflow" in block and any(re.search("[1-9]", declared.get(name) or "") for name in visibility.MAKES_ROOM):
        found[True].append(("overflow", "visible"))
    return Style(tuple(found[0]), tuple(found[1]))


def rules(sheet: str, media: str, names: set[str]) -> Iterator[Rule]:
    """Yield a sheet's rules in order. One that applies on only some screens can show text, but cannot hide it.

    ``names`` are the page's classes and ids, in lower case. Most of a template's rules are for others, and go unread.
    """
    for selectors, block, is_certain in _blocks(sheet, media):
        for selector, required in _selectors(selectors):
            if required <= names and any(found := style(block) if is_certain else _showing_style(block)):
                yield Rule(_specificity(selector), selector, found)


def _blocks(sheet: str, media: str) -> Iterator[tuple[str, str, bool]]:
    """The selectors and declarations of each rule that applies on some screen, and whether it does on all."""
    conditions, selectors = [_applies(media.lower())], ""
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


@_cached(1024, longest=200)
def _selectors(selectors: str) -> list[tuple[str, set[str]]]:
    """Each selector of a list that can reach text at rest, with the names that it requires."""
    return [
        (selector, set(filter(None, _REQUIRED_NAME.findall(selector.lower()))))
        for selector in (map(str.strip, _SELECTOR.findall(selectors)) if "," in selectors else [selectors])
        if len(selector) <= _LONGEST_SELECTOR and not (":" in selector and _NOT_AT_REST.search(selector))
    ]


def _specificity(selector: str) -> tuple[int, int, int]:
    kinds = [each.lastindex for each in _SIMPLE_SELECTOR.finditer(selector)]
    return kinds.count(1), kinds.count(2), kinds.count(3)


@_cached(256, longest=1000)
def _showing_style(block: str) -> Style:
    return Style(*map(visibility.only_showing, style(block)))


def _within(outer: bool | None, prelude: str) -> bool | None:
    if outer is False:
        return outer
    keyword, condition = re.findall(r"(?s)@([\w-]*)(.*)", prelude.lower())[0]
    inner = (
        _applies(condition) if keyword == "media" else None if keyword in ("supports", "layer", "container") else False
    )
    return inner and outer


@_cached(256, longest=200)
def _applies(media: str) -> bool | None:
    """Whether a list of media queries holds on every screen. None if it holds on some, or if that cannot be told."""
    results = set()
    for width in _SCREEN_WIDTHS:
        queries = {_holds(query, width) for query in media[:1000].split(",")}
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
