"""Sweeping whenever the inbox changes, for as long as we are let run."""

import time
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import NoReturn

from spamnb.errors import StoreError, describe
from spamnb.filtering.accounts.account import Account
from spamnb.filtering.accounts.mailbox import INBOX, Interrupted

_FIRST_DELAY_SECONDS, _LONGEST_DELAY_SECONDS = 1, 300
_REST_SECONDS = 0.5  # a burst of changes makes one sweep


def watch(
    connect: Callable[[], AbstractContextManager[Account]],
    sweep: Callable[[Account], None],
    interval: float,
    warn: Callable[[str], None],
) -> NoReturn:
    has_connected, delay = False, _FIRST_DELAY_SECONDS
    while True:
        try:
            with connect() as account:
                has_connected = True
                while True:
                    sweep(account)
                    account.mailbox.wait(INBOX, interval)
                    delay = _FIRST_DELAY_SECONDS
                    time.sleep(_REST_SECONDS)
        except (Interrupted, StoreError) as error:
            if not has_connected:  # more likely a mistyped host than an outage
                raise
            warn(f"{describe(error)} (trying again in {delay} s)")
            time.sleep(delay)
            delay = min(2 * delay, _LONGEST_DELAY_SECONDS)
