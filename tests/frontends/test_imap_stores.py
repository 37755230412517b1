"""One account has one store, and a store that has missed sweeps does no harm."""

import shutil

import pytest

from spamnb.frontends.imap import session
from spamnb.store import locks
from spamnb.store.location import Location
from tests.support import mail, ports, stores, users
from tests.support.mail import SPAM
from tests.support.mailbox import add
from tests.support.programs import background, eventually, learned, records, refusal, required, spamnb

OTHER = ("--db", "other.db")


def test_an_account_keeps_to_its_store(trained, mailbox, monkeypatch):
    shutil.copy(trained, "other.db")
    add(mailbox)
    monkeypatch.delenv("SPAMNB_DB")
    monkeypatch.setenv("XDG_DATA_HOME", "/nonexistent")
    mailbox.put("INBOX", SPAM)
    for command in (["sweep"], ["train"], ["watch"], ["undo"], ["sweep", *mailbox.options]):
        assert "imap adopt home" in refusal(*OTHER, "imap", *command)
    assert "Moved 1" in spamnb("imap", "sweep").stdout
    assert records("status")[0]["accounts"][0]["moved"] == 1


@pytest.mark.parametrize("how", ["restored", "restored, with no keywords", "on a second computer"])
def test_a_store_that_missed_sweeps_junks_nothing_again_and_learns_no_verdict(trained, mailbox, monkeypatch, how):
    if "no keywords" in how:
        monkeypatch.setattr(session, "_takes_our_keyword", lambda _: False)
    add(mailbox)
    spamnb("imap", "sweep")
    spamnb("export", "backup")
    mailbox.put("INBOX", SPAM, *(mail.copy_of(SPAM, number) for number in range(3)))
    spamnb("imap", "sweep")
    mailbox.move("Junk", SPAM, "INBOX")
    spamnb(*OTHER, "import", "backup")
    if "restored" in how:
        spamnb(*OTHER, "imap", "adopt", "home")
    else:
        monkeypatch.setenv("XDG_CONFIG_HOME", str(trained.parent / "elsewhere"))
    options = [] if "restored" in how else mailbox.options
    assert "no record" in spamnb(*OTHER, "imap", "sweep", *options).stdout
    assert (mailbox["INBOX"], learned(*OTHER)) == ([SPAM], (20, 20))
    mailbox.put("INBOX", mail.copy_of(SPAM, 9))
    assert "no record" not in spamnb(*OTHER, "imap", "sweep", *options).stdout
    assert (mailbox["INBOX"], len(mailbox["Junk"]), learned(*OTHER)) == ([SPAM], 4, (20, 20))


def test_the_lock_holds_behind_a_pooler(postgresql_server, postgresql_url, open_folder, request):
    port, name = ports.reserve(request.node), stores.sql(postgresql_url, "SELECT current_database()")[0][0]
    settings = f"""[databases]
{name} = host={postgresql_server.folder} user=tester
[pgbouncer]
listen_addr = 127.0.0.1
listen_port = {port}
unix_socket_dir =
auth_type = any
pool_mode = transaction
"""
    pooled = Location(f"postgresql://tester@127.0.0.1:{port}/{name}")
    with background(required("pgbouncer"), "-q", mail.write(open_folder / "ini", settings), **users.UNPRIVILEGED):
        eventually(lambda: ports.answers(port))
        with locks.holding(pooled, "account", 1), pytest.raises(locks.BusyError), locks.holding(pooled, "account", 0.1):
            pass
        with locks.holding(pooled, "account", 10):
            stores.learn(pooled.url, mail.SAMPLE)
