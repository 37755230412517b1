"""Classifying from a store that others may be training. This is on every delivery's path, so it imports little."""

import dataclasses
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from spamnb.filtering.scoring import documents, gtube, schemes, sender_rules, verdicts
from spamnb.filtering.scoring.documents import Packed
from spamnb.filtering.scoring.layer_cache import LayerCache, View
from spamnb.filtering.scoring.reading import Read, Unread, read
from spamnb.filtering.scoring.verdicts import Classification, Explanation, Judged
from spamnb.labels import HAM
from spamnb.model.classifier import Breakdown, Pull
from spamnb.model.document import Document
from spamnb.model.formulas import DISCOUNTS
from spamnb.store.location import Location
from spamnb.store.reader import Reader
from spamnb.store.site import Site
from spamnb.store.state import State

CORRECTED = "corrected"
"""The rule for a message that its recipient has corrected."""
_LARGE_BYTES = 50_000


Content = bytes | Read | Unread | Packed


class Scorer:
    """Keeps what it has looked up until the store changes. Threads may share one. It connects at first use."""

    def __init__(self, location: Location, is_bulk: bool = False) -> None:
        self._reader, self._is_bulk = Reader(location), is_bulk
        self._turn = threading.RLock()
        self._generation: str | None = None

    @contextmanager
    def _view(self, user: str | None) -> Iterator[View]:
        with self._turn, self._reader.snapshot() as shared:
            if (generation := shared.generation()) != self._generation:
                self._cache, self._generation = LayerCache(shared, self._is_bulk), generation
            with self._cache.of(shared, user) as view:
                yield view

    def state(self, user: str | None) -> State:
        """Return the state that a user's verdicts rest on."""
        with self._view(user) as view:
            return view.state

    def site(self) -> Site:
        with self._view(None):
            return self._cache.site

    def judge(
        self, contents: Sequence[Content], user: str | None, plain: bool = False, servers: Sequence[str] = ()
    ) -> list[Judged]:
        """Return the verdict on each. One that cannot be read is unsure, with a reason, and spares the rest.

        ``servers`` are trusted to write Authentication-Results, besides those of the site.
        """
        # Threads that take turns finish sooner than threads that fight for the interpreter, but nobody should wait
        # while a huge message is read.
        prepared = [read(each) if isinstance(each, bytes) and len(each) > _LARGE_BYTES else each for each in contents]
        with self._turn:
            found = list(map(_as_read, prepared))
            if self._reader.location.is_absent and all(map(_holds_gtube, found)):
                return [Judged(gtube.RESULT, None, None) for _ in found]
            with self._view(user) as view:
                results = _results(view, found, plain)
                return [self._ruled(view, *each, servers) for each in zip(found, results, strict=True)]

    def _ruled(
        self, view: View, found: Read | Unread | Packed, result: Classification, servers: Sequence[str]
    ) -> Judged:
        if not isinstance(found, Read):
            return Judged(result, None, None)
        label = view.snapshot.correction(found.message.digests) if view.snapshot.layer else None
        if label and label != result.verdict:  # the shared store may have learned this very message since
            result = dataclasses.replace(result, verdict=label, rule=CORRECTED)
        if not label and view.snapshot.has_senders:
            site = self._cache.site._replace(servers=[*self._cache.site.servers, *servers])
            if rule := sender_rules.rule_for(found.message, view.snapshot.senders, site, view.user):
                result = dataclasses.replace(result, verdict=sender_rules.VERDICT_OF_RULE[rule], rule=rule)
        is_protected = result.reason or (result.rule and result.verdict == HAM)
        is_rejectable = not is_protected and verdicts.is_large_enough(view.state)
        result = gtube.RESULT if _holds_gtube(found) else result
        return Judged(result, *found, is_rejectable, self._cache.site, self._cache.has_sorter, view.user)

    def explain(self, content: Content, user: str | None) -> Explanation:
        found = _as_read(content)
        with self._turn:
            [judged] = self.judge([found], user)
            if isinstance(found, Unread) or judged.result.reason or _holds_gtube(found):
                return Explanation(judged.result, [], len(judged.reading.tokens()) if judged.reading else 0)
            with self._view(user) as view:
                document = _document(found, view.state)
                breakdown = view.classifier.explain(document)
                is_layered = view.classifier is not self._cache.classifier
                has_shared = is_layered and self._cache.state.totals.has_both_classes
                shared = _pulls(self._cache.classifier.explain(document)) if has_shared else []
        shared_pulls = shared if is_layered else None
        return Explanation(judged.result, _pulls(breakdown), breakdown.unseen, shared_pulls, breakdown.stand_in)

    def close(self) -> None:
        """Drop the connection. The next use makes another."""
        with self._turn:
            self._reader.close()


def _pulls(breakdown: Breakdown) -> list[Pull]:
    taken_off = {verdicts.DISCOUNT: DISCOUNTS.get(breakdown.stand_in or "", 0), verdicts.CAUTION: breakdown.caution}
    return [*(Pull(name, 0, 0, 0.0, -amount) for name, amount in taken_off.items() if amount), *breakdown.pulls]


def _as_read(content: Content) -> Read | Unread | Packed:
    return content if isinstance(content, Read | Unread | Packed) else read(content)


def _holds_gtube(found: Read | Unread | Packed) -> bool:
    return isinstance(found, Read) and gtube.is_in(found.reading)


def _document(found: Read | Packed, state: State) -> Document:
    if isinstance(found, Packed):
        return documents.of_packed(*found, schemes.of(state))
    return documents.of_reading(found.reading, schemes.of(state))


def _results(view: View, found: Sequence[Read | Unread | Packed], plain: bool) -> list[Classification]:
    state = view.state
    readable = [_document(each, state) for each in found if not isinstance(each, Unread)]
    if not state.totals.has_both_classes:
        results = (verdicts.no_opinion(state) for _ in readable)
    elif plain:
        results = (verdicts.judge_log_odds(state, view.classifier.plain_score(each)) for each in readable)
    else:
        results = (verdicts.judge(state, score) for score in view.classifier.scores(readable))
    return [verdicts.failure(each.cause) if isinstance(each, Unread) else next(results) for each in found]
