"""The IMAP commands that spamnb sends. None marks mail as read, and none expunges more than the UIDs given."""

import imaplib
import re
import selectors
import ssl
import time
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from functools import cached_property
from typing import Any, Self

from spamnb import names
from spamnb.batching import batches
from spamnb.filtering.accounts import ALL, ARCHIVE, INBOX, Fetched, Interrupted, Listing, MailboxError, Renumbered
from spamnb.frontends.imap.login import TOKEN_EXPIRED, Login, connected, is_about_the_account, plain_errors
from spamnb.message import limits
from spamnb.sources import folders

_FETCHED_BYTES = 16 * limits.MEBIBYTE
_SEARCHED_AT_ONCE = 50_000  # the answer is one line, and imaplib refuses a line of over a million bytes
_NAMED_AT_ONCE = 500
_IDLE_SLICE_SECONDS = 20  # how soon a wake from sleep is noticed
_USES = {
    folders.JUNK: rb"\junk",
    folders.TRASH: rb"\trash",
    folders.SENT: rb"\sent",
    folders.DRAFTS: rb"\drafts",
    ALL: rb"\all",
    ARCHIVE: rb"\archive",
}
OUR_KEYWORD = "$SpamnbMoved"
# Thunderbird's Junk and NonJunk are set by its own filter as well as by people, so they prove nothing.
_KEYWORDS = (["$Junk"], ["$NotJunk", "NotJunk"], [OUR_KEYWORD])
_FLAGS = (["DELETED"], ["UNSEEN"], ["OR", "ANSWERED", "FLAGGED"])


