"""What the name of a folder, or Gmail's labels, say about the mail in it. Nothing here guesses."""

import re
from functools import lru_cache

from spamnb.labels import HAM, SPAM
from spamnb.message import headers

LEFT_OUT = "left out"
"""Mail that its owner has not judged, or wrote: Trash holds both classes, and Sent was never received."""

_NAMES = {
    **dict.fromkeys(("ham", "hams", "inbox", "good", "legit", "legitimate", "easyham", "hardham"), HAM),
    **dict.fromkeys(("notspam", "nonspam", "nospam", "notjunk", "nonjunk"), HAM),
    **dict.fromkeys(("spam", "spams", "junk", "junkmail"), SPAM),
    **dict.fromkeys(("trash", "bin", "deleted", "sent", "drafts", "draft", "outbox", "unsent"), LEFT_OUT),
    **dict.fromkeys(("templates", "chat", "chats"), LEFT_OUT),
}
_QUALIFIERS = {"easy", "hard", "e", "mail", "email", "emails", "messages", "items", "folder", "train", "test"}
# Google writes the field above Received; one below that is the sender's. "From - " marks mail that Thunderbird has
# filed since, where the folder is the newer word.
_GMAIL_LABELS = re.compile(rb"From (?!- ).*\n(?:(?!Received:|\r\n).+\n)*?X-Gmail-Labels:(.*(?:\n[ \t].*)*)", re.I)
_CONTAINER_SUFFIXES = re.compile(r"(?:\.(?:mbox|mbx|sbd|tar|tgz|zip|gz|bz2|xz))+$")


@lru_cache(maxsize=1024)
def of_folder(name: str) -> str | None:
    """``ham``, ``spam``, ``LEFT_OUT``, or None where the name does not say.

    >>> [of_folder(name) for name in ("easy_ham_2", "Junk E-mail", ".INBOX.Junk", "not-spam", "spam-or-ham")]
    ['ham', 'spam', 'spam', 'ham', None]
    """
    name = _CONTAINER_SUFFIXES.sub("", name.lower())
    if name.startswith("."):  # Maildir++ writes a whole path in one name; .INBOX is only its prefix there
        levels = name.removeprefix(".inbox.").split(".")
        return next(filter(None, map(of_folder, reversed(levels))), None)
    words = re.findall(r"[^\W\d_]+", re.sub(r"\d+s\b", "", name))
    return _NAMES.get("".join(word for word in words if word not in _QUALIFIERS))


def of_gmail_message(raw: bytes) -> str | None:
    """The label of a message in a Google Takeout mbox, or None for any other."""
    match = _GMAIL_LABELS.match(raw, 0, 8192)
    if not match:
        return None
    names = {name.strip(' "').lower() for name in headers.decode_value(b" ".join(match[1].split())).split(",")}
    if names & {"trash", "bin", "sent", "drafts", "draft", "chat", "chats"}:
        return LEFT_OUT
    if "spam" in names:
        return SPAM
    # Gmail names its labels in the account's language. Without an English one, Trash could pass for ham.
    english = names & {"inbox", "archived", "opened", "unread", "important", "starred"}
    return HAM if english or any(name.startswith("category ") for name in names) else None
