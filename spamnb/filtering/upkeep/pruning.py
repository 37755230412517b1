"""Forgetting old mail."""

import time
from collections import Counter
from typing import NamedTuple

from spamnb.errors import InputError, StoreError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import fitting
from spamnb.filtering.verdict_log import VerdictLog
from spamnb.labels import HAM, SPAM
from spamnb.store import imap, people
from spamnb.store.history import History
from spamnb.store.ledger import Age

_VERDICT_DAYS = 30  # providers empty Junk after about as long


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
    trouble: str = ""
    """Why the space could not be given back, though the mail has gone."""


def prune(handle: StoreHandle, bounds: Bounds, dry_run: bool) -> Pruned:
    """Forget the oldest mail, and give its space back. Return what went, or would go."""
    with handle.reading() if dry_run else handle.writing() as store:
        if store.layer == people.NOBODY:
            raise InputError(f"{handle.user} has no layer; 'spamnb users' lists those who have")
        doomed = _oldest(store.ages(), bounds)
        size = store.size()
        if not dry_run:
            days = _VERDICT_DAYS if bounds.older_than_days is None else bounds.older_than_days
            imap.trim_verdicts(store.connection, time.time() - days * 86400)
        if doomed and not dry_run:
            store.delete_messages(message.digest for message in doomed)
            History(store.scope).drop_empty_runs()
            fitting.replay(store)
    gone = Counter(message.label for message in doomed)
    if dry_run:
        return Pruned(gone[HAM], gone[SPAM], size, size)
    VerdictLog.of(handle).expire()
    try:
        handle.layer().database.compact()
    except StoreError as error:
        return Pruned(gone[HAM], gone[SPAM], size, size, str(error))
    with handle.reading() as store:
        return Pruned(gone[HAM], gone[SPAM], size, store.size())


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
