"""The filter as a library."""

import os
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from itertools import islice
from typing import TYPE_CHECKING, Self

from spamnb.errors import StoreError
from spamnb.filtering.scoring import Classification, Scorer
from spamnb.message.canonical import Message, text_as_message
from spamnb.store.location import Location

if TYPE_CHECKING:
    from spamnb.filtering.training import Report
    from spamnb.store.database import Database

_CLASSIFIED_AT_ONCE = 64


class SpamFilter:
    """Learns and classifies mail. Threads may share one, and any number of processes may share a store.

    >>> with SpamFilter.open(getfixture("tmp_path") / "spamnb.db") as spam_filter:
    ...     spam_filter.learn(b"Subject: Cheap pills\\n\\nBuy cheap pills online now!", "spam")
    ...     spam_filter.learn(b"Subject: Lunch\\n\\nShall we meet at noon?", "ham")
    ...     spam_filter.classify(b"Subject: Cheap pills\\n\\nBuy cheap pills now!").verdict
    'learned'
    'learned'
    'spam'
    """

    # What writes is imported where it is used, so that a process which only classifies never loads SQLAlchemy.

    def __init__(self, location: Location, database: "Database | None") -> None:
        """Use ``open``."""
        self._location, self._database = location, database
        self._scorer = Scorer(location)
        self._read_lock, self._write_lock = threading.Lock(), threading.Lock()
        self._has_forgotten = self._is_closed = False

    @classmethod
    def open(cls, path_or_url: str | os.PathLike[str] | None = None, read_only: bool = False) -> Self:
        """Open a store: by default the command line's. Unless ``read_only``, it is created or migrated."""
        location = Location(path_or_url)
        if read_only:
            spam_filter = cls(location, None)
            spam_filter._scorer.state()  # so that a missing store is an error now, and not at the first message
            return spam_filter
        from spamnb.store.database import Database

        return cls(location, Database(location))

    def classify(self, raw_bytes: bytes, *, plain: bool = False) -> Classification:
        """``plain`` gives the textbook posterior from the counts alone."""
        return self.classify_many([raw_bytes], plain=plain)[0]

    def classify_many(self, messages: Iterable[bytes], *, plain: bool = False) -> list[Classification]:
        results, remaining = [], iter(messages)
        while batch := list(islice(remaining, _CLASSIFIED_AT_ONCE)):
            with self._read_lock:
                self._require_open()
                results += self._scorer.classify(batch, plain)
        return results

    def classify_text(self, text: str, *, plain: bool = False) -> Classification:
        return self.classify(text_as_message(text), plain=plain)

    def learn(self, raw_bytes: bytes, label: str, *, source: str = "library") -> str:
        """Learn one message as ``spam`` or ``ham``. It counts as a correction, which no bulk run reverses.

        Returns ``learned``, ``moved`` (from the other label) or ``known`` (nothing changed).
        """
        from spamnb.filtering import lessons, training
        from spamnb.sources.reading import Item

        lesson = lessons.lesson(Item(source, raw_bytes, label), is_correction=True)
        with self._writing() as database:
            report = training.train(database, [lesson], f"{label} from {source}")
        return "moved" if report.moved else "known" if report.known else "learned"

    def learn_many(
        self, labelled: Iterable[tuple[bytes, str]], *, force: bool = False, source: str = "library"
    ) -> "Report":
        """Learn ``(raw_bytes, label)`` pairs as one run, far faster than one by one. ``force`` reverses corrections."""
        from spamnb.filtering import lessons, training
        from spamnb.sources.reading import Item

        items = (Item(f"{source}:{number}", raw, label) for number, (raw, label) in enumerate(labelled, 1))
        with self._writing() as database:
            return training.train(database, map(lessons.lesson, items), f"batch from {source}", force)

    def learn_text(self, text: str, label: str) -> str:
        return self.learn(text_as_message(text), label)

    def forget(self, raw_bytes: bytes) -> bool:
        """Take a message out. Returns whether it had been learned."""
        return self.forget_many([raw_bytes]) == 1

    def forget_many(self, messages: Iterable[bytes]) -> int:
        from spamnb.filtering import training

        digests = [Message(raw).digest for raw in messages]
        with self._writing() as database:
            forgotten = training.forget(database, digests)
            self._has_forgotten |= forgotten > 0
        return forgotten

    def forget_text(self, text: str) -> bool:
        return self.forget(text_as_message(text))

    def refit(self) -> None:
        """Replay every learned message, so that the fit depends on nothing but them and their labels."""
        from spamnb.filtering import maintenance

        with self._writing() as database:
            maintenance.refit(database)

    @contextmanager
    def _writing(self) -> Iterator["Database"]:
        with self._write_lock:
            self._require_open()
            if self._database is None:
                raise StoreError(f"the store {self._location} was opened read-only")
            yield self._database

    def _require_open(self) -> None:
        if self._is_closed:
            raise StoreError("this SpamFilter is closed")

    def close(self) -> None:
        with self._write_lock, self._read_lock:
            if self._is_closed:
                return
            self._is_closed = True
            self._scorer.close()
            if self._database:
                if self._has_forgotten:
                    # Deleted rows are overwritten, but only rewriting the file clears the copies that pages keep.
                    with suppress(StoreError):
                        self._database.compact()
                self._database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
