"""Lists of senders: one to a line as in rspamd's maps, or among SpamAssassin's settings."""

from spamnb.errors import InputError
from spamnb.message import charsets

_KINDS = {
    **dict.fromkeys(("whitelist_from", "welcomelist_from", "whitelist_auth", "welcomelist_auth"), "allow"),
    **dict.fromkeys(("blacklist_from", "blocklist_from"), "block"),
}


def entries_in(data: bytes, kind: str) -> list[str]:
    """Return the entries that a file gives for ``allow`` or ``block``. A # starts a comment."""
    lines = list(filter(None, (line.partition("#")[0].strip() for line in charsets.decode(data).splitlines())))
    if settings := [words for words in map(str.split, lines) if words[0].lower() in _KINDS]:
        lines = [entry for name, *entries in settings if _KINDS[name.lower()] == kind for entry in entries]
    if not lines:
        raise InputError(f"the file has no sender to {kind}")
    return [line.strip(",;") for line in lines]
