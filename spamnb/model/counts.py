"""What the classifier knows of each token, and the protocol behind which that is kept."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple, Protocol

TokenRow = tuple[str, int, int, float]
"""A token, the numbers of ham and of spam that hold it, and its weight. Plain tuples, because there are millions."""

_MOST_CACHED_ROWS = 300_000


class Totals(NamedTuple):
    """The messages of each class, their tokens added up, and the number of distinct tokens."""

    ham: int = 0
    spam: int = 0
    ham_tokens: int = 0
    spam_tokens: int = 0
    vocabulary: int = 0

    @property
    def messages(self) -> int:
        return self.ham + self.spam

    @property
    def has_both_classes(self) -> bool:
        return self.ham > 0 and self.spam > 0

    def plus(self, is_spam: bool, messages: int, tokens: int, vocabulary: int = 0) -> "Totals":
        """Return these totals with more of one class, or less where the numbers are negative."""
        more = (0, messages, 0, tokens) if is_spam else (messages, 0, tokens, 0)
        return Totals(*(old + new for old, new in zip(self, (*more, vocabulary), strict=True)))

    def added_to(self, other: "Totals") -> "Totals":
        return Totals(*(mine + theirs for mine, theirs in zip(self, other, strict=True)))


class TokenCounts(Protocol):
    """A table of token rows. A classifier that only scores calls only the first two methods."""

    def rows(self, tokens: Sequence[str]) -> list[TokenRow]:
        """Return the rows of those tokens that are known, in any order."""

    def all_rows(self) -> Iterable[TokenRow]:
        """Yield every row, in any order."""

    def add(self, changes: Iterable[TokenRow]) -> None:
        """Add each row to its token's. A token that no message holds any longer is dropped."""

    def replace(self, rows: Iterable[TokenRow]) -> None:
        """Discard every row, and keep these, which are in order of token."""


class CachedCounts:
    """Remembers the rows of counts that do not change. It only reads."""

    def __init__(self, source: TokenCounts) -> None:
        self.source = source
        self._rows: dict[str, TokenRow | None] = {}

    def rows(self, tokens: Sequence[str]) -> list[TokenRow]:
        if len(self._rows) > _MOST_CACHED_ROWS:
            self._rows = {}
        if missing := [token for token in tokens if token not in self._rows]:
            found = self.source.rows(missing)
            self._rows.update(dict.fromkeys(missing))
            self._rows.update({row[0]: row for row in found})
        return list(filter(None, map(self._rows.__getitem__, tokens)))


class Shared(NamedTuple):
    """Counts that a classifier adds to its own, and never changes."""

    counts: TokenCounts | CachedCounts
    totals: Totals


class MemoryCounts:
    """Token counts in a dictionary."""

    def __init__(self) -> None:
        self._rows: dict[str, TokenRow] = {}

    def rows(self, tokens: Sequence[str]) -> list[TokenRow]:
        return [self._rows[token] for token in tokens if token in self._rows]

    def all_rows(self) -> Iterable[TokenRow]:
        return self._rows.values()

    def add(self, changes: Iterable[TokenRow]) -> None:
        for token, more_ham, more_spam, more_weight in changes:
            _, ham, spam, weight = self._rows.pop(token, (token, 0, 0, 0.0))
            if ham + more_ham > 0 or spam + more_spam > 0:
                self._rows[token] = (token, ham + more_ham, spam + more_spam, weight + more_weight)

    def replace(self, rows: Iterable[TokenRow]) -> None:
        self._rows = {row[0]: row for row in rows}
