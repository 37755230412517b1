"""What is taken back or forgotten leaves nothing behind."""

import signal
import sys

import pytest

from spamnb import SpamFilter
from spamnb.store.location import Location
from spamnb.store.log import Log
from tests.support import mail, servers, stores
from tests.support.mail import HAM, SPAM
from tests.support.people import BO
from tests.support.programs import BOGOFILTER, learned, records, run, spamnb

SECRET = mail.message("xylophonist", "xylophonist")


def holds(folder, word):
    return any(word in path.read_bytes() for path in folder.rglob("*") if path.is_file())


@pytest.mark.parametrize("between", [["status"], ["refit"]])
@pytest.mark.parametrize("command", [["undo"], ["forget", "-"]])
def test_taking_back_gives_the_scores_of_a_store_that_never_learned_it(db, between, command):
    stores.learn(db, mail.generated(1200))
    before, slip = stores.scores(db), mail.generated(1, seed=5, spam_share=0)[0][0]
    spamnb("train", "--spam", "-", input=slip)
    spamnb(*between)
    spamnb(*command, input=slip)
    assert [each[0] for each in stores.scores(db)] == pytest.approx([each[0] for each in before], abs=1e-6)


def test_a_delivered_copy_is_the_message_that_was_logged(trained):
    spamnb("classify", "--log", input=HAM)
    spamnb("train", "--spam", "log:1")
    assert (
        "Forgot 1"
        in spamnb("forget", "-", input=b"X-Original-To: bo@example.net\nDelivered-To: bo@example.net\n" + HAM).stdout
    )


def test_history_loses_a_forgotten_files_name(trained, tmp_path):
    for label in ("--ham", "--spam"):
        spamnb("train", label, mail.write("clinic.eml", SECRET))
    spamnb("forget", "clinic.eml")
    assert b"clinic" not in trained.read_bytes() and len(records("history")) == 3


def test_a_forget_over_serve_erases_at_once(trained, tmp_path, open_folder):
    with servers.serving(open_folder, "--socket", open_folder / "socket", "--allow-tell") as server:
        for what in ("ham", "forget"):
            server.spamc("-L", what, input=SECRET)
        assert not holds(tmp_path, b"xylophonist")


def test_a_removed_user_does_not_come_back_from_the_queue(trained, tmp_path):
    for number, name in enumerate([b"bo", b"ann"]):
        queue = mail.write(tmp_path / "queue-spamnb.db" / f"{number}-a.user.spam", name + b"\n" + SPAM).parent
    spamnb("users", "remove", "bo")
    spamnb("drain", queue)
    assert [each["user"] for each in records("users")] == ["ann"]


def test_a_killed_export_leaves_no_file(tmp_path):
    script = "import os; from spamnb import files\nwith files.replacing('backup') as file: os.kill(os.getpid(), 9)"
    run(sys.executable, "-c", script, status=-signal.SIGKILL)
    assert not list(tmp_path.iterdir())


def test_one_database_has_one_log_however_its_url_is_spelled():
    urls = ["postgresql://a:pw@DB.example/spam", "postgres://b@db.example:5432/spam?sslmode=require"]
    folders = [Log(Location(url)).folder for url in (*urls, "postgresql://db.example/other")]
    assert folders[0] == folders[1] != folders[2]


def test_forget_names_the_layer_that_holds_the_mail(trained):
    spamnb(*BO, "train", "--ham", "-", input=HAM)
    said = spamnb("forget", "-", input=HAM).stdout
    assert "--for bo forget" in said and "had not been learned" not in said


def test_forgetting_as_spam_what_is_ham_leaves_the_log(trained):
    spamnb("classify", "--log", input=HAM)
    run(BOGOFILTER, "-S", input=HAM)
    assert len(records("log")) == 1


def test_undoing_a_shared_run_leaves_a_users_own_mark(trained):
    spamnb(*BO, "classify", "--log", input=SPAM)
    spamnb(*BO, "train", "--ham", "log:1")
    spamnb("train", "--spam", "-", input=SPAM)
    spamnb("undo")
    assert "marked as ham" in spamnb(*BO, "log").stdout


def test_learning_says_what_it_refuses(trained):
    with SpamFilter.open(trained) as spam_filter:
        outcomes = [
            spam_filter.learn(mail.GTUBE, "spam"),
            spam_filter.learn(b"", "ham"),
            spam_filter.learn_text(" ", "ham"),
        ]
    assert (outcomes, learned()) == (["refused"] * 3, (20, 20))
