import math
from concurrent.futures import ThreadPoolExecutor

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from spamnb import SpamFilter, SpamnbError
from spamnb.tokens import tokenizer
from tests.support import mail
from tests.support.mail import HAM, SPAM
from tests.support.stores import counts, learn, scores, sql

MIME = [b"\n", b"\n\n", b"--b", b"Content-Type: ", b"multipart/mixed; boundary=b", b"text/html", b"message/rfc822"]
MIME += [b"Content-Transfer-Encoding: base64", b"; charset=", b"utf-16", b"=?", b"?b?", b"?=", b"<a href=", b"From: @"]
any_bytes = st.lists(st.sampled_from(MIME) | st.binary(max_size=8), max_size=30).map(b"".join)
labels = st.sampled_from(["ham", "spam"])


@pytest.fixture
def spam_filter(any_db):
    with SpamFilter.open(any_db) as opened:
        opened.learn_many(mail.SAMPLE)
        yield opened


def test_right_verdicts_on_unseen_mail(spam_filter):
    results = spam_filter.classify_many(raw for raw, _ in mail.UNSEEN)
    assert [result.verdict for result in results] == [label for _, label in mail.UNSEEN]


@settings(max_examples=200)
@given(raw=any_bytes)
def test_any_bytes_classify(spam_filter, raw):
    result = spam_filter.classify(raw)
    assert math.isfinite(result.score)
    assert 0 <= result.probability <= 1


@settings(max_examples=20)
@given(raw=any_bytes, label=labels)
def test_learn_then_forget_restores_the_counts(spam_filter, any_db, raw, label):
    before = counts(any_db)
    is_learned = spam_filter.learn(raw, label) == "learned"
    assert (counts(any_db) != before) == is_learned == spam_filter.forget(raw)
    assert counts(any_db) == before


@settings(max_examples=6)
@given(seed=st.integers(0, 1000))
def test_incremental_equals_batch(tmp_path_factory, seed):
    labelled, folder = [*mail.generated(15, seed), (HAM, "ham"), (SPAM, "spam")], tmp_path_factory.mktemp("stores")
    learn(folder / "batch", labelled)
    with SpamFilter.open(folder / "steps") as spam_filter:
        for raw, label in reversed(labelled):
            spam_filter.learn(raw, label)
        assert counts(folder / "steps") == counts(folder / "batch")
        spam_filter.refit()
    assert scores(folder / "steps") == scores(folder / "batch")


def test_order_does_not_matter_and_nor_does_the_database(any_db):
    ham, spam = ([pair for pair in mail.generated(200) if pair[1] == label] for label in ("ham", "spam"))
    for address, runs in ((any_db, (ham, spam)), ("reversed.db", (spam[::-1], ham))):
        for labelled in runs:
            learn(address, labelled)
    assert scores(any_db) == scores("reversed.db")


def test_learning_is_idempotent(spam_filter, any_db):
    assert spam_filter.learn(SPAM, "spam") == "learned"
    before = counts(any_db), scores(any_db)
    assert spam_filter.learn(mail.ENVELOPE + SPAM.replace(b"\n", b"\r\n"), "spam") == "known"
    assert (counts(any_db), scores(any_db)) == before
    assert spam_filter.learn(SPAM, "ham") == "moved"
    with SpamFilter.open("direct.db") as direct:
        direct.learn(SPAM, "ham")
        direct.learn_many(mail.SAMPLE)
    assert counts(any_db) == counts("direct.db")


def test_a_newer_tokenizer_learns_afresh(spam_filter, any_db, monkeypatch):
    before = counts(any_db)
    monkeypatch.setattr(tokenizer, "VERSION", tokenizer.VERSION + 1)
    assert spam_filter.learn_many(mail.SAMPLE).relearned == len(mail.SAMPLE)
    assert counts(any_db) == before


def test_what_cannot_be_filled_in_later_is_recorded(spam_filter, any_db):
    before = spam_filter.classify(SPAM).score
    spam_filter.learn(SPAM, "spam", source="here\0\ud800")
    spam_filter.refit()
    [row] = sql(any_db, "SELECT source, run, first_score, sent_at FROM messages WHERE is_correction")
    assert row[:3] == ("here\\x00\\ud800", 2, pytest.approx(before))
    assert row[3] > 1.7e9


@pytest.mark.parametrize(("wrong", "right"), [("spam", "ham"), ("ham", "spam")])
def test_a_correction_takes_in_a_store_of_thousands(db, wrong, right):
    learn(db, mail.generated(2000))
    with SpamFilter.open(db) as spam_filter:
        candidates = (raw for raw, label in mail.generated(50, seed=1) if label == wrong and len(raw) > 250)
        raw = next(raw for raw in candidates if spam_filter.classify(raw).verdict == wrong)
        near_copy = b"Message-ID: <new@example.org>\n" + raw + b"anyway\n"
        spam_filter.learn(raw, right)
        assert (spam_filter.classify(near_copy).verdict == "spam") == (right == "spam")
        spam_filter.refit()
        assert (spam_filter.classify(near_copy).verdict == "spam") == (right == "spam")


