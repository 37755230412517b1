"""The counts and the fit, worked out from nothing but the stored messages and their labels."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any

import numpy as np
from numpy.typing import NDArray

from spamnb.bayes.sorted_vectorizer import SortedVectorizer
from spamnb.labels import SPAM
from spamnb.model import replay
from spamnb.model.calibration import calibrate
from spamnb.store import packing
from spamnb.store.ledger import Ledger, StoredMessage
from spamnb.store.reader import TokenRow
from spamnb.store.state import State, Totals


class Tally:
    """What these messages add up to."""

    def __init__(self, messages: Iterable[StoredMessage]) -> None:
        identities = []

        def documents() -> Iterator[bytes]:
            for message in messages:
                identities.append((message.digest, 1 if message.label == SPAM else -1))
                yield packing.lines(message.tokens)

        self._vocabulary = SortedVectorizer(documents())
        self.examples = [replay.Example(*who, row) for who, row in zip(identities, self._vocabulary.rows, strict=True)]
        self.ham, self.spam = replay.count(self.examples, len(self._vocabulary))
        self.totals = Totals(vocabulary=len(self.ham))
        for example in self.examples:
            self.totals = self.totals.plus(example.sign > 0, 1, len(example.tokens))

    def rows(self, weights: replay.Floats | None = None) -> Iterator[TokenRow]:
        """In order of token."""
        weights = np.zeros(len(self.ham)) if weights is None else weights
        return zip(self._vocabulary, _values(self.ham), _values(self.spam), _values(weights), strict=True)


def rebuild(ledger: Ledger) -> State:
    tally = Tally(ledger.all_messages())
    totals, examples = tally.totals, tally.examples
    if not totals.has_both_classes:
        ledger.replace_tokens(tally.rows())
        ledger.set_fits((example.digest, None, 0.0) for example in examples)
        return State(totals)
    fit = replay.replay(examples, tally.ham, tally.spam)
    ledger.replace_tokens(tally.rows(fit.weights))
    ledger.set_fits(zip((example.digest for example in examples), fit.scores, fit.steps, strict=True))
    ham_scores, spam_scores = (
        [score for example, score in zip(examples, fit.scores, strict=True) if example.sign == sign] for sign in (-1, 1)
    )
    return State(totals, calibrate(ham_scores, spam_scores, totals.ham, totals.spam))


def _values(column: NDArray[Any]) -> Iterator[Any]:
    """As Python numbers, a slice at a time: all at once they would take eight times the memory."""
    return chain.from_iterable(column[at : at + 65536].tolist() for at in range(0, len(column), 65536))
