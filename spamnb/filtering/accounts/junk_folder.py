"""Which folder of an account is Junk. All that it holds is learned as spam, so a wrong guess junks real mail."""

from typing import NamedTuple

from spamnb.errors import InputError
from spamnb.filtering.accounts.mailbox import INBOX, Mailbox, MailboxError
from spamnb.message.canonical import Message
from spamnb.store.imap import IN_JUNK, ImapState

_COMPARED = 3  # messages, to know a folder under a new name


class JunkFolder(NamedTuple):
    name: str
    former_names: set[str]
    """Of folders that served as Junk, and that the server no longer has."""


def find(mailbox: Mailbox, state: ImapState, named: str | None) -> JunkFolder:
    """Return the folder that its owner has named, or else the server's. Raises MailboxError where that is in doubt."""
    name = mailbox.folder(named) if named else mailbox.junk_folder()
    if name == INBOX:
        raise InputError("the inbox cannot be the Junk folder")
    used = state.junk_folders()
    gone = {each for each in used if not _exists(mailbox, each)}
    is_guessed = not (named or name in used or mailbox.is_marked_as_junk(name))
    if gone and is_guessed and not _holds_known_junk(mailbox, state, name):
        raise MailboxError(
            f"the folder {min(gone)} has gone, and {name} may hold real mail; create {min(gone)} again, or name a "
            "folder for spam with --junk, or with 'junk' in the accounts file"
        )
    return JunkFolder(name, gone)


def _exists(mailbox: Mailbox, folder: str) -> bool:
    try:
        return mailbox.folder(folder) == folder
    except InputError:
        return False


def _holds_known_junk(mailbox: Mailbox, state: ImapState, folder: str) -> bool:
    """Only the oldest messages count, since newer ones may have been rescued into a folder of real mail."""
    oldest = mailbox.fetch(folder, sorted(mailbox.listing(folder).uids)[:_COMPARED])
    verdicts = state.verdicts([Message(data).copy_digest for _, data in oldest])
    return any(verdict.state in IN_JUNK for verdict in verdicts.values())
