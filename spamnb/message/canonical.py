"""A message in its canonical form: what the sender sent, less what mailboxes and filters added since.

Both the digest and the tokens come from this form, so two copies that count as one message teach the same thing.
"""

import codecs
import re
from functools import cached_property, lru_cache
from itertools import islice, pairwise
from typing import NamedTuple

from spamnb.errors import InputError, printable
from spamnb.message import headers, limits
from spamnb.message.headers import Field
from spamnb.message.mime import Part

# These echo a verdict or a reader's actions. A model that saw them would learn the label and not the mail.
_ADDED_AFTER_DELIVERY = re.compile(
    r"x-(?:spam|bogosity|rspamd|virus|uid|imap|mozilla|gmail-labels|gm-thrid|keywords|status|label|evolution|kmail"
    r"|dspam|crm114|amavis|account-key|(?:.*-)?mailscanner|microsoft-antispam|forefront-antispam"
    r"|ms-exchange-organization-(?:scl|pcl)|icl-score|apple-(?:action|movetofolder)|suspected-spam)"
    r"|(?:status|content-length|lines|delivery-date)$"
)
# What sync tools add to their own copy of a message.
_ADDED_BY_SYNC = re.compile(r"x-(?:tuid$|offlineimap|getmail-|gmail-|gm-(?:msgid|labels)$|fetchmail-|pm-)")
_FETCHED = re.compile(rb"with (?<!\wwith )(?:pop3|imap4?)\b|\((?:fetchmail|getmail)")  # a leading \b is slow
_SUBJECT_TAGS = re.compile(
    rb"(?:\*{1,9} ?|[\[{])(?:possible |suspected )?(?:spam|junk)\b[\d .:?/()%+-]{0,20}(?:\*+|[\]}]):? ?", re.I
)
_ENVELOPE = re.compile(rb"(?:\xef\xbb\xbf)?>?From (?![ \t]*:).*\n(?=(?:\xef\xbb\xbf)?[!-9;-~]+[ \t]*:|\n)")
# Mail that went through two mboxes starts with a separator from each.
_MORE_ENVELOPES = re.compile(rb"\A(?:>?From (?![ \t]*:).*\n?){2,}")
# The address by which a Received field names a client, unless that is on loopback or a private network.
# Few messages need it, so it is not compiled at start-up.
_PUBLIC_ADDRESS = (
    rb"(?i)[\[(@](?:IPv6:)?(?:::ffff:)?"
    rb"(?:(?!127\.|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.)\d+(?:\.\d+){3}|[23][\da-f]{3}:[\da-f:]+)[\])]"
)
_LONE_RETURN = re.compile(rb"\r(?!\n)")
_QUOTED_FROM = re.compile(rb"\n>>*+From ")  # a pattern is searched for by its literal start, so that is kept long
_TAIL_BYTES = 4096  # searched for trailing empty lines, so that the whole message need not be copied
# These differ between what a milter is shown, what is delivered, and what each further server passes on.
_TRACE_FIELDS = {"received", "return-path", "delivered-to", "x-original-to", "envelope-to"}
_RETURNED_TYPES = ("message/rfc822", "message/global", "text/rfc822-headers", "message/global-headers")
_LONGEST_SHOWN = 300
_SIGNS_OF_MAIL = {"from", "to", "subject", "received", "date", "message-id", "content-type"}


class _Identity(NamedTuple):
    """All that goes into a digest."""

    fields: list[Field]
    stray_lines: bytes
    body: memoryview

    def digest(self) -> str:
        import hashlib  # classifying needs no digest, and starts sooner without OpenSSL

        digest = hashlib.sha256(b"".join([b"%s:%s\n" % (name.encode(), value) for name, value in self.fields]))
        digest.update(b"\n%s\n\n" % self.stray_lines)
        digest.update(self.body)
        return digest.hexdigest()[:32]

    def as_sent(self) -> "_Identity":
        """Without its route, and with its subject decoded, since a filter that tags one may encode it anew."""
        fields = [
            (name, _subject_of(value, "").encode(errors="replace") if name == "subject" and b"=?" in value else value)
            for name, value in self.fields
            if name not in _TRACE_FIELDS
        ]
        return self._replace(fields=fields)


