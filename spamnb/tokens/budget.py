"""A limit on the work that a page may ask for, in proportion to its size."""

from typing import cast

from turbohtml import Document

_FORMATTING = ("a", "b", "big", "code", "em", "font", "i", "nobr", "s", "small", "strike", "strong", "tt", "u")
"""The parser copies each of these tags, attributes and all, into every paragraph that it is left open over."""
_FREE_WORK, _MOST_WORK = 500, 150_000
_CHARACTERS_PER_WORK = 3  # only tags that the parser has copied come to more elements than this allows
_ATTRIBUTE_CHARACTERS_PER_WORK = 100


class OverBudget(Exception):
    """The markup asks for more work than its size can honestly need."""


class Budget:
    """Work is counted in elements visited. One visit to each is spent at once, so this may raise OverBudget."""

    def __init__(self, document: Document, characters: int) -> None:
        self.elements, self.characters = int(cast(float, document.xpath("count(//*)"))), characters
        self.left = min(_FREE_WORK + characters / _CHARACTERS_PER_WORK, _MOST_WORK)
        self.spend(self.elements)
        for element in document.iter_elements(_FORMATTING):
            copied = 0
            for key in element.attrs:
                copied += len(key) + len(element.attr(key) or "")
            self.spend(copied / _ATTRIBUTE_CHARACTERS_PER_WORK)

    def spend(self, work: float) -> None:
        """Raise OverBudget if that much is not left."""
        self.left -= work
        if self.left < 0:
            raise OverBudget
