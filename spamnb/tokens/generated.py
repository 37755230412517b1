"""Text that a client may draw from a page's attributes and styles, such as the alt text of an image that it blocks."""

import re
from collections.abc import Iterable, Iterator, Sequence

from turbohtml import Document

from spamnb.tokens import css_spelling, css_syntax, treeless

_DRAWN_ATTRIBUTES = {
    "img": ("alt", "title"),
    "input": ("value", "placeholder", "alt", "title"),
    "textarea": ("placeholder",),
    "option": ("label",),
    "optgroup": ("label",),
    "iframe": ("srcdoc",),
}
_INPUTS_WITHOUT_TEXT = ("hidden", "checkbox", "radio")
_DRAWN_PROPERTIES = ("content", "quotes", "list-style")


def texts(document: Document, blocks: Sequence[str]) -> list[str]:
    """Return a page's distinct generated texts, shown or not. ``blocks`` are the declarations of its styles.

    >>> import turbohtml
    >>> texts(turbohtml.parse('<img alt="Cheap"><p data-x="today">'), ['content: "pills" attr(data-x)'])
    ['Cheap', 'pills', 'today']
    """
    values = list(_values(blocks, _DRAWN_PROPERTIES))
    if any("var(" in value for value in values):
        values += _values(blocks, ("--",))
    strings = [string for value in values for string in css_spelling.strings(value)]
    return _distinct([*_of_tags(document), *strings, *_of_attr_functions(document, values)])


def texts_without_a_tree(html: str) -> list[str]:
    """Like ``texts``, for attributes alone."""
    return _distinct(treeless.attribute_values(html, sorted(set[str]().union(*_DRAWN_ATTRIBUTES.values()))))


def _distinct(found: Iterable[str | None]) -> list[str]:
    return list(dict.fromkeys(filter(None, found)))


def _of_tags(document: Document) -> Iterator[str | None]:
    for element in document.iter_elements(_DRAWN_ATTRIBUTES):
        if (tag := element.tag) == "input" and (element.attr("type") or "").lower() in _INPUTS_WITHOUT_TEXT:
            continue
        values = map(element.attr, _DRAWN_ATTRIBUTES[tag])
        yield from map(treeless.text, filter(None, values)) if tag == "iframe" else values


def _values(blocks: Sequence[str], prefixes: tuple[str, ...]) -> Iterator[str]:
    """Of the properties whose names start so. Those with no string or function may be left out."""
    signs = (*prefixes, "\\")  # hardly any block has one, which spares reading the rest
    for block in blocks:
        if ('"' in block or "'" in block or "(" in block) and any(sign in block.lower() for sign in signs):
            for declaration, _ in css_syntax.split(css_spelling.plain(block), ";"):
                name, _, value = declaration.partition(":")
                if name.strip().startswith(prefixes):
                    yield value


def _of_attr_functions(document: Document, values: list[str]) -> list[str | None]:
    if not (names := {name for value in values for name in re.findall(r"attr\(\s*+([\w-]++)", value)}):
        return []
    return [each.attr(name) for each in document.iter_elements() for name in each.attrs if name in names]
