"""Lists of senders: one to a line as in rspamd's maps, or among SpamAssassin's settings."""

import re

from spamnb.errors import InputError
from spamnb.message import charsets

_SETTING = re.compile(r"(?i)(un)?(?:(white|welcome)|black|block)list_(from|auth|from_rcvd|from_dkim|from_spf)")


def entries_in(data: bytes, kind: str) -> list[str]:
    """Return the entries that a file gives for ``allow`` or ``block``. A # starts a comment."""
    lines = list(filter(None, (line.partition("#")[0].strip() for line in charsets.decode(data).splitlines())))
    settings = [(name, words[1:]) for words in map(str.split, lines) if (name := _SETTING.fullmatch(words[0]))]
    entries = [] if settings else [line.strip(",;") for line in lines]
    for name, values in settings:
        if kind == ("allow" if name[2] else "block"):
            named = (
                values[:1] if name[3].lower() in ("from_rcvd", "from_dkim") else values
            )  # a relay or a signer follows
            entries = [each for each in entries if each not in named] + ([] if name[1] else named)
    if not entries:
        raise InputError(f"the file has no sender to {kind}")
    return [entry.replace("*@*.", "*.") for entry in entries]
