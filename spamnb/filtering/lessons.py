"""A labelled message, reduced to what a store keeps of it."""

from collections.abc import Iterable
from typing import NamedTuple

from spamnb import labels
from spamnb.message.canonical import Message
from spamnb.sources.reading import Item
from spamnb.store import packing
from spamnb.tokens.tokenizer import tokenize


class Lesson(NamedTuple):
    digest: str
    label: str
    source: str
    sent_at: int | None
    tokens: bytes
    """Packed."""
    is_correction: bool = False


def lesson(item: Item, is_correction: bool = False) -> Lesson:
    label, message = labels.checked(item.label), Message(item.data)
    return Lesson(message.digest, label, item.source, message.date, packing.pack(tokenize(message)), is_correction)


def lessons(items: Iterable[Item]) -> list[Lesson]:
    return [lesson(item) for item in items]
