"""Keeping the counts, the weights and the calibration in step with the learned messages.

There are three ways to make a change, each within the caller's transaction: step by step, by counting alone with a
replay to follow, and by replaying.
"""

from collections.abc import Iterable, Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from spamnb.filtering.learning import renewal, stamps
from spamnb.filtering.scoring import documents, layers, schemes
from spamnb.labels import HAM, SPAM
from spamnb.model.calibration import calibrate
from spamnb.model.classifier import Classifier
from spamnb.model.counts import Totals
from spamnb.model.document import Document
from spamnb.model.example import Example
from spamnb.store import packing
from spamnb.store.ledger import Ledger, StoredMessage
from spamnb.store.state import State
from spamnb.tokens import origins

_STALE_SHARE = 0.02
_DUE_SHARE = 0.002
_SMALL_STEP = 3.0
_MOST_TOKENS_WHILE_WAITING = 1_500_000  # a replay of these takes about a second
_CALIBRATION_WINDOW = 1000  # of each class
_MOST_CHANGES_PER_CALIBRATION = 100


class Part(Enum):
    """Where a change stands in its run, which decides whether it may end with a replay."""

    ONLY_MESSAGE = auto()
    """It takes one step, however stale the fit is."""
    CORRECTION = auto()
    """Somebody is waiting, so it replays only a store that is small enough for that to be quick."""
    BATCH = auto()
    LAST_BATCH = auto()


class Change(NamedTuple):
    """A message that moves is in both: as it was, and as it will be."""

    removed: Sequence[StoredMessage] = ()
    added: Sequence[StoredMessage] = ()

    @property
    def size(self) -> int:
        return len({message.digest for message in (*self.removed, *self.added)})

    @property
    def keeps_labels(self) -> bool:
        """Whether the messages have the same labels after it as before, and are doubted alike."""
        before, after = ([(each.label, each.is_doubted) for each in side] for side in (self.removed, self.added))
        return before == after

    def foreseen(self, state: State) -> State:
        """Return the state with the numbers of messages and of changes that it will have."""
        totals = state.totals
        for messages, direction in ((self.removed, -1), (self.added, 1)):
            for message in _trusted(messages):
                totals = totals.plus(message.label == SPAM, direction, 0)
        return state._replace(totals=totals, changes_since_replay=state.changes_since_replay + self.size)


def is_stale(state: State) -> bool:
    """Return whether enough has changed since the last replay to call for another."""
    return state.changes_since_replay >= max(_STALE_SHARE * state.totals.messages, 1)


def is_due(ledger: Ledger, state: State) -> bool:
    """Return whether corrections call for a replay. Their steps alone lean ever more to the class that is corrected."""
    totals = layers.in_force(ledger, state).totals
    return totals.has_both_classes and state.changes_since_replay >= max(_DUE_SHARE * totals.messages, 1)


def apply(ledger: Ledger, change: Change, part: Part) -> bool:
    """Make a change in the way that suits it, and return whether that was a replay."""
    before = ledger.state()
    after = change.foreseen(before)
    could_score, can_score = (layers.in_force(ledger, state).totals.has_both_classes for state in (before, after))
    # No step is taken while a class is empty, so its first message needs a replay. So does losing its last trusted one.
    needs_replay = (can_score and not could_score) or (not can_score and after.doubted > 0)
    if not needs_replay and (part in (Part.ONLY_MESSAGE, Part.CORRECTION) or (can_score and not is_stale(after))):
        _step(ledger, before, change)
        if part is Part.CORRECTION and change.size and _is_small(before.totals) and is_due(ledger, ledger.state()):
            replay(ledger)
            return True
    elif part is Part.BATCH or not (can_score or needs_replay):
        _count(ledger, before, change)
    else:
        replay(ledger, change, before)
        return True
    return False


def take_back(ledger: Ledger, change: Change) -> None:
    """Leave the fit of a store that never learned what is removed. Only the very last step can be undone by itself."""
    state = ledger.state()
    is_latest = [each.learned_at for each in change.removed] == [ledger.last_learned_at()] and not change.added
    if is_latest and state.changes_since_replay > 0 and state.changes_since_calibration > 0:
        _step(ledger, state, change, direction=-1)
    else:
        replay(ledger, change, state)


def _is_small(totals: Totals) -> bool:
    return totals.ham_tokens + totals.spam_tokens <= _MOST_TOKENS_WHILE_WAITING


def _classifier(ledger: Ledger, state: State) -> tuple[Classifier, State]:
    """The classifier that learns into a layer, and the state in force, which shapes its documents."""
    if ledger.layer is None:
        return Classifier(ledger, state.totals, schemes.of(state).vote), state
    shared = ledger.shared()
    shared_state = shared.state()
    return layers.classifier(ledger, state, shared_state, shared), layers.combined(shared_state, state)


