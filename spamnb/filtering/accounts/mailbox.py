"""What filtering asks of a mail server."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from spamnb.errors import SpamnbError

INBOX = "INBOX"


class MailboxError(SpamnbError):
    """Trying again will not help."""


class Interrupted(MailboxError):
    """Trying again later may help."""


class Listing(NamedTuple):
    uidvalidity: int
    uids: set[int]
    deleted: set[int]
    """Flagged for deletion, which to their owner means gone."""
    unread: set[int]


class Fetched(NamedTuple):
    uid: int
    data: bytes
    is_marked_not_junk: bool


class Mailbox(Protocol):
    """One account's folders. Any method may raise MailboxError. A folder is listed before its UIDs are used."""

    @property
    def account(self) -> str:
        """What the store calls it."""

    def folder(self, wanted: str, create: bool = False) -> str:
        """Return the server's name for a folder, or raise InputError."""

    def junk_folder(self) -> str:
        """Return the folder that the server has for spam."""

    def listing(self, folder: str) -> Listing:
        """Return what a folder holds now."""

    def fetch(self, folder: str, uids: Iterable[int]) -> Iterator[Fetched]:
        """Yield messages in order, marking none as read. What has gone since the listing is left out."""

    def next_uid(self, folder: str) -> int:
        """Return the least UID that a message can get by arriving in a folder from now on."""

    def move(self, folder: str, uids: Sequence[int], destination: str) -> None:
        """Move messages. If this is cut short they may be in both folders, but never in neither."""

    def remove_copied(self, folder: str, uids: Sequence[int]) -> None:
        """Finish a move whose copies are known to exist."""

    def flag(self, folder: str, uids: Sequence[int]) -> None:
        """Flag messages for their owner's attention."""

    def wait(self, folder: str, seconds: float) -> None:
        """Return when the folder changes, if the server can tell, and at the latest after ``seconds``."""
