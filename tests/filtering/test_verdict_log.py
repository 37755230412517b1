"""The verdict log."""

import os
import signal
import socket
import sqlite3
import time
from contextlib import closing

import pytest

from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.verdict_log import VerdictLog
from tests.support import mail, stores, users
from tests.support.mail import HAM, SPAM
from tests.support.people import BO, result, spam_from
from tests.support.programs import HOOK, SPAMNB, background, eventually, learned, records, refusal, run, spamnb


def test_a_logged_message_is_the_same_message_as_its_file(store, monkeypatch, tmp_path):
    monkeypatch.setenv("SPAMNB_LOG", str(tmp_path / "log"))
    hostile = mail.message(subject="=?utf-8?q?=1B[2J=E2=80=AE?=")
    for raw in (SPAM, HAM):
        spamnb("filter", "--log", input=raw)
    run(HOOK, "--log", "--timeout", 100, input=hostile)
    eventually(lambda: len(records("log")) == 3)  # on a slow disk, the entry comes after the hook has ended
    run(HOOK, input=SPAM)
    assert [entry["id"] for entry in records("log", "--since", "1h")] == [3, 2, 1]
    assert spamnb("log").stdout.replace("\n", "").isprintable()
    [entry] = records("log", "--verdict", "spam")
    assert records("log", "--from", entry["from"][3:9].upper()) == [entry] and records(*BO, "log") == []
    assert records("explain", "log:1")[0]["score"] == entry["score"] == result(SPAM)["score"]
    assert "the same --for" in refusal(*BO, "explain", "log:1")
    spamnb("train", "--ham", "log:1")
    assert "already knew 1" in spamnb("train", "--ham", "-", input=SPAM).stdout
    spamnb("forget", "-", input=SPAM)
    assert "no such entry" in refusal("explain", "log:1")


def test_a_logged_message_is_explained_as_it_was_delivered(trained):
    spamnb(*BO, "train", "--ham", "-", input=mail.copy_of(SPAM, 1))
    spamnb(*BO, "block", "friend.example")
    for raw in (blocked := spam_from("ann@friend.example"), mail.GTUBE):
        spamnb(*BO, "filter", "--log", input=raw)
    [explained], delivered = records("explain", "log:1"), result(blocked, *BO)
    assert [explained[name] for name in ("verdict", "score", "rule")] == ["spam", delivered["score"], "blocked-sender"]
    assert "never learned" in spamnb("train", "--spam", "log:2").stderr
    assert learned() == (20, 20)


def test_classify_and_explain_agree_on_a_logged_message(trained):
    spamnb(*BO, "train", "--ham", "-", input=mail.copy_of(SPAM, 1))
    spamnb("block", "friend.example")
    for user, raw in [(BO, SPAM), ((), SPAM), ((), mail.GTUBE), (BO, spam_from("ann@friend.example")), ((), HAM)]:
        spamnb(*user, "filter", "--log", input=raw)
    names = [f"log:{number}" for number in range(1, 6)]
    classified = records("classify", *names)
    assert [each.get("rule") for each in classified] == [None, None, "gtube", "blocked-sender", None]
    delivered = result(SPAM, *BO), result(SPAM), result(mail.GTUBE)
    assert [each["score"] for each in classified[:3]] == [each["score"] for each in delivered]
    assert all(each.items() <= records("explain", each["source"])[0].items() for each in classified)
    assert records("explain", "log:3")[0] == records("explain", input=mail.GTUBE)[0] | {"source": "log:3"}


def test_a_logged_rule_holds_until_a_correction_contradicts_it(trained):
    spamnb(*BO, "block", "friend.example")
    spamnb(*BO, "filter", "--log", input=spam_from("ann@friend.example"))
    for label, rule in (("spam", "blocked-sender"), ("ham", None)):
        spamnb(*BO, "train", f"--{label}", "log:1")
        assert records("classify", "log:1")[0].get("rule") == rule


