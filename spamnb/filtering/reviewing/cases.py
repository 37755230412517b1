"""A message under review, from the log, the store or a file."""

from typing import NamedTuple

from spamnb.errors import InputError, printable
from spamnb.filtering import mail
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.mail import Mail, TokenizedMessage, tokens_of
from spamnb.filtering.scoring.sender_rules import addresses_in
from spamnb.filtering.verdict_log import LOGGED, Entry, VerdictLog
from spamnb.message.canonical import Message
from spamnb.sources.items import Item, Skipped


class Case(NamedTuple):
    """A message under review."""

    mail: Mail
    user: str | None
    """Whose layer judges and learns it."""
    sender: str
    subject: str
    address: str | None = None
    """The sender's, if there is exactly one."""
    entry: Entry | None = None


def named(handle: StoreHandle, name: str) -> Case:
    """Return the message called ``log:ID`` or ``stored:DIGEST``. Raises InputError for any other name, or a path."""
    found = next(mail.read(handle, [name])) if mail.is_name(name) else None
    if not isinstance(found, TokenizedMessage):
        raise InputError("that message is no longer in the log or the store")
    if name.startswith(LOGGED) and (logged := VerdictLog.of(handle).find(int(name.removeprefix(LOGGED)))):
        entry, content = logged
        address = _address(Message(b"From: %s\n\n" % content.raw_sender.strip()))
        return Case(found, entry.user or None, entry.sender, entry.subject, address, entry)
    # The store keeps no header, only its words.
    tagged = [printable(token).partition(":") for token in tokens_of(found)]
    sender, subject = (" · ".join(word for tag, _, word in tagged if tag == wanted) for wanted in ("from", "subject"))
    return Case(found, handle.user, sender, subject)


def in_file(handle: StoreHandle, path: str, source: str) -> Case:
    """Return the one message in a file, to be remembered as from ``source``. Raises InputError unless there is one."""
    items = mail.read(handle, [path])
    first, second = next(items, None), next(items, None)
    if not isinstance(first, Item):
        raise InputError(f"{source}: {first.reason if isinstance(first, Skipped) else 'it has no mail'}")
    if second:
        raise InputError(f"{source} holds more than one message; give it to 'spamnb classify' or 'spamnb train'")
    message = Message(data := first.data.lstrip(b"\r\n"))
    if not message.fields:
        raise InputError(f"{source} has no mail header; save the message from your mail program as an .eml file")
    sender, subject = map(message.shown, ("from", "subject"))
    return Case(Item(source, data), handle.user, sender, subject, _address(message))


def _address(message: Message) -> str | None:
    found = addresses_in(message, "from")
    return found[0] if len(found) == 1 else None
