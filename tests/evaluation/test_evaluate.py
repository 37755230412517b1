import random
import re

import pytest
from scipy.stats import binomtest
from sklearn.metrics import roc_auc_score

from spamnb import SpamFilter
from spamnb.evaluation import metrics
from tests.support import mail
from tests.support.programs import records, refusal, spamnb

MAIL = mail.generated(80)


def write_index(labelled):
    lines = [f"{label} {mail.write(f'data/{at}.eml', raw)}\n" for at, (raw, label) in enumerate(labelled)]
    return mail.write("index", "".join(lines))


def test_the_ranking_error_equals_scikit_learns():
    chance = random.Random(0)
    ham, spam = chance.choices(range(10), k=50), chance.choices(range(5, 15), k=30)
    expected = 100 * (1 - roc_auc_score([0] * 50 + [1] * 30, ham + spam))
    assert metrics.one_minus_roca_percent(ham, spam) == pytest.approx(expected)


@pytest.mark.parametrize("some", [0, 3, 200])
def test_intervals_are_wilsons(some):
    expected = binomtest(some, 200).proportion_ci(method="wilson")
    assert metrics.Share(some, 200).interval == pytest.approx(tuple(expected), abs=1e-4)


@pytest.mark.parametrize("protocol", ["split", "future", "cold", "online"])
def test_a_protocol_scores_as_the_filter_itself_would(protocol, db):
    [result] = records("evaluate", write_index(MAIL), "--protocol", protocol)
    assert not db.exists()
    training, test = {"future": (MAIL[:40], MAIL[40:]), "online": ([], MAIL)}.get(protocol, (MAIL[::2], MAIL[1::2]))
    scores = {"ham": [], "spam": []}
    with SpamFilter.open(db) as spam_filter:
        spam_filter.learn_many(training)
        for raw, label in test:
            scores[label].append(spam_filter.classify(raw).score)
            if protocol == "online":
                spam_filter.learn(raw, label)
    assert result["one_minus_roca_percent"] == pytest.approx(metrics.one_minus_roca_percent(*scores.values()))
    assert result["ham_junked"]["total"] == len(scores["ham"])


def test_misfiled_mail_heads_the_mistakes_and_its_subject_stays_text(tmp_path):
    misfiled = mail.message(" ".join(f"spam{n}" for n in range(60)), subject="<img src=//example.invalid>\x1b[2J")
    index = write_index([*mail.generated(80, overlap=0.3), (misfiled, "ham")])
    printed = spamnb("evaluate", index, "--report", "report.html").stdout
    assert "data/80.eml" in printed and "\x1b" not in printed
    page = (tmp_path / "report.html").read_text()
    assert "&lt;img src=//example.invalid&gt;" in page
    assert re.findall(r'<[^<>]*(?:src|href)="?(\w*)', page) == ["data"] * 5


def test_folders_that_overlap_give_nothing_away():
    [alone] = records("evaluate", mail.write_corpus("mail", MAIL), "--protocol", "split")
    misfiled = mail.write_corpus("backup", [*MAIL, *((raw, "spam") for raw, _ in MAIL[:9])])
    assert "copies of earlier messages: 89, left out" in spamnb("evaluate", "mail", misfiled).stderr
    assert records("evaluate", "mail", misfiled, "--protocol", "split") == [alone]


def test_warns_when_the_provider_tells_the_classes_apart():
    labelled = [(b"Received: from x by mx.%s.example; today\n%s" % (label.encode(), raw), label) for raw, label in MAIL]
    assert "delivered by ham.example" in spamnb("evaluate", write_index(labelled)).stderr


def test_the_report_replaces_no_other_file():
    assert "left alone" in refusal("evaluate", write_index(MAIL), "--report", mail.write("inbox.mbox", mail.HAM))


@pytest.mark.parametrize("labelled", [MAIL[:8], [(raw, "ham") for raw, _ in MAIL]])
def test_too_little_mail_is_an_error(labelled):
    assert "at least 10 of each class" in refusal("evaluate", write_index(labelled))


def test_test_messages_are_left_out():
    mail.write_corpus("clean", mail.SAMPLE)
    mail.write_corpus("mixed", [*mail.SAMPLE, *((b"X-Try: %d\n%s" % (at, mail.GTUBE), "spam") for at in range(3))])
    clean, mixed = (spamnb("evaluate", name, "--mistakes", 0) for name in ("clean", "mixed"))
    assert mixed.stdout == clean.stdout and "left out 3: holds the GTUBE" in mixed.stderr
