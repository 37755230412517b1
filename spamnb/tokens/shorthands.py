"""CSS properties that set others. Each is spelt out as those that ``visibility`` reads, so that either can win."""

import re
from functools import lru_cache

from spamnb.tokens import visibility
from spamnb.tokens.visibility import Declarations

_FONT_SIZE = re.compile(r"(?<!\S)(?:[\d.]+[a-z%]+|0)(?=[\s/])")
_SIDES = {"margin": ("margin-top", "margin-left"), "inset": ("top", "left")}
_PLACE_OF_LEFT = {1: 0, 2: 1, 3: 1, 4: 3}  # by the number of values
# These are rare, or depend on the direction of writing. They may undo what hides text, but never hide it.
_UNDOES = {
    "all": visibility.PROPERTIES,
    **{bound + "block-size": {bound + "height"} for bound in ("", "min-", "max-")},
    **{bound + "inline-size": {bound + "width"} for bound in ("", "min-", "max-")},
    **{f"{name}-block{side}": {top} for name, (top, _) in _SIDES.items() for side in ("", "-start")},
    **{f"{name}-inline{side}": {left} for name, (_, left) in _SIDES.items() for side in ("", "-start", "-end")},
}
NAMES = {"font", "background", "overflow-y", *_SIDES, *_UNDOES}


@lru_cache(maxsize=256)
def longhands(name: str, value: str) -> Declarations:
    """Return the declarations that a property among NAMES stands for. They must not be changed.

    >>> longhands("margin", "0 auto")
    {'margin-top': '0', 'margin-left': 'auto'}
    """
    if name in _SIDES:
        return dict(zip(_SIDES[name], _top_and_left(value.split()), strict=True))
    if name == "font":
        return {"font-size": size[0] if (size := _FONT_SIZE.search(value)) else value}
    if name == "background":
        has_picture = "url(" in value or "gradient(" in value
        colour = "transparent" if value == "none" else value.removesuffix(" none").removeprefix("none ")
        return {"background-image": value if has_picture else "none", "background-color": colour}
    return {"overflow": value} if name == "overflow-y" else dict.fromkeys(_UNDOES[name], "unknown")


def _top_and_left(sides: list[str]) -> tuple[str, str]:
    if len(sides) in _PLACE_OF_LEFT and all(each == "auto" or visibility.pixels(each, 1) is not None for each in sides):
        return sides[0], sides[_PLACE_OF_LEFT[len(sides)]]
    return "unknown", "unknown"
