"""The labels that providers write into an export of a whole account."""

import json
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import NamedTuple

from spamnb.labels import HAM, SPAM
from spamnb.message import headers
from spamnb.sources import folders
from spamnb.sources.folders import LEFT_OUT

# Google writes the field above Received; one below that is the sender's. "From - " marks mail that Thunderbird has
# filed since, where the folder is the newer word.
_GMAIL_LABELS = re.compile(rb"From (?!- ).*\n(?:(?!Received:|\r\n).+\n)*?X-Gmail-Labels:(.*(?:\n[ \t].*)*)", re.I)
_GMAIL_LABEL = re.compile(r' ?"[^"]*"|[^,]+')
_GMAIL_CATEGORY = re.compile(r"(?i)(?:categor[yií]a?|catégorie|categorie|kategori[ea]?|категория)\b")
_GMAILS_OWN = re.compile(r"(?i)(?:opened|unread|important|starred|snoozed)$|imap_")
_USERS_OWN = re.compile(r"(?i)[\d,]|\bbulk\b")  # none of Gmail's own labels has these; Bulk is Yahoo's name for Junk
# Proton's system labels: Trash, Sent and Drafts; Spam; Inbox and Archive.
_PROTON_LABELS = {LEFT_OUT: {"3", "7", "8"}, SPAM: {"4"}, HAM: {"0", "6"}}
PROTON_METADATA = ".metadata.json"
"""Takes the place of ``.eml`` in the name of a message's side file."""


class GmailLabels(NamedTuple):
    names: list[str]

    @classmethod
    def of(cls, raw: bytes) -> "GmailLabels":
        """Read the labels of a message in a Google Takeout mbox. Any other message has none."""
        match = _GMAIL_LABELS.match(raw, 0, 8192)
        text = headers.decode_value(b" ".join(match[1].split())) if match else ""
        return cls([name.strip(' "') for name in _GMAIL_LABEL.findall(text)])

    @property
    def label(self) -> str | None:
        """``ham``, ``spam`` or ``LEFT_OUT``. None in an unknown language, where Trash could pass for ham."""
        roles = {folders.role_of(name) for name in self.names if not _USERS_OWN.search(name)}
        if roles & {folders.TRASH, folders.SENT, folders.DRAFTS}:
            return LEFT_OUT
        if folders.JUNK in roles and folders.INBOX not in roles:  # beside the inbox, it is a label of the user's
            return SPAM
        is_received = roles & {folders.INBOX, folders.RECEIVED} or any(map(_GMAIL_CATEGORY.match, self.names))
        return HAM if is_received else None

    @property
    def category(self) -> str | None:
        """The first label that the user made, or else the inbox's if it is there."""
        roles = {name: folders.role_of(name) for name in self.names if not _GMAIL_CATEGORY.match(name)}
        own = (name for name, role in roles.items() if not role and not _GMAILS_OWN.match(name))
        return next(own, "INBOX" if folders.INBOX in roles.values() else None)


def is_in_unknown_language(messages: Iterable[bytes]) -> bool:
    """Return whether these come from Google Takeout, and none has a label that is known to mean received mail."""
    found = [labels for labels in map(GmailLabels.of, messages) if labels.names]
    return bool(found) and all(labels.label != HAM for labels in found)


def proton_label(metadata: bytes) -> str | None:
    """Return what the side file of a message in Proton's export says: ``ham``, ``spam``, ``LEFT_OUT`` or None."""
    with suppress(ValueError, KeyError, TypeError, RecursionError):
        found = set(json.loads(metadata)["Payload"]["LabelIDs"])
        return next((label for label, identifiers in _PROTON_LABELS.items() if found & identifiers), None)
    return None