def test_only_a_change_of_two_percent_replays(db):
    learn(db, mail.generated(300))
    assert not learn(db, mail.generated(3, seed=1)).replayed
    assert learn(db, mail.generated(4, seed=2)).replayed


@pytest.mark.parametrize("scarce", ["ham", "spam"])
def test_lopsided_training_junks_no_ham(db, scarce):
    training = mail.generated(1500)
    learn(db, [pair for pair in training if pair[1] != scarce] + [pair for pair in training if pair[1] == scarce][:20])
    with SpamFilter.open(db) as spam_filter:
        results = spam_filter.classify_many(raw for raw, _ in mail.generated(200, seed=1, spam_share=0))
    assert sum(result.verdict == "spam" for result in results) <= 2


def test_with_a_class_untrained_it_is_unsure(any_db):
    with SpamFilter.open(any_db) as spam_filter:
        spam_filter.learn(SPAM, "spam")
        result = spam_filter.classify(SPAM)
        assert (result.verdict, result.score) == ("unsure", 0)
        assert "no ham" in result.reason
        spam_filter.learn(HAM, "ham")
        assert [spam_filter.classify(raw).verdict for raw in (HAM, SPAM)] == ["ham", "spam"]


def test_plain_text_is_not_taken_for_headers(spam_filter, any_db):
    text = "Subject: zebra \0 \ud800 crossing"
    spam_filter.learn_text(text, "spam")
    assert sql(any_db, "SELECT token FROM tokens WHERE token IN ('zebra', 'subject:zebra')") == [("zebra",)]
    assert spam_filter.classify_text(text).score > 0
    assert spam_filter.forget_text(text)
    assert not spam_filter.forget_text(text)


def test_threads_share_a_filter(spam_filter):
    with ThreadPoolExecutor(4) as pool:
        assert set(pool.map(lambda n: spam_filter.learn(mail.copy_of(SPAM, n), "spam"), range(12))) == {"learned"}
        assert {result.verdict for result in pool.map(spam_filter.classify, [SPAM] * 12)} == {"spam"}


def test_read_only_neither_creates_nor_learns(trained, tmp_path):
    with pytest.raises(SpamnbError, match="no store"):
        SpamFilter.open("missing.db", read_only=True)
    assert not list(tmp_path.glob("missing*"))
    with SpamFilter.open(trained, read_only=True) as spam_filter, pytest.raises(SpamnbError, match="read-only"):
        spam_filter.learn(SPAM, "spam")


@pytest.mark.parametrize(("raw", "label", "cause"), [("text", "spam", "must be bytes"), (SPAM, "junk", '"spam" or')])
def test_wrong_arguments(db, raw, label, cause):
    with SpamFilter.open(db) as spam_filter, pytest.raises(ValueError, match=cause):
        spam_filter.learn(raw, label)


def test_forgetting_takes_back_the_step_too(spam_filter, any_db):
    before = [score for score, _, _ in scores(any_db)]
    spam_filter.learn(SPAM, "ham")
    spam_filter.forget(SPAM)
    assert [score for score, _, _ in scores(any_db)] == pytest.approx(before, abs=1e-6)


def test_the_curve_follows_the_mail_between_replays(db):
    learn(db, mail.generated(100))
    calibration = "SELECT value FROM settings WHERE name = 'calibration'"
    before = sql(db, calibration)
    with SpamFilter.open(db) as spam_filter:
        for raw, label in mail.generated(5, seed=1):
            spam_filter.learn(raw, label)
    assert sql(db, calibration) != before


def test_explains_a_verdict(spam_filter):
    explanation = spam_filter.explain(SPAM)
    assert explanation.result == spam_filter.classify(SPAM)
    assert len(explanation.pulls) + explanation.unseen == len(mail.tokens(SPAM))
    assert sum(each.pull for each in explanation.pulls) == pytest.approx(explanation.result.score)


def test_history_and_undo(spam_filter):
    spam_filter.learn(mail.SAMPLE[0][0], "spam")
    assert [(run.id, run.moved) for run in spam_filter.history()] == [(2, 1), (1, 0)]
    undone = spam_filter.undo()
    assert (undone.run.id, undone.forgotten, undone.restored) == (2, 0, 1)


def test_a_users_cutoff_prevails_over_a_fitted_one_that_crosses_it(spam_filter):
    spam_filter.set_cutoffs(ham=0.9999999)
    assert spam_filter.cutoffs()[:2] == pytest.approx((0.9999999, 0.9999999), abs=1e-9)
    assert spam_filter.classify(SPAM).verdict == "ham"
    spam_filter.set_cutoffs(spam=0.01, reset=True)
    assert spam_filter.cutoffs()[:2] == pytest.approx((0.01, 0.01))
