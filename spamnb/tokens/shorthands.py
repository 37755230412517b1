"""CSS properties that set others. Each is spelt out as those that ``visibility`` reads, so that either can win."""

import re

from spamnb.tokens import visibility
from spamnb.tokens.css_syntax import Declarations

_NAME = r"(?:[a-z]|[^\0-\x7f])(?>[\w-]|[^\0-\x7f])*+"
_FAMILY = rf"""(?:"[^"]*+"?|'[^']*+'?|-?{_NAME}(?>\s++{_NAME})*+)"""
_MANNER = "normal|italic|oblique|small-caps|bold|bolder|lighter|condensed|expanded|[1-9]00"
# Browsers ignore a font that names no family, or has anything out of place.
_FONT = (
    rf"(?a)(?:(?:{_MANNER})\s+){{0,4}}([\d.]+[a-z%]+|0)(?:\s*/\s*(?:normal|\d*\.?\d++(?:p[xt]|r?em|%)?))?"
    rf"\s++{_FAMILY}(?>\s*+,\s*+{_FAMILY})*+"
)
_SIDES = {"margin": ("margin-top", "margin-left"), "inset": ("top", "left")}
# What these do depends on the layout or the direction of writing. So they may undo what hides text, but never hide it.
_UNDOES = {
    "all": visibility.PROPERTIES,
    **_SIDES,
    **{bound + "block-size": [bound + "height"] for bound in ("", "min-", "max-")},
    **{bound + "inline-size": [bound + "width"] for bound in ("", "min-", "max-")},
    **{f"{name}-block{side}": [top] for name, (top, _) in _SIDES.items() for side in ("", "-start")},
    **{f"{name}-inline{side}": [left] for name, (_, left) in _SIDES.items() for side in ("", "-start", "-end")},
}
NAMES = {"font", "background", "overflow-y", *_UNDOES}


def longhands(name: str, value: str) -> Declarations:
    """Return the declarations that a property among NAMES stands for.

    >>> longhands("margin", "0 auto")
    {'margin-top': 'unknown 0 auto', 'margin-left': 'unknown 0 auto'}
    """
    if name in _UNDOES:
        return dict.fromkeys(_UNDOES[name], f"unknown {value}")  # a minus sign still says that the box may have moved
    if name == "font" and value in ("inherit", "unset"):
        return {"font-size": value}
    if name == "font":
        return {"font-size": font[1] if (font := re.fullmatch(_FONT, value)) else "unknown"}
    if name == "background":
        has_picture = "url(" in value or "gradient(" in value
        colour = "transparent" if value == "none" else value.removesuffix(" none").removeprefix("none ")
        clip = {"background-clip": "text"} if "text" in value.replace(",", " ").split() else {}
        return {"background-image": value if has_picture else "none", "background-color": colour, **clip}
    return {"overflow": value}
