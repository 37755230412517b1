"""The store and the user that a command is about."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import TYPE_CHECKING, NamedTuple

import click

from spamnb.cli.output import warn
from spamnb.errors import SpamnbError

if TYPE_CHECKING:
    from spamnb.filtering.handle import StoreHandle


class Target(NamedTuple):
    db: str | None
    user: str | None

    def handle(self, read_only: bool = False) -> "StoreHandle":
        from spamnb.filtering.handle import StoreHandle

        return StoreHandle(self.db, user=self.user, read_only=read_only)

    def shared_handle(self) -> "StoreHandle":
        return Target(self.whole_store, None).handle()

    @property
    def whole_store(self) -> str | None:
        """The store, for a command that is not about one user."""
        if self.user is not None:
            raise click.UsageError("this command is about the whole store, so it does not take --for")
        return self.db


def store_of_accounts() -> str | None:
    """With no store named, and none in the usual place, return the one that the saved IMAP accounts share."""
    if os.environ.get("SPAMNB_DB"):
        return None
    with suppress(SpamnbError, OSError), Target(None, None).handle() as usual:
        if usual.location.is_absent:
            from spamnb.frontends.imap import saved

            stores = {profile.store for profile in saved.load().values()}
            return stores.pop() if len(stores) == 1 else None
    return None


@contextmanager
def noting_what_is_made(handle: "StoreHandle") -> Iterator["StoreHandle"]:
    """Use and close a handle, and warn if that made its store or layer, since --db or --for may be mistyped."""
    from spamnb.filtering import users

    was_absent = handle.location.is_absent
    with handle:
        was_stranger = handle.user is not None and not users.has_layer(handle)
        yield handle
        if was_stranger and users.has_layer(handle):
            warn(f"{handle.user} had no layer, so this made one; 'spamnb users' lists them")
    if was_absent and not handle.location.is_absent:
        warn(f"there was no store at {handle.location}, so this made one")
