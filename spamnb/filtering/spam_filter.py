"""The filter as a library: the one door to a store, for programs and for spamnb's own front ends."""

import os
import threading
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, TYPE_CHECKING, Self

from spamnb.batching import batches
from spamnb.errors import StoreError
from spamnb.filtering import verdicts
from spamnb.filtering.documents import Packed
from spamnb.filtering.scoring import Scorer
from spamnb.filtering.verdicts import Classification, Cutoffs, Explanation
from spamnb.message.canonical import text_as_message
from spamnb.store.location import Location

# What writes is imported where it is used, so that a process which only classifies never loads SQLAlchemy.
if TYPE_CHECKING:
    from collections import Counter

    from spamnb.filtering.accounts.account import Account
    from spamnb.filtering.accounts.mailbox import Mailbox
    from spamnb.filtering.maintenance import Bounds, Pruned, Undone
    from spamnb.filtering.misfiled import Misfiled
    from spamnb.filtering.naming import Paths
    from spamnb.filtering.status import Status
    from spamnb.filtering.tokenized import Mail, TokenizedMessage
    from spamnb.filtering.training import Report
    from spamnb.sources.items import Found, Item, Skipped
    from spamnb.sources.rows import Columns
    from spamnb.store.database import Database
    from spamnb.store.history import Run

_CLASSIFIED_AT_ONCE = 64


