"""The sorter as a library. docs/sorting.md lists what is public."""

import os
import threading
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from functools import lru_cache, partial
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple, Self

from spamnb import names
from spamnb.batching import batches
from spamnb.errors import InputError, StoreError
from spamnb.message.canonical import Message
from spamnb.message.texts import Text, as_message
from spamnb.model.categories import Categories, Example, Pull
from spamnb.parallel import spread
from spamnb.sorting import learning
from spamnb.sorting.summary import LEAST_PRECISION, Report, Summary, checked_name
from spamnb.sources.items import Item
from spamnb.store.location import Location
from spamnb.store.reader import SHARED_LAYER, Reader, Snapshot
from spamnb.store.site import checked_name as checked_user
from spamnb.tokens import tokenizer

if TYPE_CHECKING:
    from spamnb.store.sorters import SorterTables

Content = bytes | Text
"""Raw mail, or a text."""
_SORTED_AT_ONCE = 256
_MOST_CACHED_ROWS = 300_000


class Sorting(NamedTuple):
    category: str | None
    """None until two categories are learned."""
    probability: float
    is_sure: bool


class Explanation(NamedTuple):
    result: Sorting
    runner_up: str | None
    pulls: list[Pull]
    """They add up to the lead over the runner-up."""


class Sorter:
    """Learns and guesses categories. Threads may share one. Its methods raise SpamnbError.

    >>> with Sorter.open(getfixture("tmp_path") / "spamnb.db") as sorter:
    ...     report = sorter.learn_many([("Your receipt for order 1", "Receipts"), ("Shall we have lunch?", "Friends")])
    ...     sorter.classify("A receipt for your order").category
    'Receipts'
    """

    def __init__(
        self, path_or_url: str | os.PathLike[str] | None, read_only: bool = False, user: str | None = None
    ) -> None:
        """Programs call ``open``. This connects at first use."""
        self._location, self._read_only, self._user = Location(path_or_url), read_only, checked_user(user)
        self._reader, self._turn = Reader(self._location), threading.Lock()
        self._rows: dict[str, bytes] = {}
        self._cached_for: tuple[int, Summary] | None = None

    @classmethod
    def open(
        cls, path_or_url: str | os.PathLike[str] | None = None, read_only: bool = False, *, user: str | None = None
    ) -> Self:
        """Open a store, as ``SpamFilter.open`` does. A user who has taught no sorter gets the shared one's guesses."""
        sorter = cls(path_or_url, read_only, user)
        if not read_only:
            from spamnb.store.database import Database

            Database(sorter._location).close()
        sorter.summary()
        return sorter

    @contextmanager
    def _view(self, user: str | None) -> Iterator[tuple[Snapshot, int, Summary]]:
        with self._turn, self._reader.snapshot() as store:
            layer = store.layer_of(store.site().user_named(user)) if user else None
            if layer is None or not (summary := Summary.of(store.sorter_summary(layer))).sizes:
                layer, summary = SHARED_LAYER, Summary.of(store.sorter_summary(SHARED_LAYER))
            yield store, layer, summary

    @contextmanager
    def _writing(self, create: bool = True, erases: bool = False) -> Iterator["SorterTables"]:
        from spamnb.store import ledger
        from spamnb.store.database import Database
        from spamnb.store.sorters import SorterTables

        with Database(self._location, self._read_only, create) as database:
            with ledger.writing(ledger.Layer(database, self._user), create) as store:
                yield SorterTables(store)
            if erases:
                with suppress(StoreError):
                    database.compact()

    def summary(self) -> Summary:
        with self._view(self._user) as (*_, summary):
            return summary

    def classify(self, content: Content) -> Sorting:
        """Return the likeliest category of raw mail, or of a text."""
        return self.classify_many([content])[0]

    def classify_many(self, contents: Iterable[Content], user: str | None = None) -> list[Sorting]:
        """Return the result for each, in order. ``user`` stands in for the sorter's own."""
        groups = batches(contents, _SORTED_AT_ONCE)
        return [each for group in groups for each in self.sort(_readings(group), user or self._user)]

    def classify_items(self, items: Iterable[Item], jobs: int) -> Iterator[tuple[str, Sorting]]:
        """Yield each item's source and result, in order, using ``jobs`` processes."""
        self.close()
        yield from spread(partial(_sorted, self._location.address, self._user), items, jobs, may_fork=True)

    def sort(self, readings: Iterable[tokenizer.Reading], user: str | None) -> list[Sorting]:
        """Like ``classify_many``, for any user's mail that has been read already."""
        examples = list(map(_example, readings))
        summary, model = self._model(examples, user)
        return [_sorting(summary, model, example) for example in examples]

    def _model(self, examples: Sequence[Example], user: str | None) -> tuple[Summary, Categories]:
        with self._view(user) as (store, layer, summary):
            if self._cached_for != (layer, summary) or len(self._rows) > _MOST_CACHED_ROWS:
                self._cached_for, self._rows = (layer, summary), {}
            tokens = set[str]().union(*(example.tokens for example in examples)) if summary.names else set()
            if new := sorted(tokens.difference(self._rows)):
                self._rows |= dict.fromkeys(new, b"") | store.sorter_rows(layer, new)
            rows = {token: row for token in tokens if (row := self._rows[token])}
        return summary, Categories(summary.messages, summary.tokens, rows)

    def explain(self, content: Content) -> Explanation:
        """Return the result, with what put its category ahead of the next."""
        [example] = map(_example, _readings([content]))
        summary, model = self._model([example], self._user)
        if (result := _sorting(summary, model, example)).category is None:
            return Explanation(result, None, [])
        second, pulls = model.explain(example)
        return Explanation(result, summary.names[second], pulls)

    def knows(self, message: Message) -> bool:
        with self._view(self._user) as (store, layer, summary):
            return bool(summary.names) and store.sorter_knows(layer, message.digest)

    def learn(self, content: Content, category: str) -> str:
        """Learn raw mail or a text. Return ``learned``, ``moved`` (from another category) or ``known``."""
        report = self.learn_many([(content, category)])
        return "learned" if report.learned else "moved" if report.moved else "known"

    def learn_many(self, pairs: Iterable[tuple[Content, str]]) -> Report:
        """Learn ``(content, category)`` pairs together, far faster than one by one."""
        return self.learn_items(Item("", _raw(content), category) for content, category in pairs)

    def learn_items(self, items: Iterable[Item], jobs: int = 1, may_fork: bool = False) -> Report:
        """Like ``learn_many``, for items whose labels are their categories. The rest is as for ``spread``."""
        with closing(spread(learning.tokenized, items, jobs, may_fork)) as found:
            if not (messages := list(found)):
                return Report()
        with self._writing() as tables:
            return learning.learn(tables, messages)

    def forget(self, content: Content) -> bool:
        """Take raw mail or a text out, words and all. Return whether it had been learned."""
        return self.forget_many([content]) == 1

    def forget_many(self, contents: Iterable[Content]) -> int:
        digests = [Message(_raw(content)).digest for content in contents]
        with self._writing(create=False, erases=True) as tables:
            return learning.forget(tables, digests)

    def rename(self, name: str, new_name: str) -> None:
        """Rename a category, or merge it into the one that has the new name."""
        with self._writing(create=False) as tables:
            learning.rename(
                tables, names.require(name, learning.summary_of(tables).sizes, "category"), checked_name(new_name)
            )

    def set_precision(self, precision: float) -> None:
        """Say what share of sure guesses must be right."""
        if not LEAST_PRECISION <= precision < 1:
            raise InputError(f"the precision must be from {LEAST_PRECISION} to below 1, not {precision:g}")
        with self._writing() as tables:
            summary = learning.summary_of(tables)
            summary.precision = precision
            learning.save(tables, summary)

    def close(self) -> None:
        """Drop the connection. The next use makes another."""
        with self._turn:
            self._reader.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()


