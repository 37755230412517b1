"""Filtering a mailbox on someone else's server: what to learn from it, what to move, and how to move it back.

A ``Mailbox``, which ``frontends.imap`` speaks, enters an ``Account``. Reports of what was learned and moved leave.
"""

from spamnb.filtering.accounts.account import Account, Settings, drop_activity, note_error
from spamnb.filtering.accounts.learning import Learner
from spamnb.filtering.accounts.mailbox import (
    ALL,
    ARCHIVE,
    INBOX,
    RUN_AGAIN,
    Fetched,
    Interrupted,
    Listing,
    Mailbox,
    MailboxError,
    Renumbered,
)
from spamnb.filtering.accounts.moving import undo
from spamnb.filtering.accounts.sweeping import Rules, Sweep, Swept, judge, sweep

__all__ = [
    "ALL",
    "ARCHIVE",
    "INBOX",
    "RUN_AGAIN",
    "Account",
    "Fetched",
    "Interrupted",
    "Learner",
    "Listing",
    "Mailbox",
    "MailboxError",
    "Renumbered",
    "Rules",
    "Settings",
    "Sweep",
    "Swept",
    "drop_activity",
    "judge",
    "note_error",
    "sweep",
    "undo",
]
