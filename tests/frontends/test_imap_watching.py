"""Staying up."""

import selectors
import subprocess
import time
from contextlib import ExitStack, contextmanager
from types import SimpleNamespace

import pytest

from spamnb import SpamFilter
from spamnb.frontends.imap import saved, session, watching
from spamnb.frontends.imap.login import LoginRefused
from tests.support import dovecot, mail, relay
from tests.support.mail import HAM, SPAM
from tests.support.mailbox import SEEN, Mailbox, of_sample, renumber
from tests.support.programs import SPAMNB, background, eventually, learned, records, spamnb


def session_with(mailbox, security="none", ca_file=None):
    return session.Session(saved.Profile(None, "127.0.0.1", dovecot.USER, mailbox.line.port, security, ca_file).login())


def test_waking_from_sleep_ends_the_wait(mailbox, monkeypatch):
    with pytest.raises(session.Interrupted, match="asleep"), session_with(mailbox) as connection:
        connection.fingerprint("INBOX")
        monkeypatch.setattr(time, "time", iter(range(0, 10**9, 3600)).__next__)
        connection.wait("INBOX", 0.05)


def test_mail_that_arrives_during_a_sweep_is_not_waited_for(mailbox):
    with session_with(mailbox) as connection:
        connection.fingerprint("INBOX")
        mailbox.put("INBOX", SPAM)
        connection.listing("INBOX")
        connection.wait("INBOX", 0.05)
    assert b" IDLE" not in mailbox.line.sent


def test_mail_that_arrives_just_before_idling_ends_the_wait(trained, mailbox, monkeypatch):
    def deliver_first(data):
        if b" IDLE" in data and mailbox.line.sent.count(b" IDLE") == 1:
            with mailbox.server.client() as sender:  # this runs in the relay's thread, so it cannot share ours
                sender.append("INBOX", SPAM)

    monkeypatch.setattr(mailbox.line, "answer", deliver_first)
    with background(SPAMNB, "imap", "watch", "--interval", 1000, *mailbox.options, stdout=subprocess.DEVNULL):
        eventually(lambda: mailbox["Junk"])


def test_news_that_is_split_between_packets_is_read_whole(mailbox, monkeypatch):
    def split(data):
        if data == b"DONE\r\n":
            return b"STS\r\n" + mailbox.line.sent.split()[-3] + b" OK done\r\n"
        return b"+ idling\r\n* 0 EXI" if b" IDLE" in data else None

    monkeypatch.setattr(mailbox.line, "answer", split)
    with session_with(mailbox) as connection:
        before = connection.fingerprint("INBOX")
        connection.wait("INBOX", 0.05)
        assert connection.fingerprint("INBOX") == before


def test_a_line_that_is_dropped_while_idling_ends_the_wait(trained, mailbox):
    mailbox.line.hangs_up_after = b"+ idling"
    with background(SPAMNB, "imap", "watch", "--interval", 1000, *mailbox.options, stdout=subprocess.DEVNULL):
        eventually(lambda: mailbox.line.sent.count(b"LOGIN") > 1)


def test_news_at_the_end_of_a_long_tls_record_ends_the_wait(mailbox, monkeypatch):
    def answer(data):
        if data == b"DONE\r\n":
            return mailbox.line.sent.split()[-3] + b" OK done\r\n"
        return b"+ idling\r\n" + b"* OK still here\r\n" * 800 + b"* 1 EXISTS\r\n" if b" IDLE" in data else None

    monkeypatch.setattr(mailbox.line, "answer", answer)
    mailbox.line.encrypt(mailbox.server.certificate, mailbox.server.folder / "key.pem")
    with session_with(mailbox, "tls", str(mailbox.server.certificate)) as connection:
        connection.fingerprint("INBOX")
        monkeypatch.setattr(selectors.DefaultSelector, "select", lambda *_: pytest.fail("it waited"))
        connection.wait("INBOX", 1000)
    assert b"DONE" in mailbox.line.sent


class Clock:
    """Stands in for the time module, without making a test wait."""

    now = 0

    def monotonic(self):
        return self.now

    def sleep(self, seconds):
        self.now += seconds


@pytest.mark.parametrize(
    ("last_heard", "interval", "idled", "gap"),
    [(b"+ idling", 60, 45, 60), (b"+ idling", 1, 0, 60), (b"+ idling", 200, 30, 200), (b"Logged in", 60, 0, 300)],
)
def test_how_often_a_watch_logs_in_when_every_line_is_cut(mailbox, monkeypatch, last_heard, interval, idled, gap):
    clock, logins = Clock(), []
    monkeypatch.setattr(watching, "time", clock)
    mailbox.line.hangs_up_after = last_heard

    @contextmanager
    def connect():
        logins.append(clock.now)
        if len(logins) > 10:
            raise LoginRefused("that will do")
        with session_with(mailbox) as connection:
            try:
                yield SimpleNamespace(mailbox=connection)
            finally:
                clock.sleep(idled)

    watching.watch(connect, lambda account: account.mailbox.fingerprint("INBOX"), interval, print, has_worked=True)
    assert logins[-1] - logins[-2] == gap


