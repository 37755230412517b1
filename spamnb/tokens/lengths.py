"""CSS lengths, in pixels."""

import re

DEFAULT_PIXELS = 16.0
"""The size of a font that nothing has set."""
LENGTH = re.compile(r"([+-]?(?:\d{1,9}(?:\.\d+)?|\.\d+)(?:e[+-]?\d\d?)?)([a-z%]*)", re.ASCII)

_PIXELS_PER_UNIT = {"px": 1, "pt": 4 / 3, "pc": 16, "in": 96, "cm": 37.8, "mm": 3.78, "q": 0.945, "rem": 16}
_EMS_PER_UNIT = {"em": 1, "ex": 0.5, "ch": 0.5, "%": 0.01}
_AXES = ("w", "h", "i", "b", "min", "max")
_SCREEN_UNITS = {viewport + axis for viewport in ("v", "sv", "lv", "dv") for axis in _AXES}
_FONT_METRIC_UNITS = ("rex", "rch", "cap", "rcap", "ic", "ric", "lh", "rlh")
_UNITS_KNOWN_AT_ZERO = {"", *_SCREEN_UNITS, *_FONT_METRIC_UNITS, *("cq" + axis for axis in _AXES)}


def pixels(length: str, em: float, screen: float | None = None) -> float | None:
    """Return a length in CSS pixels, or None if that would take a layout to tell. Only zero needs no unit.

    ``screen`` stands for both the width and the height of the screen.

    >>> pixels("2em", 16), pixels("50vw", 16, screen=900), pixels("50vw", 16)
    (32.0, 450.0, None)
    """
    match = LENGTH.fullmatch(length)
    if not match:
        return None
    number, unit = float(match[1]), match[2]
    if unit in _SCREEN_UNITS and screen is not None:
        return number * screen / 100
    scale = em * _EMS_PER_UNIT[unit] if unit in _EMS_PER_UNIT else _PIXELS_PER_UNIT.get(unit)
    if scale is None:
        return 0.0 if not number and unit in _UNITS_KNOWN_AT_ZERO else None
    return number * scale


def is_unknown(value: str) -> bool:
    """Return whether a value is a function's, such as ``calc()``, or that of a rule that we cannot follow."""
    return "(" in value or value.startswith("unknown")
