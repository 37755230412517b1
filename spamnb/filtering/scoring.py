"""Classifying from a store that others may be training. This is on every delivery's path, so it imports little."""

import dataclasses
import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import NamedTuple

from spamnb.errors import InputError
from spamnb.filtering import documents, verdicts
from spamnb.filtering.documents import Packed
from spamnb.filtering.verdicts import Classification, Explanation, Judged
from spamnb.filtering.views import View, Views
from spamnb.labels import HAM
from spamnb.message.canonical import Message
from spamnb.model.classifier import Breakdown, Pull
from spamnb.model.document import Document
from spamnb.model.formulas import DISCOUNTS
from spamnb.store.location import Location
from spamnb.store.reader import Reader
from spamnb.store.site import Site
from spamnb.store.state import State
from spamnb.tokens import tokenizer
from spamnb.tokens.tokenizer import Reading

_LARGE_BYTES = 50_000


class Read(NamedTuple):
    """A message that has been parsed and tokenized. Both are None if that failed."""

    message: Message | None
    reading: Reading | None


Content = bytes | Read | Packed


def read(raw: bytes) -> Read:
    """Parse and tokenize a message. A failure is no error, since no message may take others along with it."""
    try:
        return Read(message := Message(raw), tokenizer.read(message))
    except (InputError, ImportError):  # the caller's fault or the install's, and not the message's
        raise
    except Exception:
        return Read(None, None)


def read_all(raws: Sequence[bytes]) -> Iterator[Read]:
    """Like ``read``, but quicker for many."""
    done = 0
    try:
        messages = [Message(raw) for raw in raws]
        for message, reading in zip(messages, tokenizer.read_all(messages), strict=True):
            yield Read(message, reading)
            done += 1
    except Exception:  # one by one, a failure costs only its own message
        yield from map(read, raws[done:])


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
                self._views, self._generation = Views(shared, self._is_bulk), generation
            with self._views.of(shared, user) as view:
                yield view

    def state(self, user: str | None) -> State:
        """Return the state that a user's verdicts rest on."""
        with self._view(user) as view:
            return view.state

    def site(self) -> Site:
        with self._view(None):
            return self._views.site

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
            if self._reader.location.is_absent and all(map(_is_test, found)):
                return [Judged(verdicts.TEST_SPAM, None, None) for _ in found]
            with self._view(user) as view:
                results = _results(view, [_document(each, view.state) for each in found], plain)
                return [self._ruled(view, *each, servers) for each in zip(found, results, strict=True)]

    def _ruled(self, view: View, found: Read | Packed, result: Classification, servers: Sequence[str]) -> Judged:
        if isinstance(found, Packed) or not found.message:
            return Judged(result, None, None)
        label = view.snapshot.correction(found.message.digests) if view.snapshot.layer else None
        if label and label != result.verdict:  # the shared store may have learned this very message since
            result = dataclasses.replace(result, verdict=label, rule=verdicts.CORRECTED)
        if not label and view.snapshot.has_senders:
            from spamnb.filtering import senders

            site = self._views.site._replace(servers=[*self._views.site.servers, *servers])
            if rule := senders.rule_for(found.message, view.snapshot.senders, site, view.user):
                result = dataclasses.replace(result, verdict=senders.VERDICT_OF_RULE[rule], rule=rule)
        is_protected = result.reason or (result.rule and result.verdict == HAM)
        is_rejectable = not is_protected and verdicts.is_large_enough(view.state)
        return Judged(verdicts.TEST_SPAM if _is_test(found) else result, *found, is_rejectable, self._views.site)

    def explain(self, content: Content, user: str | None) -> Explanation:
        found = _as_read(content)
        with self._turn:
            [judged] = self.judge([found], user)
            if judged.result.reason or _is_test(found):
                return Explanation(judged.result, [], len(judged.reading.tokens()) if judged.reading else 0)
            with self._view(user) as view:
                document = _document(found, view.state) or Document([])
                breakdown = view.classifier.explain(document)
                is_layered = view.classifier is not self._views.classifier
                has_shared = is_layered and self._views.state.totals.has_both_classes
                shared = _pulls(self._views.classifier.explain(document)) if has_shared else []
        shared_pulls = shared if is_layered else None
        return Explanation(judged.result, _pulls(breakdown), breakdown.unseen, shared_pulls, breakdown.stand_in)

    def close(self) -> None:
        """Drop the connection. The next use makes another."""
        with self._turn:
            self._reader.close()


def _results(view: View, found: Sequence[Document | None], plain: bool) -> list[Classification]:
    state, readable = view.state, list(filter(None, found))
    if not state.totals.has_both_classes:
        return [verdicts.no_opinion(state)] * len(found)
    if plain:
        results = (verdicts.judge_log_odds(state, view.classifier.plain_score(each)) for each in readable)
    else:
        results = (verdicts.judge(state, score) for score in view.classifier.scores(readable))
    return [next(results) if each else verdicts.UNREADABLE for each in found]


def _pulls(breakdown: Breakdown) -> list[Pull]:
    if not breakdown.stand_in:
        return breakdown.pulls
    return [Pull(verdicts.DISCOUNT, 0, 0, 0.0, -DISCOUNTS[breakdown.stand_in]), *breakdown.pulls]


def _as_read(content: Content) -> Read | Packed:
    return content if isinstance(content, Read | Packed) else read(content)


def _is_test(found: Read | Packed) -> bool:
    return isinstance(found, Read) and found.reading is not None and found.reading.is_test


def _document(found: Read | Packed, state: State) -> Document | None:
    if isinstance(found, Packed):
        return documents.of_packed(*found, state) if found.tokens else None
    return found.reading and documents.of_reading(found.reading, state)
