"""Looking after a store: refitting, cutoffs, undoing a run, checking and pruning."""

import time
from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest
from typing import NamedTuple

from spamnb.errors import InputError, StoreError
from spamnb.filtering import fitting, training
from spamnb.filtering.fitting import Change, Part
from spamnb.labels import HAM, SPAM
from spamnb.store import drivers, imap, ledger, people, schema, transfer
from spamnb.store.history import History, Run
from spamnb.store.ledger import Age, Layer, Ledger, StoredMessage
from spamnb.store.packing import unpack
from spamnb.store.state import DamagedSettingsError

_VERDICT_DAYS = 30  # providers empty Junk after about as long


class Undone(NamedTuple):
    """A run that was taken back."""

    run: Run
    forgotten: int
    restored: int
    """How many messages it had moved, which now have their earlier labels."""


def refit(layer: Layer) -> None:
    """Replay the store."""
    with ledger.writing(layer, create=False) as store:
        if store.layer != people.NOBODY:
            fitting.replay(store)


def set_cutoffs(layer: Layer, ham: float | None, spam: float | None, reset: bool = False) -> None:
    """Store probabilities to use in place of the fitted cutoffs. None leaves one as it is, unless ``reset``."""
    with ledger.writing(layer) as store:
        state = store.state()
        if not reset:
            ham, spam = state.ham_cutoff if ham is None else ham, state.spam_cutoff if spam is None else spam
        for cutoff in (ham, spam):
            if cutoff is not None and not 0 < cutoff < 1:
                raise InputError(f"a cutoff is a probability above 0 and below 1, such as 0.99, not {cutoff:g}")
        if ham is not None and spam is not None and ham > spam:
            raise InputError(f"the ham cutoff ({ham:g}) cannot be above the spam cutoff ({spam:g})")
        store.save_state(state._replace(ham_cutoff=ham, spam_cutoff=spam))


def recent_scores(layer: Layer, most: int) -> dict[str, list[float]]:
    """Return by label the scores that the latest messages had from the rest of the store."""
    with ledger.reading(layer) as store:
        return {label: store.recent_scores(label, most) for label in (HAM, SPAM)}


def history(layer: Layer, most: int | None = None) -> list[Run]:
    """Return the runs, newest first."""
    with ledger.reading(layer) as store:
        return History(store.scope).runs(most)


def _run_to_undo(runs: list[Run], number: int | None) -> Run:
    """Return the run of this number, or else the latest that stands. Raises InputError if there is none to undo."""
    run = next((run for run in runs if run.id == number or (number is None and not run.is_undone)), None)
    if run is None:
        raise InputError(f"there is no run {number or 'to undo'}; 'spamnb history' lists them")
    if run.is_undone:
        raise InputError(f"run {run.id} is already undone")
    return run


def preview_undo(layer: Layer, number: int | None) -> tuple[Run, int]:
    """Return the run that ``undo`` would take back, and how many messages that would touch."""
    with ledger.reading(layer) as store:
        runs = History(store.scope)
        run = _run_to_undo(runs.runs(), number)
        return run, runs.size_of(run.id)


def undo(layer: Layer, number: int | None) -> Undone:
    """Take back the run of this number, or else the latest that stands."""
    with ledger.writing(layer) as store:
        runs = History(store.scope)
        run = _run_to_undo(runs.runs(), number)
        change = Change(*runs.take_back(run.id))
        imap.mark_unlearned(store.connection, ((message.digest, message.source) for message in change.removed))
        if change.size > 1:
            fitting.replay(store, change)
        elif change.keeps_labels:  # the run only confirmed one, and took no step
            store.put_messages(change.added)
        else:
            fitting.apply(store, change, Part.ONLY_MESSAGE)
    still_corrected = {message.digest: message.label for message in change.added if message.is_correction}
    training.note_labels(layer, {message.digest: still_corrected.get(message.digest) for message in change.removed})
    return Undone(run, change.size - len(change.added), len(change.added))


def check(layer: Layer) -> list[str]:
    """Return what is wrong with a user's layer, or with the whole store. A damaged file raises StoreError."""
    if damage := layer.database.damage():
        raise StoreError(_past_repair(layer, damage))
    with ledger.reading(layer) as store:
        found = [whose + problem for whose, each in _layers(store, layer) for problem in _problems(each)]
        found += _check_site(store)
    return found + transfer.garbled_values(layer)


def _past_repair(layer: Layer, damage: list[str]) -> str:
    return f"the store {layer.database.location} is damaged ({damage[0]}); {drivers.START_AGAIN}"


def _layers(store: Ledger, layer: Layer) -> Iterator[tuple[str, Ledger]]:
    yield "", store
    if layer.user is None and schema.is_in(schema.users, layer.database.format_found):
        for name, number in people.all_users(store.connection).items():
            yield f"for {name}, ", Ledger(store.connection, layer.database, number)


