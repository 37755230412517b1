"""Whether the text in an HTML element can be seen, as far as its attributes and simple style rules tell."""

import re
from collections.abc import Mapping
from functools import lru_cache
from typing import NamedTuple

_COMMENT = re.compile(r"/\*.*?(?:\*/|\Z)", re.S)
_LENGTH = re.compile(r"(-?(?:\d{1,9}(?:\.\d*)?|\.\d+))\s*([a-z%]*)")
_COLOUR = re.compile(r"#?\b([0-9a-f]{6}|[0-9a-f]{3})\b|rgba?\(([\d.,/ ]{5,40})\)|\b(white|black|transparent)\b")
_NAMED_COLOURS = {"white": (255, 255, 255), "black": (0, 0, 0)}
_PIXELS_PER_UNIT = {"": 1.0, "px": 1.0, "pt": 4 / 3, "rem": 16.0}
_SMALLEST_LEGIBLE_PIXELS = 3
_LEAST_CONTRAST = 24  # summed over red, green and blue
_OFF_SCREEN_PIXELS = -500
_NEVER_SHOWN = {"script", "style", "title", "template", "noembed", "noframes"}
_STYLING_ATTRIBUTES = {"style", "class", "id", "hidden", "color", "bgcolor", "background", "text"}
_TRANSPARENT = (-1, -1, -1)

Colour = tuple[int, ...]


class Look(NamedTuple):
    """What an element passes down to its children. Only ``removed`` is beyond a child's power to undo."""

    removed: bool = False
    invisible: bool = False
    font_pixels: float = 16.0
    colour: Colour | None = (0, 0, 0)
    background: Colour | None = (255, 255, 255)  # None is a picture or a colour that we cannot read


@lru_cache(maxsize=256)
def hides_text(look: Look) -> bool:
    if look.removed or look.invisible or look.font_pixels < _SMALLEST_LEGIBLE_PIXELS or look.colour == _TRANSPARENT:
        return True
    if look.colour is None or look.background is None:
        return False
    return sum(abs(ink - paper) for ink, paper in zip(look.colour, look.background, strict=True)) < _LEAST_CONTRAST


class StyleSheet:
    """The rules for a plain ``tag``, ``.class``, ``tag.class`` or ``#id``."""

    def __init__(self) -> None:
        self._rules: dict[str, dict[str, str]] = {}

    def add(self, css: str) -> None:
        # Rules inside @media are passed over: they swap the desktop and phone layouts of honest mail.
        depth, selectors = 0, ""
        pieces = re.split(r"([{}])", _COMMENT.sub("", css.lower()).replace("<!--", ""))
        for text, brace in zip(pieces[::2], pieces[1::2], strict=False):
            if depth == 0:
                selectors = text.rpartition(";")[2]
            elif depth == 1 and brace == "}" and (declared := _declarations(text)):
                for selector in selectors.split(","):
                    self._rules.setdefault(selector.strip(), {}).update(declared)
            depth = depth + 1 if brace == "{" else max(depth - 1, 0)

    def look(self, parent: Look, tag: str, attributes: Mapping[str, str]) -> Look:
        if parent.removed:
            return parent
        if tag in _NEVER_SHOWN:
            return parent._replace(removed=True)
        if tag == "a":
            parent = parent._replace(colour=None)  # links take the reader's own colour
        if tag not in self._rules and _STYLING_ATTRIBUTES.isdisjoint(attributes):
            return parent
        style = _presentation(tag, attributes)
        if self._rules:
            classes = [f".{name}" for name in attributes.get("class", "").lower().split()]
            for selector in (tag, *classes, *(tag + name for name in classes), "#" + attributes.get("id", "").lower()):
                style.update(self._rules.get(selector, ()))
        if "style" in attributes:
            style.update(_declarations(_COMMENT.sub("", attributes["style"].lower())))
        return _styled(parent, tuple(style.items())) if style else parent


def _presentation(tag: str, attributes: Mapping[str, str]) -> dict[str, str]:
    style = {}
    if "hidden" in attributes:
        style["display"] = "none"
    if colour := attributes.get("color" if tag == "font" else "text"):
        style["color"] = colour.lower()
    if background := "url(" if attributes.get("background") else attributes.get("bgcolor"):
        style["background"] = background.lower()
    return style


_PROPERTIES = {
    *("display", "visibility", "opacity", "font-size", "font", "color", "background", "background-color"),
    *("background-image", "overflow", "height", "max-height", "width", "max-width"),
    *("left", "top", "margin-left", "margin-top", "text-indent"),
}


def _declarations(block: str) -> dict[str, str]:
    declared = {}
    for declaration in block.split(";"):
        name, _, value = declaration.partition(":")
        if (name := name.strip()) in _PROPERTIES:
            declared[name] = value.partition("!")[0].strip()[:100]
    return declared


@lru_cache(maxsize=4096)
def _styled(parent: Look, declarations: tuple[tuple[str, str], ...]) -> Look:
    style = dict(declarations)
    look = parent._replace(removed=_is_removed(style))
    if "visibility" in style:
        look = look._replace(invisible=style["visibility"] in ("hidden", "collapse"))
    if size := style.get("font-size"):
        look = look._replace(font_pixels=_pixels(size, parent.font_pixels, otherwise=Look().font_pixels))
    elif font := style.get("font"):
        sizes = [word for word in font.split() if _LENGTH.match(word) and not word.endswith("00")]
        look = look._replace(font_pixels=_pixels(sizes[0] if sizes else "", parent.font_pixels, Look().font_pixels))
    if style.get("color", "inherit") != "inherit":
        look = look._replace(colour=_colour(style["color"]))
    for name in ("background", "background-color", "background-image"):
        value = style.get(name, "none")
        if value != "none" and (background := _colour(value)) != _TRANSPARENT:
            look = look._replace(background=background)
    return look


def _is_removed(style: Mapping[str, str]) -> bool:
    def least(*names: str) -> float:
        return min(_pixels(style.get(name, ""), 100, otherwise=100) for name in names)

    return (
        style.get("display") == "none"
        or least("opacity") <= 0.05
        or (style.get("overflow") == "hidden" and least("height", "max-height", "width", "max-width") <= 1)
        or least("left", "top", "margin-left", "margin-top", "text-indent") <= _OFF_SCREEN_PIXELS
    )


def _pixels(length: str, relative_to: float, otherwise: float) -> float:
    match = _LENGTH.match(length)
    if not match:
        return otherwise
    relative = {"em": relative_to, "%": relative_to / 100}
    return float(match[1]) * relative.get(match[2], _PIXELS_PER_UNIT.get(match[2], 16.0))


def _colour(value: str) -> Colour | None:
    match = None if "url(" in value or "gradient(" in value else _COLOUR.search(value)
    if not match:
        return None
    digits, channels, name = match.groups()
    if digits:
        return tuple(bytes.fromhex(digits if len(digits) == 6 else "".join(digit * 2 for digit in digits)))
    if channels:
        numbers = [float(number) for number in re.findall(r"\d*\.?\d+", channels)]
        if len(numbers) < 3:
            return None
        return _TRANSPARENT if numbers[3:] and numbers[3] <= 0.05 else tuple(map(int, numbers[:3]))
    return _NAMED_COLOURS.get(name, _TRANSPARENT)
