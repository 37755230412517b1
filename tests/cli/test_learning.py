import hashlib
import os
import pty
import stat
import zipfile
from pathlib import Path

import pytest

from spamnb import SpamFilter
from tests.support import mail
from tests.support.mail import HAM, SAMPLE_FOLDER, SPAM, write
from tests.support.programs import SPAMNB, background, learned, records, refusal, spamnb
from tests.support.stores import counts, learn, scores


def test_train_reports_what_it_did(db):
    assert "Learned 20 ham and 20 spam" in spamnb("train", SAMPLE_FOLDER).stdout
    assert "already knew 40" in spamnb("train", SAMPLE_FOLDER).stdout
    assert "moved 20" in spamnb("train", "--ham", *SAMPLE_FOLDER.glob("spam/*")).stdout
    assert learned() == (40, 0)
    assert stat.S_IMODE(db.stat().st_mode) == 0o600


def test_each_flag_takes_many_paths_and_standard_input():
    paths = [write(f"{number}.eml", mail.copy_of(HAM, number)) for number in range(3)]
    result = spamnb("train", "--ham", *paths[:2], "--spam", paths[2], "-", input=mail.mbox(SPAM, HAM))
    assert learned() == (2, 2)
    assert "looks like an mbox" in result.stderr


def test_any_source_that_classify_prints_can_be_corrected_and_forgotten(trained):
    with zipfile.ZipFile("mail.zip", "w") as archive:
        archive.writestr("Junk/1.eml", mail.message("one"))
        archive.writestr("Junk/old.mbox", mail.mbox(mail.message("two"), mail.message("three")))
    holders = ["mail.zip", write("Junk", mail.mbox(HAM, SPAM)), write("sms.csv", "label,text\nspam,Win\n")]
    results = records("classify", *holders)
    assert len(results) == 6
    assert records("classify", *(result["source"] for result in results)) == results
    for result in results:
        spamnb("train", "--ham", result["source"])
        assert learned() == (21, 20)
        spamnb("forget", result["source"])
    assert "Junk holds no such message" in refusal("classify", "Junk:3")


@pytest.mark.parametrize("loose", [0, 201])
def test_swapped_flags_get_a_warning(loose):
    files = [write(f"{number}.eml", mail.copy_of(HAM, number)) for number in range(loose)]
    assert "spamnb undo 1" in spamnb("train", "--ham", *files, SAMPLE_FOLDER / "spam").stderr


@pytest.mark.parametrize(
    ("slip", "hint"), [(["trian"], "did you mean 'train'"), (["classify", "--db", "x"], "before the command")]
)
def test_a_slip_on_the_command_line_gets_a_hint(slip, hint):
    assert hint in spamnb(*slip, status=2).stderr


@pytest.mark.parametrize(
    ("table", "options"),
    [
        ("ham\tSee you soon\nspam\tWin a prize\nham\tCall me\n", []),
        ('Category;Message\nHam;See you soon\nSPAM;"Win a prize"\nham;Call me\n', []),
        ("My texts\n\nlabel, text\nham, See you soon\nspam, Win a prize\nham, Call me\n", []),
        ("id,words,y\n1,See you soon,0\n2,Win a prize,1\n3,Call me,0\n", ["--label-column=y", "--text-column=words"]),
    ],
)
@pytest.mark.parametrize(("name", "encoding"), [("sms.csv", "utf-8"), ("sms.txt", "utf-16"), ("sms", "utf-8-sig")])
def test_tables(table, options, name, encoding):
    spamnb("train", write(name, table.encode(encoding)), *options, "--map", "1=spam", "--map", "0=ham")
    assert learned() == (2, 1)
    assert "Forgot 3" in spamnb("forget", write("clean.csv", "text\nSee you soon\nWin a prize\nCall me\n")).stdout


