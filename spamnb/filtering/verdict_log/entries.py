"""The record of what was decided: making its entries, and finding them again."""

import time
from collections.abc import Sequence
from contextlib import suppress

from spamnb.errors import SpamnbError, StoreError, printable
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.scoring import Classification, Judged, documents
from spamnb.message import headers, limits
from spamnb.message.canonical import Message
from spamnb.store.log import Content, Entry, Log, Query, Tally
from spamnb.store.site import Site
from spamnb.tokens import tokenizer
from spamnb.tokens.tokenizer import Reading

LOGGED = "log:"
"""With an entry's number, this names a logged message."""
_LONGEST_FIELD = 300


class VerdictLog:
    """The log as one user sees it or, without a user, all of it. Entries that have expired are not seen."""

    def __init__(self, log: Log, site: Site, user: str | None) -> None:
        self.file, self._site = log, site
        self.user = None if user is None else site.user_named(user)

    @classmethod
    def of(cls, handle: StoreHandle) -> "VerdictLog":
        return cls(Log(handle.location), handle.site(), handle.user)

    @property
    def _oldest(self) -> float:
        return time.time() - self._site.log_days * 86400

    def record(self, verdicts: Sequence[Judged], account: str = "", is_rejected: bool = False) -> None:
        """Add verdicts, keeping no raw mail. This never fails: what cannot be written is dropped."""
        records = [
            (self._entry(result, message, account, is_rejected), _content(message, reading))
            for result, message, reading, *_ in verdicts
            if message and reading
        ]
        if records:
            self.file.add(records, self._oldest, self._site.log_megabytes * 1e6)

    def _entry(self, result: Classification, message: Message, account: str, is_rejected: bool) -> Entry:
        sender, subject, identifier = (_field(message, name) for name in ("from", "subject", "message-id"))
        decided = result.verdict, result.probability, result.score, result.rule, is_rejected
        digests = message.digests
        return Entry(
            0, time.time(), self.user or "", account, sender, subject, identifier, *decided, digests[0], digests[-1]
        )

    def expire(self) -> None:
        """Erase every user's expired entries, if the log can be written."""
        with suppress(StoreError):
            self.file.expire(self._oldest)

    def entries(self, query: Query, most: int, skipped: int = 0) -> list[Entry]:
        """Return the entries that a query asks for."""
        query = query._replace(user=self.user or query.user, since=max(query.since, self._oldest))
        return self.file.entries(query, most, skipped)

    def find(self, number: int) -> tuple[Entry, Content] | None:
        found = self.file.find(number) if 0 < number < 1 << 63 else None
        return found if found and found[0].time >= self._oldest and self.user in (None, found[0].user) else None

    def tallies(self) -> list[Tally]:
        return self.file.tallies(self.user, self._oldest)


def record(handle: StoreHandle, judged: Judged, is_rejected: bool = False) -> None:
    """Add a verdict to the log, even if the handle is closed. This never fails: what cannot be written is dropped."""
    if judged.site:
        with suppress(SpamnbError):
            VerdictLog(Log(handle.location), judged.site, handle.user).record([judged], is_rejected=is_rejected)


def _field(message: Message, name: str) -> str:
    return printable(message.header(name))[:_LONGEST_FIELD]


def _content(message: Message, reading: Reading) -> Content:
    raw_sender = headers.first(message.fields, "from")
    if len(raw_sender) > limits.FIELD_BYTES:  # a part of it could name somebody else
        raw_sender = b""
    return Content(_field(message, "date"), raw_sender, tokenizer.VERSION, *documents.packed(reading))
