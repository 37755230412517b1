"""What a store holds, and what its user should know about it."""

import os
import shlex
from collections.abc import Callable
from contextlib import AbstractContextManager, suppress
from dataclasses import dataclass, field

from spamnb.errors import EmptyStoreError
from spamnb.filtering import fitting, layers, legacy, queue, senders, verdicts
from spamnb.labels import HAM, SPAM
from spamnb.model.counts import Totals
from spamnb.store import imap, ledger, people, permissions
from spamnb.store.ledger import Layer, Ledger
from spamnb.store.location import Location
from spamnb.store.log import Log
from spamnb.store.state import State
from spamnb.tokens import tokenizer
from spamnb.tokens.fields import DELIVERED

_FEW = 50
_LOPSIDED = 10
_LEAST_TO_COMPARE = 10
_MOST_OF_A_CLASS, _LITTLE_OF_A_CLASS = 0.6, 0.1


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
    queued: int = 0
    accounts: dict[str, imap.Activity] = field(default_factory=dict)
    """By the store's name for each IMAP account."""
    older_tokenizer: int = 0
    """How many messages it read."""
    delivery_bias: str | None = None
    """A warning that the classes can be told apart by where they were delivered."""
    training_warnings: list[str] = field(default_factory=list)
    upkeep_warnings: list[str] = field(default_factory=list)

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
    def warnings(self) -> list[str]:
        return self.training_warnings + self.upkeep_warnings

    @property
    def next_step(self) -> str:
        if not self.is_trained:
            return (
                "teach it both classes with 'spamnb train --ham PATH... --spam PATH...', or with 'spamnb imap add NAME'"
            )
        if any(activity.is_failing for activity in self.accounts.values()):
            return "mend the account's last error, and see that 'spamnb imap watch' is running"
        spamnb = command_for(self.user)
        if self.state.doubted and not self.is_stale:
            return f"run '{spamnb} misfiled', and settle the labels that look wrong"
        if self.is_stale:
            return f"run '{spamnb} refit', to bring the fit up to date with what has been learned since the last"
        if self.accounts:
            return "keep 'spamnb imap watch' running, and look over its verdicts with 'spamnb review'"
        return "try 'spamnb classify PATH', or filter new mail with 'spamnb setup' or 'spamnb imap'"


def command_for(user: str | None, *words: str) -> str:
    """A command to suggest. Without its --for, following it would change everyone's store."""
    return shlex.join(["spamnb", *(["--for", user] if user else []), *words])


def of(location: Location, opened: Callable[[], AbstractContextManager[Layer]]) -> Status:
    """Return the status of a store that may not exist. ``opened`` gives it for reading."""
    status = Status()
    if not location.is_absent:
        with suppress(EmptyStoreError), opened() as layer:
            status.format, status.size = layer.database.format_found, layer.database.size()
            status.refuses_writes = layer.database.refuses_writes()
            with ledger.reading(layer) as store:
                _add_senders(status, store, layer.user)
                _add_training(status, store)
                status.accounts = imap.activities(store.connection, status.format)
        status.upkeep_warnings += permissions.diagnose(location.path) if location.path else []
        status.upkeep_warnings += filter(None, [Log(location).trouble()])
    status.upkeep_warnings += [
        f"{activity.held:,} messages in {account} look like spam, and are held because that is past the limit; "
        "look at them with 'spamnb imap sweep --dry-run', then run 'spamnb imap sweep --yes'"
        for account, activity in status.accounts.items()
        if activity.held
    ]
    _add_queue(status, queue.folder_of(location))
    return status


def _add_training(status: Status, store: Ledger) -> None:
    status.state, status.last_learned_at = store.state(), store.last_learned_at()
    status.in_force = layers.in_force(store, status.state)
    status.older_tokenizer = store.older_than(tokenizer.VERSION).total()
    if status.older_tokenizer:
        _add_renewal(status, store)
    if not status.is_trained:
        status.training_warnings.append(f"every verdict is unsure: {verdicts.no_opinion(status.in_force).reason}")
        return
    status.delivery_bias = _delivery_bias(store, status.state.totals)
    status.training_warnings += filter(None, (_scarcity(status.in_force.totals), status.delivery_bias))


def _add_renewal(status: Status, store: Ledger) -> None:
    until = "; until half of each class is renewed, mail is scored the older way" * status.in_force.is_legacy
    status.training_warnings.append(
        f"{status.older_tokenizer:,} of {status.ham + status.spam:,} messages were learned by an older tokenizer; "
        f"training on the same folders renews them{until}"
    )
    if legacy.assessed(status.state, store).is_uneven and not status.state.is_uneven:
        refit = command_for(status.user, "refit")
        status.training_warnings.append(f"older and newer mail are mixed, which can junk real mail; run '{refit}'")
    elif status.state.is_uneven and (label := legacy.lagging_class(store)):
        status.training_warnings.append(
            f"the {label} lags behind, which costs accuracy; renew it, or if it is gone, learn newer {label}"
        )


def _add_senders(status: Status, store: Ledger, user: str | None) -> None:
    site = store.site()
    status.user = None if user is None else site.user_named(user)
    if store.has_senders and not site.servers and people.has_kind(store.connection, store.layer, senders.SENT):
        status.upkeep_warnings.append(
            "trust in the people you have written to is off, except in accounts at a known provider, because no "
            "server is named to verify them; see 'spamnb senders servers --help'"
        )


def _add_queue(status: Status, folder: str) -> None:
    waiting, set_aside = queue.contents(folder)
    status.queued = len(waiting)
    if waiting:
        log = os.path.join(folder, "log")
        status.upkeep_warnings.append(
            f"{len(waiting):,} moved messages wait to be learned; if they stay, mend what {log} says, "
            "and run 'spamnb drain' on its folder as the mail user"
        )
    if set_aside:
        status.upkeep_warnings.append(
            f"{len(set_aside):,} queued file(s) could not be read, and were set aside as *.unreadable in {folder}; "
            "delete them, or mend them and take that ending off"
        )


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
