"""The IMAP commands that spamnb sends. None marks mail as read, and none expunges more than the UIDs given."""

import time
from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from typing import Any

from spamnb import names
from spamnb.batching import batches
from spamnb.filtering.accounts.mailbox import INBOX, Fetched, Interrupted, Listing, MailboxError
from spamnb.frontends.imap.login import Login, plain_errors
from spamnb.message import limits
from spamnb.sources import folders

_FETCHED_BYTES = 16 * limits.MEBIBYTE
_SEARCHED_AT_ONCE = 50_000  # the answer is one line, and imaplib refuses a line of over a million bytes
_NOT_JUNK = {b"$notjunk", b"notjunk", b"nonjunk"}


class Session:
    """A logged-in IMAPClient, as the ``Mailbox`` that filtering asks for."""

    def __init__(self, client: Any, login: Login) -> None:
        self._client, self.login = client, login
        self.account = login.account
        self._listed: dict[str, dict[bytes, Any]] = {}

    @cached_property
    def _folders(self) -> dict[str, set[bytes]]:
        with plain_errors(self.login, "list the folders"):
            found = {str(name): {flag.lower() for flag in flags} for flags, _, name in self._client.list_folders()}
        return {name: flags for name, flags in found.items() if flags.isdisjoint({rb"\noselect", rb"\nonexistent"})}

    def folder(self, wanted: str, create: bool = False) -> str:
        """The server's name for a folder."""
        if wanted.upper() == INBOX:
            return INBOX
        if create and names.find(wanted, self._folders) is None:
            with plain_errors(self.login, f"create {wanted}"):
                self._client.create_folder(wanted)
                self._client.subscribe_folder(wanted)
            self._folders[wanted] = set()
        return names.require(wanted, self._folders, "folder")

    def junk_folder(self) -> str:
        marked = [name for name, flags in self._folders.items() if rb"\junk" in flags]
        marked = marked or [name for name in self._folders if folders.role_of(name) == folders.JUNK]
        if len(marked) != 1:
            raise MailboxError(
                f"the server has {'more than one' if marked else 'no'} folder for Junk; "
                f"name one with --junk: {names.listed(marked or sorted(self._folders))}"
            )
        return marked[0]

    def listing(self, folder: str) -> Listing:
        with plain_errors(self.login, f"read {folder}"):
            self._listed[folder] = status = self._client.select_folder(folder, readonly=True)
            uids, deleted, unread = (self._search(key, status[b"EXISTS"]) for key in ("ALL", "DELETED", "UNSEEN"))
        return Listing(status[b"UIDVALIDITY"], uids, deleted, unread)

    def _search(self, key: str, count: int) -> set[int]:
        if count <= _SEARCHED_AT_ONCE:
            return set(self._client.search([key]))
        # From the top down, since an expunge meanwhile moves messages only downwards.
        spans = (f"{max(top - _SEARCHED_AT_ONCE, 0) + 1}:{top}" for top in range(count, 0, -_SEARCHED_AT_ONCE))
        return {uid for span in spans for uid in self._client.search([span, key])}

    def _open(self, folder: str, readonly: bool) -> dict[bytes, Any]:
        status: dict[bytes, Any] = self._client.select_folder(folder, readonly=readonly)
        if status[b"UIDVALIDITY"] != self._listed[folder][b"UIDVALIDITY"]:
            raise Interrupted(f"the server has just renumbered {folder}; nothing is lost, so run it again")
        return status

    def fetch(self, folder: str, uids: Iterable[int]) -> Iterator[Fetched]:
        """In order, a few megabytes at a time. What has gone since the listing is left out."""
        with plain_errors(self.login, f"read {folder}"):
            for batch in batches(sorted(uids)):
                self._open(folder, readonly=True)
                sizes = self._client.fetch(batch, ["RFC822.SIZE"])
                for group, size in _grouped({uid: sizes[uid].get(b"RFC822.SIZE", 0) for uid in sorted(sizes)}):
                    part = f"<0.{limits.MESSAGE_BYTES}>" if size > limits.MESSAGE_BYTES else ""
                    for uid, found in sorted(self._client.fetch(group, ["FLAGS", f"BODY.PEEK[]{part}"]).items()):
                        if data := found.get(b"BODY[]<0>" if part else b"BODY[]"):
                            flags = {str(flag).encode() if isinstance(flag, int) else flag for flag in found[b"FLAGS"]}
                            yield Fetched(uid, data, not _NOT_JUNK.isdisjoint(map(bytes.lower, flags)))

    def next_uid(self, folder: str) -> int:
        with plain_errors(self.login, f"read {folder}"):
            return int(self._client.select_folder(folder, readonly=True).get(b"UIDNEXT", 0))

    def move(self, folder: str, uids: Sequence[int], destination: str) -> None:
        with plain_errors(self.login, f"move mail to {destination}"):
            self._open(folder, readonly=False)
            if self._client.has_capability("MOVE"):
                self._client.move(uids, destination)
                return
            self._client.copy(uids, destination)
        self.remove_copied(folder, uids)

    def remove_copied(self, folder: str, uids: Sequence[int]) -> None:
        """Finish a move. Without UIDPLUS an expunge would take other clients' messages too, so ours stay flagged."""
        with plain_errors(self.login, f"finish a move from {folder}"):
            for batch in batches(uids):
                self._open(folder, readonly=False)
                self._client.add_flags(batch, [rb"\Deleted"], silent=True)
                if self._client.has_capability("UIDPLUS"):
                    self._client.uid_expunge(batch)

    def flag(self, folder: str, uids: Sequence[int]) -> None:
        with plain_errors(self.login, f"flag mail in {folder}"):
            for batch in batches(uids):
                self._open(folder, readonly=False)
                self._client.add_flags(batch, [rb"\Flagged"], silent=True)

    def wait(self, folder: str, seconds: float) -> None:
        """Until the folder changes, if the server can tell us, and at most for ``seconds``."""
        with plain_errors(self.login, f"watch {folder}"):
            if self._open(folder, readonly=True).get(b"UIDNEXT") != self._listed[folder].get(b"UIDNEXT"):
                return
            if not self._client.has_capability("IDLE"):
                time.sleep(seconds)
                return
            self._client.idle()
            self._client.idle_check(seconds)
            self._client.idle_done()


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
