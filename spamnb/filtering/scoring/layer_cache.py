"""What is remembered of the shared store and of each layer from one message to the next."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from spamnb.filtering.scoring import layers, schemes
from spamnb.model.classifier import Classifier
from spamnb.model.counts import CachedCounts
from spamnb.store.reader import Snapshot
from spamnb.store.state import State

_MOST_TERMS_OF_USERS = 250_000  # about 75 MB
_TERMS_PER_LAYER = 20  # what a layer's state weighs


class View(NamedTuple):
    """One snapshot of the store, as it bears on one user."""

    snapshot: Snapshot
    classifier: Classifier
    state: State
    user: str | None


class _KeptLayer(NamedTuple):
    number: int
    generation: str
    state: State
    classifier: Classifier | None
    """None where the user has learned nothing."""

    def size(self) -> int:
        return _TERMS_PER_LAYER + (self.classifier.cached_terms if self.classifier else 0)


class LayerCache:
    """The views of one generation of the shared store. It is not for two threads at once.

    The latest users each keep a cache of their own, which no other user's learning empties.
    """

    def __init__(self, shared: Snapshot, is_bulk: bool) -> None:
        self.state, self.site, self.has_sorter = shared.state(), shared.site(), shared.has_sorter()
        self.classifier = Classifier(shared, self.state.totals, schemes.of(self.state).vote, is_bulk)
        self._shared_rows = CachedCounts(shared)
        self._kept: OrderedDict[str, _KeptLayer] = OrderedDict()
        self._kept_size = 0

    @contextmanager
    def of(self, shared: Snapshot, user: str | None) -> Iterator[View]:
        """Lend a user's view of a snapshot of this generation. Without a layer, it is the shared one."""
        self.classifier.counts = self._shared_rows.source = shared
        name = None if user is None else self.site.user_named(user)
        if name is None or not (kept := self._take(name, shared) or self._load(name, shared)):
            yield View(shared, self.classifier, self.state, name)
            return
        snapshot = shared.of_layer(kept.number)
        if kept.classifier:
            kept.classifier.counts = snapshot
        yield View(snapshot, kept.classifier or self.classifier, kept.state, name)
        self._keep(name, kept)

    def _take(self, name: str, shared: Snapshot) -> _KeptLayer | None:
        """What was kept for a user, if it still holds."""
        if not (kept := self._kept.pop(name, None)):
            return None
        self._kept_size -= kept.size()
        # A layer of nothing but senders has no generation, and its number may since have gone to someone else.
        return kept if kept.generation and kept.generation == shared.of_layer(kept.number).generation() else None

    def _load(self, name: str, shared: Snapshot) -> _KeptLayer | None:
        if (number := shared.layer_of(name)) is None:
            return None
        own = (snapshot := shared.of_layer(number)).state()
        classifier = layers.classifier(snapshot, own, self.state, self._shared_rows) if own.totals.messages else None
        return _KeptLayer(number, snapshot.generation(), layers.combined(self.state, own), classifier)

    def _keep(self, name: str, kept: _KeptLayer) -> None:
        self._kept[name] = kept
        self._kept_size += kept.size()
        while self._kept_size > _MOST_TERMS_OF_USERS:
            self._kept_size -= self._kept.popitem(last=False)[1].size()
