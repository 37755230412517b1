"""A message in its canonical form: what the sender sent, less what mailboxes and filters added since.

Both the digest and the tokens come from this form, so two copies that count as one message teach the same thing.
"""

import codecs
import re
from functools import lru_cache

from spamnb.errors import InputError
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
_FETCHED = re.compile(rb"(?i)\bwith (?:POP3|IMAP4?)\b|\((?:fetchmail|getmail)")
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
_QUOTED_FROM = re.compile(rb"\n>+From ")
_TAIL_BYTES = 4096  # searched for trailing empty lines, so that the whole message need not be copied
_SIGNS_OF_MAIL = {"from", "to", "subject", "received", "date", "message-id", "content-type"}


class Message:
    """Parses any bytes at all.

    >>> Message(b"Subject: Hi\\n\\nHello\\n").digest == Message(b"Status: RO\\r\\nSubject: Hi\\r\\n\\r\\nHello").digest
    True
    """

    def __init__(self, raw: bytes) -> None:
        if not isinstance(raw, bytes | bytearray | memoryview):
            raise InputError(f"a message must be bytes, not {type(raw).__name__}; plain text has methods of its own")
        self._read(_normalised(bytes(raw[: limits.MESSAGE_BYTES])))
        for _ in range(limits.ARCHIVE_NESTING):
            if (original := self._wrapped_original()) is None:
                break
            self._read(original)

    def _read(self, data: bytes) -> None:
        envelope = _ENVELOPE.match(data)
        start, end = envelope.end() if envelope else 0, len(data)
        fields, stray, body = headers.split_block(data, start, end)
        kept = [
            (name, _untagged(value) if name == "subject" else value)
            for name, value in fields
            if not _is_added_after_delivery(name)
        ][: limits.FIELDS]
        if stray and _SIGNS_OF_MAIL.isdisjoint(name for name, _ in kept):
            # Prose, in which a colon makes no header.
            stray += b"".join(b"\n%s: %s" % (name.encode(), value) for name, value in kept)
            kept = []
        self._copy = kept, stray
        self.stray_lines = _MORE_ENVELOPES.sub(b"", stray) if kept and _MORE_ENVELOPES.match(data) else stray
        self.fields = [field for field in kept if not _is_added_by_sync(*field)]
        tail = data[max(body, end - _TAIL_BYTES) :]
        end -= len(tail) - len(tail.rstrip(b"\n"))
        self.root = Part(self.fields, data, body, end)

    def _wrapped_original(self) -> bytes | None:
        """The real message, if this one is a SpamAssassin report that encloses it."""
        if self.root.media_type == "multipart/mixed":
            for part in self.root.children():
                if part.media_type == "message/rfc822" and part.parameters.get("x-spam-type") == b"original":
                    return None if self._came_from_outside() else part.content(limits.MESSAGE_BYTES)
        return None

    def _came_from_outside(self) -> bool:
        """A real report is written after delivery. Believing a sender's would let them hide their text from us."""
        return any(name == "received" and re.search(_PUBLIC_ADDRESS, value) for name, value in self._copy[0])

    @property
    def digest(self) -> str:
        """The message's identity. Stores hold it, so what goes into it must never change."""
        return self._digest_of(self.fields, self.stray_lines)

    @property
    def copy_digest(self) -> str:
        """The identity of this copy, with what sync tools added. Format 0001 knew a learned message by it."""
        return self._digest_of(*self._copy)

    @property
    def digests(self) -> tuple[str, ...]:
        """``digest``, then ``copy_digest`` where that differs."""
        return (self.digest,) if (self.fields, self.stray_lines) == self._copy else (self.digest, self.copy_digest)

    def _digest_of(self, fields: list[Field], stray_lines: bytes) -> str:
        import hashlib  # classifying needs no digest, and starts sooner without OpenSSL

        digest = hashlib.sha256(b"".join(b"%s:%s\n" % (name.encode(), value) for name, value in fields))
        digest.update(b"\n%s\n\n" % stray_lines)
        digest.update(memoryview(self.root.data)[self.root.start : self.root.end])
        return digest.hexdigest()[:32]

    def header(self, name: str) -> str:
        return self.root.header(name)

    @property
    def date(self) -> int | None:
        """The time in its Date field, in seconds since 1970, if that can be read."""
        from calendar import timegm
        from email.utils import parsedate_tz

        try:
            parsed = parsedate_tz(self.header("date"))
            seconds = timegm(parsed[:6]) - (parsed[9] or 0) if parsed else None
        except (ValueError, OverflowError, IndexError):
            return None
        return seconds if seconds is not None and 0 <= seconds < 1 << 37 else None


def text_as_message(text: str) -> bytes:
    """Plain text as a message with no header. The byte-order mark stands in for a charset label."""
    if not isinstance(text, str):
        raise InputError(f"text must be a str, not {type(text).__name__}")
    return b"\n" + codecs.BOM_UTF8 + text.strip().encode("utf-8", "replace")


def _normalised(data: bytes) -> bytes:
    if data.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        data = data.decode("utf-16", "replace").encode()
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n") if b"\n" in data else data.replace(b"\r", b"\n")
    return _QUOTED_FROM.sub(b"\nFrom ", data) if b">From " in data else data


def _untagged(subject: bytes) -> bytes:
    return _SUBJECT_TAGS.sub(b"", subject).strip()


@lru_cache(maxsize=2048)
def _is_added_after_delivery(name: str) -> bool:
    return _ADDED_AFTER_DELIVERY.match(name) is not None


def _is_added_by_sync(name: str, value: bytes) -> bool:
    if name == "received":
        return _FETCHED.search(value, 0, 500) is not None
    return (name, value) == ("delivered-to", b"unknown") or (name[0] == "x" and _ADDED_BY_SYNC.match(name) is not None)
