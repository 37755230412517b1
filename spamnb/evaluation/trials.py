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
from spamnb.filtering import learning, upkeep
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.mail import content_of
from spamnb.labels import LABELS

_CURVE_STARTS_AT = 8
_CURVE_TEST_MESSAGES = 4000


class Trial(NamedTuple):
    outcomes: list[Outcome]
    cutoffs: tuple[float, float]
    """The scores at which ham ends and spam begins, once training was over. Of several rounds, the mean."""
    bias: str | None
    """A warning that the classes can be told apart by where they were delivered."""


class Scratch(NamedTuple):
    handle: StoreHandle

    def train(self, mail: Sequence[Sample]) -> None:
        learning.train(self.handle, [sample.message for sample in mail], "evaluation")

    def correct(self, sample: Sample) -> None:
        learning.train(self.handle, [sample.message], "evaluation", corrects=True)

    def test(self, mail: Sequence[Sample]) -> Iterator[Outcome]:
        for batch in batches(mail, 200):
            results = self.handle.scorer.judge([content_of(sample.message) for sample in batch], self.handle.user)
            for (message, subject), judged in zip(batch, results, strict=True):
                yield Outcome(message.label, judged.result, message.source, subject)

    def trial(self, outcomes: list[Outcome]) -> Trial:
        status = upkeep.status_of(self.handle)
        return Trial(
            outcomes,
            (status.cutoffs.ham_score, status.cutoffs.spam_score),
            status.delivery_bias and str(status.delivery_bias),
        )


@contextmanager
def scratch_store() -> Iterator[Scratch]:
    with (
        tempfile.TemporaryDirectory(prefix="spamnb-") as folder,
        StoreHandle(os.path.join(folder, "scratch.db"), scratch=True) as handle,
    ):
        handle.migrate()
        yield Scratch(handle)


def run(
    protocol: str, mail: Sequence[Sample], folds: int = 5, advance: Callable[[int], object] = lambda _: None
) -> Trial:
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
    classes = ([sample for sample in mail if sample.message.label == label] for label in LABELS)
    return [
        sample
        for members in classes
        for sample in protocols.evenly_spaced(members, max(1, size * len(members) // len(mail)))
    ]
