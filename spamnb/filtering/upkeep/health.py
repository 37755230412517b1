"""Whether the filter is working, as a monitoring system wants to know it."""

import os
import shutil
import time
from collections.abc import Collection, Iterator
from contextlib import suppress

from spamnb.errors import SpamnbError, StoreError, describe
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import queue
from spamnb.filtering.upkeep.checking import require_sound
from spamnb.filtering.upkeep.status import status_of
from spamnb.store import permissions

OK, WARNING, CRITICAL = range(3)
NAMES = ("OK", "WARNING", "CRITICAL")
Finding = tuple[int, str]

_STUCK_SECONDS = 15 * 60
_CRITICAL_BYTES, _LOW_BYTES = 20e6, 200e6


def summary(found: Collection[Finding]) -> Finding:
    """Return the worst severity, with all that is wrong or else what the store holds."""
    worst = max(severity for severity, _ in found)
    return worst, "; ".join(text for severity, text in sorted(found, reverse=True) if severity or not worst)


def findings(handle: StoreHandle, saved_accounts: Collection[str] = ()) -> Iterator[Finding]:
    """Yield what is wrong, each with its severity, and what the store holds as an OK.

    ``saved_accounts`` are this user's, by the store's names for them.
    """
    location = handle.location
    try:
        status = status_of(handle)
        handle.judge(b"Subject: Are you there?\n\nThis reads the tokens, as a delivery would.")
        if status.format:
            require_sound(handle, is_quick=True)
    except (SpamnbError, OSError) as error:
        yield CRITICAL, describe(error)
        return
    if not status.is_trained:
        yield CRITICAL, status.why_untrained
    folder = queue.folder_of(location)
    if location.path and os.access(folder, os.W_OK):  # whoever fills the queue has to learn from it too
        try:
            permissions.require_writable(location.path)
        except StoreError as error:
            yield WARNING, f"moved mail cannot be learned, since {describe(error)}"
    waiting, set_aside = queue.contents(folder)
    with suppress(OSError):  # the learner may have just taken it
        if waiting and (age := time.time() - os.lstat(os.path.join(folder, waiting[0])).st_mtime) > _STUCK_SECONDS:
            yield WARNING, f"the queue is stuck: {len(waiting):,} wait, the oldest for {age / 60:.0f} minutes"
    if set_aside:
        yield WARNING, f"{len(set_aside):,} queued file(s) could not be read"
    for account, activity in status.accounts.items():
        is_late = account in saved_accounts and activity.swept_at and time.time() - activity.swept_at > _STUCK_SECONDS
        if activity.is_failing:
            yield WARNING, f"{account} is not being swept: {activity.error}"
        elif is_late and status.refuses_writes:  # such a store cannot keep the error
            yield WARNING, f"{account} is not being swept: the store is read-only"
    # A refit writes the whole store again beside the old one.
    if location.path and (free := shutil.disk_usage(location.path).free) < max(_LOW_BYTES, 2 * status.size):
        yield CRITICAL if free < _CRITICAL_BYTES else WARNING, f"the disk is nearly full: {free / 1e6:,.0f} MB free"
    yield OK, f"{status.ham:,} ham and {status.spam:,} spam learned"
