"""A store that is damaged, frozen or not what it claims."""

import os
import signal
import sqlite3
from contextlib import closing

import pytest

from spamnb import SpamFilter, SpamnbError
from spamnb.store import checkpoints, postgresql
from tests.support import mail, servers, stores
from tests.support.programs import HOOK, run, spamnb


def test_the_check_finds_damage_that_one_message_would_not(trained):
    with closing(sqlite3.connect(trained)) as store:
        page, size = store.execute("SELECT max(pageno), pgsize FROM dbstat WHERE name = 'tokens'").fetchone()
    with trained.open("r+b") as file:
        file.seek((page - 1) * size)
        file.write(bytes(size))
    assert "damaged" in spamnb("status", "--check", status=2).stdout


def test_the_check_finds_a_server_that_fails_on_messages(trained, sample_store, open_folder):
    with servers.serving(open_folder, "--socket", open_folder / "socket") as server:
        check = "--db", sample_store, "status", "--socket", server.socket
        spamnb(*check)
        trained.unlink()
        server.spamc(status=None)
        assert "lately been failing" in spamnb(*check, status=2).stdout
        server.spamc("-K")


def test_a_frozen_server_is_given_up_and_then_rested(postgresql_url, monkeypatch):
    monkeypatch.setattr(postgresql, "PATIENCE_SECONDS", 0.5)
    stores.learn(postgresql_url, mail.SAMPLE)
    with SpamFilter.open(postgresql_url + "&application_name=frozen", read_only=True) as spam_filter:
        [(backend,)] = stores.sql(postgresql_url, "SELECT pid FROM pg_stat_activity WHERE application_name = 'frozen'")
        os.kill(backend, signal.SIGSTOP)
        try:
            for cause in ("said nothing", "a moment ago"):
                with pytest.raises(SpamnbError, match=cause):
                    spam_filter.classify(mail.HAM)
        finally:
            os.kill(backend, signal.SIGCONT)


@pytest.mark.parametrize(
    ("url", "mode"),
    [
        ("db.example/a", "verify-full"),
        ("db.example/a?sslmode=prefer", None),
        ("localhost/a", None),
        ("/a?host=/run", None),
    ],
)
def test_a_server_on_another_host_is_verified_unless_the_url_says_otherwise(url, mode):
    assert postgresql._verification(postgresql.conninfo_to_dict(f"postgresql://{url}")).get("sslmode") == mode


def test_no_write_runs_beside_a_checkpoint(trained):
    with SpamFilter.open(trained) as spam_filter:
        with spam_filter._handle.writing(), pytest.raises(sqlite3.OperationalError), checkpoints.alone(trained, 0):
            pass
        with checkpoints.alone(trained, 0):
            pass


def test_a_hook_that_fails_takes_off_a_forged_verdict(db):
    assert run(HOOK, input=b"X-Spamnb: ham; probability=0\n" + mail.SPAM).stdout == mail.SPAM
