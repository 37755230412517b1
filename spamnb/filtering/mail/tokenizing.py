"""A labelled message, reduced to what a store keeps of it."""

from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, NamedTuple

from spamnb import labels
from spamnb.filtering import scoring
from spamnb.filtering.scoring import Read, Unread, documents, gtube
from spamnb.filtering.verdict_log import heading_of
from spamnb.message.canonical import Message
from spamnb.sources.items import Item
from spamnb.store import packing
from spamnb.tokens import tokenizer

if TYPE_CHECKING:
    from spamnb.store.ledger import StoredMessage
    from spamnb.store.log import Entry

STORED = "stored:"
"""With a digest, this names a learned message."""


class TokenizedMessage(NamedTuple):
    digests: tuple[str, ...]
    """As ``Message.digests``: its identity, and any other under which a store may hold it."""
    label: str
    source: str
    sent_at: int | None
    tokens: bytes
    """Packed, like ``passages``."""
    passages: bytes | None = None
    is_correction: bool = False
    tokenizer_version: int = 0
    sender: str | None = None
    subject: str | None = None
    name: str = ""
    """By which the user named it, if that was not its source."""
    logged: "Entry | None" = None
    refusal: str = ""
    """Why it is not to be learned, if it is not."""

    @classmethod
    def of_stored(cls, message: "StoredMessage") -> "TokenizedMessage":
        kept = {name: value for name, value in message._asdict().items() if name in cls._fields}
        return cls((message.digest,), **kept)

    @property
    def size(self) -> int:
        return len(self.tokens)

    @property
    def is_unread(self) -> bool:
        """Whether spamnb failed on it."""
        return not self.tokens

    @property
    def digest(self) -> str:
        return self.digests[0]

    @property
    def copy_digest(self) -> str:
        return self.digests[-1]


Mail = Item | TokenizedMessage
"""A message as it was found, or as spamnb has kept it."""


def tokenized(item: Mail) -> TokenizedMessage:
    """Read a message for learning. Raises InputError unless its data is bytes and its label is ham or spam."""
    return all_tokenized([item])[0]


def all_tokenized(items: Sequence[Mail]) -> list[TokenizedMessage]:
    """Like ``tokenized``, but quicker for many: one chunk of work for ``parallel.spread``."""
    found = _read_together(items)
    return [_of_read(each, next(found)) if isinstance(each, Item) else each for each in items]


def _read_together(items: Sequence[Mail]) -> Iterator[Read | Unread]:
    return scoring.read_all([each.data for each in items if isinstance(each, Item)])


def _of_read(item: Item, read: Read | Unread) -> TokenizedMessage:
    label = labels.checked(item.label)
    if isinstance(read, Unread):
        return TokenizedMessage(("",), label, item.source, None, b"", refusal=read.cause)
    message, reading = read
    sender, subject = heading_of(message, reading)
    return TokenizedMessage(
        message.digests,
        label,
        item.source,
        message.date,
        *documents.packed(reading),
        tokenizer_version=tokenizer.VERSION,
        sender=sender,
        subject=subject,
        refusal=_refusal(item, reading),
    )


def _refusal(item: Item, reading: tokenizer.Reading) -> str:
    if gtube.is_in(reading):
        return gtube.REFUSAL
    return "" if item.data.strip(b"\r\n\t \xef\xbb\xbf") else "it is empty"  # but for a byte-order mark


def content_of(mail: Mail) -> scoring.Content:
    """Return what a scorer takes."""
    if isinstance(mail, Item):
        return mail.data
    return Unread(mail.refusal) if mail.is_unread else documents.Packed(mail.tokens, mail.passages)


def contents_of(items: Sequence[Mail]) -> Iterator[scoring.Content]:
    """Like ``content_of``, but all that are still bytes are read, together."""
    found = _read_together(items)
    return (next(found) if isinstance(each, Item) else content_of(each) for each in items)


def tokens_of(mail: Mail) -> list[str]:
    """Return the tokens that are learned, sorted."""
    return tokenizer.read(Message(mail.data)).tokens() if isinstance(mail, Item) else packing.unpack(mail.tokens)


def digests_of(mail: Mail) -> tuple[str, ...]:
    return Message(mail.data).digests if isinstance(mail, Item) else mail.digests


def name_of(mail: Mail) -> str:
    return mail.source if isinstance(mail, Item) else mail.name or mail.source