class _Layer:
    """A message, without regard to any that it may be a report on."""

    def __init__(self, data: bytes) -> None:
        envelope = _ENVELOPE.match(data)
        start, end = envelope.end() if envelope else 0, len(data)
        block = headers.split_block(data, start, end)
        fields = [
            (name, _untagged(value) if name == "subject" else value)
            for name, value in block.fields
            if not _is_added_after_delivery(name)
        ]
        tail = data[max(block.body, end - _TAIL_BYTES) :]
        end -= len(tail) - len(tail.rstrip(b"\n"))
        self.copy = _Identity(fields[: limits.FIELDS], block.stray, memoryview(data)[block.body : end])
        if block.stray and _SIGNS_OF_MAIL.isdisjoint(name for name, _ in self.copy.fields):
            # Prose, in which a colon makes no header.
            prose = b"".join(b"\n%s: %s" % (name.encode(), value) for name, value in self.copy.fields)
            self.copy = self.copy._replace(fields=[], stray_lines=block.stray + prose)
            fields = fields if len(fields) > limits.FIELDS else []
        stray = self.copy.stray_lines
        if fields and _MORE_ENVELOPES.match(data):
            stray = _MORE_ENVELOPES.sub(b"", stray)
        self.own = _Identity(_less_sync(self.copy.fields), stray, self.copy.body)
        self.is_over_limit = len(fields) > limits.FIELDS or block.is_cut

        # Stray lines among the fields are read as text. They begin the body only where nothing else can.
        starts_body = bool(fields) and (stray.startswith(b"--") or block.body >= end)
        block = block._replace(fields=_less_sync(fields) if self.is_over_limit else self.own.fields)
        self.root = Part.of_block(block._replace(stray=stray if starts_body else b""), data, start, end)
        self.header_text = b"" if self.root.start < block.body else stray

    def reported(self) -> Part | None:
        """The part that holds the real message, if this has the form of a SpamAssassin report."""
        if self.root.media_type != "multipart/mixed":
            return None
        for part in islice(self.root.children(), 2 * limits.PARTS):
            if part.media_type == "message/rfc822" and part.parameters.get("x-spam-type") == b"original":
                # A real report is written after delivery.
                is_from_outside = any(re.search(_PUBLIC_ADDRESS, value) for value in self._received())
                return None if is_from_outside else part
        return None

    def _received(self) -> list[bytes]:
        return [value for name, value in self.copy.fields if name == "received"]

    @property
    def is_signed_report(self) -> bool:
        return any(b"with SpamAssassin" in value for value in self._received())

    @property
    def is_passed_on(self) -> bool:
        return len(self._received()) > 1


