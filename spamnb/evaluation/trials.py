"""Running a protocol through the real filter, in a scratch store."""

import os
import tempfile
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from statistics import fmean
from typing import NamedTuple

from spamnb.batching import batches
from spamnb.evaluation import metrics, protocols
from spamnb.evaluation.metrics import Outcome, Summary
from spamnb.evaluation.protocols import Round, Sample
from spamnb.filtering import advice, scoring, training
from spamnb.labels import LABELS
from spamnb.store.database import Database
from spamnb.store.location import Location
from spamnb.store.packing import unpack

_CURVE_STARTS_AT = 8
_CURVE_TEST_MESSAGES = 4000


class Trial(NamedTuple):
    outcomes: list[Outcome]
    cutoffs: tuple[float, float]
    """The scores at which ham ends and spam begins, once training was over. Of several rounds, the mean."""
    bias: str | None
    """A warning that the classes can be told apart by where they were delivered."""


class Scratch(NamedTuple):
    database: Database
    scorer: scoring.Scorer

    def train(self, mail: Sequence[Sample]) -> None:
        training.train(self.database, (sample.lesson for sample in mail), "evaluation")

    def correct(self, sample: Sample) -> None:
        training.train(self.database, [sample.lesson._replace(is_correction=True)], "evaluation")

    def test(self, mail: Sequence[Sample]) -> Iterator[Outcome]:
        for batch in batches(mail, 200):
            results = self.scorer.classify_tokens([unpack(sample.lesson.tokens) for sample in batch])
            for (lesson, subject), result in zip(batch, results, strict=True):
                yield Outcome(lesson.label, result, lesson.source, subject)

    def trial(self, outcomes: list[Outcome]) -> Trial:
        return Trial(outcomes, scoring.cutoffs(self.scorer.state()), advice.delivery_bias(self.database))


@contextmanager
def scratch_store() -> Iterator[Scratch]:
    with tempfile.TemporaryDirectory(prefix="spamnb-") as folder:
        location = Location(os.path.join(folder, "scratch.db"))
        with Database(location, scratch=True) as database, scoring.Scorer(location) as scorer:
            yield Scratch(database, scorer)


def run(protocol: str, mail: Sequence[Sample], folds: int = 5, advance: Callable[[int], object] = int) -> Trial:
    """``advance`` is told how many more messages have been tested."""
    if protocol == "online":
        return _online(mail, advance)
    outcomes, cutoffs = [], []
    for each in protocols.rounds(protocol, mail, folds):
        trial = run_round(each)
        outcomes += trial.outcomes
        cutoffs.append(trial.cutoffs)
        advance(len(each.test))
    ham_cutoff, spam_cutoff = map(fmean, zip(*cutoffs, strict=True))
    return Trial(outcomes, (ham_cutoff, spam_cutoff), trial.bias)


def run_round(each: Round) -> Trial:
    with scratch_store() as scratch:
        scratch.train(each.training)
        return scratch.trial(list(scratch.test(each.test)))


def _online(mail: Sequence[Sample], advance: Callable[[int], object]) -> Trial:
    outcomes: list[Outcome] = []
    with scratch_store() as scratch:
        for sample in mail:
            outcomes += scratch.test([sample])
            scratch.correct(sample)
            advance(1)
        return scratch.trial(outcomes)


def learning_curve(mail: Sequence[Sample]) -> list[tuple[int, Summary]]:
    """Results on one half of the mail after training on more and more of the other half."""
    [(pool, test), _] = protocols.rounds("k-fold", mail, 2)
    sizes = [len(pool) >> halvings for halvings in range(len(pool).bit_length(), -1, -1)]
    curve = []
    for size in (size for size in sizes if size >= min(_CURVE_STARTS_AT, len(pool))):
        learned = _in_proportion(pool, size)
        trial = run_round(Round(learned, _in_proportion(test, _CURVE_TEST_MESSAGES)))
        curve.append((len(learned), metrics.summarise(trial.outcomes)))
    return curve


def _in_proportion(mail: Sequence[Sample], size: int) -> list[Sample]:
    """About ``size`` of the mail, with at least one of each class."""
    classes = ([sample for sample in mail if sample.lesson.label == label] for label in LABELS)
    return [
        sample
        for members in classes
        for sample in protocols.evenly_spaced(members, max(1, size * len(members) // len(mail)))
    ]
