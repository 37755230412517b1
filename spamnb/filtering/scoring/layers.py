"""How a user's layer and the shared store make one model. The user's counts and weights are added to the shared."""

import math

from spamnb.filtering.scoring import schemes
from spamnb.model.classifier import Classifier
from spamnb.model.counts import CachedCounts, Shared, TokenCounts, Totals
from spamnb.store.reader import Snapshot
from spamnb.store.state import Legacy, State


def imbalance(totals: Totals) -> float:
    return math.log(totals.spam / totals.ham) if totals.has_both_classes else 0.0


def combined(shared: State, own: State) -> State:
    """Return the state that a user's verdicts rest on. With nothing of their own, it is the shared state."""
    totals = shared.totals.added_to(own.totals)
    # Shared training since the user's last changes the lean of their scores, and must not wait for their refit.
    calibration = own.calibration.shifted(imbalance(totals) - own.calibrated_imbalance)
    ham, spam = own.ham_cutoff or shared.ham_cutoff, own.spam_cutoff or shared.spam_cutoff
    if ham and spam and ham > spam:  # one is the user's, and prevails
        ham = spam = own.ham_cutoff or spam
    shared_legacy = shared.legacy if shared.totals.has_both_classes else Legacy.NONE
    own_legacy = own.legacy if own.legacy is Legacy.UNEVEN else Legacy.NONE
    return own._replace(
        totals=totals,
        knows_spelling=shared.knows_spelling if shared.totals.has_both_classes else own.knows_spelling,
        calibration=calibration if own.is_calibrated else shared.calibration,
        ham_cutoff=ham,
        spam_cutoff=spam,
        stamps=tuple(sorted({*shared.stamps, *own.stamps})),
        legacy=max(shared_legacy, own_legacy),
    )


def in_force(snapshot: Snapshot, own: State) -> State:
    """Return the state that the verdicts of a snapshot's layer rest on, given that layer's own."""
    return own if snapshot.layer is None else combined(snapshot.shared().state(), own)


def classifier(snapshot: Snapshot, own: State, shared: State, shared_counts: TokenCounts | CachedCounts) -> Classifier:
    """Return the classifier of a user's layer. What it learns goes to that layer alone."""
    vote = schemes.of(combined(shared, own)).vote
    return Classifier(snapshot, own.totals, vote, shared=Shared(shared_counts, shared.totals))
