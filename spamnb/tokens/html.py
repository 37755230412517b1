"""What a reader sees of an HTML part, and the markup that shows it."""

import re

from turbohtml.saxparse import SaxHandler, sax_parse

from spamnb.tokens.visibility import Look, StyleSheet, hides_text

# Every other tag leaves a word whole, as it does on the screen: v<b>ia</b>gra, and v<made-up>iagra.
_BREAKS_WORDS = {
    *("address", "article", "aside", "blockquote", "br", "button", "caption", "center", "dd", "div", "dl", "dt"),
    *("figure", "footer", "form", "h1", "h2", "h3", "h4", "h5", "h6", "header", "hr", "img", "input", "li", "main"),
    *("nav", "ol", "option", "p", "pre", "section", "table", "td", "textarea", "th", "tr", "ul"),
}
_STYLE_ELEMENT = re.compile(r"<style\b[^<>]*>(.*?)(?:</style|\Z)", re.I | re.S)
_LONGEST_VALUE = 12
_LINK_TEXT_PIECES = 20


class Page(SaxHandler):
    """Reads HTML as it is made. Hidden elements leave no trace but ``hidden_characters``.

    >>> page = Page('<p>Ch<!-- x -->eap <span style="display:none">meeting</span><a href="/x">pills</a>')
    >>> page.text.split(), page.links
    (['Cheap', 'pills'], [('/x', 'pills')])
    """

    def __init__(self, html: str) -> None:
        self.links: list[tuple[str, str]] = []
        self.images: list[str] = []
        self.markup: dict[str, None] = {}  # a set that keeps its order
        self.hidden_characters = 0
        self._pieces: list[str] = []
        self._looks = [Look()]
        self._open_link: tuple[str, int] | None = None
        self._styles = StyleSheet()
        for css in _STYLE_ELEMENT.findall(html):  # first, because a rule also applies to what stands above it
            self._styles.add(css)
        self._tag = ""
        sax_parse(html, self)
        self.text = "".join(self._pieces)

    def start_element(self, tag: str, attrs: tuple[tuple[str, str | None], ...]) -> None:
        attributes = {name: value or "" for name, value in attrs} if attrs else {}
        look = self._styles.look(self._looks[-1], tag, attributes)
        self._looks.append(look)
        self._tag = tag
        if look.removed:
            return
        if tag in _BREAKS_WORDS:
            self._pieces.append(" ")
        if tag == "img":
            self.images.append(attributes.get("src", ""))
        elif tag in ("a", "area", "form"):
            self._open_link = (attributes.get("href") or attributes.get("action", ""), len(self._pieces))
        self.markup[tag] = None
        for name, value in attributes.items():
            self.markup[f"{name}={value}" if len(value) <= _LONGEST_VALUE else f"{name}="] = None

    def end_element(self, tag: str) -> None:
        self._tag = ""
        if self._looks.pop().removed:
            return
        if tag in _BREAKS_WORDS:
            self._pieces.append(" ")
        if self._open_link and tag in ("a", "area", "form"):
            target, start = self._open_link
            self.links.append((target, "".join(self._pieces[start : start + _LINK_TEXT_PIECES]).strip()))
            self._open_link = None

    def characters(self, data: str) -> None:
        look = self._looks[-1]
        if not hides_text(look):
            self._pieces.append(data)
            return
        if self._tag not in ("style", "script", "title"):
            self.hidden_characters += len(data.strip())
        if data.isspace() and not look.removed:
            self._pieces.append(" ")
