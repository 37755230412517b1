"""The ways to score a store: today's, and two for a store whose mail the first release read.

A kind of token that one tokenizer makes more of would be taken for a sign of whichever class that tokenizer read more
of. So such a store is scored only by the kinds that its classes have alike, and as that release scored.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

from spamnb.model import formulas
from spamnb.store.state import Legacy, State
from spamnb.tokens import fields, origins, texts

_KINDS_SINCE_FIRST_RELEASE = ("lead:", "stem:", "origin:", "alternatives:", "limit:", "field:", "link:redirected")


class Scheme(NamedTuple):
    origin_of_kind: Callable[[str], int | None]
    vote: formulas.Vote
    is_flat: bool = False
    """Whether all tokens are of one origin, and nothing can stand in for the text."""
    caution: float = 0.0
    """Added to the spam cutoff, which was fitted to other tokens than those of the mail that it now meets."""
    stamps: tuple[str, ...] = ()
    knows_spelling: bool = False
    """Both as in ``State``."""

    def origin_of(self, token: str) -> int | None:
        """Return a token's place in a document's origins, or None if it is not scored."""
        return None if self.is_ignored(token) else self.origin_of_kind(token)

    def is_ignored(self, token: str) -> bool:
        if token.startswith(texts.SPELLING):
            return not self.knows_spelling
        return bool(self.stamps) and fields.name_in(token) in self.stamps


def _known_to_first_release(token: str) -> int | None:
    return None if token.startswith(_KINDS_SINCE_FIRST_RELEASE) else origins.TEXT


def _as_common_in_first_release(token: str) -> int | None:
    """Also leaves out what that release took more of: the words of Received fields, and pairs of words."""
    was_commoner = token.startswith("received:") or (" " in token and not token.startswith("subject:"))
    return None if was_commoner else _known_to_first_release(token)


def _equal_vote(ratio: Any) -> Any:
    return 1.0 * (abs(ratio) > 2)


_SCHEMES = {
    Legacy.NONE: Scheme(origins.origin_of, formulas.graded_vote),
    Legacy.FIRST_RELEASE: Scheme(_known_to_first_release, _equal_vote, is_flat=True, caution=0.5),
    Legacy.UNEVEN: Scheme(_as_common_in_first_release, _equal_vote, is_flat=True, caution=0.5),
}


def of(state: State) -> Scheme:
    """Return the scheme of a store whose state in force is this."""
    return _SCHEMES[state.legacy]._replace(stamps=state.stamps, knows_spelling=state.knows_spelling)
