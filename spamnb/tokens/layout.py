"""Which of a page's text is seen, and where the gaps in it are."""

from collections.abc import Callable, Iterable, Iterator
from itertools import filterfalse

from turbohtml import Document, Element, Namespace, Node, Text

from spamnb.tokens.budget import Budget
from spamnb.tokens.cascade import Cascade
from spamnb.tokens.colours import lacks_contrast
from spamnb.tokens.geometry import Hiding
from spamnb.tokens.visibility import (
    BACKGROUND,
    BOX,
    COLOUR,
    CONTRAST,
    FONT_PIXELS,
    HAS_EFFECT,
    IS_INVISIBLE,
    MAGNIFICATION,
    SMALLEST_LEGIBLE_PIXELS,
)

_NEVER_RENDERED = ("template", "noembed", "iframe")
_RENDERED_IF_RESTYLED = ("script", "style", "title", "noframes", "datalist", "rp")
_MAYBE_UNRENDERED = (*_NEVER_RENDERED, *_RENDERED_IF_RESTYLED, "desc")
_NODES_PER_WORK = 20


class Layout:
    """Any method may raise OverBudget."""

    def __init__(self, document: Document, cascade: Cascade, budget: Budget) -> None:
        self._budget, self._cascade = budget, cascade
        suspects = self._cascade.suspects
        unusual = list(document.iter_elements(_MAYBE_UNRENDERED))
        self.unrendered = self._with_contents(unusual, self._is_unrendered)
        """The nodes that are for no reader, such as scripts and the descriptions of drawings."""
        self._gone = self._with_contents(suspects[BOX], self._is_gone)
        out_of_view = self._with_contents(filterfalse(self._gone.__contains__, suspects[BOX]), self._is_out_of_view)
        # Only some clients show a shadow root, and by styles of its own. So it is neither shown nor surely hidden.
        self._in_shadow = self._with_contents(unusual, _is_shadow_root)
        self.removed = self.unrendered | self._gone | out_of_view | self._in_shadow
        """The nodes that take no place on the page, which include those."""
        self._maybe_faint = self._with_contents(suspects[CONTRAST])
        if self._maybe_faint:
            self._maybe_faint -= self._with_contents(self._tables_with_painted_columns(document))
        self._maybe_tiny = self._with_contents(suspects[FONT_PIXELS])
        self._maybe_invisible = self._with_contents(suspects[IS_INVISIBLE])

    def _is_unrendered(self, element: Element) -> bool:
        if element.namespace is not Namespace.HTML:
            return element.namespace is Namespace.SVG
        if element.tag in _RENDERED_IF_RESTYLED:
            box = self._cascade.box
            head = element.closest("head")  # which must be restyled too
            return not ((head is None or box(head).has_display) and box(element).has_display)
        return element.tag in _NEVER_RENDERED and not _is_shadow_root(element)

    def _is_gone(self, element: Element) -> bool:
        return self._cascade.box(element).hiding is Hiding.TOTAL

    def _is_out_of_view(self, element: Element) -> bool:
        """Whether a box hides its contents in a way that no box inside it may escape."""
        box = self._cascade.box
        if (hiding := box(element).hiding) is Hiding.NONE:
            return False
        return all(box(node).escape < hiding for node in self.subtree(element)[1:] if isinstance(node, Element))

    def _tables_with_painted_columns(self, document: Document) -> Iterator[Element]:
        """A column's background lies behind cells that are not inside it."""
        for column in document.iter_elements(("col", "colgroup")):
            if BACKGROUND in self._cascade.box(column).look and (table := column.closest("table")) is not None:
                yield table

    def _with_contents(self, elements: Iterable[Element], test: Callable[[Element], bool] | None = None) -> set[Node]:
        found: set[Node] = set()
        for element in elements:
            if element not in found and (test is None or test(element)):
                found.update(self.subtree(element))
        return found

    def subtree(self, element: Element) -> list[Node]:
        """Return an element and all the nodes inside it, in order."""
        nodes = [element, *element.descendants]
        self._budget.spend(len(nodes) / _NODES_PER_WORK)
        return nodes

    def hides(self, text: Text) -> bool:
        """Return whether a text cannot be read."""
        return (
            text in self.removed
            or (text in self._maybe_tiny and self._is_tiny(text))
            or self._is_invisible(text)
            or (text in self._maybe_faint and self._is_faint(text))
        )

    def _is_tiny(self, text: Text) -> bool:
        size: float = self._cascade.inherited(text, FONT_PIXELS)
        if 0 < size < SMALLEST_LEGIBLE_PIXELS:
            size *= self._cascade.inherited(text, MAGNIFICATION)
        return size < SMALLEST_LEGIBLE_PIXELS

    def _is_faint(self, text: Text) -> bool:
        inherited = self._cascade.inherited
        return lacks_contrast(inherited(text, COLOUR), inherited(text, BACKGROUND)) and not inherited(text, HAS_EFFECT)

    def hides_outright(self, text: Text) -> bool:
        """Return whether a text is hidden however the page is laid out."""
        return (text in self._gone or self._is_invisible(text)) and text not in self._in_shadow

    def _is_invisible(self, text: Text) -> bool:
        return text in self._maybe_invisible and self._cascade.inherited(text, IS_INVISIBLE)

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


def _is_shadow_root(element: Element) -> bool:
    return element.tag == "template" and (element.attr("shadowrootmode") or "").lower() in ("open", "closed")
