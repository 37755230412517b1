"""The store and the user that a command is about."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, NamedTuple

import click

from spamnb.cli.output import warn

if TYPE_CHECKING:
    from spamnb.filtering.spam_filter import SpamFilter


class Target(NamedTuple):
    db: str | None
    user: str | None

    def filter(self, read_only: bool = False) -> "SpamFilter":
        from spamnb.filtering.spam_filter import SpamFilter

        return SpamFilter(self.db, user=self.user, read_only=read_only)

    def shared_filter(self) -> "SpamFilter":
        return Target(self.whole_store, None).filter()

    @property
    def whole_store(self) -> str | None:
        """The store, for a command that is not about one user."""
        if self.user is not None:
            raise click.UsageError("this command is about the whole store, so it does not take --for")
        return self.db


@contextmanager
def noting_what_is_made(spam_filter: "SpamFilter") -> Iterator["SpamFilter"]:
    """Use and close a filter, and warn if that made its store or layer, since --db or --for may be mistyped."""
    was_absent = spam_filter.location.is_absent
    with spam_filter:
        was_stranger = spam_filter.user is not None and not spam_filter.people.has_layer()
        yield spam_filter
        if was_stranger and spam_filter.people.has_layer():
            warn(f"{spam_filter.user} had no layer, so this made one; 'spamnb users' lists them")
    if was_absent and not spam_filter.location.is_absent:
        warn(f"there was no store at {spam_filter.location}, so this made one")
