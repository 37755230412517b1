"""Finding how much of a layer's mail the first release read, which decides the scheme that scores it."""

from typing import TYPE_CHECKING

from spamnb.store.formats import FIRST_RELEASE_TOKENIZER
from spamnb.store.ledger import Ledger
from spamnb.store.state import Legacy
from spamnb.tokens import tokenizer
from spamnb.tokens.texts import HAS_SPELLING

if TYPE_CHECKING:
    from spamnb.model.corpus import Corpus

_SPELLED_SHARE = 0.8
_MOST_OLDER_SHARE = 0.5
_MOST_UNEVENNESS = 0.1  # between the classes' shares of older mail
_MOST_STRAYS = 4  # so few older messages must not cost a user the newer scoring


def legacy_of(ledger: Ledger) -> Legacy:
    """Return what suits the learned messages. Only a replay may put it in force."""
    if max(_older_shares(ledger).values(), default=0) <= _MOST_OLDER_SHARE:
        return Legacy.NONE
    if ledger.layer is None:
        is_uneven = lagging_class(ledger) is not None
    else:  # a layer's counts are added to the shared ones, and it learns by steps that may never lead to a replay
        is_uneven = ledger.older_than(FIRST_RELEASE_TOKENIZER + 1).total() > _MOST_STRAYS
    return Legacy.UNEVEN if is_uneven else Legacy.FIRST_RELEASE


def lagging_class(ledger: Ledger) -> str | None:
    """Return the class that is mostly older mail, if clearly more of the other is newer."""
    shares = _older_shares(ledger)
    least = max(_MOST_OLDER_SHARE, min(shares.values(), default=0) + _MOST_UNEVENNESS)
    return next((label for label, share in shares.items() if share > least), None)


def _older_shares(ledger: Ledger) -> dict[str, float]:
    older, learned = ledger.older_than(FIRST_RELEASE_TOKENIZER + 1), ledger.older_than(tokenizer.VERSION + 1)
    return {label: older[label] / count for label, count in learned.items()}


def knows_spelling(corpus: "Corpus") -> bool:
    """Return whether most of each class has tokens for its spelling. If only one had, they would all point to it."""
    totals = corpus.totals
    found = ((ham, spam) for token, ham, spam in corpus.common_rows(_SPELLED_SHARE) if token == HAS_SPELLING)
    return any(ham > _SPELLED_SHARE * totals.ham and spam > _SPELLED_SHARE * totals.spam for ham, spam in found)
