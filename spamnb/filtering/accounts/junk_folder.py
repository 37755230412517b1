"""Which folder of an account is Junk. All that it holds is learned as spam, so a wrong guess junks real mail."""

from contextlib import suppress
from typing import NamedTuple

from spamnb.errors import InputError
from spamnb.filtering.accounts.mailbox import INBOX, Mailbox, MailboxError
from spamnb.store.imap import KnownFolder


class JunkFolder(NamedTuple):
    name: str
    former_name: str | None = None
    """Of the folder that last served as Junk, if the server no longer has it."""


def find(mailbox: Mailbox, named: str | None, last: KnownFolder | None) -> JunkFolder:
    """Return the folder that its owner has named, or else the server's. Raises MailboxError where that is in doubt."""
    name = mailbox.folder(named) if named else mailbox.junk_folder()
    if name == INBOX:
        raise InputError("the inbox cannot be the Junk folder")
    if last is None or _exists(mailbox, last.name):
        return JunkFolder(name)
    if not (named or mailbox.is_marked_as_junk(name) or _is_renamed(mailbox, last, name)):
        raise MailboxError(
            f"the folder {last.name} has gone, and {name} may be meant for real mail; create {last.name} again, or "
            "name a folder for spam with --junk, or with 'junk' in the accounts file"
        )
    return JunkFolder(name, last.name)


def _exists(mailbox: Mailbox, folder: str) -> bool:
    with suppress(InputError):
        return mailbox.folder(folder) == folder
    return False


def _is_renamed(mailbox: Mailbox, earlier: KnownFolder, folder: str) -> bool:
    """UIDVALIDITY proves nothing on a server that gives the same one to every folder."""
    return mailbox.listing(folder).uidvalidity == earlier.uidvalidity != mailbox.listing(INBOX).uidvalidity