def test_watch_outlasts_what_time_can_mend_and_holds_a_backlog(trained, mailbox, tmp_path):
    mailbox.put("INBOX", *(mail.copy_of(SPAM, number) for number in range(3)))
    mailbox.line.script = {b"XOAUTH2": b"NO [ALERT] Too many simultaneous connections.", b"IDLE": b"* 3 EXISTS"}
    token = f"[ -e tried ] && echo '{dovecot.PASSWORD}' || ! touch tried"
    command = (SPAMNB, "imap", "watch", "--limit", 2, "--token-command", token, *mailbox.options)
    with background(*command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watcher:
        eventually(lambda: mailbox.line.sent.count(b"IDLE") > 1)
        assert any("3 messages" in warning for warning in records("status")[0]["warnings"])
        mailbox.put("INBOX", SPAM)
        eventually(lambda: mailbox["Junk"] == [SPAM])
        mailbox.run("sweep", "--yes")
        watcher.terminate()
        assert watcher.stderr.read().count(b"trying again") == 2
    assert (mailbox["INBOX"], records("status")[0]["accounts"][0]["held"]) == ([], 0)


def test_a_month_with_two_accounts(trained, open_folder, monkeypatch, tmp_path):
    monkeypatch.setenv("SPAMNB_IMAP_PASSWORD", dovecot.PASSWORD)
    server = dovecot.Dovecot(open_folder)
    expected = {user: {"INBOX": [], "Junk": []} for user in ("ann", "bo")}
    labels = {user: [] for user in expected}
    table = '[{0}]\nhost = "127.0.0.1"\nport = {1}\nsecurity = "none"\nuser = "{0}"\nlayer = "{0}"\n'
    with relay.relaying(server.port) as refused:
        wrong = table.format("cy", refused.port) + 'password_command = "echo wrong"\n'
        mail.write(saved.path(), "".join(table.format(user, server.port) for user in expected) + wrong)

        def play(day, user, box):
            folders, number = expected[user], f"{user}{day}".encode()
            good, junk = (b"X-Day: %s\n%s" % (number, raw) for raw in (HAM, SPAM))
            missed, wanted = (b"X-Day: %s\n%s" % (number, of_sample(label)[day // 5]) for label in ("ham", "spam"))
            arriving = [good, junk, *[missed] * (day % 5 == 1), *[wanted] * (day % 5 == 3)]
            box.put("INBOX", *arriving)
            eventually(lambda: {junk, wanted} & set(arriving) <= set(box["Junk"]))
            box.mark(good, SEEN)
            folders["INBOX"].append(good)
            folders["Junk"].append(junk)
            for raw, source, destination, label in (
                (missed, "INBOX", "Junk", "spam"),
                (wanted, "Junk", "INBOX", "ham"),
            ):
                if raw in arriving:
                    box.move(source, raw, destination)
                    folders[destination].append(raw)
                    labels[user].append((raw, label))
            eventually(lambda: sum(learned("--for", user)) == len(labels[user]))

        # The server is down when the watch starts, and goes down every ten days.
        with background(
            SPAMNB, "imap", "watch", "--interval", 0.2, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as watcher:
            eventually(lambda: all(account["error"] for account in records("status")[0]["accounts"]))
            spamnb("cutoffs", "--spam", 0.7)
            for days in (range(5), range(10, 15), range(20, 25)):
                with server.running(), ExitStack() as stack:
                    boxes = {
                        user: Mailbox(server, stack.enter_context(server.client(user)), refused) for user in expected
                    }
                    for day in days:
                        for user, box in boxes.items():
                            play(day, user, box)
                            if day % 10 == 4:
                                renumber(box, "INBOX" if day == 14 else "Junk", user)
                    for user, box in boxes.items():
                        assert {name: sorted(box[name]) for name in expected[user]} == {
                            name: sorted(messages) for name, messages in expected[user].items()
                        }
            assert watcher.poll() is None
        assert refused.sent.count(b"LOGIN") == 1
    for user, labelled in labels.items():
        with SpamFilter.open(trained, user=user) as spam_filter:
            assert {spam_filter.learn(raw, label) for raw, label in labelled} == {"known"}
