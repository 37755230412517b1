"""What the name of a folder says about the mail in it. Nothing here guesses."""

import os
import re
import unicodedata
from functools import cache, lru_cache
from itertools import filterfalse

from spamnb.errors import as_typed
from spamnb.labels import HAM, SPAM

LEFT_OUT = "left out"
"""Mail that its owner has not judged, or wrote: Trash holds both classes, and Sent was never received."""

INBOX, JUNK, TRASH, SENT, DRAFTS, RECEIVED = "inbox", "junk", "trash", "sent", "drafts", "received"
LABEL_OF_ROLE = {INBOX: HAM, HAM: HAM, JUNK: SPAM, SPAM: SPAM, TRASH: LEFT_OUT, SENT: LEFT_OUT, DRAFTS: LEFT_OUT}

# The table's other words, such as Bulk and Bin, mean something only as a whole name.
_TELLING_WORDS = re.compile(r"(?i)(?<![^\W_])(?:(?:no[nt][\W_])?(?:spam|junk)|ham|trash)(?![^\W\d_])")
_QUALIFIERS = {"easy", "hard", "e", "mail", "email", "emails", "messages", "items", "folder", "train", "test"}
_CONTAINER_SUFFIXES = r"(?i)(?:\.(?:mbox|mbx|sbd|tar|tgz|zip|gz|bz2|xz|zst))+$"
# Servers put every other folder below these, and sync tools join the levels with whatever a file name can hold.
_NAMESPACE = r"(?i)^\.?(?:\[?(?:gmail|google mail)\]?|inbox)[\W_]+(?=\w)"


@cache
def names_by_role() -> dict[str, list[str]]:
    """Return the table in folder_names.toml."""
    import tomllib

    with open(os.path.join(os.path.dirname(__file__), "folder_names.toml"), "rb") as file:
        return tomllib.load(file)


@cache
def _roles() -> dict[str, str]:
    return {_key(name): role for role, names in names_by_role().items() for name in names}


def _key(name: str) -> str:
    plain = "".join(filterfalse(unicodedata.combining, unicodedata.normalize("NFKD", name)))
    words = re.findall(r"[^\W\d_]+", re.sub(r"\d+s\b", "", plain.casefold()))
    return re.sub("^(?:easy|hard)(?=ham)", "", "".join(word for word in words if word not in _QUALIFIERS))


def role_of(name: str) -> str | None:
    """Return the role in folder_names.toml of exactly this folder or label, or None.

    >>> [role_of(name) for name in ("INBOX.Junk", "[Gmail]/Corbeille", "&BCEEPwQwBDw-", "Junk/2024 taxes")]
    ['junk', 'trash', 'junk', None]
    """
    name = decoded(name)
    return _roles().get(_key(name)) or _roles().get(_key(re.sub(_NAMESPACE, "", name)))


def bare_name(file_name: str) -> str:
    """Return a mailbox file's name less such endings as .mbox.gz."""
    return re.sub(_CONTAINER_SUFFIXES, "", file_name)


@lru_cache(maxsize=1024)
def of_folder(name: str) -> str | None:
    """Return ``ham``, ``spam``, ``LEFT_OUT``, or None where the name does not say. It may hold a whole path.

    >>> [of_folder(name) for name in ("easy_ham_2", "Junk E-mail", ".INBOX.Junk.Old", "not-spam", "spam-or-ham")]
    ['ham', 'spam', 'spam', 'ham', None]
    """
    name = bare_name(name)
    if role := role_of(name):
        return LABEL_OF_ROLE.get(role)
    levels = re.split(r"[./\\^]", re.sub(_NAMESPACE, "", decoded(name)))
    said = [LABEL_OF_ROLE.get(role_of(level) or "") for level in levels] if len(levels) > 1 else []
    return LEFT_OUT if LEFT_OUT in said else next(filter(None, reversed(said)), None)


def hinted_by(name: str) -> str | None:
    """Return what the words of a name suggest: ``ham``, ``spam``, ``trash`` or None. It is fit only for a warning.

    >>> [hinted_by(name) for name in ("Old Spam", "Deleted Items", "not spam yet", "Spam and Trash", "Bulk orders")]
    ['spam', 'trash', 'ham', None, None]
    """
    if (label := of_folder(name)) in (HAM, SPAM):
        return label
    if role_of(bare_name(name)) == TRASH:
        return TRASH
    phrases = _TELLING_WORDS.findall(decoded(name))
    hints = {TRASH if role_of(phrase) == TRASH else of_folder(phrase) for phrase in phrases}
    return hints.pop() if len(hints) == 1 else None


def decoded(name: str) -> str:
    """Undo IMAP's modified UTF-7 (RFC 3501), and the escapes of bytes that the locale could not read."""

    def run(match: re.Match[str]) -> str:
        return f"+{match[1].replace(',', '/')}-".encode().decode("utf-7", "replace") if match[1] else "&"

    return re.sub(r"&([A-Za-z0-9+,]*)-", run, as_typed(name))