def test_numbers_are_not_guessed_to_be_labels(db):
    assert "--map" in spamnb("train", write("sms.csv", "label,text\n0,Hi\n1,Win\n"), status=1).stderr
    assert not db.exists()


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (None, "No such file"),
        (b"", "is empty"),
        (b"PK\x03\x04cut", "is damaged or cut short"),
        (b"\x89PNG\r\n\x1a\n", "is a picture"),
        (mail.mbox(HAM, HAM).replace(b"\n", b"\r"), "is an mbox whose lines end in CR"),
    ],
)
def test_one_bad_file_is_named_and_stops_nothing(data, cause):
    if data is not None:
        write("bad", data)
    assert f"bad: {cause}" in spamnb("train", "--ham", "bad", write("good", HAM), status=1).stderr
    assert learned() == (1, 0)
    assert cause in refusal("classify", "bad")


def test_a_bulk_run_leaves_a_correction_alone(trained):
    spamnb("train", "--ham", write("junked.eml", SPAM))
    mail.write_corpus("corpus", [(SPAM, "spam"), (HAM, "ham")])
    assert "conflict" in spamnb("train", "corpus").stderr
    assert learned() == (22, 20)
    spamnb("train", "corpus", "--force")
    assert learned() == (21, 21)


def test_a_message_under_both_labels_is_ham():
    assert "both ham and spam" in spamnb("train", mail.write_corpus("c", [(HAM, "ham"), (HAM, "spam")])).stderr
    assert learned() == (1, 0)


def test_forget_leaves_the_counts_from_before_and_none_of_its_words(trained, tmp_path):
    before = counts(trained)
    spamnb("train", "--ham", write("private.eml", mail.message("xylophonist")))
    assert b"xylophonist" in trained.read_bytes()
    spamnb("forget", "private.eml")
    assert not any(b"xylophonist" in path.read_bytes() for path in tmp_path.glob("spamnb.db*"))
    assert counts(trained) == before


def test_any_number_of_jobs_gives_the_same_results_in_the_same_order():
    corpus = mail.write_corpus("corpus", mail.generated(400))
    for jobs in "12":
        spamnb("--db", jobs, "train", corpus, "--jobs", jobs)
    assert scores("1") == scores("2")
    results = records("--db", "1", "classify", corpus, "-j1")
    assert results == records("--db", "1", "classify", corpus, "-j2")


def test_a_long_run_scores_exactly_as_one_message_does_in_any_script(any_db):
    def bilingual(labelled):
        """Ham's words are pairs of letters, and spam's are the Chinese characters that have the same bytes."""
        for raw, label in labelled:
            pairs = [bytes([97 + byte % 26, 97 + byte // 10]) for byte in hashlib.sha256(raw).digest()]
            words = " ".join(pair.decode("ascii" if label == "ham" else "utf-16-le", "ignore") for pair in pairs)
            yield b"Content-Type: text/plain; charset=utf-8\n" + raw + words.encode(), label

    learn(any_db, bilingual(mail.generated(100, seed=1)))
    results = records("classify", mail.write_corpus("corpus", bilingual(mail.generated(200))))
    with SpamFilter.open(any_db, read_only=True) as spam_filter:
        alone = [spam_filter.classify(Path(result["source"]).read_bytes()).score for result in results]
    assert [result["score"] for result in results] == alone


def test_a_scarce_class_is_named():
    corpus = mail.write_corpus("corpus", mail.generated(100, spam_share=0.93))
    assert "ham is scarce" in spamnb("train", corpus).stderr
    assert "ham is scarce" in spamnb("status").stdout


def test_classes_from_different_providers_get_a_warning():
    hosts = {"ham": b"one.example", "spam": b"other.example"}
    labelled = [(b"Received: from x by mx.%s; today\n%s" % (hosts[label], raw), label) for raw, label in mail.SAMPLE]
    assert "learn the provider" in spamnb("train", mail.write_corpus("corpus", labelled)).stderr
    assert "learn the provider" in spamnb("status").stdout


def test_progress_shows_on_a_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    screen, terminal = pty.openpty()
    with background(SPAMNB, "train", SAMPLE_FOLDER, stderr=terminal) as process:
        assert process.wait() == 0
    assert b"Learning" in os.read(screen, 65536)
    os.close(screen)
    os.close(terminal)
