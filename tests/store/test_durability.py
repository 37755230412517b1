import os
import signal
import sqlite3
import subprocess
import sys
from contextlib import ExitStack, closing

import pytest

from spamnb.filtering.learning import fitting
from spamnb.store import ledger
from spamnb.store.database import Database
from spamnb.store.location import Location
from tests.support import mail, stores, users
from tests.support.programs import HOOK, SPAMNB, background, files_of_at_most, learned, records, run, spamnb

MAIL = mail.generated(400)

# The real command, in batches of 150, which signals its own process group on the given call of a function.
STRUCK = """
import os, signal, sys
from itertools import count
from pkgutil import resolve_name
from spamnb.cli.main import main
from spamnb.filtering.learning import teaching

number, target, call, *arguments = sys.argv[1:]
home, _, name = target.rpartition(".")
original, calls = getattr(resolve_name(home), name), count(1)

def struck(*args, **options):
    result = original(*args, **options)
    if next(calls) == int(call):
        os.killpg(0, int(number))
    return result

setattr(resolve_name(home), name, struck)
teaching._BATCH = 150
signal.signal(signal.SIGINT, signal.default_int_handler)  # a shell has its background jobs ignore it
main(arguments)
"""


@pytest.fixture(scope="module")
def corpus(tmp_path_factory):
    return mail.write_corpus(tmp_path_factory.mktemp("corpus"), MAIL)


@pytest.fixture(scope="module")
def unbroken_scores(tmp_path_factory):
    path = tmp_path_factory.mktemp("unbroken") / "spamnb.db"
    stores.learn(path, MAIL)
    return stores.scores(path)


@pytest.mark.parametrize(
    ("number", "target", "call"),
    [
        (signal.SIGKILL, "spamnb.store.schema:metadata.create_all", 1),
        (signal.SIGKILL, "spamnb.store.ledger:Ledger.add", 2),
        (signal.SIGKILL, "spamnb.filtering.learning.training:Training.learn", 2),
        (signal.SIGKILL, "spamnb.store.ledger:Ledger.replace", 1),
        (signal.SIGINT, "spamnb.filtering.learning.training:Training.learn", 1),
        (signal.SIGINT, "spamnb.store.ledger:Ledger.set_fits", 1),
    ],
)
def test_running_again_after_a_kill_gives_the_unbroken_scores(any_db, corpus, unbroken_scores, number, target, call):
    if "create_all" in target and any_db.startswith("postgresql"):
        target = "spamnb.store.migrate.upgrade"
    command = (sys.executable, "-c", STRUCK, int(number), target, call, "train", corpus)
    done = run(*command, status=-9 if number == signal.SIGKILL else 130, start_new_session=True)
    assert done.stderr == (b"spamnb: interrupted\n" if number == signal.SIGINT else b"")
    assert sum(learned()) in (0, 150, 300)
    if records("status")[0]["exists"] or os.path.exists(any_db):
        spamnb("check")
    spamnb("train", corpus)
    assert stores.scores(any_db) == unbroken_scores


def test_the_log_of_a_deleted_store_does_not_haunt_a_new_one(db, corpus):
    command = (sys.executable, "-c", STRUCK, 9, "spamnb.filtering.learning.training:Training.learn", 1, "train", corpus)
    run(*command, status=-9, start_new_session=True)
    db.unlink()
    spamnb("train", mail.SAMPLE_FOLDER)
    assert learned() == (20, 20)
    spamnb("check")


def test_fifty_learners_at_once_on_a_new_store(any_db, tmp_path):
    labelled = MAIL[:50]
    with ExitStack() as stack:
        learners = [
            stack.enter_context(
                background(SPAMNB, "train", f"--{label}", mail.write(f"{at}.eml", raw), stdout=subprocess.DEVNULL)
            )
            for at, (raw, label) in enumerate(labelled)
        ]
        assert [learner.wait(200) for learner in learners] == [0] * 50
    stores.learn(tmp_path / "alone.db", labelled)
    assert stores.counts(any_db) == stores.counts(tmp_path / "alone.db")


def test_readers_do_not_wait_for_a_refit(any_db):
    stores.learn(any_db, mail.SAMPLE)
    with Database(Location(any_db)) as database, ledger.writing(ledger.Layer(database)) as store:
        fitting.replay(store)
        assert run(HOOK, input=mail.SPAM).stdout.startswith(b"X-Spamnb: spam;")
        assert run(SPAMNB, "classify", input=mail.HAM).stdout.startswith(b"ham")


def test_a_full_disk_leaves_the_store_as_it_was(trained, corpus):
    """The kernel refuses the write, as it does on a full disk or past a quota."""
    before, size = stores.scores(trained), trained.stat().st_size // 2
    [line] = run(SPAMNB, "train", corpus, status=1, preexec_fn=files_of_at_most(size)).stderr.splitlines()
    assert b"disk may be full" in line
    assert stores.scores(trained) == before
    spamnb("check")


def test_an_export_that_cannot_be_written_is_named_and_spares_the_last(trained, tmp_path):
    spamnb("export", backup := tmp_path / "backup")
    before = backup.read_bytes()
    said = run(SPAMNB, "export", backup, status=1, preexec_fn=files_of_at_most(len(before) // 2)).stderr
    assert f"cannot write {backup}" in said.decode()
    assert backup.read_bytes() == before


def test_a_full_disk_is_no_reason_to_delete_the_log(trained):
    spamnb("filter", "--log", input=mail.HAM)
    with closing(sqlite3.connect(trained)) as reader:  # so that the store needs no new file
        reader.execute("SELECT 1 FROM tokens").fetchall()
        said = run(SPAMNB, "status", preexec_fn=files_of_at_most(0)).stdout
    assert b"is the disk full" in said and b"delete" not in said


def test_a_read_only_store_classifies_but_does_not_learn(open_folder, open_scripts, sample_store):
    db = mail.write(open_folder / "spamnb.db", sample_store.read_bytes())
    db.chmod(0o444)
    command = (open_scripts / SPAMNB.name, "--db", db)
    assert run(*command, "classify", input=mail.SPAM, **users.UNPRIVILEGED).stdout.startswith(b"spam")
    [line] = run(*command, "train", "--ham", "-", input=mail.HAM, status=1, **users.UNPRIVILEGED).stderr.splitlines()
    assert b"read-only" in line
    assert os.listdir(open_folder) == ["spamnb.db"]
