"""Which spellings in a column mean the same category.

That depends on the whole column: ``y`` is true among ``yes`` and ``n``, and is yellow among other colours.
"""

import re
import unicodedata
from collections.abc import Iterable
from contextlib import suppress

UNKNOWN = frozenset({"", "?", "nan", "NaN", "NAN", "<NA>"})
TRUE, FALSE = "true", "false"
_WORDS = {"true": TRUE, "yes": TRUE, "false": FALSE, "no": FALSE}
_BOOLEANS = {**_WORDS, "y": TRUE, "1": TRUE, "n": FALSE, "0": FALSE}
_WHOLE_NUMBER = re.compile(r"(-?\d+)\.0+")


class Categories:
    """The categories of a column that has held these values, none of them unknown.

    >>> Categories(["Yes", "1.0", "n"]).of("TRUE"), Categories(["y", "n", "green"]).of("true")
    ('true', None)
    """

    def __init__(self, values: Iterable[str]) -> None:
        spellings = {_spelling(value) for value in values}
        self.is_boolean = all(spelling.lower() in _BOOLEANS for spelling in spellings)
        self.names = {_BOOLEANS[spelling.lower()] for spelling in spellings} if self.is_boolean else spellings
        self._by_likeness: dict[object, str | None] = {}
        for name in self.names:
            likeness = _likeness(name)
            self._by_likeness[likeness] = None if likeness in self._by_likeness else name

    @property
    def ordered(self) -> list[str]:
        return sorted(self.names)

    def of(self, value: str) -> str | None:
        """The category that a value means, or None. Another spelling will do where only one category is like it."""
        spelling = _spelling(value)
        if self.is_boolean:
            spelling = _BOOLEANS.get(spelling.lower(), spelling)
        return spelling if spelling in self.names else self._by_likeness.get(_likeness(spelling))

    def lookalikes(self) -> tuple[str, str] | None:
        """Two categories that may be one, typed twice. Single letters are codes, in which case can matter."""
        seen: dict[str, str] = {}
        for name in sorted(name for name in self.names if len(name) > 1):
            plain = " ".join(unicodedata.normalize("NFKC", name).casefold().rstrip(".\0").split())
            if seen.setdefault(plain, name) != name:
                return seen[plain], name
        return None


def _spelling(value: str) -> str:
    if whole := _WHOLE_NUMBER.fullmatch(value):
        return whole[1]
    return value.lower() if value.lower() in _WORDS else unicodedata.normalize("NFC", value)


def _likeness(spelling: str) -> object:
    if spelling in _WORDS:
        return float(_WORDS[spelling] == TRUE)
    with suppress(ValueError):
        return float(spelling)
    return spelling.casefold()
