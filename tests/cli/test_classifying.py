import re
import sys

import pytest

from spamnb import CountVectorizer, MultinomialNaiveBayes
from tests.support import mail
from tests.support.mail import HAM, SPAM, UNSURE, tokens, write
from tests.support.programs import records, refusal, run, spamnb

pytestmark = pytest.mark.usefixtures("trained")


def test_a_line_for_each_message_in_the_order_given():
    lines = spamnb("classify", write("b.eml", SPAM), write("a.mbox", mail.mbox(HAM, SPAM))).stdout.splitlines()
    assert [line.split()[::3] for line in lines] == [["spam", "b.eml"], ["ham", "a.mbox:1"], ["spam", "a.mbox:2"]]


def test_json_from_standard_input():
    [record] = records("classify", input=SPAM)
    assert list(record) == ["source", "verdict", "probability", "score"]
    assert record["probability"] > 0.99


def test_text():
    words = "Claim your FREE prize now! Click here, 100% guaranteed!"
    assert records("classify", "--text", words) == records("classify", "--text", input=words)
    assert records("classify", "--text", words)[0]["probability"] > 0.9


@pytest.mark.parametrize(("raw", "verdict", "status"), [(HAM, "ham", 0), (SPAM, "spam", 10), (UNSURE, "unsure", 11)])
def test_exit_code(raw, verdict, status):
    assert spamnb("classify", input=raw).stdout.startswith(verdict)
    spamnb("classify", "--exit-code", input=raw, status=status)


def test_plain_is_the_textbook_posterior():
    vectorizer = CountVectorizer()
    X = vectorizer.fit_transform(tokens(raw) for raw, _ in mail.SAMPLE)
    y = [1 if label == "spam" else -1 for _, label in mail.SAMPLE]
    sizes = [sum(len(row) for row, label in zip(X, y, strict=True) if label == side) for side in (-1, 1)]
    model = MultinomialNaiveBayes(tuple(0.05 * size / sum(sizes) for size in sizes)).fit(X, y)
    [(ham, spam)] = model.predict_log_probability(vectorizer.transform([tokens(SPAM)]))
    assert records("classify", "--plain", input=SPAM)[0]["score"] == pytest.approx(spam - ham)


def test_the_parts_of_an_explanation_add_up():
    write("box", mail.mbox(HAM, SPAM))
    [explained], [_, classified] = records("explain", "box:2"), records("classify", "box")
    assert sum(part["pull"] for part in explained["tokens"]) == pytest.approx(classified["score"])
    pulls = re.findall(r"^([+-][\d.]+)", spamnb("explain", "box:2").stdout, re.M)
    assert sum(map(float, pulls)) == pytest.approx(classified["score"], abs=0.01)


def test_tokens_needs_no_store():
    assert set(spamnb("--db", "missing.db", "tokens", input=SPAM).stdout.splitlines()) == tokens(SPAM)


@pytest.mark.parametrize("command", ["classify", "explain", "tokens"])
def test_control_characters_never_reach_the_terminal(command):
    path = write("\x1b[2J.eml", mail.message("\x1b]0;title\x07", "=?utf-8?q?=1B[31m=C2=9B?="))
    spamnb("train", "--spam", path)
    assert spamnb(command, path).output.replace("\n", "").isprintable()


@pytest.mark.parametrize(("data", "cause"), [(None, "no store"), (b"", "is empty"), (b"not sqlite" * 99, "damaged")])
def test_a_bad_store_gets_one_line_and_filter_passes_the_message(data, cause):
    if data is not None:
        write("bad.db", data)
    assert cause in refusal("--db", "bad.db", "classify", input=SPAM)
    passed = spamnb("--db", "bad.db", "filter", input=SPAM)
    assert passed.stdout_bytes == SPAM
    assert cause in passed.stderr


def test_filter_adds_one_header():
    raw = mail.ENVELOPE + SPAM.replace(b"\n", b"\r\n") + b"\xff\0"
    tagged = spamnb("filter", input=raw).stdout_bytes
    assert re.match(rb"From .*\nX-Spamnb: spam; probability=\d\.\d{4}; score=\d+\.\d\d\r\n", tagged)
    assert mail.untagged(tagged) == raw


def test_cutoffs_are_stored():
    spamnb("cutoffs", "--spam", "0.99999999")
    assert records("classify", input=SPAM)[0]["verdict"] == "unsure"
    spamnb("refit")
    assert records("status")[0]["spam_cutoff"] == pytest.approx(0.99999999, abs=1e-10)
    assert "above 0 and below 1" in refusal("cutoffs", "--ham", "30")
    spamnb("cutoffs", "--auto")
    assert records("classify", input=SPAM)[0]["verdict"] == "spam"


@pytest.mark.parametrize("command", ["filter", "classify"])
def test_what_a_delivery_imports(command):
    log = run(sys.executable, "-X", "importtime", "-m", "spamnb", command, input=SPAM).stderr.decode()
    imported = {line.rpartition("|")[2].strip().partition(".")[0] for line in log.splitlines()}
    assert "sqlite3" in imported
    assert imported.isdisjoint({"sqlalchemy", "alembic", "numpy", "rich", "publicsuffixlist", "turbohtml", "psycopg"})
    assert "base64" not in imported
