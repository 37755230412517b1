"""A store as it bears on each user, and what is remembered of it from one message to the next."""

from collections import OrderedDict
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from spamnb.filtering import layers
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
    generation: str
    state: State
    classifier: Classifier | None
    """None where the user has learned nothing."""

    def size(self) -> int:
        return _TERMS_PER_LAYER + (self.classifier.cached_terms if self.classifier else 0)


class Views:
    """The views of one generation of the shared store. It is not for two threads at once.

    The latest users each keep a cache of their own, which only their own learning empties.
    """

    def __init__(self, shared: Snapshot, is_bulk: bool) -> None:
        self.state, self.site = shared.state(), shared.site()
        self.classifier = Classifier(shared, self.state.totals, not self.state.is_legacy, is_bulk)
        self._shared_rows = CachedCounts(shared)
        self._kept: OrderedDict[int, _KeptLayer] = OrderedDict()
        self._kept_size = 0

    @contextmanager
    def of(self, shared: Snapshot, user: str | None) -> Iterator[View]:
        """Lend a user's view of a snapshot of this generation."""
        self.classifier.counts = self._shared_rows.source = shared
        name = None if user is None else self.site.user_named(user)
        if name is None or (layer := shared.layer_of(name)) is None:
            yield View(shared, self.classifier, self.state, name)
            return
        snapshot = shared.of_layer(layer)
        kept = self._take(layer, snapshot)
        yield View(snapshot, kept.classifier or self.classifier, kept.state, name)
        self._keep(layer, kept)

    def _take(self, layer: int, snapshot: Snapshot) -> _KeptLayer:
        generation, kept = snapshot.generation(), self._kept.pop(layer, None)
        self._kept_size -= kept.size() if kept else 0
        if not kept or kept.generation != generation:
            own = snapshot.state()
            classifier = (
                layers.classifier(snapshot, own, self.state, self._shared_rows) if own.totals.messages else None
            )
            kept = _KeptLayer(generation, layers.combined(self.state, own), classifier)
        if kept.classifier:
            kept.classifier.counts = snapshot
        return kept

    def _keep(self, layer: int, kept: _KeptLayer) -> None:
        self._kept[layer] = kept
        self._kept_size += kept.size()
        while self._kept_size > _MOST_TERMS_OF_USERS:
            self._kept_size -= self._kept.popitem(last=False)[1].size()
