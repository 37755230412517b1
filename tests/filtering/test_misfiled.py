from pathlib import Path

import pytest

from spamnb import SpamFilter
from spamnb.filtering.handle import StoreHandle
from spamnb.model import doubt, replay
from spamnb.model.counts import Totals
from tests.support import mail, stores
from tests.support.programs import learned, records, refusal, spamnb

TRUTH = mail.generated(400, overlap=0.5)
PLANTED = [raw for raw, label in TRUTH if label == "spam"][::10]
MISFILED = [(raw, "ham" if raw in PLANTED else label) for raw, label in TRUTH]
SIZES = tuple(sum(label == wanted for _, label in MISFILED) for wanted in ("ham", "spam"))


def caught(address):
    with SpamFilter.open(address, read_only=True) as spam_filter:
        results = spam_filter.classify_many(raw for raw, _ in mail.generated(100, 1, overlap=0.5, spam_share=1))
    return sum(result.verdict == "spam" for result in results)


@pytest.fixture
def store(any_db):
    stores.learn(any_db, MISFILED)
    return any_db


def test_train_names_them_and_they_teach_nothing(db):
    said = spamnb("train", mail.write_corpus("mail", MISFILED)).stdout.splitlines()[-1]
    listed = records("misfiled")
    assert said.startswith(f"{len(PLANTED)} messages look misfiled")
    assert {Path(each["source"]).read_bytes() for each in listed} == set(PLANTED)
    assert [list(each) for each in listed[:1]] == [["id", "source", "label", "probability"]]
    assert listed == sorted(listed, key=lambda each: -each["probability"])
    assert learned() == SIZES
    stores.learn("without.db", [pair for pair in MISFILED if pair[0] not in PLANTED])
    assert [each[0] for each in stores.scores(db)] == [each[0] for each in stores.scores("without.db")]
    spamnb("check")


def test_the_advice_to_a_user_keeps_to_their_layer(db):
    assert "'spamnb --for bo misfiled'" in spamnb("--for", "bo", "train", mail.write_corpus("mail", MISFILED)).stdout
    assert "'spamnb --for bo train --spam'" in spamnb("--for", "bo", "misfiled").stdout


def test_ham_left_in_junk_is_doubted_too(db):
    ham = [raw for raw, label in TRUTH if label == "ham"][::40]
    stores.learn(db, [(raw, "spam" if raw in ham else label) for raw, label in TRUTH])
    assert [each["label"] for each in records("misfiled")] == ["spam"] * len(ham)


def test_clean_labels_are_not_doubted():
    assert "misfiled" not in spamnb("train", mail.write_corpus("mail", TRUTH)).output
    assert records("misfiled") == []


def test_the_hardest_of_a_few_honest_messages_is_not_doubted():
    assert doubt.excess(False, 9.0, Totals(ham=20, spam=1000)) < 0 < doubt.excess(False, 9.0, Totals(2000, 100_000))


@pytest.mark.parametrize("size", [1, 3])
def test_a_store_that_grows_in_small_runs(db, size, monkeypatch):
    monkeypatch.setattr(replay, "_STEPS_TO_SPARE", 0)  # it replays hundreds of times
    with SpamFilter(StoreHandle(db, scratch=True)) as spam_filter:
        for at in range(0, len(MISFILED), size):
            spam_filter.learn_many(MISFILED[at : at + size])
    assert len(records("misfiled")) == len(PLANTED)
    assert caught(db) > 90
    spamnb("check")
    spamnb("refit")
    stores.learn("at once.db", MISFILED)
    assert stores.scores(db) == stores.scores("at once.db")


@pytest.mark.parametrize("label", ["ham", "spam"])
def test_a_name_settles_a_label_for_good_and_undo_reopens_it(store, label):
    before, names = stores.counts(store), [each["id"] for each in records("misfiled")]
    assert records("explain", names[0])[0]["verdict"] == "spam"
    spamnb("train", f"--{label}", names[0])
    assert stores.counts(store) != before
    spamnb("undo")
    assert (stores.counts(store), len(records("misfiled"))) == (before, len(names))
    spamnb("train", f"--{label}", *names[:2])
    spamnb("refit")
    stores.learn(store, MISFILED)
    assert {each["id"] for each in records("misfiled")} <= set(names[2:])
    assert learned()[1] == SIZES[1] + 2 * (label == "spam")
    spamnb("check")


def test_forgetting_a_doubted_message_leaves_the_counts(store):
    before, name = stores.counts(store), records("misfiled")[0]["id"]
    assert "--ham or --spam" in refusal("train", name)
    assert "Forgot 1" in spamnb("forget", name).stdout
    assert (stores.counts(store), learned()) == (before, (SIZES[0] - 1, SIZES[1]))
    assert "no such message" in refusal("explain", name)
    spamnb("check")


def test_an_export_keeps_the_doubt(store):
    spamnb("--db", "copy.db", "import", "-", input=spamnb("export", "-").stdout_bytes)
    assert records("--db", "copy.db", "misfiled") == records("misfiled")
    spamnb("--db", "copy.db", "check")
