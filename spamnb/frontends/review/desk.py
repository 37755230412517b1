"""What the page remembers between requests, and what each request is about."""

import itertools
import threading
from collections.abc import Mapping
from contextlib import AbstractContextManager
from typing import Generic, NamedTuple, TypeVar

from flask import current_app, request

from spamnb.errors import InputError
from spamnb.filtering import reviewing
from spamnb.filtering.accounts import Account
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.reviewing import Case, Decision
from spamnb.filtering.verdict_log import VerdictLog
from spamnb.frontends.imap import saved
from spamnb.frontends.imap.login import Login
from spamnb.frontends.imap.saved import Profile

DROPPED = "file:"
_Kept = TypeVar("_Kept")


class Recent(Generic[_Kept]):
    """The latest few values, each under a number."""

    def __init__(self, most: int) -> None:
        self._most, self._numbers = most, itertools.count(1)
        self.values: dict[str, _Kept] = {}

    def add(self, value: _Kept) -> str:
        number = next(self._numbers)
        self.values[str(number)] = value
        self.values.pop(str(number - self._most), None)
        return str(number)


class Notice(NamedTuple):
    """What an action did."""

    text: str
    troubles: tuple[str, ...] = ()
    decision: Decision | None = None
    """Until it is undone."""


class Desk:
    def __init__(self, handle: StoreHandle, logins: Mapping[Profile, Login]) -> None:
        self._logins = logins
        self.whole = handle
        """With the user that the command was given, if any."""
        self.notices, self.files = Recent[Notice](200), Recent[Case](5)
        self.one_at_a_time = threading.Lock()

    @property
    def chosen_user(self) -> str | None:
        """Whom the request asks about. There is no choice in a page that was started for one user."""
        return None if self.whole.user else request.args.get("user") or None

    @property
    def handle(self) -> StoreHandle:
        return self.whole.for_user(self.whole.user or self.chosen_user)

    def case(self, name: str) -> Case:
        if not name.startswith(DROPPED):
            return reviewing.named(self.handle, name)
        if case := self.files.values.get(name.removeprefix(DROPPED)):
            return case
        raise InputError("that file is no longer held; choose it again")

    def profiles(self) -> dict[str, Profile]:
        """Return the saved accounts that this page may show, by what the store calls them."""
        user = self.whole.user and VerdictLog.of(self.whole).user
        return {each.key: each for each in saved.load().values() if not user or self._is_of(each, user)}

    def _is_of(self, profile: Profile, user: str) -> bool:
        """An account with no layer of its own is this user's if it has been swept for them."""
        log = VerdictLog.of(profile.handle_of(self.whole))
        return log.user == user and (bool(profile.layer) or profile.key in log.file.distinct("account", user))

    def account(self, key: str) -> AbstractContextManager[Account] | None:
        profile = self.profiles().get(key)
        return profile.opened(self.whole, self._logins.get(profile) or profile.login()) if profile else None


def desk() -> Desk:
    found: Desk = current_app.extensions["desk"]
    return found