class SpamFilter:
    """Learns and classifies mail. Threads may share one, and any number of processes may share a store.

    Every method raises SpamnbError for a store that cannot be used, or for a bad argument.

    >>> with SpamFilter.open(getfixture("tmp_path") / "spamnb.db") as spam_filter:
    ...     spam_filter.learn(b"Subject: Cheap pills\\n\\nBuy cheap pills online now!", "spam")
    ...     spam_filter.learn(b"Subject: Lunch\\n\\nShall we meet at noon?", "ham")
    ...     spam_filter.classify(b"Subject: Cheap pills\\n\\nBuy cheap pills now!").verdict
    'learned'
    'learned'
    'spam'
    """

    def __init__(
        self,
        path_or_url: str | os.PathLike[str] | None = None,
        *,
        read_only: bool = False,
        scratch: bool = False,
        patience: int | None = None,
    ) -> None:
        """For front ends; programs call ``open``. Nothing is opened until it is needed, and only learning creates.

        A ``scratch`` store never waits for the disk. ``patience`` cuts the seconds to wait for another writer.
        """
        self.location = Location(path_or_url)
        self._read_only, self._scratch, self._patience = read_only, scratch, patience
        self._scorer = Scorer(self.location)
        self._database: Database | None = None
        self._write_lock = threading.RLock()
        self._has_forgotten = self._is_closed = False

    @classmethod
    def open(cls, path_or_url: str | os.PathLike[str] | None = None, read_only: bool = False) -> Self:
        """Open a store: by default the command line's. Unless ``read_only``, it is created or migrated."""
        spam_filter = cls(path_or_url, read_only=read_only)
        if read_only:
            spam_filter.cutoffs()  # so that a missing store is an error now, and not at the first message
        else:
            spam_filter.migrate()
        return spam_filter

    def classify(self, raw_bytes: bytes, *, plain: bool = False) -> Classification:
        """Return the verdict on a message. ``plain`` gives the textbook posterior from the counts alone."""
        return self.classify_many([raw_bytes], plain=plain)[0]

    def classify_many(self, messages: Iterable[bytes], *, plain: bool = False) -> list[Classification]:
        """Return the verdict on each message, in order."""
        groups = batches(messages, _CLASSIFIED_AT_ONCE)
        return [result for group in groups for result in self._open_scorer().classify(group, plain)]

    def classify_text(self, text: str, *, plain: bool = False) -> Classification:
        """Return the verdict on plain text, in which nothing is taken for a header."""
        return self.classify(text_as_message(text), plain=plain)

    def explain(self, raw_bytes: bytes) -> Explanation:
        """Return the verdict on a message, with each token's share of its score."""
        return self._open_scorer().explain(raw_bytes)

    def learn(self, raw_bytes: bytes, label: str, *, source: str = "library") -> str:
        """Learn one message as ``spam`` or ``ham``. It counts as a correction, which no bulk run reverses.

        Returns ``learned``, ``moved`` (from the other label) or ``known`` (nothing changed).
        """
        from spamnb.sources.items import Item

        report = self.train([Item(source, raw_bytes, label)], f"{label} from {source}", corrects=True)
        return "moved" if report.moved else "known" if report.known else "learned"

    def learn_many(
        self, labelled: Iterable[tuple[bytes, str]], *, force: bool = False, source: str = "library"
    ) -> "Report":
        """Learn ``(raw_bytes, label)`` pairs as one run, far faster than one by one. ``force`` reverses corrections."""
        from spamnb.sources.items import Item

        self.migrate()
        items = (Item(f"{source}:{number}", raw, label) for number, (raw, label) in enumerate(labelled, 1))
        return self.train(items, f"batch from {source}", force=force)

    def learn_text(self, text: str, label: str) -> str:
        """Like ``learn``, for plain text."""
        return self.learn(text_as_message(text), label)

    def forget(self, raw_bytes: bytes) -> bool:
        """Take a message out, and return whether it had been learned."""
        return self.forget_many([raw_bytes]) == 1

    def forget_many(self, messages: Iterable[bytes]) -> int:
        """Take messages out, and return how many had been learned."""
        from spamnb.sources.items import Item

        return self.forget_items(Item("library", raw) for raw in messages)

    def forget_text(self, text: str) -> bool:
        """Like ``forget``, for plain text."""
        return self.forget(text_as_message(text))

    def refit(self) -> None:
        """Replay every learned message, so that the fit depends on nothing but them and their labels."""
        from spamnb.filtering import maintenance

        with self._writing() as database:
            maintenance.refit(database)

    def misfiled(self) -> "list[Misfiled]":
        """Return the learned messages whose labels are doubted, most doubtful first. They teach nothing."""
        from spamnb.filtering import misfiled

        with self._reading() as database:
            return misfiled.listed(database)

    def cutoffs(self) -> Cutoffs:
        """Return the probabilities at which ham ends and spam begins."""
        return verdicts.cutoffs(self._open_scorer().state())

    def set_cutoffs(self, ham: float | None = None, spam: float | None = None, *, reset: bool = False) -> None:
        """Store probabilities in place of the fitted cutoffs. None leaves one as it is, or with ``reset`` fitted."""
        from spamnb.filtering import maintenance

        with self._writing() as database:
            maintenance.set_cutoffs(database, ham, spam, reset)

    def history(self, last: int | None = None) -> "list[Run]":
        """Return the training runs, or the ``last`` so many, newest first."""
        from spamnb.filtering import maintenance

        with self._reading() as database:
            return maintenance.history(database, last)

    def undo(self, run: int | None = None) -> "Undone":
        """Take back a run, by default the latest that stands. What it moved gets its earlier label."""
        from spamnb.filtering import maintenance

        with self._writing() as database:
            return maintenance.undo(database, run)

    def close(self) -> None:
        """Release the store. If anything was forgotten, an SQLite file is first rewritten without it."""
        with self._write_lock:
            self._is_closed = True
            self._scorer.close()
            if database := self._database:
                self._database = None
                if self._has_forgotten:
                    # Deleted rows are overwritten, but only rewriting the file clears the copies that pages keep.
                    with suppress(StoreError):
                        database.compact()
                database.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # The rest is for spamnb's own front ends. docs/library.md does not list it, so it may change.

    def read(self, paths: Iterable[str], columns: "Columns | None" = None) -> "Iterator[Mail | Skipped]":
        """Yield the mail in each path, or under each name such as ``stored:DIGEST``, with no regard to labels."""
        from spamnb.filtering import naming
        from spamnb.sources import reading

        return naming.read(
            [(path, None) for path in paths],
            lambda files: reading.read((path for path, _ in files), columns),
            self._reading,
            False,
        )

    def read_labelled(self, paths: "Paths", files: "Callable[[Paths], Iterator[Found]]") -> "Iterator[Mail | Skipped]":
        """Like ``read``, for mail to learn. ``files`` reads the paths that are no names."""
        from spamnb.filtering import naming

        return naming.read(paths, files, self._reading, True)

    def explain_item(self, mail: "Mail") -> Explanation:
        """Like ``explain``, for what ``read`` gives."""
        from spamnb.filtering.tokenized import content_of

        return self._open_scorer().explain(content_of(mail))

    def forget_items(self, items: "Iterable[Mail]", label: str | None = None) -> int:
        """Like ``forget_many``, for what ``read`` gives. With ``label``, messages of the other label stay."""
        from spamnb.filtering import training
        from spamnb.filtering.tokenized import digests_of

        messages = list(map(digests_of, items))
        with self._writing() as database:
            forgotten = training.forget(database, messages, label)
            self._has_forgotten |= forgotten > 0
        return forgotten

    def classify_items(
        self, items: "Iterable[Mail]", plain: bool, jobs: int
    ) -> Generator[tuple[str, Classification], None, None]:
        """Yield each item's source and verdict, in order, using ``jobs`` processes."""
        from spamnb.filtering import bulk_scoring

        self.cutoffs()  # a bad store is one error, before any mail is read
        return bulk_scoring.classify(self.location, items, plain, jobs, self._prepare_to_fork())

    def classify_tokenized(self, messages: "Iterable[TokenizedMessage]") -> list[Classification]:
        """Return the verdict on each message that has been read already."""
        return self._open_scorer().classify([Packed(message.tokens, message.passages) for message in messages])

    def train(
        self,
        items: "Iterable[Mail]",
        description: str,
        *,
        force: bool = False,
        corrects: bool = False,
        corrects_if_alone: bool = False,
        jobs: int = 1,
        advance: Callable[[int], object] = int,
    ) -> "Report":
        """Learn labelled items as one run, which the history shows under ``description``.

        They are corrections with ``corrects``, and with ``corrects_if_alone`` where there is just one. ``advance`` is
        told of each. With no items at all, no store is created.
        """
        from spamnb.filtering.tokenized import for_training

        with for_training(items, corrects, corrects_if_alone, jobs, self._prepare_to_fork()) as messages:
            return self.train_tokenized(messages, description, force, advance)

    def train_tokenized(
        self,
        messages: "Iterable[TokenizedMessage]",
        description: str,
        force: bool = False,
        advance: Callable[[int], object] = int,
    ) -> "Report":
        """Like ``train``, for messages that have been read already."""
        from spamnb.filtering import training

        if not messages:
            return training.Report()
        with self._writing(create=True) as database:
            return training.train(database, messages, description, force, advance)

    def learn_own_verdict(self, item: "Item", description: str) -> None:
        """Learn a message under the label that the filter gave it, unless it is learned already."""
        from spamnb.filtering import training
        from spamnb.filtering.tokenized import tokenized

        with self._writing(create=True) as database:
            training.learn_if_new(database, tokenized(item), description)

    def drain(self, folder: str) -> "Report":
        """Learn, and then delete, the mail in a queue."""
        from spamnb.filtering import queue

        with self._writing(create=True) as database:
            return queue.drain(database, folder)

    def account(self, mailbox: "Mailbox", junk: str | None) -> "Account":
        """Return a mailbox joined to what the store remembers of it. ``junk`` overrides the server's Junk folder."""
        from spamnb.filtering.accounts.account import Account

        with self._write_lock:
            return Account(mailbox, self._open_database(create=True), self._open_scorer(), junk)

    def status(self) -> "Status":
        """Return what the store holds and what is amiss with it. The store need not exist."""
        from spamnb.filtering import status

        return status.of(self.location, self._reading)

    def run_to_undo(self, run: int | None) -> "Run":
        """Return the run that ``undo`` would take back."""
        from spamnb.filtering import maintenance

        return maintenance.run_to_undo(self.history(), run)

    def check(self) -> list[str]:
        """Return what ``repair`` would mend. A damaged file is past that, and is an error."""
        from spamnb.filtering import maintenance

        with self._reading() as database:
            return maintenance.check(database)

    def repair(self) -> int:
        """Rebuild everything from the learned messages. Return how many could not be read, and so were dropped."""
        from spamnb.filtering import maintenance

        with self._writing() as database:
            return maintenance.repair(database)

    def prune(self, bounds: "Bounds", dry_run: bool = False) -> "Pruned":
        """Forget the oldest mail, and return how much went or would go."""
        from spamnb.filtering import maintenance

        with self._reading() if dry_run else self._writing() as database:
            return maintenance.prune(database, bounds, dry_run)

    def migrate(self) -> None:
        """Bring the store to this release's format, creating it if need be."""
        with self._writing(create=True):
            pass

    def export(self, target: str | IO[bytes]) -> "Counter[str]":
        """Write the whole store to a path or a stream, and return the number of rows of each table."""
        from spamnb.filtering import backup

        with self._reading() as database:
            return backup.export(database, target)

    def restore(self, stream: IO[bytes], name: str, replace: bool) -> "Counter[str]":
        """Fill the store from an export, and return the number of rows of each table. A bad one changes nothing."""
        from spamnb.filtering import backup

        with self._writing(create=True) as database:
            return backup.restore(database, stream, name, replace)

    def _prepare_to_fork(self) -> bool:
        """Return whether workers may be forked. They must inherit no connection."""
        if self._database is None:
            self._scorer.close()
        return self._database is None

    def _open_scorer(self) -> Scorer:
        if self._is_closed:
            raise StoreError("this SpamFilter is closed")
        return self._scorer

    def _open_database(self, create: bool) -> "Database":
        from spamnb.store.database import Database

        self._open_scorer()
        if self._database is None:
            self._database = Database(self.location, self._read_only, create, self._scratch, self._patience)
        return self._database

    @contextmanager
    def _writing(self, create: bool = False) -> Iterator["Database"]:
        if self._read_only:
            raise StoreError(f"the store {self.location} was opened read-only")
        with self._write_lock:
            yield self._open_database(create)

    @contextmanager
    def _reading(self) -> Iterator["Database"]:
        """A connection of its own, which migrates nothing and waits for no writer."""
        from spamnb.store.database import Database

        self._open_scorer()
        with Database(self.location, read_only=True) as database:
            yield database
