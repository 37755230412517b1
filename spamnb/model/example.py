"""What goes into learning, and what comes of it."""

from typing import NamedTuple


class Example(NamedTuple):
    """A message to learn in bulk."""

    digest: str
    """Hexadecimal. It shuffles the examples the same way every time."""
    is_spam: bool
    lines: bytes
    """Its distinct tokens, sorted, in UTF-8, each ending a line. Strings would take ten times the memory."""
    is_certain: bool = False
    """Whether its label is beyond doubt."""


class Fit(NamedTuple):
    """What learning did with one message."""

    score: float | None
    """From the other messages alone. None if a class was empty."""
    step: float
    is_doubted: bool = False
    """If so it is in neither the counts nor the weights."""
