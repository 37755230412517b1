"""The part of Sendmail's milter protocol, version 6, that a filter of whole messages needs."""

import re
import struct
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from email.utils import formatdate
from typing import IO

from spamnb.message import limits

# Commands, and replies.
NEGOTIATE, MACROS, CONNECT, HELO, MAIL, RECIPIENT = b"O", b"D", b"C", b"H", b"M", b"R"
HEADER, BODY, END, ABORT, QUIT, NEW_CONNECTION = b"L", b"B", b"E", b"A", b"Q", b"K"
CONTINUE, ACCEPT, _REPLY, _INSERT, _CHANGE = b"c", b"a", b"y", b"i", b"m"
PING = b"PING"
"""Not in the protocol, but how spamd's health check starts. As a length it is far too large to be one."""

_VERSION = 6
_EDITS = 0x01 | 0x10  # adding and changing header fields
_UNANSWERED = {HEADER: 0x80, BODY: 0x80000}
_LEADING_SPACE = 0x100000
_LONGEST_PACKET = 2 * limits.MEBIBYTE
_LONGEST_HOST = 255
# Postfix masks these in its own Received, but passes them to a milter. A client could write a "by" clause with them.
_UNSAFE_IN_GREETING = re.compile(rb'[\0- "();<>@\\\x7f-\xff]')
_ROUTE_AND_NEEDLESS_QUOTES = re.compile(rb'^(?:@[^:]*:)?(?:"([^\0- "(),:;<>@\[\\\]]+)"(?=@|$))?')
_LOOPBACK = (b"127.0.0.1", b"IPv6:::1", b"IPv6:0:0:0:0:0:0:0:1")
_BY_SUBMISSION_PROGRAM = re.compile(rb"\sby \S+ \([^()]*/Submit\)")


class ProtocolError(Exception):
    """The other side does not speak the protocol. The text never quotes it."""


def packet(code: bytes, data: bytes = b"") -> bytes:
    return struct.pack(">I", 1 + len(data)) + code + data


def read_packet(stream: IO[bytes]) -> tuple[bytes, bytes]:
    """Return a command and its data. The end of the stream is QUIT."""
    start = stream.read(4)
    if len(start) < 4 or start == PING:
        return PING if start == PING else QUIT, b""
    [length] = struct.unpack(">I", start)
    if not 0 < length <= _LONGEST_PACKET:
        raise ProtocolError("a packet of impossible length")
    whole = stream.read(length)
    return (whole[:1], whole[1:]) if len(whole) == length else (QUIT, b"")


def rejection(text: str) -> bytes:
    return packet(_REPLY, f"550 5.7.1 {text}\0".replace("%", "%%").encode("ascii"))


@dataclass
class Mail:
    """One message, as far as it has come."""

    sender: bytes = b""
    recipients: list[bytes] = field(default_factory=list)
    fields: list[tuple[bytes, bytes]] = field(default_factory=list)
    body: list[bytes] = field(default_factory=list)
    size: int = 0
    macros: dict[bytes, bytes] = field(default_factory=dict)

    @property
    def is_whole(self) -> bool:
        return self.size <= limits.MESSAGE_BYTES

    @property
    def queue_id(self) -> str:
        return re.sub(r"[^\w.-]", "", self.macros.get(b"i", b"").decode("ascii", "ignore"))[:40] or "NOQUEUE"


