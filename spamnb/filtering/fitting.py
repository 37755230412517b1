"""Keeping the counts, the weights and the calibration in step with the learned messages.

There are three ways to make a change, each within the caller's transaction: step by step, by counting alone with a
replay to follow, and by replaying.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from spamnb.labels import HAM, SPAM
from spamnb.model.calibration import Calibration, calibrate
from spamnb.model.classifier import Classifier, Example
from spamnb.model.counts import Totals
from spamnb.store import packing
from spamnb.store.ledger import Ledger, StoredMessage
from spamnb.store.state import State

_STALE_SHARE = 0.02
_CALIBRATION_WINDOW = 1000  # of each class
_MOST_CHANGES_PER_CALIBRATION = 100


class Part(Enum):
    """What a change is of its run."""

    ONLY_MESSAGE = auto()
    BATCH = auto()
    LAST_BATCH = auto()


class Change(NamedTuple):
    """A message that moves is in both: as it was, and as it will be."""

    removed: Sequence[StoredMessage] = ()
    added: Sequence[StoredMessage] = ()

    @property
    def size(self) -> int:
        return len({message.digest for message in (*self.removed, *self.added)})

    def foreseen(self, state: State) -> State:
        """Return the state with the numbers of messages and of changes that it will have."""
        totals = state.totals
        for messages, direction in ((self.removed, -1), (self.added, 1)):
            for message in messages:
                totals = totals.plus(message.label == SPAM, direction, 0)
        return state._replace(totals=totals, changes_since_replay=state.changes_since_replay + self.size)


def is_stale(state: State) -> bool:
    """Return whether enough has changed since the last replay to call for another."""
    totals = state.totals
    return totals.has_both_classes and state.changes_since_replay >= _STALE_SHARE * totals.messages


def apply(ledger: Ledger, change: Change, part: Part) -> bool:
    """Make a change in the way that suits it, and return whether that was a replay."""
    before = ledger.state()
    after = change.foreseen(before)
    if _suits_steps(before, after, part):
        _step(ledger, before, change)
    elif part is Part.BATCH or not after.totals.has_both_classes:
        _count(ledger, before, change)
    else:
        replay(ledger, change, before)
        return True
    return False


def _suits_steps(before: State, after: State, part: Part) -> bool:
    if after.totals.has_both_classes and not before.totals.has_both_classes:
        return False  # no step could be taken while a class was empty, so they are all owed
    return part is Part.ONLY_MESSAGE or (after.totals.has_both_classes and not is_stale(after))


def _step(ledger: Ledger, state: State, change: Change) -> None:
    if not change.size:
        return
    classifier, learned = Classifier(ledger, state.totals), []
    for message in change.removed:
        classifier.unlearn(packing.unpack(message.tokens), message.label == SPAM, message.step)
    for message in change.added:
        score, step = classifier.learn(packing.unpack(message.tokens), message.label == SPAM)
        first_score = score if message.first_score is None else message.first_score
        learned.append(message._replace(first_score=first_score, score=score, step=step))
    _record(ledger, Change(change.removed, learned))
    _save(ledger, state._replace(totals=classifier.totals), change.size)


def _count(ledger: Ledger, state: State, change: Change) -> None:
    if not change.size:
        return
    from spamnb.model.replay import Corpus

    added, removed = Corpus(examples(change.added)), Corpus(examples(change.removed))
    ledger.add(added.rows())
    ledger.add((token, -ham, -spam, 0.0) for token, ham, spam, _ in removed.rows())
    _record(ledger, change)
    sums = (old + more - less for old, more, less in zip(state.totals, added.totals, removed.totals, strict=True))
    totals = Totals(*sums)._replace(vocabulary=ledger.count_tokens())
    # If this run is killed, the next must know that the fit is owed.
    _save(ledger, state._replace(totals=totals, changes_since_replay=totals.messages), change.size)


def replay(ledger: Ledger, change: Change | None = None, state: State | None = None) -> None:
    """Build the counts and the fit again from the messages alone. Of ``state``, only the user's cutoffs carry over."""
    state = state or ledger.state()
    _record(ledger, change or Change())
    classifier = Classifier(ledger)
    fits = classifier.replay(examples(ledger.all_messages()))
    ledger.set_fits(fits)
    calibration = _calibration(ledger, classifier.totals, window=None)
    ledger.save_state(State(classifier.totals, calibration, 0, 0, state.ham_cutoff, state.spam_cutoff))


def examples(messages: Iterable[StoredMessage]) -> Iterator[Example]:
    """Yield stored messages as the model takes them in bulk."""
    return (Example(each.digest, each.label == SPAM, packing.lines(each.tokens)) for each in messages)


def _record(ledger: Ledger, change: Change) -> None:
    staying = {message.digest for message in change.added}
    ledger.delete_messages(message.digest for message in change.removed if message.digest not in staying)
    ledger.put_messages(change.added)


def _save(ledger: Ledger, state: State, changes: int) -> None:
    totals, calibration, pending = state.totals, state.calibration, state.changes_since_calibration + changes
    if totals.has_both_classes and pending >= min(_STALE_SHARE * totals.messages, _MOST_CHANGES_PER_CALIBRATION):
        calibration, pending = _calibration(ledger, totals, _CALIBRATION_WINDOW), 0
    changed = state.changes_since_replay + changes
    ledger.save_state(
        state._replace(calibration=calibration, changes_since_replay=changed, changes_since_calibration=pending)
    )


def _calibration(ledger: Ledger, totals: Totals, window: int | None) -> Calibration:
    if not totals.has_both_classes:
        return Calibration()
    # Sorted, so that the sums come out the same whatever the order of learning.
    ham_scores, spam_scores = (sorted(ledger.recent_scores(label, window)) for label in (HAM, SPAM))
    return calibrate(ham_scores, spam_scores, totals.ham, totals.spam)
