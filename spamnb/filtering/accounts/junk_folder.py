"""Which folder of an account is Junk. All that it holds is learned as spam, so a wrong guess junks real mail."""

from typing import NamedTuple

from spamnb import names
from spamnb.errors import InputError
from spamnb.filtering.accounts.mailbox import INBOX, Mailbox, MailboxError, has_folder
from spamnb.store.imap import KnownFolder


class JunkFolder(NamedTuple):
    name: str
    former_name: str | None = None
    """If it has been renamed since it was remembered."""


def find(mailbox: Mailbox, named: str | None, remembered: KnownFolder | None) -> JunkFolder:
    """Return the folder that its owner has named, or else the server's. Raises MailboxError where that is in doubt."""
    name = mailbox.folder(named) if named else _servers(mailbox, remembered)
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


def _servers(mailbox: Mailbox, remembered: KnownFolder | None) -> str:
    found = mailbox.junk_folders()
    found = list(filter(mailbox.is_marked_as_junk, found)) or found
    if remembered and len(found) > 1:
        same = [name for name in found if mailbox.uidvalidity(name) == remembered.uidvalidity]
        if known := same if len(same) == 1 else [name for name in found if name == remembered.name]:
            return known[0]
    if len(found) > 1 and not all(map(_is_plainly_junk, found)):
        raise MailboxError(f"the server has more than one folder for Junk; name one with --junk: {names.listed(found)}")
    return found[0]


def others(mailbox: Mailbox, junk: str) -> list[str]:
    """Return the other folders that hold spam, as where a mail program has made a Junk beside the server's Spam."""
    found = (name for name in mailbox.junk_folders() if name != junk)
    return [name for name in found if mailbox.is_marked_as_junk(name) or _is_plainly_junk(name)]


def _is_plainly_junk(name: str) -> bool:
    """Of the usual names for Junk, people give only these to newsletters too."""
    return "bulk" not in name.lower()


def _is_renamed(mailbox: Mailbox, earlier: KnownFolder, folder: str) -> bool:
    """UIDVALIDITY proves nothing on a server that gives the same one to every folder."""
    is_alike = mailbox.uidvalidity(folder) == earlier.uidvalidity != mailbox.uidvalidity(INBOX)
    return is_alike and not has_folder(mailbox, earlier.name)
