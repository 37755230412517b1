"""Adding header fields to raw mail without touching any other byte.

Parsing a message and writing it back changes about half of real mail, which breaks DKIM. The delivery hook imports
this module before anything that could be missing, so it uses the standard library alone.
"""

import re
from collections.abc import Iterable, Mapping

_ENVELOPE = re.compile(rb"From (?![ \t]*:)[^\n]*\n")
# A lone CR LF among LF lines is no end of the header to procmail, so a forged field could hide below one.
EMPTY_LINE = re.compile(rb"\n\n|\r\n\r\n")
_LEADING_CONTINUATIONS = re.compile(rb"(?>[ \t][^\n]*\n)*+")


def header_span(raw: bytes) -> tuple[int, int]:
    """Where the header lines start and stop: after an mbox ``From`` line, and before the empty line."""
    envelope = _ENVELOPE.match(raw)
    start = envelope.end() if envelope else 0
    if raw.startswith((b"\n", b"\r\n"), start):
        return start, start
    empty = EMPTY_LINE.search(raw, start)
    return start, (empty.start() + empty.end()) // 2 if empty else len(raw)


def with_fields(raw: bytes, fields: Mapping[str, str], also_remove: Iterable[str] = ()) -> list[bytes | memoryview]:
    """The pieces of ``raw`` with ``fields`` at the top of its header, and no other field of those names.

    >>> b"".join(with_fields(b"x-verdict: forged\\r\\nTo: me\\r\\n\\r\\nHi", {"X-Verdict": "spam"}))
    b'X-Verdict: spam\\r\\nTo: me\\r\\n\\r\\nHi'
    """
    start, stop = header_span(raw)
    first_line = raw[start : raw.find(b"\n", start) + 1]
    newline = "\r\n" if first_line.endswith(b"\r\n") else "\n"
    added = "".join(f"{name}: {value}{newline}" for name, value in fields.items()).encode("ascii")

    # An indented first line would become a part of our field, so ours goes below it.
    indented = _LEADING_CONTINUATIONS.match(raw, start, stop)
    start = indented.end() if indented else start
    names = b"|".join(re.escape(name).encode() for name in (*fields, *also_remove))
    forged = re.compile(rb"^(?:%s)[ \t]*:[^\n]*(?>\n[ \t][^\n]*)*+\n?" % names, re.I | re.M)
    whole = memoryview(raw)
    return [whole[:start], added, forged.sub(b"", raw[start:stop]), whole[stop:]]
