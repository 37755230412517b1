"""Sweeping whenever the inbox changes, for as long as we are let run."""

import math
import time
from collections.abc import Callable
from contextlib import AbstractContextManager

from spamnb.errors import SpamnbError, StoreError, describe
from spamnb.filtering.accounts import INBOX, Account, Interrupted
from spamnb.frontends.imap.login import TOKEN_EXPIRED, LoginRefused, Throttled
from spamnb.frontends.imap.oauth import SignedOut

_FIRST_DELAY_SECONDS, _LONGEST_DELAY_SECONDS = 1, 300
_LOGIN_GAP_SECONDS = 60  # providers throttle logins, so a shorter interval does not hurry them
_REST_SECONDS = 0.5  # a burst of changes makes one sweep
_MOST_REFUSED_TOKENS = 10  # the next may be a fresh one, but a password will be the same


def watch(
    connect: Callable[[], AbstractContextManager[Account]],
    sweep: Callable[[Account], None],
    interval: float,
    report: Callable[[str], None],
    has_worked: bool,
    seconds_left: Callable[[], float] = lambda: math.inf,
) -> None:
    """Sweep one account for ever, waiting out all that time can mend. It returns only when the owner has to act.

    ``report`` is told of each failure. ``has_worked`` says that these settings have logged in before.
    ``seconds_left`` gives how long a connection may be kept before its token expires.
    """
    refusals, delay = 0, _FIRST_DELAY_SECONDS
    while True:
        due: float | None = None
        try:
            with connect() as account:
                refusals = 0
                while True:
                    sweep(account)
                    has_worked = True
                    due = time.monotonic() + max(interval, _LOGIN_GAP_SECONDS)
                    account.mailbox.wait(INBOX, min(interval, max(seconds_left(), 0)))
                    delay = _FIRST_DELAY_SECONDS
                    time.sleep(_REST_SECONDS)
                    if seconds_left() <= 0:
                        break
        except Exception as error:
            if due is not None and TOKEN_EXPIRED in str(error):  # this is routine
                continue
            if isinstance(error, SignedOut):
                may_mend = False
            elif isinstance(error, LoginRefused):
                refusals += 1
                may_mend = error.is_token and refusals < _MOST_REFUSED_TOKENS
            else:  # settings that have worked are right, even if a hotel's network now answers with its own certificate
                may_mend = (
                    has_worked or isinstance(error, Interrupted | StoreError) or not isinstance(error, SpamnbError)
                )
            if not may_mend:
                report(f"{describe(error)} (this account is no longer watched)")
                return
            if isinstance(error, Throttled):
                delay = _LONGEST_DELAY_SECONDS
            elif due is not None:  # sweeping works, and some networks cut every idle line
                delay = min(delay, max(math.ceil(due - time.monotonic()), _FIRST_DELAY_SECONDS))
            cause = Interrupted(error.cause) if isinstance(error, Interrupted) else error  # nobody need run it again
            report(f"{describe(cause)} (trying again in {delay} s)")
            time.sleep(delay)
            delay = min(2 * delay, _LONGEST_DELAY_SECONDS)
