"""The styles that reach an element, from the browser, its attributes, the page's sheets and its own style.

Working them out for every element would cost ten times the parse. So a quick search finds the few elements with a style
that could hide something, and the rest is worked out only when it is asked for.
"""

from collections import defaultdict
from operator import itemgetter
from typing import Any

from turbohtml import Document, Element, Namespace, Node, Text

from spamnb.tokens import colours, css, selectors, sheets, visibility
from spamnb.tokens.budget import Budget
from spamnb.tokens.css_syntax import Declarations
from spamnb.tokens.selecting import Selecting
from spamnb.tokens.visibility import Box, InRem, Relative

# Every other tag leaves a word whole, as it does on the screen: v<b>ia</b>gra, and v<made-up>iagra.
_BREAKS_WORDS = {
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "center", "dd", "div", "dl", "dt"),
    *("figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "img", "input", "li", "main"),
    *("nav", "ol", "option", "p", "pre", "section", "table", "td", "textarea", "th", "tr", "ul"),
    *("body", "details", "fieldset", "figcaption", "legend", "summary", "dir", "hgroup", "listing", "menu"),
    *("marquee", "optgroup", "plaintext", "search", "select", "xmp"),
}
_CONTROLS = ("button", "input", "select", "textarea", "mark", "dialog")
# What browsers style by themselves. Without a doctype, a table inherits neither the size nor the colour of its text.
_DEFAULTS: dict[str, Declarations] = {
    "a": {"color": "unknown"},
    "slot": {"display": "contents"},
    "svg": {"zoom": "unknown"},  # a drawing has units of its own
    "table": {"font-size": "medium", "color": "unknown"},
    **{name: {"font-size": "medium", "color": "unknown", "background-color": "unknown"} for name in _CONTROLS},
}
_GROWS_TO_FIT = {"html", "body", "fieldset", "table", "tr", "td", "th"}
_TABLE_PARTS = {"thead", "tbody", "tfoot", "tr", "td", "th"}
_INK_ATTRIBUTE = {"font": "color", "body": "text"}
_TAKES_BACKGROUND = {"body", "table", "marquee", "col", "colgroup", *_TABLE_PARTS}
_PRESENTATIONAL = "[hidden],[bgcolor],[background],font[size],font[color],body[text]"
_ALLOWS_DARK = "meta[name=color-scheme i][content*=dark i]"
_UNCHANGED = Relative(1)
_MOST_SPECIFIC = (1000, 0, 0)  # no selector that is read has room for so many ids
_INLINE, _FIRST_LINE = (1001,), (1002,)  # a first line is a box inside its element, so its style has the last word
_Rank = tuple[int, ...]
"""Of two styles, the one of higher rank wins."""


