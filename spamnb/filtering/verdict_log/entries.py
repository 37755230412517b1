"""The record of what was decided: making its entries, and finding them again."""

import time
from collections.abc import Sequence
from contextlib import suppress

from spamnb.errors import InputError, SpamnbError, StoreError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.scoring import Classification, Judged, documents
from spamnb.message import headers, limits, texts
from spamnb.message.canonical import Message
from spamnb.store.log import Content, Entry, Log, Query, Tally
from spamnb.store.site import Site
from spamnb.tokens import tokenizer
from spamnb.tokens.tokenizer import Reading

LOGGED = "log:"
"""With an entry's number, this names a logged message."""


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

    def record(
        self,
        verdicts: Sequence[Judged],
        account: str = "",
        recipient: str = "",
        is_rejected: bool = False,
        may_wait: bool = True,
    ) -> None:
        """Add verdicts, keeping no raw mail. This never fails: what cannot be written is dropped."""
        whose = {"user": self.user or "", "account": account, "recipient": account or self.recipient_named(recipient)}
        records = [
            (_entry(result, message, reading, is_rejected, **whose), _content(message, reading))
            for result, message, reading, *_ in verdicts
            if message and reading
        ]
        if records:
            self.file.add(records, self._oldest, self._site.log_megabytes * 1e6, may_wait)

    def recipient_named(self, name: str) -> str:
        """Return how entries name whom a front end calls this. A layer has one recipient, who needs no name."""
        with suppress(InputError):
            return "" if self.user else self._site.user_named(name)
        return ""

    def standing(self, user: str, recipient: str, most: int) -> list[Entry]:
        """Return a recipient's latest sure verdicts that have stood for long enough to be confirmed."""
        if (seconds := self._site.confirm_after) is None:
            return []
        return self.file.standing(user, recipient, self._oldest, time.time() - seconds, most)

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


def record(handle: StoreHandle, judged: Judged, recipient: str = "", is_rejected: bool = False) -> None:
    """Add a verdict for which a delivery waits, even if the handle is closed. What cannot be written is dropped."""
    if judged.site:
        with suppress(SpamnbError):
            log = VerdictLog(Log(handle.location), judged.site, handle.user)
            log.record([judged], recipient=recipient, is_rejected=is_rejected, may_wait=False)


def _entry(
    result: Classification,
    message: Message,
    reading: Reading,
    is_rejected: bool,
    user: str,
    account: str,
    recipient: str,
) -> Entry:
    (sender, subject), identifier = heading_of(message, reading), message.shown("message-id")
    decided = result.verdict, result.probability, result.score, result.rule, is_rejected
    digests = message.digests[0], message.digests[-1]
    return Entry(0, time.time(), user, account, sender, subject, identifier, *decided, *digests, None, recipient)


def heading_of(message: Message, reading: Reading) -> tuple[str, str]:
    """Return the sender and the subject to show. A text has its fields and its first words."""
    if texts.is_text(message):
        return ", ".join(value for _, value in texts.fields_of(message))[:200], " ".join(reading.texts[0][:20])
    return message.shown("from"), message.shown("subject")


def _content(message: Message, reading: Reading) -> Content:
    raw_sender = headers.first(message.fields, "from")
    if len(raw_sender) > limits.FIELD_BYTES:  # a part of it could name somebody else
        raw_sender = b""
    return Content(message.shown("date"), raw_sender, tokenizer.VERSION, *documents.packed(reading))
