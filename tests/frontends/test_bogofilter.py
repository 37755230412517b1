import os
import re
import subprocess

import pytest

from spamnb.store.database import Database
from spamnb.store.location import Location
from tests.support import mail, stores
from tests.support.programs import BOGOFILTER, background, learned, run


def bogofilter(*flags, input=mail.SPAM, status=0):
    return run(BOGOFILTER, *flags, input=input, status=status)


@pytest.mark.parametrize(("raw", "status"), [(mail.SPAM, 0), (mail.HAM, 1), (mail.UNSURE, 2)])
def test_the_exit_status_is_the_verdict(trained, raw, status):
    assert bogofilter("--unicode=yes", input=raw, status=status).stdout == b""
    bogofilter("-e", input=raw)


def test_passes_mail_through_with_bogofilters_header(trained):
    header, rest = bogofilter("-p", "-e", input=b"X-Bogosity: Ham\n" + mail.SPAM).stdout.split(b"\n", 1)
    assert re.fullmatch(rb"X-Bogosity: Spam, tests=bogofilter, spamicity=[01]\.\d{6}, version=[\d.]+", header)
    assert rest == mail.SPAM
    assert bogofilter("-v").stdout == header + b"\n"


@pytest.mark.parametrize("flags", [["-p", "-e"], ["-p", "-x"]])
def test_a_failure_still_passes_the_message(flags):
    assert bogofilter(*flags, status=3).stdout == mail.SPAM


def test_starts_a_store_when_asked_to_learn_its_verdicts(db):
    assert bogofilter("-u", "-e", "-p").stdout.startswith(b"X-Bogosity: Unsure")
    assert db.exists()


def test_learns_relearns_and_forgets(tmp_path):
    file = mail.write(tmp_path / "spam.eml", mail.SPAM)
    for flags, counts in [
        (["--register-spam"], (0, 1)),
        (["-Sn"], (1, 0)),
        (["-Ns"], (0, 1)),
        (["-N"], (0, 1)),
        (["-S"], (0, 0)),
        (["-s", "-I", file], (0, 1)),
        (["--register-ham"], (1, 0)),
    ]:
        bogofilter(*flags)
        assert learned() == counts, flags


def test_learns_in_bulk_into_a_named_folder(tmp_path):
    paths = b"".join(b"%s\n" % bytes(path) for path in mail.SAMPLE_FOLDER.glob("spam/*"))
    bogofilter("-d", "other", "-s", "-b", input=paths)
    bogofilter("-d", "other", "-n", "-M", input=mail.mbox(mail.HAM, mail.message()))
    assert learned("--db", "other/spamnb.db") == (2, 20)


def test_learns_its_verdict_but_never_over_a_persons(trained):
    bogofilter("-u", "-e", "-p")
    assert learned() == (20, 21)
    bogofilter("-Sn")
    bogofilter("-u", "-e", "-p")
    assert learned() == (21, 20)


def test_its_own_verdict_gives_way_to_a_busy_store(any_db):
    stores.learn(any_db, mail.SAMPLE)
    with Database(Location(any_db)) as database, database.writing():
        done = bogofilter("-u", "-e", "-p")
    assert done.stdout.endswith(mail.SPAM) and b"learned nothing" in done.stderr


def test_a_client_can_reverse_several_corrections_at_once():
    bogofilter("-s")
    bogofilter("-n", "-b", input=b"%s\n%s\n" % (bytes(mail.write("a", mail.SPAM)), bytes(mail.write("b", mail.HAM))))
    assert learned() == (2, 0)


def test_bulk_mode_answers_each_path_as_it_arrives(trained, tmp_path, monkeypatch):
    monkeypatch.delenv("PYTHONUNBUFFERED", raising=False)
    files = {mail.write(tmp_path / "a spam", mail.SPAM): "S", tmp_path / "gone": "U", mail.write("1", mail.HAM): "H"}
    with background(BOGOFILTER, "-T", "-b", stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as process:
        for path, letter in files.items():
            print(path, file=process.stdin, flush=True)
            assert process.stdout.readline().startswith(f"{path} {letter} ")


def test_classifies_each_message_of_an_mbox(trained):
    box = mail.mbox(mail.SPAM, mail.HAM)
    assert bogofilter("-M", "-T", "-e", input=box).stdout.split()[::2] == [b"S", b"H"]
    assert re.sub(rb"(?m)^X-Bogosity: .*\n", b"", bogofilter("-M", "-p", "-e", input=box).stdout) == box


@pytest.mark.parametrize("flag", ["-Q", "--ham-cutoff", "-vvv", "--unicode=no"])
def test_names_an_unsupported_flag(trained, flag):
    assert f"{flag} is not supported" in bogofilter(flag, status=3).stderr.decode()


def test_a_client_can_detect_it():
    assert b"bogofilter version" in bogofilter("-V").stdout


@pytest.mark.parametrize(("own", "junk"), [("cur/1:2,S", ".Junk/cur/2:2,ST"), ("1", "spam/2")], ids=["Maildir", "MH"])
def test_an_inbox_does_not_take_in_its_junk(own, junk):
    mail.write(f"inbox/{own}", mail.HAM)
    mail.write(f"inbox/{junk}", mail.SPAM)
    for folder in ("inbox/new", "inbox/.Junk/new"):
        os.makedirs(folder)
    said = bogofilter("-n", "-b", input=b"inbox\n").stderr
    assert (b"left out mail in inbox/spam" in said) == (own == "1")
    assert learned() == (1, 0)
    bogofilter("-s", "-B", f"inbox/{junk.split('/')[0]}")
    assert learned() == (1, 1)


def test_forgetting_reaches_a_subfolder_of_any_name():
    bogofilter("-s", "-I", mail.write("box/Inbox/1", mail.SPAM))
    bogofilter("-S", "-B", "box")
    assert learned() == (0, 0)


def test_a_maildir_is_classified_without_its_subfolders(trained):
    for name in ("cur/1:2,S", "new/2", ".Sent/cur/3:2,S"):
        mail.write(f"box/{name}", mail.HAM)
    assert bogofilter("-T", "-e", "-B", "box").stdout.split()[::3] == [b"box/new/2", b"box/cur/1:2,S"]


def test_an_empty_mailbox_is_nothing_to_learn_but_no_message_to_classify(trained):
    bogofilter("-s", input=b"")
    bogofilter("-n", "-I", mail.write("empty.mbox", b""))
    assert learned() == (20, 20)
    bogofilter(input=b"", status=3)
