"""What a reader sees of an HTML part, and the markup that shows it."""

import re
from collections import defaultdict
from collections.abc import Iterable, Iterator
from operator import itemgetter
from typing import Any, cast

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
_NEVER_SHOWN = {"script", "style", "title", "template", "noembed", "noframes", "iframe", "datalist", "rp", "desc"}
_FORMATTING = ("a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")
_CONTROLS = ("button", "input", "select", "textarea", "mark")
# What browsers style by themselves. Without a doctype, a table inherits neither the size nor the colour of its text.
_DEFAULTS: dict[str, Declarations] = {
    "a": (("color", "unknown"),),
    "table": (("font-size", "medium"), ("color", "unknown")),
    **dict.fromkeys(_CONTROLS, (("font-size", "medium"), ("color", "unknown"), ("background-color", "unknown"))),
}
_GROWS_TO_FIT = {"table", "tr", "td", "th"}
_OUTLOOK_ONLY = re.compile(r"\[if\s(?![^\]]*!\s*\(?\s*mso)[^\]]{0,100}\]>(.*)", re.I | re.S)
_WORD_LISTS = {"class", "rel", "rev", "headers", "accesskey"}
_LONGEST_VALUE = 12
_DESCRIBED_ELEMENTS = 20  # the first few are the mark of the program that wrote the page
_TARGETS = {"a": "href", "area": "href", "form": "action", "img": "src"}
_PRESENTATIONAL = "[hidden],[bgcolor],[background],font[size],font[color],body[text]"
_LINK_TEXT_PIECES = 20
_DEEP = ">".join("*" * 100)
# Work is counted in elements visited. Only tags that the parser has copied come to more than one in three characters.
_FREE_WORK, _CHARACTERS_PER_WORK, _MOST_WORK = 500, 3, 150_000
_ATTRIBUTE_CHARACTERS_PER_WORK, _MATCHES_PER_WORK, _COMPARISONS_PER_WORK = 100, 400, 4000
_MOST_TAGS_TO_COPY_INTO = 20_000
_LONGEST_COLOUR = 40


class _OverBudget(Exception):
    """The markup asks for more work than its size can honestly need."""


class Page:
    """Reads HTML. What is hidden is left out of ``text``, and its links are dropped.

    >>> page = Page('<p>Ch<!-- x -->eap <span style="display:none">meeting</span><a href="/x">pills</a>')
    >>> page.text.split(), page.links
    (['Cheap', 'pills'], [('/x', 'pills')])
    """

    def __init__(self, html: str) -> None:
        self.links: list[tuple[str, str]] = []
        """The target and the text of each."""
        self.images: list[str] = []
        self.hidden: list[str] = []
        """The pieces of text that are not shown."""
        self.conditional: list[str] = []
        """HTML in comments, which only Outlook shows."""
        self.is_over_budget = False
        """If so, nothing was taken to be hidden."""
        self._shown: list[Element] = []
        self._work_left = min(_FREE_WORK + len(html) / _CHARACTERS_PER_WORK, _MOST_WORK)
        self._characters = len(html)
        document = _parsed(html)
        try:
            elements = self._measure(document)
            self.text = self._read(document, self._matched_rules(document, elements))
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

    def _measure(self, document: Document) -> int:
        """Spend what a walk of the tree will cost, and return its number of elements."""
        size = int(cast(float, document.xpath("count(//*)")))
        self._spend(size)
        # The parser copies a formatting tag into each paragraph that it is left open over, attributes and all.
        for element in document.iter_elements(_FORMATTING):
            characters = 0
            for key in element.attrs:
                characters += len(key) + len(element.attr(key) or "")
            self._spend(characters / _ATTRIBUTE_CHARACTERS_PER_WORK)
        return size

    def _matched_rules(self, document: Document, elements: int) -> dict[Element, list[css.Style]]:
        """The styles that reach each element from its attributes and from rules, weakest first."""
        matched: dict[Element, list[css.Style]] = defaultdict(list)
        for element in document.select(_PRESENTATIONAL):
            matched[element].append(_presentation(element))
        if not (sheets := [each for each in document.iter_elements("style") if _is_in_force(each)]):
            return matched
        names = set(" ".join(cast(list[str], document.xpath("//@class | //@id"))).lower().split())
        rules = [rule for sheet in sheets for rule in css.rules(sheet.text, sheet.attr("media") or "", names)]
        if rules:
            search_cost = elements + self._characters / 200
            self._spend(len(rules) * search_cost / _MATCHES_PER_WORK * (100 if document.select_one(_DEEP) else 1))
        for _, selector, style in sorted(rules, key=itemgetter(0)):
            if "*=" in selector or "~=" in selector:  # these search through attributes
                self._spend(len(selector) * self._characters / _COMPARISONS_PER_WORK)
            try:
                reached = document.select(selector)
            except ValueError:  # browsers pass over a selector that they cannot read, too
                continue
            if reached:
                self._spend(len(reached) / 20)
                for element in reached:
                    matched[element].append(style)
        return matched

    def _read(self, document: Document, matched: dict[Element, list[css.Style]]) -> str:
        """Walk the tree. This loop runs for every node of every page, so it calls as little as it can."""
        pieces: list[str] = []
        looks: dict[object, tuple[Look, bool]] = {}
        look = Look()
        nodes: Iterator[Any] = iter(document)
        above: list[tuple[Iterator[Any], Look, str, bool, str | None, int]] = []  # of each open element
        while True:
            for node in nodes:
                kind = type(node)
                if kind is Text:
                    if (text := node.data).isspace():
                        pieces.append(" " if look.font_pixels else "")
                    elif look.hides_text:
                        self.hidden.append(text.strip())
                    else:
                        pieces.append(text)
                elif kind is Element and (name := node.tag) not in _NEVER_SHOWN:
                    style, rules = node.attr("style"), matched.get(node)
                    if style or rules or name in _DEFAULTS:
                        situation = name, style, id(look), rules and tuple(map(id, rules))
                        if not (found := looks.get(situation)):  # most tags repeat one before them
                            found = looks[situation] = _cascaded(name, style, look, rules)
                        inner, breaks_words = found
                    else:
                        inner, breaks_words = look, name in _BREAKS_WORDS
                    if inner is REMOVED:
                        self.hidden += node.stripped_strings
                        continue
                    if breaks_words:
                        pieces.append(" ")
                    self._shown.append(node)
                    target = node.attr(_TARGETS[name]) if name in _TARGETS else None
                    above.append((nodes, look, name, breaks_words, target, len(pieces)))
                    nodes, look = iter(node), inner
                    break
                elif kind is Comment and (only := _OUTLOOK_ONLY.match(node.data)):
                    self.conditional.append(only[1])
            else:
                if not above:
                    return "".join(pieces)
                nodes, look, name, breaks_words, target, start = above.pop()
                if target and name == "img":
                    self.images.append(target)
                elif target:
                    self.links.append((target, "".join(pieces[start : start + _LINK_TEXT_PIECES]).strip()))
                if breaks_words:
                    pieces.append(" ")

    def markup(self) -> Iterable[str]:
        """Return the distinct tags that are shown, and their attributes, with the values that are short."""
        found: dict[str, None] = {}
        for element in self._shown[:_DESCRIBED_ELEMENTS]:
            found[element.tag] = None
            for key in element.attrs:
                value = element.attr(key) or ""
                value = " ".join(value.split()) if key in _WORD_LISTS else value
                found[f"{key}={value}" if len(value) <= _LONGEST_VALUE else f"{key}="] = None
        return found


