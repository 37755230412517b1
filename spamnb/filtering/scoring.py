"""Classifying from a store that others may be training. This is on every delivery's path, so it imports little."""

import threading
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager

from spamnb.filtering import verdicts
from spamnb.filtering.verdicts import Classification, Explanation
from spamnb.message.canonical import Message
from spamnb.model.classifier import Classifier
from spamnb.store.location import Location
from spamnb.store.reader import Reader
from spamnb.store.state import State
from spamnb.tokens.tokenizer import token_set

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
                self._classifier = Classifier(snapshot, self._state.totals, self._is_bulk)
                self._generation = generation
            self._classifier.counts = snapshot
            yield self._classifier, self._state

    def state(self) -> State:
        with self._turn, self._reader.snapshot() as snapshot:
            return snapshot.state()

    def classify(self, messages: Sequence[bytes], plain: bool = False) -> list[Classification]:
        # Threads that take turns finish sooner than threads that fight for the interpreter, but nobody should wait
        # while a huge message is read.
        large = {at: token_set(Message(raw)) for at, raw in enumerate(messages) if _is_large(raw)}
        with self._turn:
            documents = [large.get(at) or token_set(Message(raw)) for at, raw in enumerate(messages)]
            return self.classify_tokens(documents, plain)

    def classify_tokens(self, documents: Sequence[Collection[str]], plain: bool = False) -> list[Classification]:
        with self._current() as (classifier, state):
            if not state.totals.has_both_classes:
                return [verdicts.no_opinion(state)] * len(documents)
            if plain:
                return [verdicts.judge_log_odds(state, classifier.plain_score(sorted(each))) for each in documents]
            return [verdicts.judge(state, score) for score in classifier.scores(documents)]

    def explain(self, tokens: Sequence[str]) -> Explanation:
        with self._current() as (classifier, state):
            if not state.totals.has_both_classes:
                return Explanation(verdicts.no_opinion(state), [], len(tokens))
            score, pulls = classifier.explain(tokens)
            return Explanation(verdicts.judge(state, score), pulls, len(tokens) - len(pulls))

    def close(self) -> None:
        """Drop the connection. The next use makes another."""
        with self._turn:
            self._reader.close()


def _is_large(raw: object) -> bool:
    return isinstance(raw, bytes) and len(raw) > _LARGE_BYTES
