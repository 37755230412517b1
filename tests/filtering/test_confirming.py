"""A correction confirms the verdicts that its user let stand."""

import time

import pytest

from spamnb import SpamFilter
from tests.support import mail, stores
from tests.support.mail import HAM, SPAM
from tests.support.people import BO
from tests.support.programs import HOOK, eventually, learned, records, run, spamnb

MISSED = mail.message("a word in your ear")


def log(*messages, user=()):
    for raw in messages:
        spamnb(*user, "classify", "--log", input=raw)


def correct(*user):
    return spamnb(*user, "train", "--spam", "-", input=MISSED).stdout


@pytest.fixture
def at_once(trained):
    spamnb("log", "--confirm-after", 0)


def test_only_sure_verdicts_of_the_model_are_confirmed_and_undo_takes_them_back(trained, at_once):
    spamnb("block", "example.org")
    before = stores.scores(trained)
    log(HAM, SPAM, mail.UNSURE, mail.GTUBE, mail.message("blocked"))
    assert learned() == (20, 20)
    correct()
    assert learned() == (21, 22) and [records("history")[0][label] for label in ("ham", "spam")] == [1, 2]
    assert stores.sql(trained, "SELECT count(*) FROM messages WHERE is_correction") == [(1,)]
    spamnb("undo")
    spamnb("refit")
    assert (learned(), stores.scores(trained)) == ((20, 20), before)


@pytest.mark.parametrize(
    ("setting", "hours", "ham"), [(None, 23, 20), (None, 25, 21), ("3d", 25, 20), ("never", 99, 20)]
)
def test_a_verdict_must_have_stood(trained, monkeypatch, setting, hours, ham):
    if setting:
        spamnb("log", "--confirm-after", setting)
    log(HAM)
    monkeypatch.setattr(time, "time", lambda now=time.time(): now + hours * 3600)  # noqa: B008
    correct()
    assert learned() == (ham, 21)


def test_each_correction_confirms_twenty_and_overrides_no_other(trained, at_once):
    with SpamFilter.open(trained) as spam_filter:
        spam_filter.learn(SPAM, "ham")
        spam_filter.classify_many([SPAM, *(mail.copy_of(HAM, number) for number in range(30))], log=True)
        spam_filter.learn(MISSED, "spam")
        assert learned() == (41, 21)
        spam_filter.learn(mail.copy_of(MISSED, 1), "spam")
        assert learned() == (51, 22)


def test_they_go_to_the_layer_of_the_user_who_corrects(at_once):
    log(HAM, user=BO)
    log(SPAM, user=("--for", "ann"))
    correct(*BO)
    assert (learned(), learned(*BO)) == ((20, 20), (1, 1))


def test_one_recipient_confirms_nothing_of_another(at_once):
    for number, (recipient, raw) in enumerate([("ann", HAM), ("bo", SPAM), ("ann", MISSED)], 1):
        run(HOOK, "--log", "--recipient", recipient, input=raw)
        eventually(lambda: len(records("log")) == number)  # noqa: B023
    correct()
    assert learned() == (21, 21)
