"""A message under review, from the log, the store or a file."""

from collections.abc import Sequence
from typing import NamedTuple

from spamnb.errors import InputError
from spamnb.filtering import mail
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.mail import Mail, TokenizedMessage, tokens_of
from spamnb.filtering.scoring.sender_rules import addresses_in
from spamnb.filtering.verdict_log import LOGGED, Entry, VerdictLog
from spamnb.labels import SPAM
from spamnb.message.canonical import Message
from spamnb.sources.items import Item, Skipped
from spamnb.store import imap


class Copy(NamedTuple):
    """A message as it lies in an IMAP account."""

    account: str
    digest: str
    is_junk: bool
    """As far as is known before the review."""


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
    copies: Sequence[Copy] = ()


def named(handle: StoreHandle, name: str) -> Case:
    """Return the message called ``log:ID`` or ``stored:DIGEST``. Raises InputError for any other name, or a path."""
    found = next(mail.read(handle, [name])) if mail.is_name(name) else None
    if not isinstance(found, TokenizedMessage):
        raise InputError("that message is no longer in the log or the store")
    if name.startswith(LOGGED) and (logged := VerdictLog.of(handle).find(int(name.removeprefix(LOGGED)))):
        entry, content = logged
        address = _address(Message(b"From: %s\n\n" % content.raw_sender.strip()))
        copies = (
            [Copy(entry.account, entry.copy_digest, (entry.label or entry.verdict) == SPAM)] if entry.account else []
        )
        return Case(found, entry.user or None, entry.sender, entry.subject, address, entry, copies)
    if found.subject is not None:
        return Case(found, handle.user, found.sender or "", found.subject)
    # Of mail that a release learned, the store has only the words.
    tagged = (token.partition(":") for token in tokens_of(found))
    return Case(
        found, handle.user, "", " ".join(word for tag, _, word in tagged if tag == "subject" and word.isalnum())
    )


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


def located(handle: StoreHandle, case: Case) -> Case:
    """Return a case that is not from the log, with the copies of it that IMAP accounts are known to hold."""
    if case.entry or handle.location.is_absent:
        return case
    with handle.reading() as store:
        found = imap.copies_of(store.connection, mail.digests_of(case.mail), case.mail.source)
    return case._replace(copies=[Copy(*each) for each in found])


def _address(message: Message) -> str | None:
    found = addresses_in(message, "from")
    return found[0] if len(found) == 1 else None