class Message:
    """Parses any bytes at all. Raises InputError for anything but bytes.

    >>> Message(b"Subject: Hi\\n\\nHello\\n").digest == Message(b"Status: RO\\r\\nSubject: Hi\\r\\n\\r\\nHello").digest
    True
    """

    def __init__(self, raw: bytes) -> None:
        if not isinstance(raw, bytes | bytearray | memoryview):
            raise InputError(f"a message must be bytes, not {type(raw).__name__}; plain text has methods of its own")
        self.wrappers: list[Part] = []
        """The parts of reports on it that came from outside, and so may be a sender's way to hide text."""
        self._inmost = read = _Layer(_normalised(bytes(raw[: limits.MESSAGE_BYTES])))
        for _ in range(limits.ARCHIVE_NESTING):
            if (original := self._inmost.reported()) is None:
                break
            outer, self._inmost = self._inmost, _Layer(original.content(limits.MESSAGE_BYTES))
            others = [part for part in islice(outer.root.children(), 3) if part.start != original.start]
            if outer is read and outer.is_signed_report and [part.is_container for part in others] == [False]:
                read = self._inmost
                self.wrappers += others if outer.is_passed_on else ()
        self.root, self.fields, self.header_text = read.root, read.root.fields, read.header_text
        self.limits_reached = {"header"} if read.is_over_limit else set()
        self.limits_reached |= {"message"} if len(raw) >= limits.MESSAGE_BYTES else set()

    @cached_property
    def digests(self) -> tuple[str, ...]:
        """The message's identity, and then any other that a release knew it by. The last is ``copy_digest``.

        Stores hold them, so what goes into each must never change. Format 0002 took in the route, and format 0001
        also what sync tools add.
        """
        layer = self._inmost
        forms = [layer.own.as_sent(), layer.own, layer.copy]
        distinct = [form for form, older in pairwise(forms) if form[:2] != older[:2]]
        return tuple(form.digest() for form in (*distinct, layer.copy))

    @property
    def digest(self) -> str:
        return self.digests[0]

    @property
    def copy_digest(self) -> str:
        """The identity of this very copy, as it lies in a mailbox."""
        return self._inmost.copy.digest()

    @property
    def subject(self) -> str:
        """As text, without the tags of other filters."""
        return _subject_of(headers.first(self.fields, "subject"), self.root.charset)

    def as_judged(self) -> "Message":
        """Return the message that a delivery report returns, or else this one.

        A report's own words are the same whether the user wrote what bounced or a spammer forged their address.
        """
        parts = list(islice(self.root.children(), 3)) if self.root.media_type == "multipart/report" else []
        if len(parts) < 3 or "delivery-status" not in parts[1].media_type or parts[2].media_type not in _RETURNED_TYPES:
            return self
        returned = Message(parts[2].content(limits.MESSAGE_BYTES))
        if not returned.fields:
            return self
        returned.wrappers.append(parts[0])
        return returned

    @property
    def has_route(self) -> bool:
        """Whether it has the header of mail that came through a server, and not just a subject."""
        return bool(headers.first(self.fields, "received"))

    def header(self, name: str) -> str:
        """Return the first value of a field as text, or an empty string."""
        return self.root.header(name)

    def shown(self, name: str) -> str:
        """Like ``header``, short and safe to keep or show."""
        return printable(self.header(name)[:_LONGEST_SHOWN])

    @property
    def date(self) -> int | None:
        """The time in its Date field, in seconds since 1970, if that can be read."""
        return seconds_in(self.header("date"))


def seconds_in(date: str) -> int | None:
    """Return the time in a Date field's value, in seconds since 1970, if that can be read."""
    from calendar import timegm
    from email.utils import parsedate_tz

    try:
        parsed = parsedate_tz(date)
        seconds = timegm(parsed[:6]) - (parsed[9] or 0) if parsed else None
    except (ValueError, OverflowError, IndexError):
        return None
    return seconds if seconds is not None and 0 <= seconds < 1 << 37 else None


def _normalised(data: bytes) -> bytes:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    if b"\n" not in data:
        data = data.replace(b"\r", b"\n")
    elif b"\r" in data:  # one byte is found several times faster than two
        data = data.replace(b"\r\n", b"\n") if _LONE_RETURN.search(data) else data.replace(b"\r", b"")
    return _QUOTED_FROM.sub(b"\nFrom ", data)


def _untagged(subject: bytes) -> bytes:
    return _SUBJECT_TAGS.sub(b"", subject).strip()


def _subject_of(value: bytes, charset: str) -> str:
    text = headers.decode_value(value, charset)
    return " ".join(_untagged(text.encode(errors="replace")).decode().split()) if b"=?" in value else text


@lru_cache(maxsize=2048)
def _is_added_after_delivery(name: str) -> bool:
    return _ADDED_AFTER_DELIVERY.match(name) is not None


def _less_sync(fields: list[Field]) -> list[Field]:
    return [field for field in fields if not _is_added_by_sync(*field)]


def _is_added_by_sync(name: str, value: bytes) -> bool:
    if name == "received":
        return _FETCHED.search(value[:500].lower()) is not None
    return (name, value) == ("delivered-to", b"unknown") or (name[0] == "x" and _ADDED_BY_SYNC.match(name) is not None)
