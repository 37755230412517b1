"""What reading a path gives: messages, and what was passed over."""

from typing import NamedTuple

STANDARD_INPUT = "-"


class Item(NamedTuple):
    """A message, with where it came from and the label that its place gives it."""

    source: str
    data: bytes
    label: str | None = None
    folder: str = ""
    """The folder, mailbox or table that holds it."""

    @property
    def size(self) -> int:
        return len(self.data)


class Skipped(NamedTuple):
    """Something that gave no message. ``is_error`` is false for what is passed over by design."""

    source: str
    reason: str
    is_error: bool = True
    outcome: str = ""
    """For a message of the folder ``source``, a word or two on why it is not learned."""


Found = Item | Skipped
