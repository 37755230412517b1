"""A message as the classifier takes it."""

from collections.abc import Callable, Collection, Iterable, Sequence
from itertools import chain
from typing import NamedTuple

Tokens = Collection[str]


def _none() -> Sequence[Tokens]:
    return ()


class Document(NamedTuple):
    """Distinct tokens, of which at least one is scored."""

    origins: Sequence[Tokens]
    """The tokens in groups that each get an equal say. The first is the text, and the others are its context."""
    passages: Callable[[], Sequence[Tokens]] = _none
    """Gives overlapping stretches of the text, shown or not. Few messages need them."""
    unshown: Sequence[Tokens] = ()
    """The words of each text that a reader is not shown. They are scored, but never learned."""
    unscored: Tokens = ()
    """Tokens that are counted, but never scored."""
    links: Tokens = ()
    """Those of the second origin that come with the text. A passage is judged without them."""

    @classmethod
    def of(cls, tokens: Iterable[str]) -> "Document":
        """Return a document that is all text."""
        return cls([set(tokens)])

    def groups(self) -> list[Tokens]:
        """Return what is totalled for every message: the origins, the links again, and the texts that are not shown."""
        return [*self.origins, self.links, *self.unshown]

    def tokens(self) -> list[str]:
        """Return all that are learned, sorted."""
        return sorted(chain(*self.origins, self.unscored))