@pytest.mark.parametrize("command", [["log"], ["prune", "--keep", 1000]])
def test_expired_entries_are_erased_when_nothing_more_is_logged(trained, tmp_path, monkeypatch, command):
    spamnb("filter", "--log", input=mail.message("xylophonist", "xylophonist"))
    monkeypatch.setattr(time, "time", lambda now=time.time(): now + 31 * 86400)  # noqa: B008
    spamnb(*command)
    assert not any(b"xylophonist" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_the_log_expires_and_is_bounded(trained, monkeypatch):
    spamnb("log", "--keep-megabytes", 1)
    with StoreHandle(trained) as handle:
        judged, log = handle.judge(SPAM), VerdictLog.of(handle)
        log.record([judged] * 2000)
        assert os.path.getsize(log.file.path) < 1.1e6 and records("log")[0]["id"] == 2000
        monkeypatch.setattr(time, "time", lambda now=time.time(): now + 31 * 86400)  # noqa: B008
        assert records("log") == []


@pytest.mark.parametrize("fault", ["locked", "damaged"])
def test_a_log_that_cannot_be_written_drops_the_entry_and_status_warns(trained, tmp_path, fault):
    spamnb("log", "--prepare")
    spamnb("log")
    with closing(sqlite3.connect(tmp_path / "log-spamnb.db" / "log.db", isolation_level=None)) as other:
        if fault == "locked":
            other.execute("BEGIN IMMEDIATE")
        else:
            (tmp_path / "log-spamnb.db" / "log.db").write_bytes(b"damage" * 1000)
        assert run(HOOK, "--log", input=SPAM).stdout.startswith(b"X-Spamnb: spam;")
        eventually((tmp_path / "log-spamnb.db" / "dropped").exists)
    assert any("log" in warning for warning in records("status")[0]["warnings"])


def test_a_stalled_log_holds_neither_the_mail_system_nor_the_store_and_goes_on(postgresql_url, tmp_path, monkeypatch):
    monkeypatch.setenv("SPAMNB_DB", postgresql_url)
    monkeypatch.setenv("SPAMNB_LOG", str(tmp_path))
    stores.learn(postgresql_url, mail.SAMPLE)
    os.mkfifo(note := tmp_path / "dropped")  # opening it stalls until there is a reader
    (tmp_path / "log.db").write_bytes(b"damage" * 1000)
    ours, theirs = socket.socketpair()
    command = ("/bin/sh", "-c", 'exec "$0" --log --timeout 100 >&0 2>&0 3>&0 9>&0', HOOK)
    with ours, theirs, background(*command, stdin=theirs, start_new_session=True) as hook:
        theirs.close()
        ours.sendall(SPAM)
        ours.shutdown(socket.SHUT_WR)
        delivered = b"".join(iter(lambda: ours.recv(4096), b""))
        assert (mail.untagged(delivered), hook.wait()) == (SPAM, 0)
    os.killpg(hook.pid, signal.SIGHUP)  # as maildrop does
    sessions = "SELECT pid FROM pg_stat_activity WHERE datname = current_database() AND pid <> pg_backend_pid()"
    eventually(lambda: not stores.sql(postgresql_url, sessions))
    with open(os.open(note, os.O_RDONLY | os.O_NONBLOCK), "rb", buffering=0) as reader:
        assert b"not a database" in eventually(reader.read)


@users.needs_root
def test_a_user_who_may_only_read_the_store_writes_the_log(open_folder, open_scripts, sample_store):
    owner, guest, group = 61001, 61002, 61003
    db = mail.write(open_folder / "spamnb.db", sample_store.read_bytes())
    for path, mode in ((open_folder, 0o750), (db, 0o640)):
        os.chown(path, owner, group)
        path.chmod(mode)

    def as_user(user, *arguments):
        return run(open_scripts / SPAMNB.name, "--db", db, *arguments, **users.acting_as(user, group)).stdout

    assert b"log --prepare" in as_user(guest, "status")
    as_user(owner, "log", "--prepare")
    run(open_scripts / HOOK.name, "--db", db, "--log", input=SPAM, **users.acting_as(guest, group))
    assert b"spam" in eventually(lambda: as_user(owner, "log", "--json"))
    assert not any(path.stat().st_mode & 0o007 for path in open_folder.rglob("*"))


@pytest.mark.parametrize("option", ["--keep-days", "--keep-megabytes"])
def test_a_bound_that_is_no_number_leaves_the_settings_whole(trained, option):
    assert "not a number" in spamnb("log", option, "nan", status=2).stderr
    spamnb("status", "--check")
