"""Whether text can be seen, by the CSS properties in force on its element. Where in doubt, it can."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from spamnb.tokens import colours

Declarations = dict[str, str]

COLOUR, BACKGROUND, FONT_PIXELS, IS_INVISIBLE = "colour", "background", "font_pixels", "is_invisible"
"""What an element's text inherits. None, for a colour or a background, is a picture or one that cannot be read."""
CONTRAST, BOX = "contrast", "box"
"""Text is threatened through these two, FONT_PIXELS and IS_INVISIBLE. BOX is the removal of a box that it is in."""

_SIZES = ("height", "max-height", "width", "max-width")
_OFFSETS = ("left", "top", "margin-left", "margin-top", "text-indent")
_PAINT = ("color", "background-color", "background-image")
_OWN_PAINT = (
    *("text-shadow", "background-clip", "filter", "mix-blend-mode"),
    *("-webkit-background-clip", "-webkit-text-fill-color", "-webkit-text-stroke"),
)
PROPERTIES = {
    *("display", "visibility", "opacity", "overflow", "position", "clip", "font-size", "box-shadow"),
    *("min-height", "min-width", "transform", "clip-path", *_SIZES, *_OFFSETS, *_PAINT, *_OWN_PAINT),
}
THREAT_OF_PROPERTY = {
    **dict.fromkeys(("color", "background-color", "background"), CONTRAST),
    **dict.fromkeys(("font-size", "font"), FONT_PIXELS),
    **dict.fromkeys(("display", "overflow", "overflow-y", "opacity", "clip", "clip-path", "transform", *_OFFSETS), BOX),
    "visibility": IS_INVISIBLE,
}
"""No text is hidden without one of these."""
ANIMATES = ("animation", "animation-name", "-webkit-animation", "-webkit-animation-name")
ANIMATED = dict.fromkeys(PROPERTIES - {"display"}, "unknown")
"""What any of those leaves of an element's style."""
MAKES_ROOM = ("padding", "padding-top", "padding-bottom", "flex", "flex-grow")
"""With any of these above zero, a box of no size may still show its text."""
_SHOWS_BY_ITS_VALUE = ("display", "margin-top", "box-shadow")
_UNCOMMON = frozenset(PROPERTIES).difference(("display", "font-size", "min-height", "min-width", *_SIZES, *_PAINT))
"""Most styles have none of these, and are quickly read."""

