"""The history of training runs, and taking one back."""

from typing import NamedTuple

from spamnb.errors import InputError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import fitting, training
from spamnb.filtering.learning.fitting import Change
from spamnb.store import imap
from spamnb.store.history import History, Run


class Undone(NamedTuple):
    """A run that was taken back."""

    run: Run
    forgotten: int
    restored: int
    """How many messages it had moved, which now have their earlier labels."""


def history(handle: StoreHandle, most: int | None = None) -> list[Run]:
    """Return the runs, newest first."""
    with handle.reading() as store:
        return History(store.scope).runs(most)


def sizes(handle: StoreHandle, runs: list[Run]) -> dict[int, int]:
    """Return how many messages undoing each run would touch."""
    with handle.reading() as store:
        return {run.id: History(store.scope).size_of(run.id) for run in runs}


def _run_to_undo(runs: list[Run], number: int | None) -> Run:
    """Return the run of this number, or else the latest that stands. Raises InputError if there is none to undo."""
    run = next((run for run in runs if run.id == number or (number is None and not run.is_undone)), None)
    if run is None:
        raise InputError(f"there is no run {number or 'to undo'}; 'spamnb history' lists them")
    if run.is_undone:
        raise InputError(f"run {run.id} is already undone")
    return run


def preview_undo(handle: StoreHandle, number: int | None) -> tuple[Run, int]:
    """Return the run that ``undo`` would take back, and how many messages that would touch."""
    with handle.reading() as store:
        runs = History(store.scope)
        run = _run_to_undo(runs.runs(), number)
        return run, runs.size_of(run.id)


def undo(handle: StoreHandle, number: int | None) -> Undone:
    """Take back the run of this number, or else the latest that stands."""
    with handle.writing() as store:
        runs = History(store.scope)
        run = _run_to_undo(runs.runs(), number)
        change = Change(*runs.take_back(run.id))
        digests, sources = {each.digest for each in change.removed}, {each.source for each in change.removed}
        imap.mark_unlearned(store.connection, digests, sources)
        if change.size == 1 and change.keeps_labels:  # the run only confirmed one, and took no step
            store.put_messages(change.added)
        else:
            fitting.take_back(store, change)
    still_corrected = {message.digest: message.label for message in change.added if message.is_correction}
    training.note_labels(
        handle.layer(), {message.digest: still_corrected.get(message.digest) for message in change.removed}
    )
    return Undone(run, change.size - len(change.added), len(change.added))