def _step(ledger: Ledger, state: State, change: Change, direction: int = 1) -> None:
    if not change.size:
        return
    (classifier, in_force), learned = _classifier(ledger, state), []
    for message in _trusted(change.removed):
        classifier.unlearn(_document(message, in_force), message.label == SPAM, message.step)
    for message in change.added:
        document, is_spam = _document(message, in_force), message.label == SPAM
        # One message cannot show that the folders are at fault, so a step doubts only where a replay has.
        fit = classifier.learn(document, is_spam, may_doubt=state.doubted > 0 and not message.is_correction)
        learned.append(message._replace(first_score=fit.score, **fit._asdict()))
    change = Change(change.removed, learned)
    _record(ledger, change)
    # A correction of mail that was well scored leaves the fit as good as it was.
    harmless = sum(each.is_correction and abs(each.step) < _SMALL_STEP for each in learned)
    state = state._replace(totals=classifier.totals, changes_since_replay=state.changes_since_replay - harmless)
    _save(ledger, _with_doubted(state, change), direction * change.size)


def _count(ledger: Ledger, state: State, change: Change) -> None:
    if not change.size:
        return
    from spamnb.model.corpus import Corpus

    added, removed = (Corpus(examples(_trusted(messages))) for messages in (change.added, change.removed))
    ledger.add(added.rows())
    ledger.add((token, -ham, -spam, 0.0) for token, ham, spam, _ in removed.rows())
    _record(ledger, change)
    sums = (old + more - less for old, more, less in zip(state.totals, added.totals, removed.totals, strict=True))
    totals = Totals(*sums)._replace(vocabulary=ledger.count_tokens())
    # If this run is killed, the next must know that a replay is due.
    _save(
        ledger, _with_doubted(state, change)._replace(totals=totals, changes_since_replay=totals.messages), change.size
    )


def replay(ledger: Ledger, change: Change | None = None, state: State | None = None) -> None:
    """Build the counts and the fit again from the messages alone. Of ``state``, only the user's cutoffs carry over."""
    state = state or ledger.state()
    _record(ledger, change or Change())
    state = State(ham_cutoff=state.ham_cutoff, spam_cutoff=state.spam_cutoff, legacy=renewal.legacy_of(ledger))
    classifier, _ = _classifier(ledger, state)
    corpus = classifier.corpus_of(examples(ledger.all_messages()))
    state = state._replace(stamps=stamps.found_in(corpus), knows_spelling=renewal.knows_spelling(corpus))
    in_force = layers.in_force(ledger, state)
    fits = classifier.replay(
        corpus,
        schemes.of(in_force).origin_of,
        lambda digest: _document(ledger.find([digest])[digest], in_force),
        origins.is_link,
    )
    ledger.set_fits(fits)
    state = _with_doubted(state._replace(totals=classifier.totals), Change(added=ledger.doubted()))
    ledger.save_state(_calibrated(ledger, state, window=None))


def examples(messages: Iterable[StoredMessage]) -> Iterator[Example]:
    """Yield stored messages as the model takes them in bulk."""
    return (
        Example(each.digest, each.label == SPAM, packing.lines(each.tokens), each.is_correction) for each in messages
    )


def _document(message: StoredMessage, in_force: State) -> Document:
    return documents.of_packed(message.tokens, message.passages, schemes.of(in_force))


def _trusted(messages: Iterable[StoredMessage]) -> Iterator[StoredMessage]:
    return (message for message in messages if not message.is_doubted)


def _with_doubted(state: State, change: Change) -> State:
    for messages, direction in ((change.removed, -1), (change.added, 1)):
        for message in messages:
            state = state.plus_doubted(message.label == SPAM, direction * message.is_doubted)
    return state


def _record(ledger: Ledger, change: Change) -> None:
    staying = {message.digest for message in change.added}
    ledger.delete_messages(message.digest for message in change.removed if message.digest not in staying)
    ledger.put_messages(change.added)


def _save(ledger: Ledger, state: State, changes: int) -> None:
    state = state._replace(
        changes_since_replay=state.changes_since_replay + changes,
        changes_since_calibration=state.changes_since_calibration + changes,
    )
    if state.changes_since_calibration >= min(_STALE_SHARE * state.totals.messages, _MOST_CHANGES_PER_CALIBRATION):
        state = _calibrated(ledger, state, _CALIBRATION_WINDOW)
    ledger.save_state(state)


def _calibrated(ledger: Ledger, state: State, window: int | None) -> State:
    totals, is_personal = layers.in_force(ledger, state).totals, ledger.layer is not None
    if not (totals.has_both_classes and state.totals.messages):
        return state._replace(is_calibrated=False)
    # A layer often holds nothing but corrections, and judged by its mistakes alone the filter would seem worthless.
    # Sorted, so that the sums come out the same whatever the order of learning.
    ham_scores, spam_scores = (sorted(ledger.recent_scores(label, window, not is_personal)) for label in (HAM, SPAM))
    own_ham = state.totals.ham if is_personal else None
    return state._replace(
        calibration=calibrate(ham_scores, spam_scores, totals.ham, totals.spam, own_ham, state.doubted_ham),
        changes_since_calibration=0,
        is_calibrated=is_personal,
        calibrated_imbalance=layers.imbalance(totals) if is_personal else 0.0,
    )
