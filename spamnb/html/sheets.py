"""The rules of a page's style sheets, and the elements that a selector reaches."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from turbohtml import Document, Element, Node

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)|<!--|-->", re.S)
_ANY_SCREEN = re.compile(r"\s*+(?:(?:only\s++)?(?:screen|all)\s*+(?:,|\Z)|\Z)", re.I)
_NAME = r"-?[a-zA-Z_][\w-]*+"
_COMPOUND = re.compile(rf"""(?:\*|{_NAME})?(?>[.#]{_NAME}|\[{_NAME}(?:=(?:{_NAME}|"[\w-]*"|'[\w-]*'))?\])*+""", re.A)
_MOST_COMPOUNDS = 4


class Rule(NamedTuple):
    selectors: str
    declarations: str
    is_sure: bool
    """Whether it applies on every screen, and not only on some or in print."""


def rules(document: Document) -> Iterator[Rule]:
    """Yield the rules of every sheet, in order."""
    for sheet in document.iter_elements(["style"]):
        yield from _rules_of(sheet.text, is_sure=bool(_ANY_SCREEN.match(sheet.attr("media") or "")))


def _rules_of(sheet: str, is_sure: bool) -> Iterator[Rule]:
    """
    >>> [(rule.selectors, rule.is_sure) for rule in _rules_of("@media screen{p{top:0}} @media print{b{top:0}}", True)]
    [('p', True), ('b', False)]
    """
    blocks = [("", is_sure)]  # those that are open, each with its selectors
    for piece in _COMMENT.sub(" ", sheet).split("}"):
        *preludes, declarations = piece.split("{")
        for prelude in preludes:
            outer_selectors, is_sure = blocks[-1]
            prelude = prelude.rpartition(";")[2].strip()
            if prelude.startswith("@"):
                is_for_screens = prelude[:6].lower() == "@media" and bool(_ANY_SCREEN.match(prelude, 6))
                blocks.append(("", is_sure and is_for_screens))
            else:
                blocks.append((prelude, is_sure and not outer_selectors))
        selectors, is_sure = blocks.pop() if len(blocks) > 1 else blocks[0]
        if selectors:
            yield Rule(selectors, declarations, is_sure)


def selected(document: Document, selector: str) -> list[Element]:
    """Return what a selector of tags, classes, ids and attributes reaches, taking a child for any descendant.

    Any other selector reaches nothing. The parser could match them all, but in time that a hostile page makes cubic.
    """
    compounds = selector.replace(">", " ").split()
    if not 0 < len(compounds) <= _MOST_COMPOUNDS or not all(map(_COMPOUND.fullmatch, compounds)):
        return []
    found = document.select(compounds[0])
    for compound in compounds[1:]:
        if not (found and (candidates := document.select(compound))):
            return []
        inside: set[Node] = set()
        for ancestor in found:
            if ancestor not in inside:
                inside.update(ancestor.descendants)
        found = [each for each in candidates if each in inside]
    return found
