"""What a store holds, and what is amiss with it."""

from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from spamnb.errors import EmptyStoreError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import fitting, queue, renewal
from spamnb.filtering.scoring import SENT, layers, verdicts
from spamnb.labels import HAM, SPAM
from spamnb.model.counts import Totals
from spamnb.store import imap, people, permissions
from spamnb.store.ledger import Ledger
from spamnb.store.log import Log
from spamnb.store.state import Legacy, State
from spamnb.tokens import tokenizer
from spamnb.tokens.fields import DELIVERED

_LEAST_TO_COMPARE = 10
_MOST_OF_A_CLASS, _LITTLE_OF_A_CLASS = 0.6, 0.1


class DeliveryBias(NamedTuple):
    """A way of delivery that tells the classes apart, so that the filter may learn the provider and not the mail."""

    where: str
    ham_share: float
    spam_share: float

    def __str__(self) -> str:
        (low, other), (high, label) = sorted([(self.ham_share, HAM), (self.spam_share, SPAM)])
        return f"{high:.0%} of the {label} but {low:.0%} of the {other} was delivered {self.where}"


@dataclass
class Status:
    state: State = field(default_factory=State)
    """Of the layer that was asked about."""
    in_force: State = field(default_factory=State)
    """What its verdicts rest on, which for a user takes in the shared store."""
    user: str | None = None
    format: str | None = None
    """None if there is no store yet."""
    size: int = 0
    refuses_writes: bool = False
    """Whether its PostgreSQL server is read-only."""
    last_learned_at: float | None = None
    queue_folder: str = ""
    queued: int = 0
    set_aside: int = 0
    """Queued files that could not be read."""
    accounts: dict[str, imap.Activity] = field(default_factory=dict)
    """By the store's name for each IMAP account."""
    older_tokenizer: int = 0
    """How many messages it read."""
    has_become_uneven: bool = False
    """Whether older and newer mail are mixed in a way that the last replay did not allow for."""
    lagging_class: str | None = None
    """The class that has far more of the first release's mail."""
    delivery_bias: DeliveryBias | None = None
    lacks_trusted_server: bool = False
    """Whether there are correspondents, but no server is named to verify them."""
    file_troubles: list[str] = field(default_factory=list)
    """With the permissions of the store, or with the log."""

    @property
    def ham(self) -> int:
        return self.state.learned[0]

    @property
    def spam(self) -> int:
        return self.state.learned[1]

    @property
    def is_trained(self) -> bool:
        return self.in_force.totals.has_both_classes

    @property
    def is_stale(self) -> bool:
        return self.is_trained and fitting.is_stale(self.state)

    @property
    def cutoffs(self) -> verdicts.Cutoffs:
        return verdicts.cutoffs(self.in_force)

    @property
    def why_untrained(self) -> str:
        return str(verdicts.no_opinion(self.in_force).reason)


def status_of(handle: StoreHandle) -> Status:
    """Return the status of a store that may not exist."""
    location = handle.location
    status = Status(queue_folder=queue.folder_of(location))
    status.queued, status.set_aside = map(len, queue.contents(status.queue_folder))
    if location.is_absent:
        return status
    with suppress(EmptyStoreError), handle.reading() as store:
        status.format, status.size = store.database.format_found, store.size()
        status.refuses_writes = store.refuses_writes()
        site = store.site()
        status.user = None if handle.user is None else site.user_named(handle.user)
        status.lacks_trusted_server = (
            store.has_senders and not site.servers and people.has_kind(store.connection, store.layer, SENT)
        )
        _add_training(status, store)
        status.accounts = imap.activities(store.connection, status.format)
    status.file_troubles += permissions.diagnose(location.path) if location.path else []
    status.file_troubles += filter(None, [Log(location).trouble()])
    return status


def _add_training(status: Status, store: Ledger) -> None:
    status.state, status.last_learned_at = store.state(), store.last_learned_at()
    status.in_force = layers.in_force(store, status.state)
    status.older_tokenizer = store.older_than(tokenizer.VERSION).total()
    if status.state.legacy is Legacy.UNEVEN:
        status.lagging_class = renewal.lagging_class(store)
    elif status.older_tokenizer:
        status.has_become_uneven = renewal.legacy_of(store) is Legacy.UNEVEN
    status.delivery_bias = _delivery_bias(store, status.state.totals)


def _delivery_bias(store: Ledger, totals: Totals) -> DeliveryBias | None:
    if min(totals.ham, totals.spam) < _LEAST_TO_COMPARE:
        return None
    for token, ham, spam, _ in store.tokens_from(DELIVERED):
        shares = ham / totals.ham, spam / totals.spam
        if max(shares) >= _MOST_OF_A_CLASS and min(shares) <= _LITTLE_OF_A_CLASS:
            return DeliveryBias(token.removeprefix(DELIVERED), *shares)
    return None
