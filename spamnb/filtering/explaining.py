"""A message's score, taken apart token by token."""

import math
from contextlib import closing
from typing import NamedTuple

from spamnb.filtering.scoring import Classification, Model, judge, no_opinion
from spamnb.message.canonical import Message
from spamnb.model.formulas import UNSEEN, Sums
from spamnb.store.location import Location
from spamnb.store.reader import Reader
from spamnb.tokens.tokenizer import tokenize


class Pull(NamedTuple):
    token: str
    ham: int
    spam: int
    evidence: float
    correction: float

    @property
    def pull(self) -> float:
        return self.evidence + self.correction


class Explanation(NamedTuple):
    result: Classification
    pulls: list[Pull]
    """Of every known token, strongest first. They add up to the score."""
    unseen: int


def explain(location: Location, raw: bytes) -> Explanation:
    tokens = tokenize(Message(raw))
    with closing(Reader(location)) as reader, reader.snapshot() as counts:
        state, rows = counts.state(), sorted(counts.tokens(tokens))
    if not state.totals.has_both_classes:
        return Explanation(no_opinion(state.totals), [], len(tokens))
    terms = Model(state.totals).terms(rows)
    sums = Sums.of([terms.get(token, UNSEEN) for token in tokens])
    pulls = [
        Pull(token, ham, spam, ratio * sums.evidence_scale, weighted * sums.emphasis_scale)
        for (token, ham, spam, _), (ratio, _, _, weighted) in zip(rows, terms.values(), strict=True)
    ]
    pulls.sort(key=lambda part: -math.fabs(part.pull))
    return Explanation(judge(state, sums.score), pulls, len(tokens) - len(rows))