class Session:
    """What a mail server has said on one connection."""

    def __init__(self) -> None:
        self.mail = Mail()
        self._options = 0
        self._macros: dict[bytes, bytes] = {}
        self._greeting, self._host, self._address = b"unknown", b"unknown", b""

    def negotiate(self, data: bytes) -> bytes:
        if len(data) < 12:
            raise ProtocolError("a short negotiation")
        version, actions, options = struct.unpack_from(">III", data)
        if actions & _EDITS != _EDITS:
            raise ProtocolError("the mail server does not let a milter change the header")
        self._options = options & (_LEADING_SPACE | sum(_UNANSWERED.values()))
        return packet(NEGOTIATE, struct.pack(">III", min(version, _VERSION), _EDITS, self._options))

    def needs_reply(self, command: bytes) -> bool:
        return command not in (MACROS, ABORT, NEW_CONNECTION) and not self._options & _UNANSWERED.get(command, 0)

    def note(self, command: bytes, data: bytes) -> None:
        """Take in any command but NEGOTIATE and QUIT."""
        mail = self.mail
        if command in (BODY, END, HEADER):
            mail.size += len(data)
        first, _, rest = (b"", b"", b"") if command in (BODY, END) else data.partition(b"\0")
        if command == MACROS:
            words = data[1:].split(b"\0")
            macros = self._macros if data[:1] in (CONNECT, HELO) else mail.macros
            macros.update(zip((name.strip(b"{}") for name in words[::2]), words[1::2], strict=False))
        elif command == CONNECT:  # the host, then a letter for the family, the port and the address
            self._host = b"unknown" if first.startswith(b"[") else first
            self._address = b"IPv6:" * (rest[:1] == b"6") + rest[3:].rstrip(b"\0").removeprefix(b"IPv6:")
        elif command == HELO:
            self._greeting = _UNSAFE_IN_GREETING.sub(b"?", first[:_LONGEST_HOST])
        elif command == MAIL:
            self.mail = Mail(first.strip(b"<>"), macros=mail.macros)
        elif command == RECIPIENT:
            mail.recipients.append(_ROUTE_AND_NEEDLESS_QUOTES.sub(rb"\1", first.strip(b"<>")))
        elif command == HEADER:  # past the limit only its name is kept, by which a forged one is removed
            mail.fields.append((first, rest.removesuffix(b"\0") if mail.is_whole else b""))
        elif command in (BODY, END) and mail.is_whole:
            mail.body.append(data)
        elif command in (ABORT, NEW_CONNECTION):
            self.mail = Mail()

    def take_mail(self) -> tuple[Mail, bytes]:
        """Return the message that has just ended, and its bytes as they will be delivered.

        A milter is not shown the fields that the mail server adds, and they say where the message came from. So they
        are written here, as Postfix writes them.
        """
        mail, self.mail = self.mail, Mail()
        protocol = b"ESMTPS" if self._macros.get(b"tls_version") else b"ESMTP"
        software = self._macros.get(b"v", b"Postfix").partition(b" ")[0]
        route = b"from %s (%s [%s])" % (self._greeting, self._host, self._address)
        route += b" by %s (%s) with %s id %s" % (
            self._macros.get(b"j", b"unknown"),
            software,
            protocol,
            mail.queue_id.encode(),
        )
        route += b" for <%s>" % mail.recipients[0] if len(mail.recipients) == 1 else b""
        own = [(b"Return-Path", b" <%s>" % mail.sender), (b"Received", b" %s; %s" % (route, formatdate().encode()))]
        header = b"".join(b"%s:%s\r\n" % each for each in (*own, *mail.fields))
        return mail, b"".join([header, b"\r\n", *mail.body])

    def is_from_sendmail_command(self, mail: Mail) -> bool:
        """Return whether it comes from this machine's ``sendmail`` command, which in Sendmail is an SMTP client."""
        received = next((value for name, value in mail.fields if name.lower() == b"received"), b"")
        return self._address in _LOOPBACK and bool(_BY_SUBMISSION_PROGRAM.search(received[: limits.FIELD_BYTES]))

    def edits(self, mail: Mail, removed: Iterable[str], added: Mapping[str, str]) -> bytes:
        """Return the replies that delete every field of some names, and put others at the top."""
        replies, space = [], " " * bool(self._options & _LEADING_SPACE)
        for name in removed:
            count = sum(found.strip().lower() == name.lower().encode() for found, _ in mail.fields)
            # From the last, since deleting one renumbers those below it.
            replies += [packet(_CHANGE, struct.pack(">I", at) + f"{name}\0\0".encode()) for at in range(count, 0, -1)]
        for name, value in reversed(list(added.items())):
            replies.append(packet(_INSERT, struct.pack(">I", 0) + f"{name}\0{space}{value}\0".encode("ascii")))
        return b"".join(replies)