class Session:
    """A connection, as the ``Mailbox`` that filtering asks for. Entering it logs in."""

    def __init__(self, login: Login) -> None:
        self.login, self.account, self.address = login, login.account, login.user.lower()
        self.passed_over: set[str] = set()
        self._listed: dict[str, dict[bytes, Any]] = {}
        self._fingerprinted: dict[str, dict[bytes, Any]] = {}
        self._connection = ExitStack()
        self._most_messages = _SEARCHED_AT_ONCE

    def __enter__(self) -> Self:
        self._client = self._connection.enter_context(connected(self.login))
        with plain_errors(self.login, "connect"), self._connection as if_it_fails:
            # Past this many, a server does part of a command and still answers OK (RFC 9738).
            if limit := re.search(rb"\bMESSAGELIMIT=([1-9]\d*)", b" ".join(self._client.capabilities())):
                self._most_messages = min(self._most_messages, int(limit[1]))
            if self._client.has_capability("CONDSTORE") and self._client.has_capability("ENABLE"):
                self._client.enable("CONDSTORE")
            self._connection = if_it_fails.pop_all()
        return self

    def __exit__(self, *exception: Any) -> None:
        self._connection.__exit__(*exception)

    def _batches(self, uids: Iterable[int]) -> Iterator[list[int]]:
        return batches(sorted(uids), min(_NAMED_AT_ONCE, self._most_messages))

    @cached_property
    def _folders(self) -> dict[str, set[bytes]]:
        with plain_errors(self.login, "list the folders"):
            found = {str(name): {flag.lower() for flag in flags} for flags, _, name in self._client.list_folders()}
        return {name: flags for name, flags in found.items() if flags.isdisjoint({rb"\noselect", rb"\nonexistent"})}

    def folder(self, wanted: str, create: bool = False) -> str:
        if wanted.upper() == INBOX:
            return INBOX
        if create and names.find(wanted, self._folders) is None:
            with plain_errors(self.login, f"create {wanted}"):
                self._client.create_folder(wanted)
                self._client.subscribe_folder(wanted)
            self._folders[wanted] = set()
        return names.require(wanted, self._folders, "folder")

    def _candidates(self, role: str) -> list[str]:
        marked = [name for name, flags in self._folders.items() if _USES[role] in flags]
        return marked or [name for name in self._folders if role in (folders.role_of(name), _archive(name))]

    def special_folders(self) -> dict[str, str]:
        return {role: found[0] for role in _USES if (found := self._candidates(role))}

    def junk_folders(self) -> list[str]:
        named = sorted(name for name in self._folders if folders.role_of(name) == folders.JUNK)
        if not (found := list(dict.fromkeys([*filter(self.is_marked_as_junk, self._folders), *named]))):
            choices = names.listed(sorted(self._folders.keys() - {INBOX}))
            raise MailboxError(
                "the server has no folder for Junk; create one called Junk, or name one with --junk"
                + (choices and f": {choices}")
            )
        return found

    def is_marked_as_junk(self, folder: str) -> bool:
        return _USES[folders.JUNK] in self._folders[folder]

    def fingerprint(self, folder: str) -> str:
        # Opening the folder tells as much as STATUS would, and unlike that it is allowed on the one that is open.
        with plain_errors(self.login, f"read {folder}"):
            status = self._client.select_folder(folder, readonly=True)
            self._listed[folder] = self._fingerprinted[folder] = status
            numbers = [status.get(key) for key in (b"UIDVALIDITY", b"UIDNEXT", b"EXISTS", b"HIGHESTMODSEQ")]
            if not status.get(b"HIGHESTMODSEQ"):  # then nothing says whether a flag has changed
                marked = list(map(sorted, self._marked(status)))
                numbers.append(zlib.crc32(repr(marked).encode()) if status.get(b"UIDNEXT") else time.time())
        return f"{folder} {numbers}"

    def listing(self, folder: str) -> Listing:
        with plain_errors(self.login, f"read {folder}"):
            self._listed[folder] = status = self._client.select_folder(folder, readonly=True)
            return Listing(status[b"UIDVALIDITY"], self._search(["ALL"], status[b"EXISTS"]), *self._marked(status))

    def _marked(self, status: dict[bytes, Any]) -> Iterator[set[int]]:
        """Exchange refuses a search for a keyword that the folder does not list."""
        count, listed = status[b"EXISTS"], {flag.lower() for flag in status.get(b"FLAGS", ())}
        yield from (self._search(key, count) for key in _FLAGS)
        for keywords in _KEYWORDS:
            known = (each for each in keywords if each.lower().encode() in listed)
            yield {uid for keyword in known for uid in self._search(["KEYWORD", keyword], count)}

    def keeps_marks(self) -> bool:
        with plain_errors(self.login, f"read {INBOX}"):
            return _takes_our_keyword(self._client.select_folder(INBOX))  # an EXAMINE lists no flag as permanent

    def mark_as_moved(self, folder: str, uids: Sequence[int]) -> None:
        with plain_errors(self.login, f"mark mail in {folder}"):
            for batch in self._batches(uids):
                if _takes_our_keyword(self._open(folder, readonly=False)):
                    self._client.add_flags(batch, [OUR_KEYWORD], silent=True)

    def _search(self, key: list[str], count: int) -> set[int]:
        # From the top down, since an expunge meanwhile moves messages only downwards.
        most = self._most_messages
        spans = [[f"{max(top - most, 0) + 1}:{top}"] for top in range(count, 0, -most)] if count > most else [[]]
        found = {uid for span in spans for uid in self._client.search([*span, *key])}
        if cut := self._client._imap.untagged_responses.pop("MESSAGELIMIT", None):  # mail has come, or it did not say
            self._most_messages = max(min(int(cut[-1].split()[0]), most - 1), 1)
            return self._search(key, count) if most > 1 else found
        return found

    def _open(self, folder: str, readonly: bool) -> dict[bytes, Any]:
        status: dict[bytes, Any] = self._client.select_folder(folder, readonly=readonly)
        if status[b"UIDVALIDITY"] != self._listed[folder][b"UIDVALIDITY"]:
            raise Renumbered(folder)
        return status

    def fetch(self, folder: str, uids: Iterable[int]) -> Iterator[Fetched]:
        with plain_errors(self.login, f"read {folder}"):
            for batch in self._batches(uids):
                self._open(folder, readonly=True)
                sizes = self._fetch(folder, batch, "RFC822.SIZE")
                for group, size in _grouped({uid: sizes[uid].get(b"RFC822.SIZE", 0) for uid in sorted(sizes)}):
                    part = f"<0.{limits.MESSAGE_BYTES}>" if size > limits.MESSAGE_BYTES else ""
                    for uid, found in sorted(self._fetch(folder, group, f"BODY.PEEK[]{part}").items()):
                        if data := found.get(b"BODY[]<0>" if part else b"BODY[]"):
                            yield Fetched(uid, data)
                        elif sizes[uid].get(b"RFC822.SIZE"):
                            self.passed_over.add(f"message {uid} of {folder}, which the server cannot give")

    def _fetch(self, folder: str, uids: list[int], item: str) -> dict[int, dict[bytes, Any]]:
        """A damaged message fails the whole command, and Dovecot then says goodbye. Halving the list finds it."""
        try:
            return {uid: found for uid, found in self._client.fetch(uids, [item]).items() if uid in uids}
        except imaplib.IMAP4.error as error:
            if "socket error" in str(error) or is_about_the_account(error):
                raise
            if isinstance(error, imaplib.IMAP4.abort):
                self._connection.close()
                self.__enter__()
            self._open(folder, readonly=True)  # which also discards what the failed command did send
            if TOKEN_EXPIRED in str(error):
                return {uid: found for uid, found in self._client.fetch(uids, [item]).items() if uid in uids}
        if len(uids) == 1:
            self.passed_over.add(f"message {uids[0]} of {folder}, which the server cannot give")
            return {}
        half = len(uids) // 2
        return self._fetch(folder, uids[:half], item) | self._fetch(folder, uids[half:], item)

    def uidvalidity(self, folder: str) -> int:
        with plain_errors(self.login, f"read {folder}"):
            return int(self._client.select_folder(folder, readonly=True)[b"UIDVALIDITY"])

    def next_uid(self, folder: str) -> int:
        with plain_errors(self.login, f"read {folder}"):
            return int(self._client.select_folder(folder, readonly=True).get(b"UIDNEXT", 0))

    def move(self, folder: str, uids: Sequence[int], destination: str) -> None:
        for batch in self._batches(uids):
            with plain_errors(self.login, f"move mail to {destination}"):
                self._open(folder, readonly=False)
                if self._client.has_capability("MOVE"):
                    self._client.move(batch, destination)
                    continue
                self._client.copy(batch, destination)
            self.remove_copied(folder, batch)

    def remove_copied(self, folder: str, uids: Sequence[int]) -> None:
        """Without UIDPLUS an expunge would take other clients' messages too, so ours stay flagged."""
        with plain_errors(self.login, f"finish a move from {folder}"):
            for batch in self._batches(uids):
                self._open(folder, readonly=False)
                self._client.add_flags(batch, [rb"\Deleted"], silent=True)
                if self._client.has_capability("UIDPLUS"):
                    self._client.uid_expunge(batch)

    def flag(self, folder: str, uids: Sequence[int]) -> None:
        with plain_errors(self.login, f"flag mail in {folder}"):
            for batch in self._batches(uids):
                self._open(folder, readonly=False)
                self._client.add_flags(batch, [rb"\Flagged"], silent=True)

    def wait(self, folder: str, seconds: float) -> None:
        with plain_errors(self.login, f"watch {folder}"):
            # Mail that came during a sweep may have been listed too late to be learned from.
            if self._open(folder, readonly=True).get(b"UIDNEXT") != self._fingerprinted[folder].get(b"UIDNEXT"):
                return
            idles = self._client.has_capability("IDLE")
            has_news, deadline = idles and self._start_idling(), time.monotonic() + seconds
            while not has_news and (left := min(deadline - time.monotonic(), _IDLE_SLICE_SECONDS)) > 0:
                before = time.time()
                if idles:
                    has_news = self._is_readable_within(left)
                else:
                    time.sleep(left)
                if time.time() - before > left + _IDLE_SLICE_SECONDS:  # the monotonic clock stops during sleep
                    raise Interrupted("this machine has been asleep, so the connection is probably gone")
            if idles:
                try:
                    self._client.idle_done()
                finally:
                    self._client._imap._check_bye()  # the server's reason says more than a closed line

    def _start_idling(self) -> bool:
        """Return whether there is news already."""
        try:
            self._client.idle()
        except imaplib.IMAP4.error as error:
            # RFC 2177 lets news come before the go-ahead, but IMAPClient takes that for a refusal.
            tag, imap = self._client._idle_tag, self._client._imap
            imap._check_bye()
            while not isinstance(error, imaplib.IMAP4.abort) and not imap.tagged_commands.get(tag):
                if imap._get_response() is None:
                    return True
            raise
        return b" EXISTS" in self._read_ahead().upper()

    def _read_ahead(self) -> bytes:
        """Peek at imaplib's buffer. What came in one packet with the last line is there, where no poll can see it."""
        imap, connection = self._client._imap, self._client.socket()
        if hasattr(imap, "_readbuf"):  # since Python 3.14
            return b"".join(imap._readbuf)
        timeout = connection.gettimeout()
        connection.setblocking(False)
        try:
            return bytes(imap.file.peek())
        except ssl.SSLWantReadError:
            return b""
        finally:
            connection.settimeout(timeout)

    def _is_readable_within(self, seconds: float) -> bool:
        """A dropped line counts too. IMAPClient's ``idle_check`` takes that for no news, and returns at once."""
        connection = self._client.socket()
        if isinstance(connection, ssl.SSLSocket) and connection.pending():  # the rest of a long TLS record
            return True
        with selectors.DefaultSelector() as selector:
            selector.register(connection, selectors.EVENT_READ)
            return bool(selector.select(seconds))


def _takes_our_keyword(status: dict[bytes, Any]) -> bool:
    return not {rb"\*", OUR_KEYWORD.encode()}.isdisjoint(status.get(b"PERMANENTFLAGS", ()))


def _archive(name: str) -> str | None:
    return ARCHIVE if name.lower() in ("archive", "archives", "inbox.archive") else None


def _grouped(sizes: dict[int, int]) -> Iterator[tuple[list[int], int]]:
    group, total = list[int](), 0
    for uid, size in sizes.items():
        if group and total + size > _FETCHED_BYTES:
            yield group, total
            group, total = [], 0
        group.append(uid)
        total += size
    if group:
        yield group, total
