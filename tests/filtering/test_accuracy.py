"""Floors on a seeded synthetic mailbox, set a little below what is reached."""

import pytest

from spamnb import SpamFilter
from spamnb.evaluation.metrics import Outcome, summarise
from tests.support import mail

TRAINING, TEST = mail.hard_mailbox(1000), mail.hard_mailbox(2000, seed=1)


def summary(spam_filter):
    results = spam_filter.classify_many(raw for raw, _ in TEST)
    return summarise([Outcome(label, result) for (_, label), result in zip(TEST, results, strict=True)])


@pytest.mark.parametrize(("in_bulk", "most_junked"), [(1000, 0.008), (600, 0.03)])
def test_the_floor(db, in_bulk, most_junked):
    with SpamFilter.open(db) as spam_filter:
        spam_filter.learn_many(TRAINING[:in_bulk])
        for raw, label in TRAINING[in_bulk:]:
            spam_filter.learn(raw, label)
        found = summary(spam_filter)
    assert found.one_minus_roca_percent < 6
    assert found.spam_caught.rate > 0.3
    assert found.ham_junked.rate < most_junked
