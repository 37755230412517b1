"""Whether text can be seen, by the CSS properties in force on its element. Where in doubt, it can."""

import re
from functools import lru_cache
from typing import Any, NamedTuple

from spamnb.tokens import colours, displays, geometry
from spamnb.tokens.css_syntax import IN_DOUBT, Declarations
from spamnb.tokens.geometry import ENLARGING, LARGEST_SCREEN_PIXELS, OFFSETS, SIZES, WIDE_PADDING, Hiding
from spamnb.tokens.lengths import DEFAULT_PIXELS, LENGTH, pixels

COLOUR, BACKGROUND, FONT_PIXELS, IS_INVISIBLE = "colour", "background", "font_pixels", "is_invisible"
"""What an element's text inherits. None, for a colour or a background, is a picture or one that cannot be read."""
HAS_EFFECT = "has_effect"
"""Inherited too: whether a shadow, an outline or the like may show text whatever its colour."""
MAGNIFICATION = "magnification"
"""Inherited too: how many times larger than its font's size text may be drawn."""
CONTRAST, BOX = "contrast", "box"
"""Text is threatened through these two, FONT_PIXELS and IS_INVISIBLE. BOX is the removal of a box that it is in."""

_PAINT = ("color", "background-color", "background-image")
_EFFECTS = (
    *("text-shadow", "background-clip", "filter", "backdrop-filter", "mix-blend-mode", "-webkit-background-clip"),
    *("-webkit-filter", "-webkit-text-fill-color", "-webkit-text-stroke", "-webkit-text-stroke-width"),
)
_NO_EFFECT = r"none|normal|initial|inherit|unset|revert|(?:padding|border|content)-box|0(?:px)?(?: [#a-z][^ ]*)?"
PROPERTIES = {
    *("display", "visibility", "opacity", "overflow", "position", "clip", "font-size", "box-shadow", "color-scheme"),
    *("min-height", "min-width", "clip-path", WIDE_PADDING, *ENLARGING, *SIZES, *OFFSETS, *_PAINT, *_EFFECTS),
}
OF_A_LINE = {"font-size", "visibility", *_PAINT, *_EFFECTS}
"""The others do nothing in a rule for a first line."""
THREAT_OF_PROPERTY = {
    **dict.fromkeys(("color", "background-color", "background"), CONTRAST),
    **dict.fromkeys(("font-size", "font"), FONT_PIXELS),
    **dict.fromkeys(("display", "overflow", "overflow-y", "opacity", "clip", "clip-path", "transform", *OFFSETS), BOX),
    "visibility": IS_INVISIBLE,
}
"""No text is hidden without one of these."""
ANIMATES = ("animation", "animation-name", "-webkit-animation", "-webkit-animation-name")
ANIMATED = dict.fromkeys(PROPERTIES - {"display"}, "unknown")
"""What any of those leaves of an element's style."""
MAKES_ROOM = ("padding", "padding-top", "padding-bottom", "flex", "flex-grow")
"""With any of these above zero, a box of no size may still show its text."""
_SHOWS_BY_ITS_VALUE = ("display", "margin-top", "box-shadow")
_UNCOMMON = frozenset(PROPERTIES).difference(("display", "font-size", "min-height", "min-width", *SIZES, *_PAINT))
"""Most styles have none of these, and are quickly read."""

_EDGE = "[01](?:px)?"
_EMPTY_RECTANGLE = rf"(?a)rect\(\s*{_EDGE}(?:(?:\s+{_EDGE}){{3}}|(?:\s*,\s*{_EDGE}){{3}})\s*\)"
_INHERITED = ("inherit", "unset")
_USUAL_OR_SMALLER = ("initial", "medium", "small", "x-small", "xx-small")
_LIGHT_SCHEMES = ("normal", "light", "only light", "light only", "initial")
SMALLEST_LEGIBLE_PIXELS = 3


PAGE_LOOK: dict[str, Any] = {
    COLOUR: (0, 0, 0),
    BACKGROUND: (255, 255, 255),
    FONT_PIXELS: DEFAULT_PIXELS,
    IS_INVISIBLE: False,
    HAS_EFFECT: False,
    MAGNIFICATION: 1,
}


class Relative(float):
    """A value as a multiple of the parent's."""


class InRem(float):
    """A font's size in pixels if the root's is the usual size. It grows with the root's."""


class Box(NamedTuple):
    """What an element's own style makes of it, wherever it stands."""

    hiding: Hiding
    escape: Hiding
    """The strongest hiding that it may escape, by a box around it."""
    breaks_words: bool
    has_display: bool
    """Whether it is known to be given a display, which renders even a tag such as ``style``."""
    look: dict[str, Any]
    """Its changes to what it inherits."""


_GONE = Box(Hiding.TOTAL, Hiding.NONE, breaks_words=False, has_display=False, look={})