def _raw(content: Content) -> bytes:
    return as_message(content) if isinstance(content, str | tuple) else content


def _readings(contents: Sequence[Content]) -> Iterator[tokenizer.Reading]:
    return tokenizer.read_all([Message(_raw(content)) for content in contents])


def _example(reading: tokenizer.Reading) -> Example:
    origins = b"".join(bytes([origin]) * len(tokens) for origin, tokens in enumerate(reading.origins))
    return Example(list(chain.from_iterable(map(sorted, reading.origins))), origins)


def _sorting(summary: Summary, model: Categories, example: Example) -> Sorting:
    if len(summary.names) - summary.messages.count(0) < 2:
        return Sorting(None, 0.0, False)
    category, probability = model.guess(example)
    return Sorting(
        summary.names[category], probability, summary.sure_from is not None and probability >= summary.sure_from
    )


@lru_cache(maxsize=1)
def _sorter_of_process(address: str, user: str | None) -> Sorter:
    """So that its cache outlives a chunk of messages."""
    return Sorter(address, read_only=True, user=user)


def _sorted(address: str, user: str | None, items: list[Item]) -> list[tuple[str, Sorting]]:
    with _sorter_of_process(address, user) as sorter:
        return list(
            zip([item.source for item in items], sorter.classify_many(item.data for item in items), strict=True)
        )
