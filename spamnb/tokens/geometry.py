"""How a box's size and place keep its contents out of view, and how a box inside it can come back into view."""

import math
import re
from enum import IntEnum
from functools import lru_cache

from spamnb.tokens.css_syntax import Declarations
from spamnb.tokens.lengths import DEFAULT_PIXELS, LENGTH, is_unknown, pixels

SIZES = ("height", "max-height", "width", "max-width")
OFFSETS = ("left", "top", "margin-left", "margin-top", "text-indent")
WIDE_PADDING = "wide-padding"
"""A property of our own, for padding that ``is_far``. Other padding is too common to be worth reading."""
_PERSPECTIVES = ("perspective", "-webkit-perspective")
ENLARGING = ("zoom", "scale", "transform", "-webkit-transform", *_PERSPECTIVES)
LIFTED = ("absolute", "fixed")
LARGEST_SCREEN_PIXELS = 4000
"""A size that is a share of the screen hides text only if it does so on one this large."""
FACTOR_IN_DOUBT = 16
"""What an enlargement that cannot be worked out counts as. It takes a font of one pixel to the usual size."""

_FLAT = ("none", "initial", "unset", "revert")
_MAY_SCALE = ("scale", "matrix", "perspective", "var(", "inherit", "unknown")
_TRANSFORM = r"(translate|scale)([xy]?)\(([^()]{1,30})\)"
_TRANSFORMS = rf"(?:{_TRANSFORM} ?){{1,4}}"  # a longer list may have been cut short
_COLUMN_PIXELS = 600
_OFF_SCREEN_PIXELS = -900  # a box is centred by moving it half its width
_SCREEN = -_OFF_SCREEN_PIXELS  # what a move by a whole screen counts as
_SCREEN_IN_FLOW = _SCREEN / 2  # such a box is often moved by one screen, to lie over the box before it


class Hiding(IntEnum):
    """The ways in which a box hides its contents. A box inside it that escapes one way escapes the weaker ones too."""

    NONE = 0
    LINE = 1
    """One line is off the screen, and a new line escapes."""
    OFFSET = 2
    """The box is off the screen, and a far move escapes."""
    CLIP = 3
    """The box has no room, and what is lifted out of the flow escapes."""
    SCALE = 4
    """The box is scaled to nothing, and nothing escapes. But the box around it may make it inline, and so unscaled."""
    TOTAL = 5


def hiding(style: Declarations, is_inline: bool) -> Hiding:
    """Return the strongest way in which the size or the place of a box hides its contents."""
    transforms = _transforms(style["transform"]) if "transform" in style and not is_inline else []
    if any(name == "scale" and 0 in amounts for name, amounts in transforms):
        return Hiding.SCALE
    is_in_a_line = is_inline and style.get("position") not in LIFTED
    grows_to_fit = is_in_a_line or "table" in style.get("display", "")
    if not grows_to_fit and _is_shut(style):
        return Hiding.CLIP
    match transforms:
        case [("translate", moves)] if min(moves) <= _OFF_SCREEN_PIXELS and not _has_far_offset(style):
            return Hiding.OFFSET
    offsets = _offsets_off_screen(style, is_inline)
    if not offsets or _may_move_back(style):
        return Hiding.NONE
    moves_one_line = "margin-left" if is_in_a_line else "text-indent"
    return Hiding.LINE if offsets == {moves_one_line} else Hiding.OFFSET


def escape(style: Declarations, is_inline: bool) -> Hiding:
    """Return the strongest way of hiding that a box with this style may escape."""
    if style.get("position", "static") not in ("static", "relative", "sticky"):
        return Hiding.CLIP
    if _may_move_back(style):
        return Hiding.OFFSET
    return Hiding.NONE if is_inline else Hiding.LINE


def magnification(style: Declarations) -> float:
    """Return the most that a box's zoom, scaling and perspective may enlarge its contents.

    >>> magnification({"zoom": "200%", "transform": "scale(1, 8)"}), magnification({"zoom": ".5"})
    (16.0, 1)
    """
    scaling = max(_scaling(style.get("transform", "")), _scaling(style.get("-webkit-transform", "")))
    has_depth = any(style.get(name, "none") not in _FLAT for name in _PERSPECTIVES)  # so a box in it may come nearer
    scaling *= _enlargement(style.get("scale", "")) * _enlargement(style.get("zoom", ""))
    return scaling * FACTOR_IN_DOUBT if has_depth else scaling