def _parsed(html: str) -> Document:
    """The parser copies each formatting tag that is left open into every later paragraph, and a span into none."""
    if len(html) > _MOST_TAGS_TO_COPY_INTO and html.count("<") > _MOST_TAGS_TO_COPY_INTO:
        html = re.sub(
            rf"(?i)(</?)(?:{'|'.join(name for name in _FORMATTING if name != 'a')})(?=[\s/>])", r"\1span", html
        )
    return turbohtml.parse(html, positions=False)


def _is_in_force(sheet: Element) -> bool:
    return (sheet.attr("type") or "text/css").lower() == "text/css" and not sheet.closest("template")


def _cascaded(name: str, style: str | None, parent: Look, rules: list[css.Style] | None) -> tuple[Look, bool]:
    """An element's look, from the weakest origin to the strongest, and whether it ends a word."""
    normal, important = css.style(style) if style else ((), ())
    declared = dict(_DEFAULTS.get(name, ()))
    for rule in rules or ():
        declared.update(rule.normal)
    declared.update(normal)
    for rule in rules or ():
        declared.update(rule.important)
    declared.update(important)
    is_inline = name not in _BREAKS_WORDS
    if not declared:
        return parent, not is_inline
    if name in _GROWS_TO_FIT or name in ("html", "body"):
        declared.pop("overflow", None)
    display = declared.get("display") if name != "br" else None
    return visibility.styled(
        parent, is_inline, tuple(declared.items())
    ), display != "inline" if display else not is_inline


def _presentation(element: Element) -> css.Style:
    """The styles that an element's attributes give. Any rule overrides them."""
    name, declarations = element.tag, []
    if "hidden" in element.attrs:
        declarations.append(("display", "none"))
    if name == "font" and element.attr("size"):
        declarations.append(("font-size", "medium"))
    if name in ("font", "body") and (colour := element.attr("color" if name == "font" else "text")):
        declarations.append(("color", colour.strip()[:_LONGEST_COLOUR].lower()))
    if name == "body" or name in _GROWS_TO_FIT or name in ("tbody", "thead", "tfoot", "marquee"):
        if colour := element.attr("bgcolor"):
            declarations.append(("background-color", colour.strip()[:_LONGEST_COLOUR].lower()))
        if element.attr("background"):
            declarations.append(("background-image", "url()"))
    return css.Style(tuple(declarations), ())
