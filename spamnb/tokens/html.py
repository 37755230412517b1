"""What a reader sees of an HTML part, and the markup that shows it."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache
from typing import Any, NamedTuple

import turbohtml
from turbohtml import Comment, Document, Element, Text

from spamnb.tokens import css, visibility
from spamnb.tokens.visibility import REMOVED, Declarations, Look

# Every other tag leaves a word whole, as it does on the screen: v<b>ia</b>gra, and v<made-up>iagra.
_BREAKS_WORDS = {
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "center", "dd", "div", "dl", "dt"),
    *("figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "img", "input", "li", "main"),
    *("nav", "ol", "option", "p", "pre", "section", "table", "td", "textarea", "th", "tr", "ul"),
    *("body", "details", "fieldset", "figcaption", "legend", "summary"),
}
_NEVER_SHOWN = {"script", "style", "title", "template", "noembed", "noframes"}
_CONTROLS = ("button", "input", "select", "textarea", "mark")
# What browsers style by themselves. Without a doctype, a table does not inherit the size of its text.
_DEFAULTS: dict[str, Declarations] = {
    "a": (("color", "unknown"),),
    "table": (("font-size", "medium"),),
    **dict.fromkeys(_CONTROLS, (("font-size", "medium"), ("color", "unknown"), ("background-color", "unknown"))),
}
_GROWS_TO_FIT = {"table", "tr", "td", "th"}
_OUTLOOK_ONLY = re.compile(r"\[if\s(?![^\]]*!\s*\(?\s*mso)[^\]]{0,100}\]>(.*)", re.I | re.S)
_WORD_LISTS = {"class", "rel", "rev", "headers", "accesskey"}
_LONGEST_VALUE = 12
_LINK_TEXT_PIECES = 20
_DEEP = ">".join("*" * 100)
# Work is counted in elements visited. Honest mail has fewer than one for every ten characters.
_FREE_WORK, _CHARACTERS_PER_WORK, _MOST_WORK = 500, 6, 150_000
_ATTRIBUTE_CHARACTERS_PER_WORK, _MATCHES_PER_WORK = 100, 400


class _OverBudget(Exception):
    """The markup asks for more work than its size can honestly need."""


class _Tag(NamedTuple):
    """What one start tag says, wherever it stands."""

    markup: dict[str, None]
    presentation: Declarations
    style: css.Style
    work: int


class Page:
    """Reads HTML. Hidden elements leave no trace but ``hidden_characters``.

    >>> page = Page('<p>Ch<!-- x -->eap <span style="display:none">meeting</span><a href="/x">pills</a>')
    >>> page.text.split(), page.links
    (['Cheap', 'pills'], [('/x', 'pills')])
    """

    def __init__(self, html: str) -> None:
        self.links: list[tuple[str, str]] = []
        """The target and the text of each."""
        self.images: list[str] = []
        self.markup: dict[str, None] = {}  # a set that keeps its order
        self.hidden_characters = 0
        self.conditional: list[str] = []
        """HTML in comments, which only Outlook shows."""
        self.is_over_budget = False
        """If so, nothing was taken to be hidden."""
        self._looks: dict[object, tuple[Look, int]] = {}
        self._work_left = min(_FREE_WORK + len(html) / _CHARACTERS_PER_WORK, _MOST_WORK)
        document = turbohtml.parse(html, positions=False)
        try:
            self.text = self._read(document, self._matched_rules(document, len(html)))
        except _OverBudget:
            self.is_over_budget = True
            document.remove(",".join(_NEVER_SHOWN))
            self.text = " ".join(document.strings)
            self.links = [(link, "") for link in re.findall(r"(?i)\bhref\s*+=\s*+[\"']?([^\s\"'<>]+)", html)]
        if base := document.select_one("base[href]"):
            self.links.append((base.attr("href") or "", ""))

    def _spend(self, work: float) -> None:
        self._work_left -= work
        if self._work_left < 0:
            raise _OverBudget

    def _matched_rules(self, document: Document, size: int) -> dict[Element, list[css.Style]]:
        """The styles of the rules that reach each element, weakest first."""
        sheets = document.select("style:not(template *)")
        rules = [rule for sheet in sheets for rule in css.rules(sheet.text, sheet.attr("media") or "")]
        matched: dict[Element, list[css.Style]] = defaultdict(list)
        if not rules:
            return matched
        # The parser copies a formatting tag into each paragraph that it is left open over, attributes and all.
        for element in document.select("a,b,big,code,em,font,i,nobr,s,small,strike,strong,tt,u"):
            self._spend(
                sum([len(key) + len(element.attr(key) or "") for key in element.attrs])
                // (10 * _ATTRIBUTE_CHARACTERS_PER_WORK)
            )
        search = (len(document.select("*")) + size / 200) / _MATCHES_PER_WORK
        is_deep = document.select_one(_DEEP) is not None
        for rule in sorted(rules, key=lambda rule: rule.specificity):
            self._spend(search * (100 if is_deep else 1))
            try:
                elements = document.select(rule.selector)
            except ValueError:  # browsers pass over a selector that they cannot read, too
                continue
            self._spend(len(elements) / 20)
            for element in elements:
                matched[element].append(rule.style)
        return matched

    def _read(self, document: Document, matched: dict[Element, list[css.Style]]) -> str:
        pieces: list[str] = []
        look = Look()
        nodes: Iterator[Any] = iter(document)
        above: list[tuple[Iterator[Any], Look, str, str | None, int]] = []  # of each open element
        while True:
            for node in nodes:
                kind = type(node)
                if kind is Text:
                    text = node.data
                    if not look.hides_text:
                        pieces.append(text)
                    elif text.isspace():
                        pieces.append(" ")
                    else:
                        self.hidden_characters += len(text.strip())
                elif kind is Element:
                    name = node.tag
                    inner = self._enter(node, name, look, matched.get(node) if matched else None)
                    if inner is not REMOVED:
                        if name in _BREAKS_WORDS:
                            pieces.append(" ")
                        target = (
                            node.attr("action" if name == "form" else "href") if name in ("a", "area", "form") else None
                        )
                        above.append((nodes, look, name, target, len(pieces)))
                        nodes, look = iter(node), inner
                        break
                elif kind is Comment and (only := _OUTLOOK_ONLY.match(node.data)):
                    self.conditional.append(only[1])
            else:
                if not above:
                    return "".join(pieces)
                nodes, look, name, target, start = above.pop()
                if target:
                    self.links.append((target, "".join(pieces[start : start + _LINK_TEXT_PIECES]).strip()))
                if name in _BREAKS_WORDS:
                    pieces.append(" ")

    def _enter(self, element: Element, name: str, parent: Look, rules: list[css.Style] | None) -> Look:
        if name in _NEVER_SHOWN:
            return REMOVED
        attributes: Any = element.attrs
        pairs = tuple([(key, element.attr(key) or "") for key in attributes]) if attributes else ()
        situation = name, pairs, parent, rules and tuple(map(id, rules))
        if (known := self._looks.get(situation)) is None:  # most tags repeat one before them
            tag = _read_tag(name, pairs)
            known = self._looks[situation] = _look(name, tag, parent, rules or []), tag.work
            if known[0] is not REMOVED:
                self.markup.update(tag.markup)
        look, work = known
        self._spend(work)
        if look is REMOVED:
            self.hidden_characters += len("".join(element.stripped_strings))
        elif name == "img":
            self.images.append(element.attr("src") or "")
        return look


def _look(name: str, tag: _Tag, parent: Look, rules: list[css.Style]) -> Look:
    """The cascade, from its weakest origin to its strongest."""
    normal = important = Declarations()
    if rules:
        normal = tuple([declaration for each in rules for declaration in each.normal])
        important = tuple([declaration for each in rules for declaration in each.important])
    declarations = tag.presentation + normal + tag.style.normal + important + tag.style.important
    if name in _GROWS_TO_FIT and declarations:
        declarations += (("overflow", "visible"),)
    return visibility.styled(parent, name not in _BREAKS_WORDS, declarations) if declarations else parent


@lru_cache(maxsize=4096)
def _read_tag(name: str, pairs: tuple[tuple[str, str], ...]) -> _Tag:
    attributes = dict(pairs)
    markup: dict[str, None] = {name: None}
    for key, value in pairs:
        value = " ".join(value.split()) if key in _WORD_LISTS else value
        markup[f"{key}={value}" if len(value) <= _LONGEST_VALUE else f"{key}="] = None
    work = 1 + len(pairs) // 10 + sum(map(len, attributes.values())) // _ATTRIBUTE_CHARACTERS_PER_WORK
    return _Tag(markup, tuple(_presentation(name, attributes)), css.style(attributes.get("style", "")), work)


def _presentation(name: str, attributes: dict[str, str]) -> Iterator[tuple[str, str]]:
    """The styles that a tag and its attributes give. Any rule overrides them."""
    yield from _DEFAULTS.get(name, ())
    if "hidden" in attributes:
        yield "display", "none"
    if name == "font" and attributes.get("size"):
        yield "font-size", "medium"
    if name in ("font", "body") and (colour := attributes.get("color" if name == "font" else "text")):
        yield "color", colour.strip().lower()
    if name == "body" or name in _GROWS_TO_FIT or name in ("tbody", "thead", "tfoot", "marquee"):
        if colour := attributes.get("bgcolor"):
            yield "background-color", colour.strip().lower()
        if attributes.get("background"):
            yield "background-image", "url()"
