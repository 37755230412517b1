"""Which of a page's text is seen, and where the gaps in it are."""

from collections.abc import Iterable

from turbohtml import Document, Element, Node, Text

from spamnb.tokens.budget import Budget
from spamnb.tokens.cascade import Cascade
from spamnb.tokens.colours import lacks_contrast
from spamnb.tokens.visibility import (
    BACKGROUND,
    BOX,
    COLOUR,
    CONTRAST,
    FONT_PIXELS,
    IS_INVISIBLE,
    SMALLEST_LEGIBLE_PIXELS,
)

_NEVER_RENDERED = ("script", "style", "title", "template", "noembed", "noframes", "iframe", "datalist", "rp", "desc")
_NODES_PER_WORK = 20


class Layout:
    """Any method may raise OverBudget."""

    def __init__(self, document: Document, budget: Budget) -> None:
        self._budget, self._cascade = budget, Cascade(document, budget)
        suspects = self._cascade.suspects
        unrendered = document.iter_elements(_NEVER_RENDERED)
        self.unrendered = self._with_contents(each for each in unrendered if each.tag != "desc" or each.closest("svg"))
        """The nodes that are for no reader, such as scripts and the descriptions of drawings."""
        self.removed = self._with_contents(each for each in suspects[BOX] if self._cascade.box(each).is_removed)
        """The nodes that take no place on the page, which include those."""
        self.removed |= self.unrendered
        self._maybe_faint = self._with_contents(suspects[CONTRAST])
        self._maybe_tiny = self._with_contents(suspects[FONT_PIXELS])
        self._maybe_invisible = self._with_contents(suspects[IS_INVISIBLE])

    def _with_contents(self, elements: Iterable[Element]) -> set[Node]:
        found: set[Node] = set()
        for element in elements:
            if element not in found:
                found.update(self.subtree(element))
        return found

    def subtree(self, element: Element) -> list[Node]:
        """Return an element and all the nodes inside it, in order."""
        nodes = [element, *element.descendants]
        self._budget.spend(len(nodes) / _NODES_PER_WORK)
        return nodes

    def hides(self, text: Text) -> bool:
        """Return whether a text cannot be read."""
        inherited = self._cascade.inherited
        return (
            text in self.removed
            or (text in self._maybe_tiny and inherited(text, FONT_PIXELS) < SMALLEST_LEGIBLE_PIXELS)
            or (text in self._maybe_invisible and inherited(text, IS_INVISIBLE))
            or (text in self._maybe_faint and lacks_contrast(inherited(text, COLOUR), inherited(text, BACKGROUND)))
        )

    def is_gap(self, node: Node) -> bool:
        """Return whether a node is nothing but space, and has any width."""
        if type(node) is not Text or not node.data.isspace() or node in self.removed:
            return False
        return node not in self._maybe_tiny or self._cascade.inherited(node, FONT_PIXELS) > 0

    def are_apart(self, node: Node, later: Node) -> bool:
        """Return whether a gap, or the edge of a box, comes between two nodes."""
        while node != later:
            while (sibling := node.next_sibling) is None:
                if not isinstance(parent := node.parent, Element) or self._cascade.breaks_words(parent):
                    return True
                node = parent
            node = sibling
            while type(node) is Element and node not in self.removed:
                if self._cascade.breaks_words(node):
                    return True
                if not len(node):
                    break
                node = node[0]
            if self.is_gap(node):
                return True
        return False
