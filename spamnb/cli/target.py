"""The store and the user that a command is about."""

from typing import TYPE_CHECKING, NamedTuple

import click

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
