"""Choosing how to score a store that holds mail from an older tokenizer.

A kind of token that one tokenizer makes more of would be taken for a sign of whichever class that tokenizer read more
of. So such a store is scored only by the kinds that its classes have alike.
"""

from spamnb.store.ledger import Ledger
from spamnb.store.state import State
from spamnb.tokens import origins, tokenizer

_MOST_OLDER_SHARE = 0.5
_MOST_UNEVENNESS = 0.1  # between the classes' shares of older mail
_MOST_STRAYS = 4  # so few older messages must not cost a user the newer scoring


def assessed(state: State, ledger: Ledger) -> State:
    """Return the state with the way of scoring that suits the learned messages. Only a replay may change that."""
    if ledger.layer is None:
        is_uneven = lagging_class(ledger) is not None
    else:  # a layer's counts are added to the shared ones, and it learns by steps that may never lead to a replay
        has_many = ledger.older_than(origins.FIRST_THINNED_VERSION).total() > _MOST_STRAYS
        is_uneven = has_many and _is_mostly_older(ledger, origins.FIRST_THINNED_VERSION)
    is_legacy = is_uneven or _is_mostly_older(ledger, origins.FIRST_BALANCED_VERSION)
    return state._replace(is_legacy=is_legacy, is_uneven=is_uneven)


def lagging_class(ledger: Ledger) -> str | None:
    """Return the class that is mostly older mail, if clearly more of the other is newer."""
    shares = _older_shares(ledger, origins.FIRST_THINNED_VERSION)
    least = max(_MOST_OLDER_SHARE, min(shares.values(), default=0) + _MOST_UNEVENNESS)
    return next((label for label, share in shares.items() if share > least), None)


def _is_mostly_older(ledger: Ledger, tokenizer_version: int) -> bool:
    return any(share > _MOST_OLDER_SHARE for share in _older_shares(ledger, tokenizer_version).values())


def _older_shares(ledger: Ledger, tokenizer_version: int) -> dict[str, float]:
    older, learned = ledger.older_than(tokenizer_version), ledger.older_than(tokenizer.VERSION + 1)
    return {label: older[label] / count for label, count in learned.items()}
