"""The elements that a page hides outright. Colours, geometry and inheritance are beyond this."""

import re
from collections.abc import Iterable
from itertools import islice
from typing import cast

from turbohtml import Document, Element

from spamnb.html import sheets
from spamnb.html.sheets import Rule

_HIDING_VALUE = {
    "display": re.compile("none"),
    "visibility": re.compile("hidden"),
    "opacity": re.compile(r"0(?:\.0*)?%?"),
    "font-size": re.compile(r"0(?:\.0*)?[a-z%]*|[01](?:\.\d*)?p[xt]"),
}
_DECLARATION = re.compile(rf";\s*+({'|'.join(_HIDING_VALUE)})\s*+:\s*+([^;!\s]*+)")
_START_OF_HIDING = re.compile(r"display\s*:\s*none|visibility\s*:\s*hidden|opacity\s*:\s*0|font-size\s*:\s*(?:0|1[.p])")
_MOST_SPELLINGS = 20
_MOST_SELECTORS = 200


def hidden_elements(document: Document, most_selectors: int) -> list[Element]:
    """Return the hidden elements, in document order.

    One is hidden by a property if its own style or a sure rule says so, and no other style sets that property on it.
    Only ``most_selectors`` are followed for each property, each way.
    """
    most = min(most_selectors, _MOST_SELECTORS)
    rules = [(rule, _hides_by(rule.declarations)) for rule in sheets.rules(document)]
    styles = {element: _own_style(element) for element in _maybe_hidden(document)}
    hidden: set[Element] = set()
    for name in _HIDING_VALUE:
        by_rule = _reached(document, (rule for rule, hides in rules if hides.get(name) and rule.is_sure), most)
        suspects = {element for element, hides in styles.items() if hides.get(name)}
        suspects |= {element for element in by_rule if _own_style(element).get(name, True)}
        if name == "font-size":  # honest templates shrink a wrapper, and size its children again
            suspects = {element for element in suspects if not element.select_one("*") and element.text.strip()}
        if suspects:
            showing = (rule for rule, hides in rules if hides.get(name) is False)
            hidden |= suspects - _reached(document, showing, most)
    in_order = styles if hidden <= styles.keys() else document.iter_elements()
    return [element for element in in_order if element in hidden]


def _maybe_hidden(document: Document) -> list[Element]:
    """The parser finds these far sooner than we could read each style, if it looks only for what is there."""
    styles = " ".join(dict.fromkeys(cast(list[str], document.xpath("//@style")))).lower()
    spellings = islice(dict.fromkeys(filter(str.isprintable, _START_OF_HIDING.findall(styles))), _MOST_SPELLINGS)
    return document.select(",".join(["[hidden]", *(f"[style*='{each}' i]" for each in spellings)]))


def _hides_by(declarations: str) -> dict[str, bool]:
    """For each property of ``_HIDING_VALUE`` that is set, whether its last value hides.

    >>> _hides_by("color: red; DISPLAY: none !important; opacity: 0.5")
    {'display': True, 'opacity': False}
    """
    found = _DECLARATION.findall(";" + declarations.lower())
    return {name: bool(_HIDING_VALUE[name].fullmatch(value)) for name, value in found}


def _own_style(element: Element) -> dict[str, bool]:
    implied = "display:none;" if "hidden" in element.attrs else ""
    return _hides_by(implied + (element.attr("style") or ""))


def _reached(document: Document, rules: Iterable[Rule], most_selectors: int) -> set[Element]:
    selectors = dict.fromkeys(selector.strip() for rule in rules for selector in rule.selectors.split(","))
    return {each for selector in islice(selectors, most_selectors) for each in sheets.selected(document, selector)}
