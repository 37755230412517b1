"""Parsing and tokenizing, so that a fault of ours with one message takes no other along with it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from spamnb.errors import InputError, where_raised
from spamnb.message.canonical import Message
from spamnb.tokens import tokenizer
from spamnb.tokens.tokenizer import Reading


class Read(NamedTuple):
    message: Message
    reading: Reading


class Unread(NamedTuple):
    """A message on which spamnb failed."""

    cause: str
    """It never quotes the mail."""


def read(raw: bytes) -> Read | Unread:
    """Parse and tokenize a message. Raises InputError unless it is bytes."""
    try:
        return Read(message := Message(raw), tokenizer.read(message))
    except (InputError, ImportError):  # the caller's fault or the install's, and not the message's
        raise
    except Exception as error:
        return Unread(f"a fault in spamnb kept a message from being read ({where_raised(error)})")


def read_all(raws: Sequence[bytes]) -> Iterator[Read | Unread]:
    """Like ``read``, but quicker for many."""
    done = 0
    try:
        messages = [Message(raw) for raw in raws]
        for message, reading in zip(messages, tokenizer.read_all(messages), strict=True):
            yield Read(message, reading)
            done += 1
    except Exception:  # one by one, a failure costs only its own message
        yield from map(read, raws[done:])
