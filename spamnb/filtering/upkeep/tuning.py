"""Fitting afresh, and cutoffs that a user sets."""

from spamnb.errors import InputError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import fitting
from spamnb.filtering.scoring import Cutoffs, verdicts
from spamnb.labels import HAM, SPAM
from spamnb.store import people


def refit(handle: StoreHandle) -> None:
    """Replay every learned message."""
    with handle.writing() as store:
        if store.layer != people.NOBODY:
            fitting.replay(store)


def set_cutoffs(handle: StoreHandle, ham: float | None, spam: float | None, reset: bool = False) -> None:
    """Store probabilities to use in place of the fitted cutoffs. None leaves one as it is, unless ``reset``."""
    handle.layer()  # a layer may be made for this, but not a store
    with handle.writing(create=True) as store:
        state = store.state()
        if not reset:
            ham, spam = state.ham_cutoff if ham is None else ham, state.spam_cutoff if spam is None else spam
        for cutoff in (ham, spam):
            if cutoff is not None and not 0 < cutoff < 1:
                raise InputError(f"a cutoff is a probability above 0 and below 1, such as 0.99, not {cutoff:g}")
        if ham is not None and spam is not None and ham > spam:
            raise InputError(f"the ham cutoff ({ham:g}) cannot be above the spam cutoff ({spam:g})")
        store.save_state(state._replace(ham_cutoff=ham, spam_cutoff=spam))


def cutoffs(handle: StoreHandle) -> Cutoffs:
    """Return the cutoffs in force."""
    return verdicts.cutoffs(handle.scorer.state(handle.user))


def recent_scores(handle: StoreHandle, most: int) -> dict[str, list[float]]:
    """Return by label the scores that the latest messages had from the rest of the store.

    Doubted mail counts, since it is the likeliest to be misjudged. A layer that lacks a class has the shared store's.
    """
    with handle.reading() as store:
        layers = (store, store.layer_ledger(None))
        own, shared = (
            {label: each.recent_scores(label, most, with_doubted=True) for label in (HAM, SPAM)} for each in layers
        )
    return {label: own[label] or shared[label] for label in own}