_LENGTH = re.compile(r"([+-]?(?:\d{1,9}(?:\.\d+)?|\.\d+)(?:e[+-]?\d\d?)?)([a-z%]*)", re.ASCII)
_PIXELS_PER_UNIT = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "q": 0.945, "rem": 16}
_EMS_PER_UNIT = {"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}
_SCREEN_UNITS = ("vw", "vh", "vmin", "vmax")
_BOX_DISPLAYS = ("block", "flex", "flow", "grid", "inline-", "list-item", "table", "-", "inherit", "var(")
_INHERITED = ("inherit", "unset", "currentcolor", "smaller", "larger")
_DEFAULT_PIXELS, _COLUMN_PIXELS = 16.0, 600
SMALLEST_LEGIBLE_PIXELS = 3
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


def only_showing(declarations: Declarations) -> Declarations:
    """Return what these could reveal, less all that they could hide.

    Even a harmless value can hide, by overriding one that shows, as ``font-size: inherit`` can. So few are kept.
    """
    return {
        name: value if name in _SHOWS_BY_ITS_VALUE else "unknown"
        for name, value in declarations.items()
        if name in _PAINT or not _could_hide(name, value)
    }


def threats(declarations: Declarations) -> set[str]:
    """Return the ways in which these could hide text, given the worst of other styles.

    Ink can match its paper only if the ink is light or the paper is dark, so one of the two is always a threat.
    """
    return {THREAT_OF_PROPERTY[name] for name, value in declarations.items() if _is_threat(name, value)}


def _is_threat(name: str, value: str) -> bool:
    if name == "font-size":
        size = _font_size(value)
        return size < (1 if isinstance(size, Relative) else SMALLEST_LEGIBLE_PIXELS)
    if name == "color":
        return colours.is_light_ink(colours.parse(value))
    if name == "background-color":
        return colours.is_dark_paper(colours.parse(value))
    return name in THREAT_OF_PROPERTY and _could_hide(name, value)


@lru_cache(maxsize=512)
def _could_hide(name: str, value: str) -> bool:
    """Whether a declaration hides text of the usual size, in a box that is lifted out and clips what overflows it."""
    worst = {"overflow": "hidden", "position": "absolute", "height": "0" if name == "overflow" else "9px"}
    is_removed, _, look = box(worst | {name: value}, is_inline=False)
    size = look.get(FONT_PIXELS, _DEFAULT_PIXELS)
    is_tiny = size * (_DEFAULT_PIXELS if isinstance(size, Relative) else 1) < SMALLEST_LEGIBLE_PIXELS
    return is_removed or is_tiny or look.get(IS_INVISIBLE, False)


def box(style: Declarations, is_inline: bool) -> Box:
    """Return the box of an element with this style. ``is_inline`` is what it would be with none."""
    display, is_common = style.get("display", ""), _UNCOMMON.isdisjoint(style)
    breaks_words = display.startswith(_BOX_DISPLAYS) or not (is_inline or display in ("inline", "contents"))
    has_box = display != "contents"
    if display == "none" or (has_box and not is_common and _is_removed(style, not breaks_words)):
        return Box(True, False, {})
    look: dict[str, Any] = {}
    if (size := style.get("font-size", "inherit")) not in _INHERITED:
        look[FONT_PIXELS] = _font_size(size)
    if (ink := style.get("color", "inherit")) not in _INHERITED:
        look[COLOUR] = colours.parse(ink)
    if "background-color" in style and (paper := colours.parse(style["background-color"])) != colours.TRANSPARENT:
        look[BACKGROUND] = paper if has_box else None
    if style.get("background-image", "none") != "none":
        look[BACKGROUND] = None
    return Box(False, breaks_words, look if is_common else look | _effects(style, BACKGROUND in look))


def _effects(style: Declarations, has_background: bool) -> dict[str, Any]:
    """What the uncommon properties do to a look."""
    look: dict[str, Any] = {}
    if style.get("visibility", "inherit") not in _INHERITED:
        look[IS_INVISIBLE] = style["visibility"] in ("hidden", "collapse")
    is_placed = style.get("position", "static") != "static" or "top" in style or "-" in style.get("margin-top", "")
    if is_placed and not has_background:
        look[BACKGROUND] = None  # it may lie over any
    if "inset" in style.get("box-shadow", ""):
        look[BACKGROUND] = None
    if any(style[name] not in ("none", "normal", "padding-box", "border-box") for name in style.keys() & _OWN_PAINT):
        look[COLOUR] = None
    return look


@lru_cache(maxsize=256)
def _font_size(value: str) -> float:
    if (size := pixels(value, em=1)) is None or size < 0:
        return _DEFAULT_PIXELS
    return size if size == pixels(value, em=0) else Relative(size)


def _is_removed(style: Declarations, is_inline: bool) -> bool:
    if (opacity := _LENGTH.fullmatch(style.get("opacity", ""))) and _is_see_through(float(opacity[1]), opacity[2]):
        return True
    if style.get("clip-path") in ("inset(50%)", "inset(100%)"):
        return True
    if style.get("transform") == "scale(0)" and not is_inline:
        return True
    is_lifted = style.get("position") in ("absolute", "fixed")
    if is_lifted and re.fullmatch(r"rect\((?:\s*[01](?:px)?\s*,?){4}\)", style.get("clip", "")):
        return True
    grows_to_fit = (is_inline and not is_lifted) or "table" in style.get("display", "")
    return _is_off_screen(style, is_inline) or (not grows_to_fit and _is_shut(style))


def _is_off_screen(style: Declarations, is_inline: bool) -> bool:
    offsets, display = style.keys() & _OFFSETS, style.get("display", "")
    if style.get("position") not in ("absolute", "fixed", "relative"):
        offsets -= {"left", "top"}
    if is_inline:
        offsets -= {"margin-top", "text-indent"}
    if display.startswith("inline-"):  # it is placed by its baseline
        offsets -= {"margin-top"}
    if display.startswith("table-"):
        offsets -= {"margin-top", "margin-left"}
    return any((pixels(style[name], _DEFAULT_PIXELS) or 0) <= _OFF_SCREEN_PIXELS for name in offsets)


def _is_shut(style: Declarations) -> bool:
    """Whether a box has no room, and clips what overflows it."""

    def is_nothing(name: str) -> bool:
        value = style[name]
        if value.endswith("%") and name in ("height", "max-height"):  # of a parent that grows to fit, this is no limit
            return False
        length = pixels(value, _COLUMN_PIXELS if value.endswith("%") else _DEFAULT_PIXELS)
        return length is not None and 0 <= length <= 1

    return style.get("overflow") in ("hidden", "clip") and any(
        is_nothing(name) and ((least := "min-" + name.removeprefix("max-")) not in style or is_nothing(least))
        for name in style.keys() & _SIZES
    )


def _is_see_through(opacity: float, unit: str) -> bool:
    return unit in ("", "%") and opacity <= colours.LEAST_OPACITY * (100 if unit else 1)


def pixels(length: str, em: float) -> float | None:
    """Return a length in CSS pixels, or None if that would take a layout to tell. Only zero needs no unit."""
    match = _LENGTH.fullmatch(length)
    if not match:
        return None
    number, unit = float(match[1]), match[2]
    scale = em * _EMS_PER_UNIT[unit] if unit in _EMS_PER_UNIT else _PIXELS_PER_UNIT.get(unit)
    if scale is None:
        return 0.0 if not number and unit in ("", *_SCREEN_UNITS) else None
    return number * scale
