"""Classifying from a store that others may be training. This is on every delivery's path, so it imports little."""

import threading
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

from spamnb.errors import InputError
from spamnb.filtering import documents, verdicts
from spamnb.filtering.documents import Packed
from spamnb.filtering.verdicts import Classification, Explanation
from spamnb.message.canonical import Message
from spamnb.model.classifier import Classifier, Pull
from spamnb.model.document import Document
from spamnb.store.location import Location
from spamnb.store.reader import Reader
from spamnb.store.state import State
from spamnb.tokens import tokenizer
from spamnb.tokens.tokenizer import Reading

Content = bytes | Reading | Packed
_UNREADABLE = Packed(b"", None)
_LARGE_BYTES = 50_000


class Scorer:
    """Keeps what it has looked up until the store changes. Threads may share one. It connects at its first use."""

    def __init__(self, location: Location, is_bulk: bool = False) -> None:
        self._reader, self._is_bulk = Reader(location), is_bulk
        self._turn = threading.RLock()
        self._generation: str | None = None

    @contextmanager
    def _current(self) -> Iterator[tuple[Classifier, State]]:
        with self._turn, self._reader.snapshot() as snapshot:
            if (generation := snapshot.generation()) != self._generation:
                self._state = snapshot.state()
                self._classifier = Classifier(snapshot, self._state.totals, not self._state.is_legacy, self._is_bulk)
                self._generation = generation
            self._classifier.counts = snapshot
            yield self._classifier, self._state

    def state(self) -> State:
        with self._turn, self._reader.snapshot() as snapshot:
            return snapshot.state()

    def classify(self, messages: Sequence[Content], plain: bool = False) -> list[Classification]:
        """Return the verdict on each. One that cannot be read is unsure, with a reason, and spares the rest."""
        # Threads that take turns finish sooner than threads that fight for the interpreter, but nobody should wait
        # while a huge message is read.
        prepared = [(_tokens_in(each) or _UNREADABLE) if _is_large(each) else each for each in messages]
        with self._current() as (classifier, state):
            read = [_document(each, state) for each in prepared]
            readable = list(filter(None, read))
            if not state.totals.has_both_classes:
                return [verdicts.no_opinion(state)] * len(messages)
            if plain:
                results = (verdicts.judge_log_odds(state, classifier.plain_score(each)) for each in readable)
            else:
                results = (verdicts.judge(state, score) for score in classifier.scores(readable))
            return [next(results) if each else verdicts.UNREADABLE for each in read]

    def explain(self, message: Content) -> Explanation:
        with self._current() as (classifier, state):
            if (document := _document(message, state)) is None:
                return Explanation(verdicts.UNREADABLE, [], 0)
            if not state.totals.has_both_classes:
                return Explanation(verdicts.no_opinion(state), [], len(document.tokens()))
            score, pulls, unseen, discount = classifier.explain(document)
            discounted = [Pull(verdicts.ONE_PASSAGE, 0, 0, 0.0, discount)] if discount else []
            return Explanation(verdicts.judge(state, score), discounted + pulls, unseen)

    def close(self) -> None:
        """Drop the connection. The next use makes another."""
        with self._turn:
            self._reader.close()


def _is_large(raw: object) -> bool:
    return isinstance(raw, bytes) and len(raw) > _LARGE_BYTES


def read(raw: bytes) -> tuple[Message, Reading] | None:
    """Parse and tokenize a message. None if that fails, since no message may take others along with it."""
    try:
        return (message := Message(raw)), tokenizer.read(message)
    except (InputError, ImportError):  # the caller's fault or the install's, and not the message's
        raise
    except Exception:
        return None


def _tokens_in(message: Content) -> Reading | Packed | None:
    return message if isinstance(message, Reading | Packed) else (found := read(message)) and found[1]


def _document(message: Content, state: State) -> Document | None:
    found = _tokens_in(message)
    if isinstance(found, Packed):
        return documents.of_packed(*found, state.is_legacy) if found.tokens else None
    return found and documents.of_reading(found, state.is_legacy)
