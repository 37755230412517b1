"""A labelled message, reduced to what a store keeps of it."""

from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from importlib import import_module
from itertools import chain, islice
from typing import NamedTuple

from spamnb import labels
from spamnb.filtering.parallel import spread
from spamnb.message.canonical import Message
from spamnb.sources.reading import Item
from spamnb.store import packing
from spamnb.tokens.tokenizer import tokenize


class TokenizedMessage(NamedTuple):
    digest: str
    label: str
    source: str
    sent_at: int | None
    tokens: bytes
    """Packed."""
    is_correction: bool = False


def tokenized(item: Item, is_correction: bool = False) -> TokenizedMessage:
    """Read a message for learning. Raises InputError unless its data is bytes and its label is ham or spam."""
    label, message = labels.checked(item.label), Message(item.data)
    packed = packing.pack(tokenize(message))
    return TokenizedMessage(message.digest, label, item.source, message.date, packed, is_correction)


def all_tokenized(items: Iterable[Item]) -> list[TokenizedMessage]:
    """One chunk of work for ``parallel.spread``."""
    return list(map(tokenized, items))


@contextmanager
def for_training(
    items: Iterable[Item], corrects: bool, corrects_if_alone: bool, jobs: int, may_fork: bool
) -> Iterator[Iterable[TokenizedMessage]]:
    """Start reading a run's messages on ``jobs`` processes, and give them in order, or an empty list."""
    with closing(spread(all_tokenized, items, jobs, may_fork)) as messages:
        first = list(islice(messages, 2))
        if len(first) > 1:
            import_module("spamnb.model.replay")  # NumPy loads while the workers read
        is_correction = corrects or (corrects_if_alone and len(first) == 1)
        yield first and (each._replace(is_correction=is_correction) for each in chain(first, messages))
