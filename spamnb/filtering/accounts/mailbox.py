"""What filtering asks of a mail server."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple, Protocol

from spamnb.errors import InputError, SpamnbError

INBOX = "INBOX"
ALL = "all"
"""The role of a folder that shows every message, wherever else it is."""
ARCHIVE = "archive"
RUN_AGAIN = "nothing is lost, so run it again"


class MailboxError(SpamnbError):
    """Trying again will not help."""


class Interrupted(MailboxError):
    """Trying again later may help. ``advice`` says so to a person, and ``cause`` is the message without it."""

    def __init__(self, cause: str, advice: str = "") -> None:
        super().__init__(f"{cause}; {advice}" if advice else cause)
        self.cause = cause


class Renumbered(Interrupted):
    """A folder's UIDVALIDITY has changed while we were connected."""

    def __init__(self, folder: str) -> None:
        super().__init__(f"the server has just renumbered {folder}", RUN_AGAIN)


class Listing(NamedTuple):
    uidvalidity: int
    uids: set[int]
    deleted: set[int]
    """Flagged for deletion, which to their owner means gone."""
    unread: set[int]
    valued: set[int]
    """Answered or flagged."""
    junk: set[int]
    not_junk: set[int]
    """Those with the keyword $Junk, and those with $NotJunk or NotJunk."""
    moved: set[int]
    """Marked by a sweep, which may have been another store's."""


class Fetched(NamedTuple):
    uid: int
    data: bytes


class Mailbox(Protocol):
    """One account's folders. Any method may raise MailboxError. A folder is listed before its UIDs are used."""

    account: str
    """What the store calls it."""
    address: str
    passed_over: set[str]
    """Words for each message that could not be had or read."""

    def folder(self, wanted: str, create: bool = False) -> str:
        """Return the server's name for a folder, or raise InputError."""

    def junk_folders(self) -> list[str]:
        """Return the folders that the server marks as for spam, and then those whose names suggest it."""

    def is_marked_as_junk(self, folder: str) -> bool:
        """Return whether the server says that a folder is for spam, as against its name suggesting so."""

    def special_folders(self) -> dict[str, str]:
        """Return the folders that have a role, by the roles of ``sources.folders``, ``ALL`` and ``ARCHIVE``."""

    def fingerprint(self, folder: str) -> str:
        """Return what is the same for as long as a folder is, without listing its messages."""

    def listing(self, folder: str) -> Listing:
        """Return what a folder holds now."""

    def fetch(self, folder: str, uids: Iterable[int]) -> Iterator[Fetched]:
        """Yield messages in order, marking none as read. What has gone, or cannot be fetched, is left out."""

    def uidvalidity(self, folder: str) -> int:
        """Return the number that stays the same for as long as a folder's UIDs do."""

    def next_uid(self, folder: str) -> int:
        """Return the least UID that a message can get by arriving in a folder from now on."""

    def move(self, folder: str, uids: Sequence[int], destination: str) -> None:
        """Move messages. If this is cut short they may be in both folders, but never in neither."""

    def keeps_marks(self) -> bool:
        """Return whether ``mark_as_moved`` does anything on this server."""

    def mark_as_moved(self, folder: str, uids: Sequence[int]) -> None:
        """Mark messages that a sweep is about to move, so that any store can tell that from its owner's act."""

    def remove_copied(self, folder: str, uids: Sequence[int]) -> None:
        """Finish a move whose copies are known to exist."""

    def flag(self, folder: str, uids: Sequence[int]) -> None:
        """Flag messages for their owner's attention."""

    def wait(self, folder: str, seconds: float) -> None:
        """Return on news of a folder, or after ``seconds``. Mail that came since its last fingerprint is news."""


def has_folder(mailbox: Mailbox, name: str) -> bool:
    try:
        return mailbox.folder(name) == name
    except InputError:
        return False
