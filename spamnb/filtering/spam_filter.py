"""The filter as a library: the one door to a store, for programs and for spamnb's own front ends."""

import os
from collections.abc import Callable, Generator, Iterable, Iterator
from contextlib import suppress
from typing import IO, TYPE_CHECKING, Self

from spamnb.batching import batches
from spamnb.errors import SpamnbError, StoreError
from spamnb.filtering import verdicts
from spamnb.filtering.documents import Packed
from spamnb.filtering.opening import OpenStore
from spamnb.filtering.scoring import Content
from spamnb.filtering.verdicts import Classification, Cutoffs, Explanation, Judged
from spamnb.message.canonical import text_as_message
from spamnb.store.location import Location
from spamnb.store.site import Site, checked_name

# What writes is imported where it is used, so that a process which only classifies never loads SQLAlchemy.
if TYPE_CHECKING:
    from collections import Counter
    from contextlib import AbstractContextManager

    from spamnb.filtering.accounts.account import Account, Settings
    from spamnb.filtering.accounts.mailbox import Mailbox
    from spamnb.filtering.maintenance import Bounds, Pruned, Undone
    from spamnb.filtering.misfiled import Misfiled
    from spamnb.filtering.naming import Paths
    from spamnb.filtering.people import People
    from spamnb.filtering.status import Status
    from spamnb.filtering.tokenized import Mail, TokenizedMessage
    from spamnb.filtering.training import Report
    from spamnb.filtering.verdict_log import VerdictLog
    from spamnb.sources.items import Found, Item, Skipped
    from spamnb.sources.rows import Columns
    from spamnb.store.history import Run
    from spamnb.store.ledger import Layer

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
        user: str | None = None,
        read_only: bool = False,
        scratch: bool = False,
        patience: int | None = None,
    ) -> None:
        """For front ends; programs call ``open``. Nothing is opened until it is needed, and only learning creates.

        A ``scratch`` store never waits for the disk. ``patience`` cuts the seconds to wait for another writer.
        """
        self.location, self.user = Location(path_or_url), checked_name(user)
        self._store = OpenStore(self.location, read_only, scratch, patience)

    @classmethod
    def open(
        cls, path_or_url: str | os.PathLike[str] | None = None, read_only: bool = False, *, user: str | None = None
    ) -> Self:
        """Open a store: by default the command line's. Unless ``read_only``, it is created or migrated.

        With ``user``, it learns into that user's layer, and classifies by both that and the shared store.
        """
        spam_filter = cls(path_or_url, read_only=read_only, user=user)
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
        return [each.result for group in groups for each in self._store.scorer.judge(group, self.user, plain)]

    def classify_text(self, text: str, *, plain: bool = False) -> Classification:
        """Return the verdict on plain text, in which nothing is taken for a header."""
        return self.classify(text_as_message(text), plain=plain)

    def explain(self, raw_bytes: bytes) -> Explanation:
        """Return the verdict on a message, with each token's share of its score."""
        return self._store.scorer.explain(raw_bytes, self.user)

    def learn(self, raw_bytes: bytes, label: str, *, source: str = "library") -> str:
        """Learn one message as ``spam`` or ``ham``. It counts as a correction, which no bulk run reverses.

        Returns ``learned``, ``moved`` (from the other label) or ``known`` (nothing changed).
        """
        from spamnb.sources.items import Item

        report = self.train([Item(source, raw_bytes, label)], f"{label} from {source}", corrects=True)
        return "moved" if report.moved else "known" if report.known or not report.given else "learned"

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

        with self._writing() as layer:
            maintenance.refit(layer)

    def misfiled(self) -> "list[Misfiled]":
        """Return the learned messages whose labels are doubted, most doubtful first. They teach nothing."""
        from spamnb.filtering import misfiled

        with self._reading() as layer:
            return misfiled.listed(layer)

    def cutoffs(self) -> Cutoffs:
        """Return the probabilities at which ham ends and spam begins."""
        return verdicts.cutoffs(self._store.scorer.state(self.user))

    def set_cutoffs(self, ham: float | None = None, spam: float | None = None, *, reset: bool = False) -> None:
        """Store probabilities in place of the fitted cutoffs. None leaves one as it is, or with ``reset`` fitted."""
        from spamnb.filtering import maintenance

        with self._writing() as layer:
            maintenance.set_cutoffs(layer, ham, spam, reset)

    def history(self, last: int | None = None) -> "list[Run]":
        """Return the training runs, or the ``last`` so many, newest first."""
        from spamnb.filtering import maintenance

        with self._reading() as layer:
            return maintenance.history(layer, last)

    def undo(self, run: int | None = None) -> "Undone":
        """Take back a run, by default the latest that stands. What it moved gets its earlier label."""
        from spamnb.filtering import maintenance

        with self._writing() as layer:
            return maintenance.undo(layer, run)

    def close(self) -> None:
        """Release the store. If anything was forgotten, an SQLite file is first rewritten without it."""
        self._store.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    # The rest is for spamnb's own front ends. docs/library.md does not list it, so it may change.

    def for_user(self, user: str | None) -> "SpamFilter":
        """Return a filter on the same connections for another user, or for nobody. Closing one closes both."""
        other = object.__new__(SpamFilter)
        other.location, other.user, other._store = self.location, checked_name(user), self._store
        return other

    def reopen(self) -> None:
        """Drop the connections, so that the next use makes new ones."""
        self._store.release()

    def site(self) -> Site:
        """Return what the administrator has said about the site."""
        return self._store.scorer.site()

    @property
    def people(self) -> "People":
        from spamnb.filtering.people import People

        return People(self._store, self.user)

    def verdict_log(self) -> "VerdictLog":
        from spamnb.filtering.verdict_log import VerdictLog

        return VerdictLog(self._store.log, self.site(), self.user)

    def judge(self, content: Content) -> Judged:
        """Like ``classify``, with what it takes to log the verdict, or to judge the message again for another user."""
        return self._store.scorer.judge([content], self.user)[0]

    def record(self, judged: Judged, is_rejected: bool = False) -> None:
        """Add a verdict to the log, even after ``close``. This never fails: what cannot be written is dropped."""
        from spamnb.filtering.verdict_log import VerdictLog

        if judged.site:
            with suppress(SpamnbError):
                VerdictLog(self._store.log, judged.site, self.user).record([judged], is_rejected=is_rejected)

    def read(self, paths: Iterable[str], columns: "Columns | None" = None) -> "Iterator[Mail | Skipped]":
        """Yield the mail in each path, or under each name such as ``stored:DIGEST``, with no regard to labels."""
        from spamnb.filtering import naming
        from spamnb.sources import reading

        def files(given: "Paths") -> "Iterator[Found]":
            return reading.read((path for path, _ in given), columns)

        return naming.read(self._store, self.user, [(path, None) for path in paths], files, needs_labels=False)

    def read_labelled(self, paths: "Paths", files: "Callable[[Paths], Iterator[Found]]") -> "Iterator[Mail | Skipped]":
        """Like ``read``, for mail to learn. ``files`` reads the paths that are no names."""
        from spamnb.filtering import naming

        return naming.read(self._store, self.user, paths, files, needs_labels=True)

    def explain_item(self, mail: "Mail") -> Explanation:
        """Like ``explain``, for what ``read`` gives. A logged message is explained as it was delivered."""
        from spamnb.filtering import naming

        return naming.explain(self._store.scorer, self.user, mail)

    def forget_items(self, items: "Iterable[Mail]", label: str | None = None) -> int:
        """Like ``forget_many``, for what ``read`` gives. With ``label``, messages of the other label stay."""
        from spamnb.filtering import training
        from spamnb.filtering.tokenized import digests_of

        messages = list(map(digests_of, items))
        with self._writing() as layer:
            forgotten = training.forget(layer, messages, label)
            self._store.has_forgotten |= forgotten > 0
        with suppress(StoreError):  # status reports a log that cannot be used
            log = self.verdict_log()
            log.file.remove((digests[0] for digests in messages), log.user)
        return forgotten

    def classify_items(
        self, items: "Iterable[Mail]", plain: bool, jobs: int
    ) -> Generator[tuple[str, Classification], None, None]:
        """Yield each item's source and verdict, in order, using ``jobs`` processes."""
        from spamnb.filtering import bulk_scoring

        return bulk_scoring.classify(self.location, self.user, items, plain, jobs, self._store.prepare_to_fork())

    def classify_tokenized(self, messages: "Iterable[TokenizedMessage]") -> list[Classification]:
        """Return the verdict on each message that has been read already."""
        packed = [Packed(message.tokens, message.passages) for message in messages]
        return [each.result for each in self._store.scorer.judge(packed, self.user)]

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

        with for_training(items, corrects, corrects_if_alone, jobs, self._store.prepare_to_fork()) as messages:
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
        with self._writing(create=True) as layer:
            return training.train(layer, messages, description, force, advance)

    def learn_own_verdict(self, item: "Item", description: str) -> None:
        """Learn a message under the label that the filter gave it, unless it is learned already."""
        from spamnb.filtering import training
        from spamnb.filtering.tokenized import tokenized

        with self._writing(create=True) as layer:
            training.learn_if_new(layer, tokenized(item), description)

    def drain(self, folder: str) -> "Report":
        """Learn, and then delete, the mail in a queue."""
        from spamnb.filtering import queue

        with self._writing(create=True) as layer:
            return queue.drain(layer, folder)

    def account(self, mailbox: "Mailbox", settings: "Settings") -> "Account":
        """Return a mailbox joined to what the store remembers of it."""
        from spamnb.filtering.accounts.account import Account

        layer = self._store.layer(self.user, create=True)
        log = self.verdict_log() if settings.is_logged else None
        return Account(mailbox, settings, layer, self._store.scorer, self.people, log)

    def note_account_error(self, account: str, error: str, is_due: bool = False) -> None:
        """Keep an account's trouble for ``status`` to show, if there is a store that can be written."""
        from spamnb.store.imap import ImapState

        with suppress(StoreError), self._writing() as layer:
            ImapState(layer.database, account).note_error(error, is_due)

    def status(self) -> "Status":
        """Return what the store holds and what is amiss with it. The store need not exist."""
        from spamnb.filtering import status

        return status.of(self.location, self._reading)

    def recent_scores(self, most: int) -> dict[str, list[float]]:
        """Return by label the scores that the latest learned messages had from the rest of the store."""
        from spamnb.filtering import maintenance

        with self._reading() as layer:
            return maintenance.recent_scores(layer, most)

    def preview_undo(self, run: int | None) -> "tuple[Run, int]":
        """Return the run that ``undo`` would take back, and how many messages that would touch."""
        from spamnb.filtering import maintenance

        with self._reading() as layer:
            return maintenance.preview_undo(layer, run)

    def check(self) -> list[str]:
        """Return what ``repair`` would try to mend. A damaged file is past that, and is an error."""
        from spamnb.filtering import maintenance

        with self._reading() as layer:
            return maintenance.check(layer)

    def repair(self) -> int:
        """Rebuild everything from the learned messages. Return how many could not be read, and so were dropped."""
        from spamnb.filtering import maintenance

        with self._writing() as layer:
            return maintenance.repair(layer)

    def prune(self, bounds: "Bounds", dry_run: bool = False) -> "Pruned":
        """Forget the oldest mail, and return how much went or would go."""
        from spamnb.filtering import maintenance

        with self._reading() if dry_run else self._writing() as layer:
            pruned = maintenance.prune(layer, bounds, dry_run)
        if not dry_run:
            self.verdict_log().expire()
        return pruned

    def migrate(self) -> None:
        """Bring the store to this release's format, creating it if need be."""
        with self._writing(create=True):
            pass

    def export(self, target: str | IO[bytes], caution: Callable[[str], object] = lambda _: None) -> "Counter[str]":
        """Write the store to a path or a stream, and return the number of rows of each table.

        ``caution`` is told before a layer replaces what may be a whole store, and can raise to spare that file.
        """
        from spamnb.filtering import backup

        with self._reading() as layer:
            return backup.export(layer, target, caution)

    def restore(self, stream: IO[bytes], name: str, replace: bool) -> "Counter[str]":
        """Fill the store from an export, and return the number of rows of each table. A bad one changes nothing."""
        from spamnb.filtering import backup

        with self._writing(create=True) as layer:
            return backup.restore(layer, stream, name, replace)

    def _writing(self, create: bool = False) -> "AbstractContextManager[Layer]":
        return self._store.writing(self.user, create)

    def _reading(self) -> "AbstractContextManager[Layer]":
        return self._store.reading(self.user)