class Cascade:
    """Any method may raise OverBudget."""

    def __init__(self, document: Document, budget: Budget) -> None:
        self.suspects: dict[str, list[Element]] = defaultdict(list)
        """For each of the ``visibility.threats``, the elements that pose it to the text inside them."""
        self._document, self._selecting = document, Selecting(document, budget)
        self._rules = [rule for tag in _sheets(document) for rule in sheets.rules(tag.text, tag.attr("media") or "")]
        self.blocks = [block for _, block, _ in self._rules]
        """The declarations of each rule that may apply, and of each distinct ``style`` attribute."""
        self._styles: dict[int, css.Style] = {}  # of the rules, by their place
        self._unmatched: dict[str, list[tuple[int, str]]] = defaultdict(list)  # places and selectors, by subject
        self._matched: dict[Element, list[tuple[_Rank, css.Style]]] = defaultdict(list)
        self._boxes: dict[Element, Box] = {}
        self._boxes_by_situation: dict[tuple[object, ...], Box] = {}  # most tags repeat one before them
        self._inherited: dict[str, dict[Node, Any]] = defaultdict(dict)
        self._search_attributes()
        self._search_rules()

    def _search_attributes(self) -> None:
        for element in self._document.select(_PRESENTATIONAL):
            declared = _presentation(element)
            self._matched[element].append(((), css.Style(declared, {})))
            for threat in visibility.threats(declared):
                self.suspects[threat].append(element)
        if (root := self._document.root) is not None and self._document.select_one(_ALLOWS_DARK) is not None:
            self._matched[root].append(((), css.Style({"color-scheme": "dark"}, {})))
        threats_of_block: dict[str, set[str]] = {}
        for element in self._document.select("[style]"):
            if (block := element.attr("style") or "") not in threats_of_block:
                threats_of_block[block] = css.threats(block)
            for threat in threats_of_block[block]:
                self.suspects[threat].append(element)
        self.blocks += threats_of_block

    def _search_rules(self) -> None:
        for place, (selector_list, block, applies) in enumerate(self._rules):
            threats = css.threats(block) if applies == sheets.ALWAYS else ()
            for subject, selector in selectors.by_subject(selector_list):
                if threats:
                    reached = self._match(place, selector)
                    for threat in threats:
                        self.suspects[threat] += reached
                else:
                    self._unmatched[subject].append((place, selector))

    def _match(self, place: int, selector: str) -> list[Element]:
        """Give a rule's style to the elements that one of its selectors reaches, and return them.

        Where we cannot tell its rank or its reach, it may show the text of all that it could, over any other rule.
        Nor can we tell where a first line ends, so a rule for one may show all the text of its element.
        """
        selector = (of_first_line := selectors.of_first_line(selector)) or selector
        if not selectors.can_reach_text(selector) or self._selecting.is_unused(selector):
            return []
        if not any(style := self._style(place)):
            return []
        _, _, applies = self._rules[place]
        ranked: tuple[_Rank, css.Style]
        if of_first_line:
            selector, ranked = selectors.widened(selector), (_FIRST_LINE, css.overridden_by_first_line(style))
        elif applies == sheets.UNKNOWN or (specificity := selectors.specificity(selector)) is None:
            selector, ranked = selectors.widened(selector), ((*_MOST_SPECIFIC, place), css.without_values(style))
        else:
            ranked = (*specificity, place), style
        for element in (reached := self._selecting.reached(selector)):
            self._matched[element].append(ranked)
        return reached

    def _style(self, place: int) -> css.Style:
        if not (style := self._styles.get(place)):
            selector_list, block, applies = self._rules[place]
            style = css.style(block)
            if any(style) and not (applies == sheets.ALWAYS and selectors.are_valid(selector_list)):
                style = css.only_showing(style)
            self._styles[place] = style
        return style

    def _reaching(self, element: Element) -> list[tuple[_Rank, css.Style]]:
        """The styles that an element gets from rules and from attributes other than its own style.

        Rules whose subject is one of its names are matched now, if they have not been. No other can reach it.
        """
        if unmatched := self._unmatched:
            names = f"{selectors.ANY} {element.tag} {element.attr('class', '')} {element.attr('id', '')}"
            for name in names.lower().split():
                for each in unmatched.pop(name, ()):
                    self._match(*each)
        return self._matched.get(element, [])

    def box(self, element: Element) -> Box:
        """Return what an element's own styles make of it."""
        if not (box := self._boxes.get(element)):
            tag, inline, reaching = element.tag, element.attr("style"), self._reaching(element)
            situation = tag, inline, *map(id, reaching)  # _matched keeps these alive, so no id is used twice
            if not (box := self._boxes_by_situation.get(situation)):
                ranked = [*reaching, (_INLINE, css.style(inline))] if inline else reaching
                box = _box(tag, [style for _, style in sorted(ranked, key=itemgetter(0))])
                self._boxes_by_situation[situation] = box
            self._boxes[element] = box
        return box

    def breaks_words(self, element: Element) -> bool:
        """Return whether an element's edges end a word."""
        if element.tag == "text" and element.namespace is Namespace.SVG:  # each has its own place in the drawing
            return True
        inline = (element.attr("style") or "").lower()
        if self._reaching(element) or "display" in inline or "all" in inline or "\\" in inline:
            return self.box(element).breaks_words
        return element.tag in _BREAKS_WORDS

    def inherited(self, text: Text, name: str) -> Any:
        """Return one part of a text's look, going no further up the tree than that takes."""
        known, value, heirs = self._inherited[name], visibility.PAGE_LOOK[name], []
        for ancestor in text.ancestors:
            if ancestor in known:
                value = known[ancestor]
                break
            own = self.box(ancestor).look.get(name, _UNCHANGED) if isinstance(ancestor, Element) else _UNCHANGED
            if not isinstance(own, Relative):
                value = known[ancestor] = own * self._root_enlargement() if isinstance(own, InRem) else own
                break
            heirs.append((ancestor, own))
        for heir, multiple in reversed(heirs):
            value = known[heir] = value if multiple is _UNCHANGED else value * multiple
        return value

    def _root_enlargement(self) -> float:
        root = self._document.root
        return 1 if root is None else max(1, visibility.font_factor(self.box(root)))


def _box(tag: str, styles: list[css.Style]) -> Box:
    declared = _DEFAULTS[tag].copy() if tag in _DEFAULTS else {}
    for normal, _ in styles:
        declared |= normal
    for _, important in styles:
        declared |= important
    if "overflow" in declared and tag in _GROWS_TO_FIT:
        del declared["overflow"]
    if tag in _TABLE_PARTS and ("margin-left" in declared or "margin-top" in declared):
        declared.setdefault("display", "table-cell")  # no part of a table has margins, unless it is restyled
    if tag != "html":
        declared.pop("color-scheme", None)  # only the root's bears on the page's ink and paper
    if tag == "br" and declared.get("display") not in (None, "none", "contents"):  # it still ends its line
        del declared["display"]
    return visibility.box(declared, tag not in _BREAKS_WORDS)


def _sheets(document: Document) -> list[Element]:
    return [
        sheet
        for sheet in document.iter_elements("style")
        if (sheet.attr("type") or "text/css").lower() == "text/css"
        and sheet.namespace is not Namespace.MATHML
        and not sheet.closest("template,[amp4email-boilerplate]")  # AMP hides the body only while it loads
    ]


def _presentation(element: Element) -> Declarations:
    """The styles that an element's attributes give. Any rule overrides them."""
    tag, declared = element.tag, {}
    if _is_marked_hidden(element):
        declared["display"] = "none"
    if tag == "font" and element.attr("size"):
        declared["font-size"] = "medium"
    if tag in _INK_ATTRIBUTE and (ink := colours.of_attribute(element.attr(_INK_ATTRIBUTE[tag]) or "")):
        declared["color"] = ink
    if tag in _TAKES_BACKGROUND:
        if paper := colours.of_attribute(element.attr("bgcolor") or ""):
            declared["background-color"] = paper
        if element.attr("background"):
            declared["background-image"] = "url()"
    return declared


def _is_marked_hidden(element: Element) -> bool:
    if "hidden" not in element.attrs or element.namespace is not Namespace.HTML or element.tag == "marquee":
        return False
    return (element.attr("hidden") or "").lower() != "until-found"  # which hides only some kinds of box
