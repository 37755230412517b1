"""A store that the first release trained, as one class of it is renewed."""

import gzip
from collections import Counter
from pathlib import Path

import pytest

from spamnb import SpamFilter
from tests.support import mail
from tests.support.programs import spamnb

HOP = b"Received: from a.example (a.example [192.0.2.1]) by mx.example with ESMTPS id 1 (%s); 2 Mar 2026 09:00 +0000\n"
CIPHER = b" ".join(b"cipher%d" % number for number in range(25))  # the first release took more words of a hop


def delivered(count, seed):
    return [(HOP % CIPHER + raw, label) for raw, label in mail.generated(count, seed)]


TRAINING, UNSEEN = delivered(100, seed=1), delivered(200, seed=2)


@pytest.fixture
def older_store(db):
    """The first release learned TRAINING into this."""
    db.write_bytes(gzip.decompress(Path(__file__).with_name("released").joinpath("delivered-0001.db.gz").read_bytes()))
    with SpamFilter.open(db) as spam_filter:
        yield spam_filter


def verdicts(spam_filter):
    results = spam_filter.classify_many([raw for raw, _ in UNSEEN])
    return Counter((label, result.verdict) for (_, label), result in zip(UNSEEN, results, strict=True))


@pytest.mark.parametrize("renewed", ["ham", "spam"])
def test_renewing_one_class_draws_no_mail_towards_it(older_store, renewed):
    before, given = verdicts(older_store), [pair for pair in TRAINING if pair[1] == renewed]
    assert older_store.learn_many(given).relearned == len(given)
    after = verdicts(older_store)
    assert after["ham", "spam"] == 0
    assert after["ham", "ham"] >= 0.9 * before["ham", "ham"]
    assert after["spam", "spam"] >= 0.9 * before["spam", "spam"] > 0
    assert "renew both" in spamnb("status").stdout
    spamnb("check")


def test_the_whole_of_a_message_is_scored_again_once_both_classes_are_renewed(older_store):
    def is_hop_scored():
        return any(each.token.startswith("received:") for each in older_store.explain(UNSEEN[0][0]).pulls)

    assert is_hop_scored()
    older_store.learn_many(pair for pair in TRAINING if pair[1] == "ham")
    assert not is_hop_scored()
    older_store.learn_many(TRAINING)
    assert is_hop_scored()
