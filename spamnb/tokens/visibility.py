"""Whether text can be seen, by the CSS properties in force on its element. Where in doubt, it can."""

import re
from collections.abc import Iterator
from functools import lru_cache
from operator import sub
from typing import Any, NamedTuple

Colour = tuple[int, ...]
Declarations = dict[str, str]

COLOUR, BACKGROUND, FONT_PIXELS, IS_INVISIBLE = "colour", "background", "font_pixels", "is_invisible"
"""What an element's text inherits. None, for a colour or a background, is a picture or one that cannot be read."""
CONTRAST, BOX = "contrast", "box"
"""Text is threatened through these two, FONT_PIXELS and IS_INVISIBLE. BOX is the removal of a box that it is in."""

_SIZES = ("height", "max-height", "width", "max-width")
_OFFSETS = ("left", "top", "margin-left", "margin-top", "text-indent")
_NEED_A_POSITION, _NEED_A_BLOCK = ("left", "top"), ("margin-top", "text-indent")
_PAINT = ("color", "background-color", "background-image")
_OWN_PAINT = (
    *("text-shadow", "background-clip", "filter"),
    *("-webkit-background-clip", "-webkit-text-fill-color", "-webkit-text-stroke"),
)
PROPERTIES = {
    *("display", "visibility", "opacity", "overflow", "position", "clip", "font", "font-size", "background"),
    *("min-height", "min-width", "overflow-y", "transform", "clip-path", *_SIZES, *_OFFSETS, *_PAINT, *_OWN_PAINT),
}
THREAT_OF_PROPERTY = {
    **dict.fromkeys(("color", "background-color", "background"), CONTRAST),
    **dict.fromkeys(("font-size", "font"), FONT_PIXELS),
    **dict.fromkeys(("display", "overflow", "overflow-y", "opacity", "clip", "clip-path", "transform", *_OFFSETS), BOX),
    "visibility": IS_INVISIBLE,
}
"""No text is hidden without one of these."""
SHORTHANDS = {"font", "background", "overflow-y"}
MAKES_ROOM = ("padding", "padding-top", "padding-bottom", "flex", "flex-grow")
"""With any of these above zero, a box of no size may still show its text."""
_UNCOMMON = frozenset(PROPERTIES).difference(("display", "font-size", "min-height", "min-width", *_SIZES, *_PAINT))
"""Most styles have none of these, and are quickly read."""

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
_DEFAULT_PIXELS, _COLUMN_PIXELS = 16.0, 600
SMALLEST_LEGIBLE_PIXELS = 3
_LEAST_CONTRAST = 24  # summed over red, green and blue
_LIGHT = 600  # summed likewise; any value would be right, and at this one most ink is dark and most paper light
_LEAST_OPACITY = 0.05
_OFF_SCREEN_PIXELS = -900  # a box is centred by moving it half its width


PAGE_LOOK: dict[str, Any] = {
    COLOUR: (0, 0, 0),
    BACKGROUND: (255, 255, 255),
    FONT_PIXELS: _DEFAULT_PIXELS,
    IS_INVISIBLE: False,
}


class Relative(float):
    """A value as a multiple of the parent's."""


class Box(NamedTuple):
    """What an element's own style makes of it, wherever it stands."""

    is_removed: bool
    """This is beyond a child's power to undo."""
    breaks_words: bool
    look: dict[str, Any]
    """Its changes to what it inherits."""


def longhands(name: str, value: str) -> Iterator[tuple[str, str]]:
    """Yield the declarations that one of SHORTHANDS stands for, so that it and its parts override one another."""
    if name == "font":
        yield "font-size", size[0] if (size := _FONT_SIZE.search(value)) else value
    elif name == "background":
        has_picture = "url(" in value or "gradient(" in value
        colour = value.removesuffix(" none").removeprefix("none ")
        yield from (("background-image", value if has_picture else "none"), ("background-color", colour))
    else:
        yield "overflow", value


def only_showing(declarations: Declarations) -> Declarations:
    """Return what these could reveal, less all that they could hide."""
    showing = {
        name: "unknown" if name in _PAINT else value
        for name, value in declarations.items()
        if name in _PAINT or not _could_hide(name, value)
    }
    if "font-size" in showing and _is_threat("font-size", showing["font-size"]):
        showing["font-size"] = "1em"  # it shrinks text, but may still override a size of nothing
    return showing


def threats(declarations: Declarations) -> set[str]:
    """Return the ways in which these could hide text, given the worst of other styles.

    Ink can match its paper only if the ink is light or the paper is dark, so one of the two is always a threat. Ink
    and paper that are no threat lie at least _LEAST_CONTRAST apart.
    """
    return {THREAT_OF_PROPERTY[name] for name, value in declarations.items() if _is_threat(name, value)}


def _is_threat(name: str, value: str) -> bool:
    if name == "font-size":
        size = _font_size(value)
        return size < (1 if isinstance(size, Relative) else SMALLEST_LEGIBLE_PIXELS)
    if name not in ("color", "background-color"):
        return name in THREAT_OF_PROPERTY and _could_hide(name, value)
    if (colour := _colour(value)) is None or colour == _TRANSPARENT:
        return colour is not None and name == "color"
    return sum(colour) > _LIGHT - _LEAST_CONTRAST if name == "color" else sum(colour) < _LIGHT


