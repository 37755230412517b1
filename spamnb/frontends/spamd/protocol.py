"""The spamd protocol: reading a request, and wording a reply."""

import re
import zlib
from typing import IO, NamedTuple

from spamnb.filtering.scoring import Classification
from spamnb.frontends import tagging
from spamnb.labels import VERDICT_HEADER
from spamnb.message import splice

# The sysexits codes that replies carry, and spamd's own for a time-out.
EX_DATAERR, EX_SOFTWARE, EX_TEMPFAIL, EX_PROTOCOL, EX_NOPERM, EX_TIMEOUT = 65, 70, 75, 76, 77, 79

_REQUEST_LINE = re.compile(r"(CHECK|SYMBOLS|REPORT|REPORT_IFSPAM|PROCESS|HEADERS|TELL|PING|SKIP) SPAMC/(\d\.\d)")
_EXIM_ENVELOPE = re.compile(rb"From .*\n(?:X-Envelope-From: <(.*)>\n)?X-Envelope-To: (.*)\n")  # a bounce has no sender
_LINE_BYTES = 4096
_MOST_HEADERS = 50


class Refusal(Exception):
    """The reason goes on the wire and in the log, so it never quotes the client."""

    def __init__(self, code: int, reason: str) -> None:
        super().__init__(reason)
        self.reply = f"SPAMD/1.1 {code} {reason}\r\n".encode("ascii")


class Request(NamedTuple):
    verb: str
    version: float
    headers: dict[str, str]
    message: bytes = b""

    def as_delivered(self) -> bytes:
        """Return the message as the store will have learned its like.

        Exim asks with the envelope in fields of its own, and delivers with it in others.
        """
        envelope = _EXIM_ENVELOPE.match(self.message) if (self.verb, self.version) == ("REPORT", 1.2) else None
        if not envelope:
            return self.message
        sender, recipients = envelope.groups(b"")
        if b", " in recipients:
            # One verdict serves them all, and one's spam must not count against the others. The field stays, with
            # their domains, since it speaks for real mail in a store whose spam came from elsewhere.
            recipients = b", ".join(each.rpartition(b"@")[2] for each in recipients.split(b", "))
        return b"Return-path: <%s>\nEnvelope-to: %s\n%s" % (sender, recipients, self.message[envelope.end() :])


def read_request(stream: IO[bytes], most_bytes: int) -> Request | None:
    """None if the client left without a word, as a health check does."""
    first = stream.readline(_LINE_BYTES)
    if not first:
        return None
    line = _REQUEST_LINE.fullmatch(first.decode("latin-1").strip())
    if not line:
        raise Refusal(EX_PROTOCOL, "Bad request line")
    if line[1] in ("PING", "SKIP"):
        return Request(line[1], float(line[2]), {})
    headers = _read_headers(stream)
    return Request(line[1], float(line[2]), headers, _read_message(stream, headers, most_bytes))


def _read_headers(stream: IO[bytes]) -> dict[str, str]:
    headers: dict[str, str] = {}
    for _ in range(_MOST_HEADERS):
        line = stream.readline(_LINE_BYTES)
        if line in (b"\r\n", b"\n"):
            return headers
        name, colon, value = line.decode("utf-8", "replace").lower().partition(":")
        if not colon or not line.endswith(b"\n"):
            break
        headers[name.strip()] = value.strip()
    raise Refusal(EX_PROTOCOL, "Bad header line")


def _read_message(stream: IO[bytes], headers: dict[str, str], most_bytes: int) -> bytes:
    too_large = Refusal(EX_DATAERR, f"The message is over the limit of {most_bytes} bytes")
    length = headers.get("content-length")
    if length is None:  # the oldest clients just stop sending
        message = stream.read(most_bytes + 1)
    elif not re.fullmatch(r"[0-9]{1,18}", length):
        raise Refusal(EX_PROTOCOL, "Bad Content-length")
    elif int(length) > most_bytes:
        raise too_large
    elif len(message := stream.read(int(length))) < int(length):
        raise Refusal(EX_PROTOCOL, "The message is shorter than its Content-length")
    if "compress" in headers:
        message = _inflated(message, headers["compress"], most_bytes + 1)
    if len(message) > most_bytes:
        raise too_large
    return message


def _inflated(data: bytes, method: str, most_bytes: int) -> bytes:
    inflater = zlib.decompressobj()
    try:
        message = inflater.decompress(data, most_bytes)
    except zlib.error:
        message = b""
    if method != "zlib" or not (inflater.eof or len(message) == most_bytes):
        raise Refusal(EX_PROTOCOL, "The message is not whole zlib data")
    return message


def reply(*headers: str, body: bytes = b"") -> bytes:
    return "\r\n".join(["SPAMD/1.1 0 EX_OK", *headers, "", ""]).encode("ascii") + body


def verdict_reply(request: Request, result: Classification, category: tagging.Fields) -> bytes:
    spam = f"Spam: {result.verdict == 'spam'} ; {tagging.points(result):.1f} / {tagging.REQUIRED_POINTS:.1f}"
    if request.verb == "CHECK":
        return reply(spam)
    body = _body(request, result, category)
    if request.version < 1.3 and request.verb not in ("PROCESS", "HEADERS"):
        return reply(spam, body=body)  # Exim defers the mail if anything comes before Spam
    return reply(f"Content-length: {len(body)}", spam, body=body)


def _body(request: Request, result: Classification, category: tagging.Fields) -> bytes:
    if request.verb == "SYMBOLS":
        return f"SPAMNB_{result.verdict.upper()}".encode()
    if request.verb.startswith("REPORT"):
        is_wanted = request.verb == "REPORT" or result.verdict == "spam"
        return f"{tagging.fields(result)[VERDICT_HEADER]}\n".encode() if is_wanted else b""
    tagged = b"".join(tagging.tagged(request.message, tagging.fields(result, spam_headers=True) | category))
    if request.verb == "PROCESS":
        return tagged
    # spamc adds its own copy of all that follows the first empty line, so the reply must stop exactly there.
    empty_line = splice.EMPTY_LINE.search(request.message)
    return tagged[: len(tagged) - (len(request.message) - empty_line.end())] if empty_line else tagged
