"""Numbers as spreadsheets save them."""

import math
import re
import unicodedata
from collections.abc import Collection
from decimal import ROUND_FLOOR, Context, Decimal
from functools import lru_cache

POINT, COMMA = MARKS = ".", ","
_SIGNS = r"(?:[$€£¥₹₽₩]|[A-Z]{1,2}\$|kr\.?|zł|Kč|CHF|EUR|USD|GBP)"
_DRESSED = re.compile(
    rf"(\(?)([-+−]?)\s?{_SIGNS}?\s?([-−]?)([\d.,'’\s]*?)([eE][-+]?\d{{1,3}})?\s?(?:(%)|{_SIGNS})?(\)?)"
)
_DIGITS = {
    mark: re.compile(rf"(\d*|[1-9]\d{{0,2}}(?:[{other}'’\s]\d{{2,3}})*[{other}'’\s]\d{{3}})(?:[{mark}](\d*))?")
    for mark, other in ((POINT, COMMA), (COMMA, POINT))
}
_LONGEST = 50


@lru_cache(maxsize=200_000)
def number_in(text: str, mark: str = POINT) -> float | None:
    """Return the number that a cell holds, where ``mark`` is the decimal mark, or None.

    >>> number_in("$1,200.50"), number_in("1.200,5 €", ","), number_in("(12%)"), number_in("1,20")
    (1200.5, 1200.5, -0.12, None)
    """
    if not (len(text) <= _LONGEST and (dressed := _DRESSED.fullmatch(unicodedata.normalize("NFKC", text)))):
        return None
    opening, sign, inner_sign, body, exponent, per_cent, closing = dressed.groups("")
    digits = _DIGITS[mark].fullmatch(body)
    if not (digits and any(digits.groups()) and len(opening) == len(closing)):
        return None
    value = float(f"{''.join(filter(str.isdecimal, digits[1]))}.{digits[2] or 0}{exponent}") / (100 if per_cent else 1)
    is_negative = opening or inner_sign or sign in ("-", "−")
    return (-value if is_negative else value) if math.isfinite(value) else None


def marks_of(cells: Collection[str]) -> list[str]:
    """Return the decimal marks with which all of these are numbers."""
    return [mark for mark in MARKS if all(number_in(cell, mark) is not None for cell in cells)]


def shortened(number: float, digits: int, mark: str) -> str:
    """Round down to some significant digits. Doing so in steps gives the same as doing it at once.

    >>> shortened(-1234.5, 2, ",")
    '-1,3e+3'
    """
    return f"{Context(digits, ROUND_FLOOR).plus(Decimal(repr(number))).normalize():e}".replace(POINT, mark)
