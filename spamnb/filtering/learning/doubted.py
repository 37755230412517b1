"""The learned messages whose labels the fit doubts."""

from typing import NamedTuple

from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.mail import STORED
from spamnb.filtering.scoring import layers
from spamnb.labels import SPAM
from spamnb.store.ledger import StoredMessage


class Misfiled(NamedTuple):
    """A learned message that looks like the other class."""

    id: str
    """``stored:DIGEST``, which names it without its file."""
    source: str
    label: str
    probability: float
    """That it is spam, by the rest of the store."""


def misfiled(handle: StoreHandle) -> list[Misfiled]:
    """Return the doubted messages, most doubtful first."""
    with handle.reading() as store:
        calibration, doubted = layers.in_force(store, store.state()).calibration, store.doubted()

    def rightness(message: StoredMessage) -> tuple[float, str]:
        log_odds = calibration.slope * (message.score or 0.0) + calibration.intercept
        return log_odds if message.label == SPAM else -log_odds, message.digest

    return [
        Misfiled(STORED + each.digest, each.source, each.label, calibration.probability(each.score or 0.0))
        for each in sorted(doubted, key=rightness)
    ]
