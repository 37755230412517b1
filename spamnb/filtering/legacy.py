"""Choosing how to score a store that holds mail from an older tokenizer.

A kind of token that one tokenizer makes more of would be taken for a sign of whichever class that tokenizer read more
of. So such a store is scored only by the kinds that its classes have alike.
"""

from collections import Counter

from spamnb.labels import HAM, SPAM
from spamnb.store.ledger import Ledger
from spamnb.store.state import State
from spamnb.tokens import origins, tokenizer

_MOST_OLDER_SHARE = 0.5
_MOST_UNEVENNESS = 0.1  # between the classes' shares of older mail


def assessed(state: State, ledger: Ledger) -> State:
    """Return the state with the way of scoring that suits the learned messages. Only a replay may change that."""
    learned = ledger.older_than(tokenizer.VERSION + 1)
    if ledger.layer is not None:  # a few older messages of a user's must not cost them the newer scoring
        learned += Counter(dict(zip((HAM, SPAM), ledger.shared().state().learned, strict=True)))

    def shares_before(version: int) -> list[float]:
        older = ledger.older_than(version)
        return [older[label] / count for label, count in learned.items()] or [0.0]

    unthinned = shares_before(origins.FIRST_THINNED_VERSION)
    is_uneven = max(unthinned) > _MOST_OLDER_SHARE and max(unthinned) - min(unthinned) > _MOST_UNEVENNESS
    lacks_new_kinds = max(shares_before(origins.FIRST_BALANCED_VERSION)) > _MOST_OLDER_SHARE
    return state._replace(is_legacy=is_uneven or lacks_new_kinds, is_uneven=is_uneven)
