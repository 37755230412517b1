"""The elements that a selector reaches. The parser's engine finds them, and each search is paid for in advance."""

import re
from functools import cached_property

from turbohtml import Document, Element, Node

from spamnb.tokens.budget import Budget

_CLASS_OR_ID = re.compile(r"[.#]([^\s.#:>+~*]+)")
_BEYOND_NAMES = re.compile(r"[(\[\\&]")  # an argument, an escape, or the selector of an outer rule
_ELEMENTS_PER_WORK, _ANCESTORS_PER_WORK, _REACHED_PER_WORK = 400, 800, 20
_CHARACTERS_PER_WORK, _CLASS_CHARACTERS_PER_WORK = 4000, 1000
_ATTRIBUTES_PER_ANCESTOR = 20  # passing over this many takes as long as going up a level


class Selecting:
    """Searches of one page."""

    def __init__(self, document: Document, budget: Budget) -> None:
        self._document, self._budget = document, budget
        self._worst_climbs = 0.0

    def is_unused(self, selector: str) -> bool:
        """Return whether a selector is sure to need a class or id that the page lacks, as most of a template's do."""
        needed = not _BEYOND_NAMES.search(selector) and _CLASS_OR_ID.findall(selector.casefold())
        return bool(needed and not self._names.issuperset(needed))

    def reached(self, selector: str) -> list[Element]:
        """Return the elements that a selector reaches, or raise OverBudget."""
        self._budget.spend(self._cost(selector))
        try:
            found = self._document.select(selector)
        except ValueError:  # browsers pass over a selector that they cannot read, too
            return []
        self._budget.spend(len(found) / _REACHED_PER_WORK)
        return found

    def _cost(self, selector: str) -> float:
        elements, characters = self._budget.elements, self._budget.characters
        cost = elements / _ELEMENTS_PER_WORK
        if classes := selector.count("."):
            cost += classes * len(self._classes_and_ids) / _CLASS_CHARACTERS_PER_WORK
        if "*=" in selector or "~=" in selector:  # these search through attributes
            cost += len(selector) * characters / _CHARACTERS_PER_WORK
        if ":lang" in selector.lower():  # every element reads its language anew
            cost += elements * characters / _CHARACTERS_PER_WORK
        if len(selector.split()) > 1:
            # Measuring the tree takes longer than a few searches, so it waits until their worst case could matter.
            self._worst_climbs += elements * (elements + characters / _ATTRIBUTES_PER_ANCESTOR) / _ANCESTORS_PER_WORK
            cost += self._ancestors / _ANCESTORS_PER_WORK if self._worst_climbs > self._budget.left else 0
        return cost

    @cached_property
    def _classes_and_ids(self) -> str:
        named = self._document.select("[class],[id]")
        return " ".join([f"{each.attr('class', '')} {each.attr('id', '')}" for each in named])

    @cached_property
    def _names(self) -> set[str]:
        return set(self._classes_and_ids.casefold().split())

    @cached_property
    def _ancestors(self) -> float:
        """The steps that it takes to climb from every element to the root."""
        steps: dict[Node | None, float] = {}
        for element in self._document.iter_elements():
            steps[element] = steps.get(element.parent, 0) + 1 + len(element.attrs) / _ATTRIBUTES_PER_ANCESTOR
        return sum(steps.values())