@lru_cache(maxsize=512)
def _could_hide(name: str, value: str) -> bool:
    """Whether a declaration hides text of the usual size, in a box that is lifted out and clips what overflows it."""
    worst = {"overflow": "hidden", "position": "absolute", "height": "0" if name == "overflow" else "9"}
    is_removed, _, look = box(worst | {name: value}, is_inline=False)
    size = look.get(FONT_PIXELS, _DEFAULT_PIXELS)
    is_tiny = size * (_DEFAULT_PIXELS if isinstance(size, Relative) else 1) < SMALLEST_LEGIBLE_PIXELS
    return is_removed or is_tiny or look.get(IS_INVISIBLE, False)


def box(style: Declarations, is_inline: bool) -> Box:
    """Return the box of an element with this style. ``is_inline`` is what it would be with none."""
    display, is_common = style.get("display"), _UNCOMMON.isdisjoint(style)
    if display == "none" or (not is_common and _is_removed(style, is_inline and display in (None, "inline"))):
        return Box(True, False, {})
    look: dict[str, Any] = {}
    if (size := style.get("font-size", "inherit")) not in _INHERITED:
        look[FONT_PIXELS] = _font_size(size)
    if (ink := style.get("color", "inherit")) not in _INHERITED:
        look[COLOUR] = _colour(ink)
    if (paper := _colour(style.get("background-color", "none"))) != _TRANSPARENT:
        look[BACKGROUND] = paper
    if style.get("background-image", "none") != "none":
        look[BACKGROUND] = None
    return Box(False, display != "inline" if display else not is_inline, look if is_common else look | _effects(style))


def _effects(style: Declarations) -> dict[str, Any]:
    """What the uncommon properties do to a look."""
    look: dict[str, Any] = {}
    if style.get("visibility", "inherit") not in _INHERITED:
        look[IS_INVISIBLE] = style["visibility"] in ("hidden", "collapse")
    if style.get("position") in ("absolute", "fixed") or "top" in style or "-" in style.get("margin-top", ""):
        look[BACKGROUND] = None  # it may have been moved onto any
    if any(style[name] not in ("none", "padding-box", "border-box") for name in style.keys() & _OWN_PAINT):
        look[COLOUR] = None
    return look


@lru_cache(maxsize=256)
def _font_size(value: str) -> float:
    if (size := pixels(value, em=1)) is None or size < 0:
        return _DEFAULT_PIXELS
    return size if size == pixels(value, em=0) else Relative(size)


def lacks_contrast(colour: Colour | None, background: Colour | None) -> bool:
    """Return whether text of this colour cannot be read on this background."""
    if colour is None or background is None or colour == _TRANSPARENT:
        return colour == _TRANSPARENT
    return sum(map(abs, map(sub, colour, background))) < _LEAST_CONTRAST


def _is_removed(style: Declarations, is_inline: bool) -> bool:
    def at_most(name: str, limit: float, whole: float = _DEFAULT_PIXELS) -> bool:
        """``whole`` is what a percentage is taken of."""
        value = style.get(name)
        length = pixels(value, whole if value[-1] == "%" else _DEFAULT_PIXELS) if value else None
        return length is not None and length <= limit

    if at_most("opacity", _LEAST_OPACITY, 1):
        return True
    if style.get("transform") == "scale(0)" or style.get("clip-path") in ("inset(50%)", "inset(100%)"):
        return not is_inline or "clip-path" in style
    position = style.get("position")
    is_lifted = position in ("absolute", "fixed")
    if is_lifted and re.fullmatch(r"rect\((?:\s*[01](?:px)?\s*,?){4}\)", style.get("clip", "")):
        return True
    ignored = (() if is_lifted or position == "relative" else _NEED_A_POSITION) + (_NEED_A_BLOCK if is_inline else ())
    if any(at_most(name, _OFF_SCREEN_PIXELS) for name in _OFFSETS if name not in ignored):
        return True
    grows_to_fit = (is_inline and not is_lifted) or "table" in style.get("display", "")
    if grows_to_fit or style.get("overflow") not in ("hidden", "clip"):
        return False
    least = {name: "min-" + name.removeprefix("max-") for name in _SIZES}
    return any(
        at_most(name, 1, _COLUMN_PIXELS) and (least[name] not in style or at_most(least[name], 1, _COLUMN_PIXELS))
        for name in _SIZES
    )


def pixels(length: str, em: float) -> float | None:
    """Return a length in CSS pixels, or None if that would take a layout to tell."""
    match = _LENGTH.fullmatch(length)
    if not match:
        return None
    number, unit = float(match[1]), match[2]
    scale = em * _EMS_PER_UNIT[unit] if unit in _EMS_PER_UNIT else _PIXELS_PER_UNIT.get(unit)
    return number * scale if scale is not None else None if number else 0.0


@lru_cache(maxsize=512)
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
