"""The filter as a library. docs/library.md lists all of it."""

import os
from collections.abc import Iterable
from typing import Self

from spamnb import filtering
from spamnb.batching import batches
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.scoring import Classification, Cutoffs, Explanation, verdicts
from spamnb.filtering.verdict_log import VerdictLog
from spamnb.message.texts import Fields, Text, as_message, text_as_message
from spamnb.sources.items import Item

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

    def __init__(self, handle: StoreHandle) -> None:
        """Programs call ``open``."""
        self._handle = handle

    @classmethod
    def open(
        cls, path_or_url: str | os.PathLike[str] | None = None, read_only: bool = False, *, user: str | None = None
    ) -> Self:
        """Open a store: by default the command line's. Unless ``read_only``, it is created or migrated.

        With ``user``, it learns into that user's layer, and classifies by both that and the shared store.
        """
        handle = StoreHandle(path_or_url, read_only=read_only, user=user)
        if read_only:
            handle.site()  # so that a missing store is an error now, and not at the first message
        else:
            handle.migrate()
        return cls(handle)

    def classify(self, raw_bytes: bytes, *, plain: bool = False, log: bool = False) -> Classification:
        """Return the verdict on a message. ``plain`` gives the textbook posterior from the counts alone.

        ``log`` records the verdict, so that a later correction can confirm it.
        """
        return self.classify_many([raw_bytes], plain=plain, log=log)[0]

    def classify_many(
        self, messages: Iterable[bytes], *, plain: bool = False, log: bool = False
    ) -> list[Classification]:
        """Return the verdict on each message, in order."""
        results: list[Classification] = []
        for group in batches(messages, _CLASSIFIED_AT_ONCE):
            judged = self._handle.scorer.judge(group, self._handle.user, plain)
            results += (each.result for each in judged)
            if log:
                VerdictLog.of(self._handle).record(judged)
        return results

    def classify_text(
        self, text: str, *, fields: Fields | None = None, plain: bool = False, log: bool = False
    ) -> Classification:
        """Return the verdict on plain text. ``fields``, such as its author, are evidence that it cannot forge."""
        return self.classify(text_as_message(text, fields), plain=plain, log=log)

    def classify_texts(self, texts: Iterable[Text], *, plain: bool = False, log: bool = False) -> list[Classification]:
        """Return the verdict on each text, in order."""
        return self.classify_many(map(as_message, texts), plain=plain, log=log)

    def explain_text(self, text: str, *, fields: Fields | None = None) -> Explanation:
        """Like ``explain``, for plain text."""
        return self.explain(text_as_message(text, fields))

    def explain(self, raw_bytes: bytes) -> Explanation:
        """Return the verdict on a message, with each token's share of its score."""
        return self._handle.scorer.explain(raw_bytes, self._handle.user)

    def learn(self, raw_bytes: bytes, label: str, *, source: str = "library") -> str:
        """Learn one message as ``spam`` or ``ham``. It counts as a correction, which no bulk run reverses.

        Returns ``learned``, ``moved`` (from the other label), ``known`` (nothing changed) or ``refused``.
        """
        return filtering.learning.correct(self._handle, Item(source, raw_bytes, label))

    def learn_many(
        self, labelled: Iterable[tuple[bytes, str]], *, force: bool = False, source: str = "library"
    ) -> "filtering.learning.Report":
        """Learn ``(raw_bytes, label)`` pairs as one run, far faster than one by one. ``force`` reverses corrections."""
        items = (Item(f"{source}:{number}", raw, label) for number, (raw, label) in enumerate(labelled, 1))
        return filtering.learning.train(self._handle, items, f"batch from {source}", force=force)

    def learn_text(self, text: str, label: str, *, fields: Fields | None = None) -> str:
        """Like ``learn``, for plain text."""
        return self.learn(text_as_message(text, fields), label)

    def learn_texts(self, labelled: Iterable[tuple[Text, str]], *, force: bool = False) -> "filtering.learning.Report":
        """Like ``learn_many``, for ``(text, label)`` pairs."""
        return self.learn_many(((as_message(text), label) for text, label in labelled), force=force)

    def forget(self, raw_bytes: bytes) -> bool:
        """Take a message out, and return whether it had been learned."""
        return self.forget_many([raw_bytes]) == 1

    def forget_many(self, messages: Iterable[bytes]) -> int:
        """Take messages out, and return how many had been learned."""
        return filtering.learning.forget(self._handle, (Item("library", raw) for raw in messages))

    def forget_text(self, text: str, *, fields: Fields | None = None) -> bool:
        """Like ``forget``, for plain text with the fields that it was learned with."""
        return self.forget(text_as_message(text, fields))

    def refit(self) -> None:
        """Replay every learned message, so that the fit depends on nothing but them and their labels."""
        filtering.upkeep.refit(self._handle)

    def misfiled(self) -> "list[filtering.learning.Misfiled]":
        """Return the learned messages whose labels are doubted, most doubtful first. They teach nothing."""
        return filtering.learning.misfiled(self._handle)

    def cutoffs(self) -> Cutoffs:
        """Return the probabilities at which ham ends and spam begins."""
        return verdicts.cutoffs(self._handle.scorer.state(self._handle.user))

    def set_cutoffs(self, ham: float | None = None, spam: float | None = None, *, reset: bool = False) -> None:
        """Store probabilities in place of the fitted cutoffs. None leaves one as it is, or with ``reset`` fitted."""
        filtering.upkeep.set_cutoffs(self._handle, ham, spam, reset)

    def history(self, last: int | None = None) -> "list[filtering.learning.Run]":
        """Return the training runs, or the ``last`` so many, newest first."""
        return filtering.learning.history(self._handle, last)

    def undo(self, run: int | None = None) -> "filtering.learning.Undone":
        """Take back a run, by default the latest that stands. What it moved gets its earlier label."""
        return filtering.learning.undo(self._handle, run)

    def close(self) -> None:
        """Release the store. If anything was forgotten, an SQLite file is first rewritten without it."""
        self._handle.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()