def only_showing(declarations: Declarations) -> Declarations:
    """Return what these could reveal, less all that they could hide.

    Even a harmless value can hide, by overriding one that shows, as ``font-size: inherit`` can. So few are kept.
    """
    return {
        name: value + IN_DOUBT if name in _SHOWS_BY_ITS_VALUE else "unknown"
        for name, value in declarations.items()
        if (_is_effect(value) if name in _EFFECTS else name in _PAINT or not _could_hide(name, value))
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
    """Whether a declaration hides text, in a box that is lifted out and clips what overflows it."""
    worst = {"overflow": "hidden", "position": "absolute", "height": "0" if name == "overflow" else "9px"}
    made = box(worst | {name: value}, is_inline=False)
    size = made.look.get(FONT_PIXELS, DEFAULT_PIXELS)
    # Any share of another font may be legible.
    is_tiny = not size if isinstance(size, Relative | InRem) else size < SMALLEST_LEGIBLE_PIXELS
    return made.hiding > Hiding.NONE or is_tiny or made.look.get(IS_INVISIBLE, False)


def box(style: Declarations, is_inline: bool) -> Box:
    """Return the box of an element with this style. ``is_inline`` is what it would be with none."""
    display, is_common = style.get("display", ""), _UNCOMMON.isdisjoint(style)
    breaks_words = displays.breaks_words(display, is_inline)
    is_sure_box = display in displays.SURE_BOXES
    hiding = _hiding(style, not breaks_words) if is_sure_box and not is_common else Hiding.NONE
    if display == "none" or hiding is Hiding.TOTAL:
        return _GONE
    look = _look(style, is_sure_box)
    if not is_common:
        look = _scheme(style) | look | _effects(style, BACKGROUND in look)
    escape = Hiding.NONE if hiding is Hiding.SCALE else geometry.escape(style, is_sure_box and not breaks_words)
    return Box(hiding, escape, breaks_words, displays.is_given(display), look)


def _look(style: Declarations, is_sure_box: bool) -> dict[str, Any]:
    look: dict[str, Any] = {}
    if (size := style.get("font-size", "inherit")) not in (*_INHERITED, "smaller", "larger"):
        look[FONT_PIXELS] = _font_size(size)
    if (ink := style.get("color", "inherit")) not in (*_INHERITED, "currentcolor"):
        look[COLOUR] = colours.parse(ink)
    if "background-color" in style and (paper := colours.parse(style["background-color"])) != colours.TRANSPARENT:
        look[BACKGROUND] = paper if is_sure_box else None
    if style.get("background-image", "none") != "none":
        look[BACKGROUND] = None
    return look


def _scheme(style: Declarations) -> dict[str, Any]:
    """A page that allows a dark scheme leaves its ink and paper to the client, where it sets none."""
    return {} if style.get("color-scheme", "normal") in _LIGHT_SCHEMES else {COLOUR: None, BACKGROUND: None}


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
    if any(_is_effect(style[name]) for name in style.keys() & _EFFECTS):
        look[HAS_EFFECT] = True
    if (factor := geometry.magnification(style)) > 1:
        look[MAGNIFICATION] = Relative(factor)
    return look


def font_factor(box: Box) -> float:
    """Return what a box multiplies a font of the usual size by."""
    size: float = box.look.get(FONT_PIXELS, DEFAULT_PIXELS)
    return size if isinstance(size, Relative) else size / DEFAULT_PIXELS


def _is_effect(value: str) -> bool:
    return not re.fullmatch(_NO_EFFECT, value)


@lru_cache(maxsize=256)
def _font_size(value: str) -> float:
    if value in _USUAL_OR_SMALLER:
        return DEFAULT_PIXELS
    size = pixels(value, em=1, screen=LARGEST_SCREEN_PIXELS)
    if size is None or size < 0:
        # It may be so large that a small share of it is legible. So may the size that stands if this one is invalid.
        # Without a doctype, a bare number is in pixels.
        return max(DEFAULT_PIXELS * geometry.FACTOR_IN_DOUBT, pixels(value + "px", em=0) or 0)
    if value.endswith("rem"):
        return InRem(size)
    return size if size == pixels(value, em=0, screen=LARGEST_SCREEN_PIXELS) else Relative(size)


def _hiding(style: Declarations, is_inline: bool) -> Hiding:
    is_gone = (
        _is_see_through(style.get("opacity", ""))
        or style.get("clip-path") in ("inset(50%)", "inset(100%)")
        or (style.get("position") in geometry.LIFTED and re.fullmatch(_EMPTY_RECTANGLE, style.get("clip", "")))
    )
    return Hiding.TOTAL if is_gone else geometry.hiding(style, is_inline)


def _is_see_through(opacity: str) -> bool:
    if not (number := LENGTH.fullmatch(opacity)):
        return False
    return number[2] in ("", "%") and float(number[1]) <= colours.LEAST_OPACITY * (100 if number[2] else 1)