def _problems(store: Ledger) -> list[str]:
    from spamnb.model.corpus import Corpus

    unreadable: list[str] = []
    corpus = Corpus(fitting.examples(each for each in _readable_messages(store, unreadable) if not each.is_doubted))
    problems = [f"{len(unreadable)} learned message(s) cannot be read"] if unreadable else []
    for stored, expected in zip_longest(store.all_rows(), corpus.rows()):
        if stored is None or expected is None or stored[:3] != expected[:3]:
            problems.append("the token counts are not the sum of the learned messages")
            break
    try:
        state, doubted = store.state(), Counter(message.label for message in store.doubted())
        if (state.totals, state.doubted_ham, state.doubted_spam) != (corpus.totals, doubted[HAM], doubted[SPAM]):
            problems.append("the totals are not those of the learned messages")
    except DamagedSettingsError as error:
        problems.append(f"the setting {error.name!r} is damaged")
    return problems


def _check_site(store: Ledger) -> list[str]:
    try:
        store.site()
    except DamagedSettingsError:
        return ["the settings of the site are damaged"]
    return []


def repair(layer: Layer) -> int:
    """Rebuild each unsound layer from its messages. Return how many of those could not be read, and so were dropped.

    If a garbled value is left, which would spoil every backup, it then raises a StoreError that says what was mended.
    """
    dropped, is_garbled = 0, bool(transfer.garbled_values(layer))
    with ledger.writing(layer) as store:
        if mended := _check_site(store):
            store.save_settings({"site": {}})
        for whose, each in _layers(store, layer):
            problems = _problems(each)
            if (problems or is_garbled) and (count := _rebuild(each)) is not None:
                dropped += count
                mended += (whose + problem for problem in problems)
    if is_garbled and (damage := transfer.garbled_values(layer)):
        done = f"mended what it could ({'; '.join(mended)}) and dropped {dropped:,} message(s), but " if mended else ""
        raise StoreError(done + _past_repair(layer, damage))
    return dropped


def _rebuild(store: Ledger) -> int | None:
    """Replay a layer without the messages that cannot be read, and return their number, or None if it cannot be."""
    unreadable: list[str] = []
    # A replay sorts by digest, and SQLite lets a text column hold a blob.
    if not all(isinstance(message.digest, str) for message in _readable_messages(store, unreadable)):
        return None
    store.delete_messages(unreadable)
    fitting.replay(store, state=store.state(salvage=True))
    return len(unreadable)


def _readable_messages(store: Ledger, unreadable: list[str]) -> Iterator[StoredMessage]:
    for message in store.all_messages():
        try:
            unpack(message.tokens), message.passages is None or unpack(message.passages)
        except StoreError:
            unreadable.append(message.digest)
        else:
            yield message


class Bounds(NamedTuple):
    older_than_days: float | None
    keep: int | None
    least_per_class: int
    with_corrections: bool = False


class Pruned(NamedTuple):
    ham: int
    spam: int
    bytes_before: int
    bytes_after: int


def prune(layer: Layer, bounds: Bounds, dry_run: bool) -> Pruned:
    """Forget the oldest mail, and give its space back. Return what went, or would go."""
    size = layer.database.size()
    with (ledger.reading if dry_run else ledger.writing)(layer) as store:
        doomed = _oldest(store.ages(), bounds)
        if not dry_run:
            days = _VERDICT_DAYS if bounds.older_than_days is None else bounds.older_than_days
            imap.trim_verdicts(store.connection, time.time() - days * 86400)
        if doomed and not dry_run:
            store.delete_messages(message.digest for message in doomed)
            History(store.scope).drop_empty_runs()
            fitting.replay(store)
    if not dry_run:
        layer.database.compact()
    gone = Counter(message.label for message in doomed)
    return Pruned(gone[HAM], gone[SPAM], size, layer.database.size())


def _oldest(messages: list[Age], bounds: Bounds) -> list[Age]:
    def time_of(message: Age) -> float:
        # Spam is dated in the future to stay at the top of a mailbox. No message is newer than its learning.
        return message.learned_at if message.sent_at is None else min(message.sent_at, message.learned_at)

    older_than_days, keep, least_per_class, with_corrections = bounds
    too_old = 0.0 if older_than_days is None else time.time() - older_than_days * 86400
    left = Counter(message.label for message in messages)
    doomed: list[Age] = []
    for message in sorted(messages, key=lambda message: (time_of(message), message.digest)):
        is_surplus = time_of(message) < too_old or (keep is not None and len(messages) - len(doomed) > keep)
        if is_surplus and (with_corrections or not message.is_correction) and left[message.label] > least_per_class:
            left[message.label] -= 1
            doomed.append(message)
    return doomed