def _enlargement(factors: str) -> float:
    if is_unknown(factors) or factors == "inherit":
        return FACTOR_IN_DOUBT
    numbers = filter(None, map(LENGTH.fullmatch, factors.split()))
    return max([1, *(abs(float(number[1])) / (100 if number[2] == "%" else 1) for number in numbers)])


def _scaling(transform: str) -> float:
    if read := _transforms(transform):
        return math.prod(max(1, *map(abs, amounts)) for name, amounts in read if name == "scale")
    return FACTOR_IN_DOUBT if any(each in transform for each in _MAY_SCALE) else 1


@lru_cache(maxsize=256)
def is_far(lengths: str) -> bool:
    """Return whether any of these could bring a box back from off the screen. One that cannot be worked out could.

    >>> is_far("0 99em"), is_far("20px -9999px"), is_far("var(--gap)")
    (True, False, True)
    """
    if "(" in lengths:
        return True
    for number, unit in (length.groups() for length in map(LENGTH.fullmatch, lengths.split()) if length):
        # A page with no doctype may leave out "px", and the box around this one may be as wide as the screen.
        move = pixels(number + {"": "px", "%": "vw"}.get(unit, unit), DEFAULT_PIXELS, _SCREEN)
        if float(number) > 0 and (move is None or move >= _SCREEN / 2):
            return True
    return False


def _may_move_back(style: Declarations) -> bool:
    return style.get("transform", "none") != "none" or _has_far_offset(style)


def _has_far_offset(style: Declarations) -> bool:
    return WIDE_PADDING in style or any(is_far(style[name]) for name in style.keys() & OFFSETS)


def _transforms(value: str) -> list[tuple[str, list[float]]]:
    """The name and the amounts of each move and scaling. A value that holds anything else is in doubt, and has none."""
    if not re.fullmatch(_TRANSFORMS, value):
        return []
    found = []
    for name, axis, arguments in re.findall(_TRANSFORM, value):
        unit = "px" if name == "scale" else ""  # a factor has none, and reads as that many pixels
        read = [pixels(each.strip(" ") + unit, DEFAULT_PIXELS, _SCREEN_IN_FLOW) for each in arguments.split(",")]
        amounts = [each for each in read if each is not None]
        if amounts != read or len(amounts) > (1 if axis else 2):
            return []
        found.append((name, amounts))
    return found


def _offsets_off_screen(style: Declarations, is_inline: bool) -> set[str]:
    offsets, display = style.keys() & OFFSETS, style.get("display", "")
    if style.get("position") not in (*LIFTED, "relative"):
        offsets -= {"left", "top"}
    if is_inline:
        offsets -= {"margin-top", "text-indent"}
    if display.startswith("inline-"):  # it is placed by its baseline
        offsets -= {"margin-top"}
    if display.startswith("table-"):
        offsets -= {"margin-top", "margin-left"}
    screen = _SCREEN if style.get("position") in LIFTED else _SCREEN_IN_FLOW
    return {name for name in offsets if (pixels(style[name], DEFAULT_PIXELS, screen) or 0) <= _OFF_SCREEN_PIXELS}


def _is_shut(style: Declarations) -> bool:
    """Whether a box has no room, and clips what overflows it."""

    def is_nothing(name: str) -> bool:
        value = style[name]
        if value.endswith("%") and name in ("height", "max-height"):  # of a parent that grows to fit, this is no limit
            return False
        length = pixels(value, _COLUMN_PIXELS if value.endswith("%") else DEFAULT_PIXELS, LARGEST_SCREEN_PIXELS)
        return length is not None and 0 <= length <= 1

    return style.get("overflow") in ("hidden", "clip") and any(
        is_nothing(name) and ((least := "min-" + name.removeprefix("max-")) not in style or is_nothing(least))
        for name in style.keys() & SIZES
    )
