"""Files that must not be taken for one message, each with words that complete "This file is ..."."""

import codecs
import re

from spamnb.message import splice
from spamnb.sources import mbox, streams, trees

_NOT_MAIL = {
    rb"\x89PNG|\xff\xd8\xff|GIF8[79]a|RIFF....WEBP|II\*\0|MM\0\*|....ftyp(?:heic|avif)": "a picture, not mail",
    rb"%PDF-": "a PDF, not mail",
    rb"\xd0\xcf\x11\xe0|!BDN": "an Outlook or Office file; export the mail as .eml or mbox",
    rb"(?!\xff\xfe|\xfe\xff|[!-9;-~]+:|From )[^\0]{0,512}\0": "binary data, not mail",
}
_OTHER_MAILBOXES = {b"\1\1\1\1": "MMDF", b"BABYL OPTIONS:": "Babyl"}
_FIELD = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:>From .*\n)?[!-9;-~]+[ \t]?:")
_BOUNDARY = re.compile(rb'(?i)boundary="?([^";\r\n]+)')
_NEXT_HEADER = re.compile(rb"\n\r?\nFrom [^\n]{0,300}\d:\d\d[^\n]*\n(?:[!-9;-~]+:.*\n(?>[ \t].*\n)*+){2}")


def kind_of(data: bytes) -> str | None:
    """Return what these bytes are, if they cannot be mail as they stand."""
    if not data or data.isspace():
        return "empty"
    if streams.decompressor(data) or trees.is_archive(data):
        return "compressed or an archive; unpack it, or give it by its path"
    if data.startswith(b"From ") and b"\n" not in data and b"\r\rFrom " in data:
        return "an mbox whose lines end in CR alone; convert it with: tr '\\r' '\\n'"
    return next((what for magic, what in _NOT_MAIL.items() if re.match(magic, data, re.S)), None)


def kind_of_mailbox(name: str, data: bytes) -> str | None:
    """Return what a file is, if it holds several messages in a form that is not split."""
    for magic, format in _OTHER_MAILBOXES.items():
        if data.startswith(magic):
            return f"a mailbox in {format} format; convert it to an mbox"
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        is_mbox = mbox.holds_several(data.decode("utf-16", "replace").encode())
        return "an mbox in UTF-16; convert it with: iconv -f UTF-16 -t UTF-8" if is_mbox else None
    if (line := mbox.line_of_first_separator(data)) and (name.lower().endswith(".mbox") or not _quotes_mbox(data)):
        return f"an mbox with a damaged start; use a copy that starts with the message at line {line}"
    return None


def _quotes_mbox(data: bytes) -> bool:
    """Whether this is one message, with an mbox in a MIME part or a line that only looks like a separator."""
    if not _FIELD.match(data):
        return False
    start, stop = splice.header_span(data)
    boundary = _BOUNDARY.search(data, start, stop)
    return not _NEXT_HEADER.search(data, max(data.rfind(b"--%s--" % boundary[1]), 0) if boundary else 0)
