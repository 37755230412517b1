"""The declarations that bear on whether text can be seen. The HTML parser's own engine reads them."""

import re
from functools import lru_cache
from typing import NamedTuple

from turbohtml.cssom import StyleDeclaration

from spamnb.tokens import css_spelling, css_syntax, geometry, shorthands, visibility
from spamnb.tokens.css_syntax import Declarations

_POSSIBLE_THREAT = re.compile(rf";\s*+((?:{'|'.join(visibility.THREAT_OF_PROPERTY)})\s*+:[^;]*+)")
_PADDING = re.compile(r"padding[a-z-]{0,13}+\s*+:([^;!]{0,99})")
_READ = visibility.PROPERTIES | shorthands.NAMES
_LONGEST_VALUE, _LONGEST_CACHED_BLOCK = 200, 1000


class Style(NamedTuple):
    normal: Declarations
    important: Declarations


def style(block: str) -> Style:
    """Return those of a block's declarations that ``visibility`` reads."""
    declared = StyleDeclaration.parse(block := css_spelling.plain(block))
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
    if any(map(geometry.is_far, _PADDING.findall(block))):
        normal[geometry.WIDE_PADDING] = "unknown"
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


def only_showing(style: Style) -> Style:
    """Return what is left of the style of a rule that is not sure to apply. It can show text, but cannot hide it."""
    return Style(*map(visibility.only_showing, style))


def without_values(style: Style) -> Style:
    """Return a style that only undoes what others did with the same properties."""
    return Style(*(dict.fromkeys(declarations, "unknown") for declarations in style))


def overridden_by_first_line(style: Style) -> Style:
    """Return a style that puts in doubt each property that a first line's sets. It overrides even important ones."""
    return Style({}, dict.fromkeys(visibility.OF_A_LINE & {*style.normal, *style.important}, "unknown"))


def threats(block: str) -> set[str]:
    """Return at least the ``visibility.threats`` of a block. Its declarations recur far more often than it does."""
    if len(block) > _LONGEST_CACHED_BLOCK or "\\" in block or "}" in block:
        return _threats(block)
    return set().union(*map(_cached_threats, _POSSIBLE_THREAT.findall(";" + css_syntax.uncommented(block).lower())))


def _threats(block: str) -> set[str]:
    return set().union(*map(visibility.threats, style(block)))


_cached_threats = lru_cache(1024)(_threats)
