"""What a user should know about how their store is trained."""

from contextlib import suppress
from typing import NamedTuple

from spamnb.errors import EmptyStoreError
from spamnb.filtering.scoring import no_opinion
from spamnb.labels import HAM, SPAM
from spamnb.store import ledger, permissions
from spamnb.store.database import Database
from spamnb.store.ledger import Ledger
from spamnb.store.location import Location
from spamnb.store.state import State, Totals
from spamnb.tokens.fields import DELIVERED

_FEW = 50
_LOPSIDED = 10
_LEAST_TO_COMPARE = 10
_MOST_OF_A_CLASS, _LITTLE_OF_A_CLASS = 0.6, 0.1


class Overview(NamedTuple):
    state: State
    format: str | None
    """None if there is no store yet."""
    size: int
    last_learned_at: float | None
    warnings: list[str]


def overview(database: Database) -> Overview:
    size = database.size()
    with ledger.reading(database) as store:
        state = store.state()
        return Overview(state, database.format_found, size, store.last_learned_at(), _warnings(store, state.totals))


def survey(location: Location) -> Overview:
    """The overview of a store that may not exist, with anything that is wrong with its permissions."""
    found = Overview(State(), None, 0, None, [])
    if location.path and permissions.is_absent(location.path):
        return found
    with suppress(EmptyStoreError), Database(location, read_only=True) as database:
        found = overview(database)
    return found._replace(warnings=found.warnings + (permissions.diagnose(location.path) if location.path else []))


def delivery_bias(database: Database) -> str | None:
    with ledger.reading(database) as store:
        return _delivery_bias(store, store.state().totals)


def _warnings(store: Ledger, totals: Totals) -> list[str]:
    if not totals.has_both_classes:
        return [f"every verdict is unsure: {no_opinion(totals).reason}"]
    return [warning for warning in (_scarcity(totals), _delivery_bias(store, totals)) if warning]


def _scarcity(totals: Totals) -> str | None:
    (fewer, scarce), (more, other) = sorted([(totals.ham, HAM), (totals.spam, SPAM)])
    if fewer * _LOPSIDED <= more or (fewer * 2 <= more and fewer < _FEW):
        return (
            f"{scarce} is scarce ({fewer:,} against {more:,} {other}), so more mail is left unsure; "
            f"add some with 'spamnb train --{scarce} PATH'"
        )
    if fewer < _FEW:
        return f"the filter is cautious while it knows so little; it does well from about {2 * _FEW} of each class"
    return None


def _delivery_bias(store: Ledger, totals: Totals) -> str | None:
    if min(totals.ham, totals.spam) < _LEAST_TO_COMPARE:
        return None
    for token, ham, spam, _ in store.tokens_from(DELIVERED):
        (low, other), (high, label) = sorted([(ham / totals.ham, HAM), (spam / totals.spam, SPAM)])
        if high >= _MOST_OF_A_CLASS and low <= _LITTLE_OF_A_CLASS:
            where = token.removeprefix(DELIVERED)
            return (
                f"{high:.0%} of the {label} but {low:.0%} of the {other} was delivered {where}, "
                "so the filter may learn the provider and not the mail; train both classes from the same mailbox"
            )
    return None
