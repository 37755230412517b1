"""What a reader sees of an HTML part, and the markup that shows it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from itertools import filterfalse, islice
from typing import NamedTuple, cast

import turbohtml
from turbohtml import Comment, Document, Element, Namespace, Node, NodeFilter, NodeIterator, Text

from spamnb.tokens import generated, treeless, urls
from spamnb.tokens.budget import Budget, OverBudget
from spamnb.tokens.cascade import Cascade
from spamnb.tokens.layout import Layout

_OUTLOOK_ONLY = re.compile(r"\[if\s(?![^\]]*!\s*\(?\s*mso)[^\]]{0,100}\]>(.*)", re.I | re.S)
_WORD_LISTS = {"class", "rel", "rev", "headers", "accesskey"}
_LONGEST_VALUE = 12
_DESCRIBED_ELEMENTS = 20  # the first few are the mark of the program that wrote the page
_TARGETS = {"a": "href", "area": "href", "form": "action", "img": "src", "button": "formaction", "input": "formaction"}
_ABSOLUTE = r"(?i)\s*+(?:[a-z][a-z0-9+.-]*+:|[/\\]{2})"
_LINK_TEXT_PIECES = 40
_MOST_TAGS = 20_000  # parsing is quadratic in tags that are left open, or that lie at the greatest depth


class Page(NamedTuple):
    """Hidden text is only in ``hidden``. Links, images and markup that take no place on the page are left out."""

    text: str
    links: Sequence[tuple[str, str]]
    """The target and the text of each."""
    images: Sequence[str] = ()
    markup: Iterable[str] = ()
    """The distinct tags at its start, and their attributes, with the values that are short."""
    hidden: Sequence[str] = ()
    """The pieces of text that are not shown."""
    obscured: Sequence[str] = ()
    """Those of them that may be shown after all: what only its place, size or colour hides, or a shadow root holds."""
    conditional: Sequence[str] = ()
    """HTML in comments, which only Outlook shows."""
    generated: Sequence[str] = ()
    """The distinct texts that a client may draw from attributes and styles. They are no part of ``text``."""
    is_over_budget: bool = False
    """If so, only its sheets and scripts were taken to be hidden."""


def read(html: str) -> Page:
    """Read any text as HTML.

    >>> page = read('<p>Ch<!-- x -->eap <span style="display:none">meeting</span><a href="/x">pills</a>')
    >>> page.text, page.links, page.hidden
    ('Cheap pills', [('/x', 'pills')], ['meeting'])
    """
    if len(html) > _MOST_TAGS and html.count("<") > _MOST_TAGS:
        return _without_a_tree(html)
    # No walk of the document would enter a shadow root, so its template is left in the tree.
    document = turbohtml.parse(html, positions=False, allow_declarative_shadow_roots=False)
    try:
        budget = Budget(document, len(html))
        cascade = Cascade(document, budget)
        layout = Layout(document, cascade, budget)
        shown, hidden = _texts(document, layout)
        obscured = [text for node, text in hidden.items() if not layout.hides_outright(node)]
        links, images = _targets(document, layout, shown)
    except OverBudget:
        return _without_a_tree(html)
    markup = _markup(filterfalse(layout.removed.__contains__, document.iter_elements()))
    conditional, drawn = _conditional(document, layout), generated.texts(document, cascade.blocks)
    return Page("".join(shown.values()), links, images, markup, list(hidden.values()), obscured, conditional, drawn)


def _without_a_tree(html: str) -> Page:
    """No way of going over budget may hide the body."""
    links = [(target, "") for target in treeless.targets(html)]
    hidden, drawn = treeless.sheets_and_scripts(html), generated.texts_without_a_tree(html)
    return Page(treeless.text(html), links, hidden=hidden, generated=drawn, is_over_budget=True)


def _texts(document: Document, layout: Layout) -> tuple[dict[Node, str], dict[Text, str]]:
    """Each text that is shown, with a space before it where it starts a new word, and those that are hidden."""
    shown: dict[Node, str] = {}
    hidden: dict[Text, str] = {}
    last: Text | None = None
    previous: Node = document
    for node in cast(Iterator[Text], NodeIterator(document, NodeFilter.SHOW_TEXT)):
        if not (text := node.data).isspace() and node not in layout.unrendered:
            if layout.hides(node):
                hidden[node] = text.strip()
            else:
                if last and not (shown[last][-1].isspace() or text[0].isspace()):
                    # Most often a gap comes just before, which spares the walk from the last text.
                    text = " " + text if layout.is_gap(previous) or layout.are_apart(last, node) else text
                shown[node], last = text, node
        previous = node
    return shown, hidden


def _targets(document: Document, layout: Layout, shown: dict[Node, str]) -> tuple[list[tuple[str, str]], list[str]]:
    """A page's links and images."""
    links, images = [], []
    for element in document.iter_elements(_TARGETS):
        if element not in layout.removed and (target := _target(element, tag := element.tag)):
            if tag == "img":
                images.append(target)
            else:
                pieces = filter(None, map(shown.get, layout.subtree(element) if tag == "a" else ()))
                links.append((target, "".join(islice(pieces, _LINK_TEXT_PIECES)).strip()))
    if base := document.select_one("base[href]"):
        links += _under_base(base.attr("href") or "", links)
    return links, images


def _target(element: Element, tag: str) -> str | None:
    if tag == "input" and (element.attr("type") or "").lower() not in ("submit", "image"):
        return None
    if target := element.attr(_TARGETS[tag]):
        return target
    return element.attr("xlink:href") if element.namespace is Namespace.SVG else None


def _under_base(base: str, links: list[tuple[str, str]]) -> list[tuple[str, str]]:
    """Only some clients heed a base, so a relative link counts both as it is written and as one to the base's host."""
    site = f"//{url.host}" if (url := urls.destination(base)) else ""
    return [(base, ""), *((site, text) for target, text in links if site and not re.match(_ABSOLUTE, target))]


def _conditional(document: Document, layout: Layout) -> list[str]:
    comments = cast(Iterator[Comment], NodeIterator(document, NodeFilter.SHOW_COMMENT))
    return [only[1] for each in comments if (only := _OUTLOOK_ONLY.match(each.data)) and each not in layout.removed]


def _markup(elements: Iterable[Element]) -> Iterable[str]:
    found: dict[str, None] = {}
    for element in islice(elements, _DESCRIBED_ELEMENTS):
        found[element.tag] = None
        for key in element.attrs:
            value = element.attr(key) or ""
            value = " ".join(value.split()) if key in _WORD_LISTS else value
            found[f"{key}={value}" if len(value) <= _LONGEST_VALUE else f"{key}="] = None
    return found
