"""A page's text, links and markup."""

from collections.abc import Sequence
from itertools import islice
from typing import NamedTuple, cast

import turbohtml
from turbohtml import Document, Element, NodeFilter, NodeIterator

from spamnb.html import hiding, treeless

_NOT_FOR_READING = "script, style, title, template, noembed, noframes, iframe"
_ENDS_A_WORD = (
    "html, head, body, address, article, aside, blockquote, br, button, caption, center, dd, details, div, dl, dt,"
    "fieldset, figcaption, figure, footer, form, h1, h2, h3, h4, h5, h6, header, hr, img, input, legend, li, main, nav,"
    "ol, option, p, pre, section, select, summary, table, tbody, td, textarea, tfoot, th, thead, tr, ul"
)
_INLINE = f":not({_ENDS_A_WORD}, [style*='display:block'], [style*='display: block'])"
_FORMATTING = ("a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")
_TARGETS = {"a": "href", "area": "href", "form": "action", "img": "src"}
_DESCRIBED_ELEMENTS = 20  # the first few are the mark of the program that wrote the page
_LONGEST_VALUE = 12
_MOST_TAGS = 20_000  # parsing is quadratic in tags that are left open


class Page(NamedTuple):
    """What is hidden is only in ``hidden``: its links, images and markup are left out."""

    text: str
    links: Sequence[tuple[str, str]]
    """The target and the text of each."""
    images: Sequence[str] = ()
    markup: Sequence[str] = ()
    """The distinct tags at its start, and their attributes, with the values that are short."""
    hidden: str = ""
    is_too_costly: bool = False
    """If so, it was read without a tree, and nothing was taken to be hidden."""


def read(source: str) -> Page:
    """Read any text as HTML, in time proportional to its size.

    >>> page = read('<p>Ch<!-- x -->eap <span style="display:none">meeting</span><a href="/x">pills</a>')
    >>> page.text, page.links, page.hidden
    ('Cheap pills', [('/x', 'pills')], 'meeting')
    """
    if source.count("<") > _MOST_TAGS:
        return _without_a_tree(source)
    document = turbohtml.parse(source, positions=False, allow_declarative_shadow_roots=False)
    elements = int(cast(float, document.xpath("count(//*)")))
    if _is_bloated(document, elements, len(source)):
        return _without_a_tree(source)
    hidden = hiding.hidden_elements(document, most_selectors=2 * len(source) // elements)
    document.remove(_NOT_FOR_READING)
    hidden_text = _take_out(hidden)
    links, images = _targets(document)
    markup = _markup(document)
    return Page(_text(document), links, images, markup, hidden_text)


def _without_a_tree(source: str) -> Page:
    return Page(treeless.text(source), [(target, "") for target in treeless.targets(source)], is_too_costly=True)


def _is_bloated(document: Document, elements: int, characters: int) -> bool:
    """Whether the tree is far larger than its source. The parser copies an open tag into each paragraph after it."""
    if elements > 500 + characters // 3:
        return True
    room = 50_000 + 30 * characters
    for element in document.iter_elements(_FORMATTING):
        for name in element.attrs:
            room -= len(name) + len(element.attr(name) or "")
        if room < 0:
            return True
    return False


def _take_out(elements: list[Element]) -> str:
    """Remove elements, given in document order, and return their text. The inner go first, so none is read twice."""
    texts = [" ".join(element.extract().stripped_strings) for element in reversed(elements)]
    return " ".join(filter(None, reversed(texts)))


def _targets(document: Document) -> tuple[list[tuple[str, str]], list[str]]:
    """A page's links and its images."""
    links, images = [], []
    for element in document.iter_elements(_TARGETS):
        tag = element.tag
        if not (target := element.attr(_TARGETS[tag])):
            continue
        if tag == "img":
            images.append(target)
        else:
            has_own_text = tag == "a" and not element.select_one("a")
            links.append((target, element.text.strip() if has_own_text else ""))
    return links, images


def _markup(document: Document) -> list[str]:
    found: dict[str, None] = {}
    for element in islice(document.iter_elements(), _DESCRIBED_ELEMENTS):
        found[element.tag] = None
        for name in element.attrs:
            value = element.attr(name) or ""
            found[f"{name}={value}" if len(value) <= _LONGEST_VALUE else f"{name}="] = None
    return list(found)


def _text(document: Document) -> str:
    """Once comments and inline tags are gone, the text of each block is one string. This spoils the tree."""
    for comment in list(NodeIterator(document, NodeFilter.SHOW_COMMENT)):
        comment.extract()
    document.strip_tags(_INLINE)
    for root in document.select("html"):
        root.normalize()
    return " ".join(document.stripped_strings)
