"""Sweeps that meet a limit, a backlog or trouble."""

import pytest

from spamnb.filtering.accounts import account as accounts
from spamnb.filtering.accounts import moving
from spamnb.filtering.learning.training import Training
from spamnb.store import locks
from spamnb.store.location import Location
from tests.support import mail, stores
from tests.support.mail import HAM, SPAM
from tests.support.mailbox import SEEN, SERVERS
from tests.support.programs import records, spamnb


def test_a_message_that_cannot_be_fetched_is_named_and_tried_later(trained, mailbox):
    flood = [mail.copy_of(SPAM, number) for number in range(3)]
    mailbox.put("INBOX", *flood)
    [damaged] = [path for path in mailbox.server.folder.glob("home/*/Maildir/*/*") if path.read_bytes() == flood[1]]
    damaged.chmod(0)
    assert "message 2 of INBOX" in spamnb("imap", "sweep", *mailbox.options).stderr
    next(damaged.parent.parent.glob(f"*/{damaged.name}*")).chmod(0o600)  # Dovecot has moved it from new to cur
    assert len(mailbox["Junk"]) == 2
    mailbox.run("sweep")
    assert sorted(mailbox["Junk"]) == flood


def test_two_sweeps_of_one_account_take_turns(any_db, mailbox, monkeypatch):
    stores.learn(any_db, mail.SAMPLE)
    monkeypatch.setattr(accounts, "_PATIENCE_SECONDS", 0.1)
    with locks.holding(Location(any_db), "imap owner@127.0.0.1", 1):
        assert "another run" in mailbox.refusal("sweep")
    mailbox.run("sweep")


@pytest.mark.parametrize(
    ("command", "owner", "step"),
    [
        ("sweep", moving, "move_out"),
        ("undo", moving, "_undo"),
        ("undo", moving, "batches"),
        ("train", Training, "learn"),
    ],
)
def test_a_run_that_has_lost_its_lock_stops(postgresql_url, mailbox, monkeypatch, command, owner, step):
    monkeypatch.setenv("SPAMNB_DB", postgresql_url)
    stores.learn(postgresql_url, mail.SAMPLE)
    mailbox.put("INBOX", SPAM)
    if command != "sweep":
        mailbox.run("sweep")
    inbox, junk = mailbox["INBOX"], mailbox["Junk"]
    with stores.losing_locks_before(postgresql_url, owner, step):
        assert "terminating connection" in mailbox.refusal(command)
    assert (mailbox["INBOX"], mailbox["Junk"]) == (inbox, junk)
    mailbox.run(command)
    assert (mailbox["INBOX"], mailbox["Junk"]) == ((inbox, junk) if command == "train" else (junk, inbox))


def test_a_run_that_has_lost_its_lock_learns_no_more(postgresql_url, mailbox, monkeypatch):
    monkeypatch.setenv("SPAMNB_DB", postgresql_url)
    stores.learn(postgresql_url, mail.SAMPLE)
    mailbox.put("Junk", SPAM)
    counts = stores.counts(postgresql_url)
    with stores.losing_locks_before(postgresql_url, accounts.Account, "fetch"):
        assert "terminating connection" in mailbox.refusal("train")
    assert stores.counts(postgresql_url) == counts
    mailbox.run("train")
    assert stores.counts(postgresql_url) != counts


@pytest.mark.parametrize(
    ("command", "step", "ending"), [("sweep", "settle", ([], [SPAM])), ("undo", "_copied", ([SPAM], []))]
)
def test_a_run_that_has_lost_its_lock_leaves_a_cut_move_as_it_is(
    postgresql_url, open_mailbox, monkeypatch, command, step, ending
):
    monkeypatch.setenv("SPAMNB_DB", postgresql_url)
    stores.learn(postgresql_url, mail.SAMPLE)
    mailbox = open_mailbox(more=SERVERS["without MOVE"])
    mailbox.put("INBOX", SPAM)
    if command == "undo":
        mailbox.run("sweep")
    mailbox.line.cut(b"UID COPY", True)
    mailbox.refusal(command)
    with stores.losing_locks_before(postgresql_url, moving, step):
        assert "terminating connection" in mailbox.refusal(command)
    assert (mailbox["INBOX"], mailbox["Junk"]) == ([SPAM], [SPAM])
    mailbox.run(command)
    assert (mailbox["INBOX"], mailbox["Junk"]) == ending


def test_a_quiet_round_lists_nothing_and_prune_trims_verdicts(any_db, mailbox):
    stores.learn(any_db, mail.SAMPLE)
    mailbox.put("INBOX", SPAM, mail.copy_of(SPAM, 1))
    mailbox.run("sweep")
    mailbox.move("Junk", SPAM, "Trash")
    mailbox.run("sweep")
    mailbox.line.sent = b""
    mailbox.run("sweep")
    assert b"SEARCH" not in mailbox.line.sent and mailbox.line.sent.count(b"\n") < 10
    spamnb("prune", "--older-than", 0)
    assert stores.sql(any_db, "SELECT count(*) FROM imap_verdicts") == [(1,)]


def test_keeps_within_a_servers_message_limit(trained, open_mailbox):
    mailbox = open_mailbox(more="imap_capability = +MESSAGELIMIT=3")
    mailbox.put("INBOX", *(mail.copy_of(SPAM, number) for number in range(8)))
    mailbox.run("sweep")
    assert len(mailbox["Junk"]) == 8
    named = [
        line.split()[3] for line in mailbox.line.sent.splitlines() if b" UID FETCH " in line or b" UID MOVE " in line
    ]
    assert max(each.count(b",") for each in named) == 2 and b"SEARCH 6:8 ALL" in mailbox.line.sent


def test_a_bandwidth_refusal_is_no_full_mailbox(trained, mailbox):
    mailbox.put("INBOX", SPAM)
    mailbox.line.script[b"BODY.PEEK"] = b"NO [OVERQUOTA] Account exceeded command or bandwidth limits."
    assert "bandwidth" in mailbox.refusal("sweep")


def test_a_sweep_of_everything_logs_what_it_now_junks_once(trained, mailbox):
    mailbox.put("INBOX", HAM)
    mailbox.run("sweep", "--log")
    spamnb("block", "work.example")
    mailbox.refusal("sweep", "--all", "--log", "--limit", 0)
    mailbox.run("sweep", "--all", "--log")
    assert [entry["verdict"] for entry in records("log")] == ["spam", "ham"]


def test_held_mail_that_has_been_read_is_held_no_longer(trained, mailbox):
    mailbox.put("INBOX", SPAM)
    mailbox.refusal("sweep", "--limit", 0)
    assert "are held" in spamnb("status").stdout
    mailbox.mark(SPAM, SEEN)
    mailbox.run("sweep", "--yes")
    assert "are held" not in spamnb("status").stdout and mailbox["Junk"] == []
