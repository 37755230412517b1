"""Messages that their owner has deleted or moved, and that a mail program has only marked so far.

A sender can write the same header fields, so each is believed only as its own program writes it, and where.
"""

import re

_THUNDERBIRD_SEPARATOR = re.compile(rb"From (?:- |\s*\n)")
_MOZILLA_STATUS = re.compile(
    rb"From .*\n(?:(?:>+From |X-Account-Key:|X-UIDL:).*\n)*"
    rb"X-Mozilla-Status: ([0-9A-Fa-f]{4})\r?\n(?:X-Mozilla-Status2: ([0-9A-Fa-f]{8})\r?\n)?"
)
_EXPUNGED, _IMAP_DELETED = 0x0008, 0x00200000
_HEADER_END = re.compile(rb"\n\r?\n")
_BOOKKEEPING = (b"Status:", b"X-Status:", b"X-Keywords:", b"X-UID:", b"X-Evolution", b"Content-Length:", b"Lines:")
_X_STATUS = re.compile(rb"X-Status: [AFT]*D[AFT]*")
_STATUS = re.compile(rb"Status:(?: [RO]+)?|X-UID: \d+")
_EVOLUTION = re.compile(rb"X-Evolution: [0-9a-f]{8}-([0-9a-f]{4})(?:;.*)?")
_EVOLUTION_DELETED = 0x2
_MAILDIR_OR_MH = re.compile(r"(?:^|[/\\])(?:cur[/\\][^/\\]+[:;!]2,[A-Z]*T[A-Za-z]*|[,#]\d+)$")
_EMLX_FLAGS = re.compile(rb"<key>flags</key>\s*<integer>(\d{1,20})</integer>")
_EMLX_DELETED = 0x2


def in_mbox(raw: bytes, has_thunderbird_index: bool) -> bool:
    """Return whether a message from an mbox, with its ``From`` line, is marked as deleted."""
    if has_thunderbird_index or _THUNDERBIRD_SEPARATOR.match(raw):
        if status := _MOZILLA_STATUS.match(raw):
            return bool(int(status[1], 16) & _EXPUNGED or int(status[2] or b"0", 16) & _IMAP_DELETED)
        return False
    end = _HEADER_END.search(raw)
    header = raw[: end.start()] if end else raw
    if b"X-Status: " not in header and b"X-Evolution: " not in header:
        return False
    lines = [line.rstrip() for line in header.split(b"\n")[1:]]
    # No sender can write above the first Received. Mail programs also append to the header, Status among the rest.
    above = lines[: next((at for at, line in enumerate(lines) if line.lower().startswith(b"received:")), 0)]
    appended = lines[max((at + 1 for at, line in enumerate(lines) if not line.startswith(_BOOKKEEPING)), default=0) :]
    if any(map(_X_STATUS.fullmatch, above + appended * any(map(_STATUS.fullmatch, appended)))):
        return True
    marks = filter(None, map(_EVOLUTION.fullmatch, above + appended))
    return any(int(mark[1], 16) & _EVOLUTION_DELETED for mark in marks)


def by_name(path: str) -> bool:
    """Return whether a file has Maildir's flag T, or the prefix that MH gives to what it removes."""
    return _MAILDIR_OR_MH.search(path) is not None


def in_emlx(property_list: bytes) -> bool:
    """Return whether the property list that follows a message in an .emlx file marks it as deleted."""
    flags = _EMLX_FLAGS.search(property_list)
    return flags is not None and bool(int(flags[1]) & _EMLX_DELETED)
