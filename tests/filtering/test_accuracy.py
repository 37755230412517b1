"""Floors on a seeded synthetic mailbox, set a little below what is reached."""

import pytest

from spamnb import SpamFilter
from spamnb.evaluation.metrics import Outcome, summarise
from tests.support import mail


def outcomes(path, seed, in_bulk):
    training, test = mail.hard_mailbox(1000, seed), mail.hard_mailbox(2000, seed + 1)
    with SpamFilter.open(path) as spam_filter:
        spam_filter.learn_many(training[:in_bulk])
        for raw, label in training[in_bulk:]:
            spam_filter.learn(raw, label)
        results = spam_filter.classify_many(raw for raw, _ in test)
    return [Outcome(label, result) for (_, label), result in zip(test, results, strict=True)]


@pytest.mark.parametrize(("in_bulk", "seeds", "most_junked"), [(1000, (0, 2, 4), 0.008), (950, (0,), 0.03)])
def test_the_floor(tmp_path, in_bulk, seeds, most_junked):
    found = summarise([each for seed in seeds for each in outcomes(tmp_path / str(seed), seed, in_bulk)])
    assert found.one_minus_roca_percent < 6
    assert found.spam_caught.rate > 0.3
    assert found.ham_junked.rate < most_junked
