"""What a sorter knows besides its tokens, and what it reports of learning."""

import json
import unicodedata
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from spamnb.errors import InputError, StoreError, as_typed, printable

LEAST_PRECISION = 0.9
_LONGEST_NAME = 200


@dataclass
class Summary:
    names: list[str] = field(default_factory=list)
    messages: list[int] = field(default_factory=list)
    tokens: list[int] = field(default_factory=list)
    """Each category's totals, in the order of ``names``."""
    steps: int = 0
    generation: str = ""
    """New after every change."""
    precision: float = LEAST_PRECISION
    sure_from: float | None = None
    """The probability from which guesses have had that precision, if any have."""

    @classmethod
    def of(cls, stored: str | None) -> "Summary":
        try:
            return cls(**json.loads(stored or "{}"))
        except (ValueError, TypeError) as error:
            raise StoreError("the sorter is damaged; run 'spamnb check --repair'") from error

    def __str__(self) -> str:
        return json.dumps(asdict(self))

    @property
    def sizes(self) -> dict[str, int]:
        """The number of messages in each category that has any."""
        return {name: size for name, size in sorted(zip(self.names, self.messages, strict=True)) if size}


class Report(NamedTuple):
    learned: int = 0
    moved: int = 0
    """From another category."""
    known: int = 0


def checked_name(name: str) -> str:
    """Return a category's name as it is stored. Raises InputError unless it is one short line of text."""
    tidy = unicodedata.normalize("NFC", as_typed(name)).strip() if isinstance(name, str) else ""
    if not 0 < len(tidy) <= _LONGEST_NAME or printable(tidy) != tidy:
        raise InputError(f"a category's name is one line of 1 to {_LONGEST_NAME} characters, not {name!r:.60}")
    return tidy
