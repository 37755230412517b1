"""Which folder of an account is Junk. All that it holds is learned as spam, so a wrong guess junks real mail."""

from typing import NamedTuple

from spamnb.errors import InputError
from spamnb.filtering.accounts.mailbox import INBOX, Mailbox, MailboxError, has_folder
from spamnb.store.imap import KnownFolder


class JunkFolder(NamedTuple):
    name: str
    former_name: str | None = None
    """If it has been renamed since it was remembered."""


def find(mailbox: Mailbox, named: str | None, remembered: KnownFolder | None) -> JunkFolder:
    """Return the folder that its owner has named, or else the server's. Raises MailboxError where that is in doubt."""
    name = mailbox.folder(named) if named else mailbox.junk_folder()
    if name == INBOX:
        raise InputError("the inbox cannot be the Junk folder")
    if named or remembered is None or remembered.name == name:
        return JunkFolder(name)
    if _is_renamed(mailbox, remembered, name):
        return JunkFolder(name, remembered.name)
    if mailbox.is_marked_as_junk(name):
        return JunkFolder(name)
    raise MailboxError(
        f"spam used to go to {remembered.name}, and {name} may be meant for real mail; "
        "name a folder for spam with --junk, or with 'junk' in the accounts file"
    )


def _is_renamed(mailbox: Mailbox, earlier: KnownFolder, folder: str) -> bool:
    """UIDVALIDITY proves nothing on a server that gives the same one to every folder."""
    is_alike = mailbox.uidvalidity(folder) == earlier.uidvalidity != mailbox.uidvalidity(INBOX)
    return is_alike and not has_folder(mailbox, earlier.name)
