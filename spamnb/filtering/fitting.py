"""Keeping the counts, the weights and the calibration in step with the learned messages.

There are three ways to make a change, each within the caller's transaction: step by step, by counting alone with a
replay to follow, and by replaying.
"""

from collections import Counter
from collections.abc import Sequence
from typing import NamedTuple

from spamnb.filtering.scoring import Model
from spamnb.labels import HAM, SPAM
from spamnb.model import formulas
from spamnb.model.calibration import calibrate
from spamnb.model.formulas import UNSEEN, Sums, Term
from spamnb.store.ledger import Ledger, StoredMessage
from spamnb.store.packing import unpack
from spamnb.store.reader import TokenRow
from spamnb.store.state import State, Totals

STALE_SHARE = 0.02
_CALIBRATION_WINDOW = 1000  # of each class
_MOST_CHANGES_PER_CALIBRATION = 100


class Change(NamedTuple):
    """A message that moves is in both: as it was, and as it will be."""

    removed: Sequence[StoredMessage] = ()
    added: Sequence[StoredMessage] = ()

    @property
    def size(self) -> int:
        return len({message.digest for message in (*self.removed, *self.added)})

    def messages_after(self, totals: Totals) -> Totals:
        for messages, direction in ((self.removed, -1), (self.added, 1)):
            for label, count in Counter(message.label for message in messages).items():
                totals = totals.plus(label == SPAM, direction * count, 0)
        return totals


def is_stale(state: State) -> bool:
    """Whether enough has changed since the last replay to call for another."""
    totals = state.totals
    return totals.has_both_classes and state.changes_since_replay >= STALE_SHARE * totals.messages


def apply(ledger: Ledger, change: Change, is_bulk: bool, is_last: bool = True) -> bool:
    """Make a change in the way that suits its size. Returns whether that was a replay.

    A bulk run comes in batches, and only its last one replays.
    """
    before = ledger.state()
    totals = change.messages_after(before.totals)
    after = before._replace(totals=totals, changes_since_replay=before.changes_since_replay + change.size)
    # No step can be taken while a class is empty, so its first message has them all to make up.
    is_due = totals.has_both_classes and (not before.totals.has_both_classes or (is_bulk and is_stale(after)))
    if is_due and is_last:
        replay(ledger, change)
    elif change.size and (is_due or (is_bulk and not totals.has_both_classes)):
        _count(ledger, before, change)
    elif change.size:
        _step(ledger, before, change)
    return is_due and is_last


def replay(ledger: Ledger, change: Change | None = None, state: State | None = None) -> None:
    """Build the counts and the fit again from the messages alone. Only the user's cutoffs carry over."""
    from spamnb.filtering.rebuilding import rebuild  # NumPy is slow to import, and one step does not need it

    state = state or ledger.state()
    _record(ledger, change or Change())
    ledger.save_state(rebuild(ledger)._replace(ham_cutoff=state.ham_cutoff, spam_cutoff=state.spam_cutoff))


def _record(ledger: Ledger, change: Change) -> None:
    staying = {message.digest for message in change.added}
    ledger.delete_messages(message.digest for message in change.removed if message.digest not in staying)
    ledger.put_messages(change.added)


def _count(ledger: Ledger, state: State, change: Change) -> None:
    from spamnb.filtering.rebuilding import Tally

    added, removed = Tally(change.added), Tally(change.removed)
    ledger.add_to_tokens(added.rows())
    ledger.add_to_tokens((token, -ham, -spam, 0.0) for token, ham, spam, _ in removed.rows())
    ledger.drop_unused_tokens(token for token, *_ in removed.rows())
    totals = Totals(
        *(old + more - less for old, more, less in zip(state.totals, added.totals, removed.totals, strict=True))
    )
    _record(ledger, change)
    # If this run is killed, the next must know that the fit is owed.
    state = state._replace(changes_since_replay=totals.messages)
    _save(ledger, state, totals._replace(vocabulary=ledger.count_tokens()), change.size)


def _step(ledger: Ledger, state: State, change: Change) -> None:
    totals = state.totals
    for message in change.removed:
        totals = _unlearn(ledger, totals, message)
    learned = []
    for message in change.added:
        totals, message = _learn(ledger, totals, message)
        learned.append(message)
    _record(ledger, Change(change.removed, learned))
    _save(ledger, state, totals, change.size)


def _learn(ledger: Ledger, totals: Totals, message: StoredMessage) -> tuple[Totals, StoredMessage]:
    tokens, is_spam = unpack(message.tokens), message.label == SPAM
    rows = ledger.tokens(tokens)
    terms = _terms(totals, tokens, rows)
    score = Sums.of(terms).score if totals.has_both_classes else None
    step = 0.0 if score is None else formulas.step(1 if is_spam else -1, score)
    _add(ledger, tokens, terms, int(not is_spam), int(is_spam), step)
    totals = totals.plus(is_spam, 1, len(tokens))._replace(vocabulary=totals.vocabulary + len(tokens) - len(rows))
    first_score = score if message.first_score is None else message.first_score
    return totals, message._replace(first_score=first_score, score=score, step=step)


def _unlearn(ledger: Ledger, totals: Totals, message: StoredMessage) -> Totals:
    tokens, is_spam = unpack(message.tokens), message.label == SPAM
    own_ham, own_spam = int(not is_spam), int(is_spam)
    rows = [(token, ham - own_ham, spam - own_spam, weight) for token, ham, spam, weight in ledger.tokens(tokens)]
    unused = [token for token, ham, spam, _ in rows if ham <= 0 and spam <= 0]
    totals = totals.plus(is_spam, -1, -len(tokens))._replace(vocabulary=totals.vocabulary - len(unused))
    terms = _terms(totals, tokens, [row for row in rows if row[1] > 0 or row[2] > 0])
    _add(ledger, tokens, terms, -own_ham, -own_spam, -message.step)
    ledger.drop_unused_tokens(unused)
    return totals


def _terms(totals: Totals, tokens: list[str], rows: list[TokenRow]) -> list[Term]:
    known = Model(totals).terms(rows) if totals.has_both_classes else {}
    return [known.get(token, UNSEEN) for token in tokens]


def _add(ledger: Ledger, tokens: list[str], terms: list[Term], ham: int, spam: int, step: float) -> None:
    shares = formulas.shares_of_step(terms)
    ledger.add_to_tokens((token, ham, spam, step * share) for token, share in zip(tokens, shares, strict=True))


def _save(ledger: Ledger, state: State, totals: Totals, changes: int) -> None:
    calibration, pending = state.calibration, state.changes_since_calibration + changes
    if totals.has_both_classes and pending >= min(STALE_SHARE * totals.messages, _MOST_CHANGES_PER_CALIBRATION):
        ham_scores, spam_scores = (ledger.recent_scores(label, _CALIBRATION_WINDOW) for label in (HAM, SPAM))
        calibration, pending = calibrate(ham_scores, spam_scores, totals.ham, totals.spam), 0
    ledger.save_state(
        state._replace(
            totals=totals,
            calibration=calibration,
            changes_since_replay=state.changes_since_replay + changes,
            changes_since_calibration=pending,
        )
    )
