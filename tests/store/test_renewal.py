"""A store that the first release trained, as one class of it is renewed."""

import gzip
from collections import Counter
from pathlib import Path

import pytest

from spamnb import SpamFilter
from spamnb.filtering.learning import fitting
from spamnb.message.canonical import Message
from tests.support import mail
from tests.support.programs import records, spamnb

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


def of_class(label, labelled=TRAINING):
    return [pair for pair in labelled if pair[1] == label]


def is_hop_scored(spam_filter):
    return any(each.token.startswith("received:") for each in spam_filter.explain(UNSEEN[0][0]).pulls)


def verdicts(spam_filter, plain=False):
    results = spam_filter.classify_many([raw for raw, _ in UNSEEN], plain=plain)
    return Counter((label, result.verdict) for (_, label), result in zip(UNSEEN, results, strict=True))


@pytest.mark.parametrize("renewed", ["ham", "spam"])
def test_renewing_one_class_draws_no_mail_towards_it(older_store, renewed):
    before, given = verdicts(older_store), of_class(renewed)
    assert older_store.learn_many(given).relearned == len(given)
    after = verdicts(older_store)
    assert after["ham", "spam"] == 0
    assert after["ham", "ham"] >= 0.9 * before["ham", "ham"]
    assert after["spam", "spam"] >= 0.9 * before["spam", "spam"] > 0
    assert f"the {'ham' if renewed == 'spam' else 'spam'} lags behind" in spamnb("status").stdout
    spamnb("check")


def test_the_plain_score_leaves_out_the_same_tokens(older_store):
    before = verdicts(older_store, plain=True)
    older_store.learn_many(of_class("spam"))
    assert verdicts(older_store, plain=True)["ham", "spam"] <= before["ham", "spam"] + 1


@pytest.mark.parametrize("user", [None, "bo"])
def test_tokens_are_left_out_only_while_the_classes_are_uneven(older_store, db, user):
    with SpamFilter.open(db, user=user) as spam_filter:
        assert is_hop_scored(spam_filter)
        older_store.learn_many(of_class("ham")[:10])
        assert not is_hop_scored(spam_filter)
        spam_filter.learn(mail.HAM, "ham")
        assert not is_hop_scored(spam_filter)
        older_store.learn_many(of_class("spam")[:10])
        assert is_hop_scored(spam_filter)


@pytest.mark.parametrize("shared", [0, 300])
@pytest.mark.parametrize("renewed", [2, len(TRAINING)])
def test_a_layer_that_was_an_older_store_can_be_renewed_in_one_class(older_store, shared, renewed):
    with SpamFilter.open("site.db") as site:
        site.learn_many(mail.generated(shared, seed=4))
    spamnb("--db", "site.db", "--for", "bo", "import", "-", input=spamnb("export", "-").stdout_bytes)
    with SpamFilter.open("site.db", user="bo") as layer:
        layer.learn_many(of_class("spam")[:renewed])
        found = verdicts(layer)
        assert not is_hop_scored(layer)
    assert found["ham", "spam"] == 0 < found["ham", "ham"]


def test_one_older_message_in_a_layer_does_not_change_how_it_is_scored(older_store, db):
    older_store.learn_many(TRAINING[1:])
    spamnb("--for", "bo", "train", "--ham", f"stored:{Message(TRAINING[0][0]).digests[-1]}")
    with SpamFilter.open(db, user="bo") as layer:
        layer.learn(mail.SPAM, "spam")
        layer.refit()
        assert records("--for", "bo", "status")[0]["older_tokenizer"] == 1 and is_hop_scored(layer)


def test_corrections_in_one_class_of_a_large_store_lead_to_advice_to_refit(older_store, monkeypatch):
    monkeypatch.setattr(fitting, "_MOST_TOKENS_WHILE_WAITING", 0)
    for pair in of_class("spam", delivered(30, seed=3)):
        older_store.learn(*pair)
    assert "can junk real mail; run 'spamnb refit'" in spamnb("status").stdout


def test_moves_that_are_learned_one_by_one_lead_to_a_replay(older_store):
    for number, (raw, _) in enumerate(of_class("spam", delivered(30, seed=3))):
        mail.write(f"queue/{number}-1.spam", raw)
        spamnb("drain", "queue")
    assert not is_hop_scored(older_store)
