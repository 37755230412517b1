"""Whether text can be seen, by the CSS properties in force on its element. Where in doubt, it can."""

import re
from collections.abc import Iterator, Mapping
from functools import lru_cache
from typing import NamedTuple

Colour = tuple[int, ...]
Declarations = tuple[tuple[str, str], ...]

_SIZES = ("height", "max-height", "width", "max-width")
_OFFSETS = ("left", "top", "margin-left", "margin-top", "text-indent")
_PAINT = ("color", "background-color", "background-image")
_OWN_PAINT = (
    *("text-shadow", "background-clip", "filter"),
    *("-webkit-background-clip", "-webkit-text-fill-color", "-webkit-text-stroke"),
)
PROPERTIES = {
    *("display", "visibility", "opacity", "overflow", "position", "clip", "font", "font-size", "background"),
    *("min-height", "min-width", "overflow-y", "transform", "clip-path", *_SIZES, *_OFFSETS, *_PAINT, *_OWN_PAINT),
}
MAKES_ROOM = ("padding", "padding-top", "padding-bottom", "flex", "flex-grow")
"""With any of these above zero, a box of no size may still show its text."""

_LENGTH = re.compile(r"([+-]?(?:\d{1,9}(?:\.\d*)?|\.\d+))([a-z%]*)")
_FONT_SIZE = re.compile(r"(?<!\S)(?:[\d.]+[a-z%]+|0)(?=[\s/])")
_PIXELS_PER_UNIT = {"": 1, "px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "q": 0.945, "rem": 16}
_EMS_PER_UNIT = {"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}
_COLOUR = re.compile(r"#?([0-9a-f]{6})([0-9a-f]{2})?|#([0-9a-f]{3})([0-9a-f])?|rgba?\(([\d.,/ ]{5,40})\)")
_TRANSPARENT = (-1, -1, -1)
_NAMED_COLOURS = {
    **dict.fromkeys(("white", "snow", "ivory", "ghostwhite", "floralwhite", "azure", "mintcream"), (255, 255, 255)),
    **dict.fromkeys(("transparent", "none"), _TRANSPARENT),
    "black": (0, 0, 0),
    "gray": (128, 128, 128),
    "grey": (128, 128, 128),
    "silver": (192, 192, 192),
    "red": (255, 0, 0),
    "lime": (0, 255, 0),
    "blue": (0, 0, 255),
    "yellow": (255, 255, 0),
    "aqua": (0, 255, 255),
    "maroon": (128, 0, 0),
    "green": (0, 128, 0),
    "navy": (0, 0, 128),
    "olive": (128, 128, 0),
    "teal": (0, 128, 128),
    "purple": (128, 0, 128),
    "fuchsia": (255, 0, 255),
}
_INHERITED = ("inherit", "unset", "currentcolor", "smaller", "larger")
_DEFAULT_PIXELS = 16.0
_SMALLEST_LEGIBLE_PIXELS = 3
_LEAST_CONTRAST = 24  # summed over red, green and blue
_LEAST_OPACITY = 0.05
_OFF_SCREEN_PIXELS = -900  # a box is centred by moving it half its width


class Look(NamedTuple):
    """What an element passes down to its children. Only ``is_removed`` is beyond a child's power to undo."""

    is_removed: bool = False
    is_invisible: bool = False
    font_pixels: float = _DEFAULT_PIXELS
    colour: Colour | None = (0, 0, 0)
    background: Colour | None = (255, 255, 255)
    """None, for either, is a picture or a colour that cannot be read."""
    hides_text: bool = False


REMOVED = Look(is_removed=True, hides_text=True)


def longhands(name: str, value: str) -> Iterator[tuple[str, str]]:
    """Yield a declaration as those that it stands for, so that a shorthand and its parts override one another."""
    if name == "font":
        yield "font-size", size[0] if (size := _FONT_SIZE.search(value)) else value
    elif name == "background":
        has_picture = "url(" in value or "gradient(" in value
        colour = value.removesuffix(" none").removeprefix("none ")
        yield from (("background-image", value if has_picture else "none"), ("background-color", colour))
    elif name == "overflow-y":
        yield "overflow", value
    else:
        yield name, value


def only_showing(declarations: Declarations) -> Declarations:
    """Return what these could reveal, less all that they could hide."""
    return tuple(
        (name, "unknown" if name in _PAINT else value)
        for name, value in declarations
        if name in _PAINT or not _could_hide(name, value)
    )


def _could_hide(name: str, value: str) -> bool:
    most = {
        "overflow": "hidden",
        "position": "absolute",
        "display": "block",
        "height": "0" if name == "overflow" else "9",
    }
    return name != "position" and styled(Look(), False, (*most.items(), (name, value))).hides_text


@lru_cache(maxsize=8192)
def styled(parent: Look, is_inline: bool, declarations: Declarations) -> Look:
    """Return an element's look. Of two declarations of one property, the later wins."""
    style = dict(declarations)
    if _is_removed(style, is_inline and style.get("display", "inline") == "inline"):
        return REMOVED
    _, is_invisible, size, colour, background, _ = parent
    if style.get("visibility", "inherit") not in _INHERITED:
        is_invisible = style["visibility"] in ("hidden", "collapse")
    if style.get("font-size", "inherit") not in _INHERITED:
        size = found if (found := pixels(style["font-size"], size)) is not None and found >= 0 else _DEFAULT_PIXELS
    if style.get("color", "inherit") not in _INHERITED:
        colour = _colour(style["color"])
    if (paper := _colour(style.get("background-color", "none"))) != _TRANSPARENT:
        background = paper
    is_moved = style.get("position") in ("absolute", "fixed") or "top" in style or "-" in style.get("margin-top", "")
    if is_moved or style.get("background-image", "none") != "none":
        background = None
    if any(style.get(name, "none") not in ("none", "padding-box", "border-box") for name in _OWN_PAINT):
        colour = None
    hides_text = is_invisible or size < _SMALLEST_LEGIBLE_PIXELS or _lacks_contrast(colour, background)
    return Look(False, is_invisible, size, colour, background, hides_text)


def _lacks_contrast(colour: Colour | None, background: Colour | None) -> bool:
    if colour is None or background is None:
        return colour == _TRANSPARENT
    difference = sum(abs(ink - paper) for ink, paper in zip(colour, background, strict=True))
    return colour == _TRANSPARENT or difference < _LEAST_CONTRAST


def _is_removed(style: Mapping[str, str], is_inline: bool) -> bool:
    def at_most(name: str, limit: float, relative_to: float = _DEFAULT_PIXELS) -> bool:
        length = (
            pixels(style[name], 600 if style[name][-1:] == "%" and limit > _LEAST_OPACITY else relative_to)
            if name in style
            else None
        )
        return length is not None and length <= limit

    if style.get("display") == "none" or at_most("opacity", _LEAST_OPACITY, 1):
        return True
    if style.get("transform") == "scale(0)" or style.get("clip-path") in ("inset(50%)", "inset(100%)"):
        return not is_inline or "clip-path" in style
    position = style.get("position")
    is_lifted = position in ("absolute", "fixed")
    if is_lifted and re.fullmatch(r"rect\((?:\s*[01](?:px)?\s*,?){4}\)", style.get("clip", "")):
        return True
    offsets = _OFFSETS if is_lifted or position == "relative" else _OFFSETS[2:]
    if any(at_most(name, _OFF_SCREEN_PIXELS) for name in offsets if name in _OFFSETS[:3] or not is_inline):
        return True
    grows_to_fit = (is_inline and not is_lifted) or "table" in style.get("display", "")
    if grows_to_fit or style.get("overflow") not in ("hidden", "clip"):
        return False
    least = {name: "min-" + name.removeprefix("max-") for name in _SIZES}
    return any(at_most(name, 1) and (least[name] not in style or at_most(least[name], 1)) for name in _SIZES)


def pixels(length: str, em: float) -> float | None:
    """Return a length in CSS pixels, or None if that would take a layout to tell."""
    match = _LENGTH.fullmatch(length)
    if not match:
        return None
    number, unit = float(match[1]), match[2]
    scale = em * _EMS_PER_UNIT[unit] if unit in _EMS_PER_UNIT else _PIXELS_PER_UNIT.get(unit)
    return number * scale if scale is not None else None if number else 0.0


def _colour(value: str) -> Colour | None:
    if value in _NAMED_COLOURS or not (match := _COLOUR.fullmatch(value)):
        return _NAMED_COLOURS.get(value)
    if match[5]:
        channels = [float(number) for number in re.findall(r"\d*\.?\d+", match[5])]
    else:
        digits = (
            match[1] + (match[2] or "ff") if match[1] else "".join(2 * each for each in match[3] + (match[4] or "f"))
        )
        channels = [*bytes.fromhex(digits[:6]), int(digits[6:], 16) / 255]
    red_green_blue, opacity = channels[:3], channels[3] if channels[3:] else 1
    if len(red_green_blue) < 3 or _LEAST_OPACITY < opacity < 1:
        return None
    return tuple(map(int, red_green_blue)) if opacity > _LEAST_OPACITY else _TRANSPARENT
