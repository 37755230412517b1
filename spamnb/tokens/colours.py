"""Colours as CSS and HTML spell them, and whether one can be read on another."""

import re
from functools import lru_cache
from operator import sub

Colour = tuple[int, ...]
"""Red, green and blue, from 0 to 255."""

TRANSPARENT = (-1, -1, -1)
LEAST_OPACITY = 0.05
LEAST_CONTRAST = 24  # summed over red, green and blue
_LIGHT = 600  # summed likewise; any value would be right, and at this one most ink is dark and most paper light
_LONGEST_VALUE = 50
_SIX_DIGITS = re.compile(r"#[0-9a-f]{6}")
# tinycss2 also takes spellings that browsers reject or read otherwise, such as hsl(0, 0, 100).
_SURE_SPELLING = re.compile(
    r"#[0-9a-f]+|[a-z]+|rgba?\([\d.%,/ ]+\)|hsla?\( *[\d.]+(?:deg)?(?:[, ]+(?:100|\d\d?(?:\.\d+)?)%){2}[\d.%,/ ]*\)"
)
_AS_IN_CSS = re.compile(r"#(?:[0-9a-f]{3}){1,2}|[a-z]{1,30}")


def parse(value: str) -> Colour | None:
    """Return the colour that a CSS value gives, or None if it is invalid, translucent or in a rare notation.

    >>> [parse(value) for value in ("navy", "hsl(0 0% 100%)", "ffffff", "#0008")]
    [(0, 0, 128), (255, 255, 255), None, None]
    """
    if _SIX_DIGITS.fullmatch(value):  # nearly all are, and the library is far slower
        return tuple(bytes.fromhex(value[1:]))
    return _by_library(value) if len(value) <= _LONGEST_VALUE and _SURE_SPELLING.fullmatch(value) else None


@lru_cache(maxsize=256)
def _by_library(value: str) -> Colour | None:
    from tinycss2.color4 import Color, parse_color

    if not isinstance(colour := parse_color(value), Color) or LEAST_OPACITY < colour.alpha < 1:
        return None
    channels = tuple(round(255 * min(each, 1)) for each in colour.to("srgb").coordinates)
    return channels if colour.alpha == 1 else TRANSPARENT


def of_attribute(value: str) -> str:
    """Return the CSS for an attribute such as ``bgcolor``, or an empty string if browsers ignore it.

    They make some colour of any other text, so ``rgb(255,255,255)`` is not white here.
    """
    if not value or (value := value.strip().lower()) == "transparent":
        return ""
    if _SIX_DIGITS.fullmatch("#" + value):
        return "#" + value
    return value if _AS_IN_CSS.fullmatch(value) else "unknown"


def lacks_contrast(ink: Colour | None, paper: Colour | None) -> bool:
    """Return whether text of this colour cannot be read on this background."""
    if ink is None or paper is None or ink == TRANSPARENT:
        return ink == TRANSPARENT
    return sum(map(abs, map(sub, ink, paper))) < LEAST_CONTRAST


def is_light_ink(ink: Colour | None) -> bool:
    """Return whether ink could lack contrast on paper that is not ``is_dark_paper``."""
    return ink is not None and (ink == TRANSPARENT or sum(ink) > _LIGHT - LEAST_CONTRAST)


def is_dark_paper(paper: Colour | None) -> bool:
    """Return whether paper could lack contrast under ink that is not ``is_light_ink``."""
    return paper is not None and paper != TRANSPARENT and sum(paper) < _LIGHT
