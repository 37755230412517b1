import os
import shlex
import subprocess
import sys

import pytest

from tests.support import dovecot, mail
from tests.support.programs import SPAMNB, background, eventually, learned, refusal, spamnb

TRAIN = ("imap", "train", "--host", "127.0.0.1", "--user", dovecot.USER)


@pytest.mark.parametrize("starttls", [False, True])
def test_checks_the_certificate(mailbox, starttls):
    mailbox.put("Junk", mail.SPAM)
    server = mailbox.server
    options = ["--starttls", "--port", server.port] if starttls else ["--port", server.tls_port]
    assert "--ca-file" in refusal(*TRAIN, *options)
    assert "not trusted" in refusal(*TRAIN, *options, "--ca-file", server.certificate, "--host", "localhost")
    spamnb(*TRAIN, *options, "--ca-file", server.certificate)
    assert learned() == (0, 1)


def test_never_falls_back_on_the_clear(mailbox):
    assert "--starttls" in refusal(*TRAIN, "--port", mailbox.line.port)
    assert dovecot.PASSWORD.encode() not in mailbox.line.sent


def test_a_wrong_password_is_not_repeated(mailbox, monkeypatch):
    monkeypatch.setenv("SPAMNB_IMAP_PASSWORD", "guessed")
    line = mailbox.refusal("train")
    assert "refused the login" in line and "guessed" not in line


@pytest.mark.parametrize("option", ["--password-command", "--token-command"])
def test_takes_its_secret_from_a_command_and_does_not_keep_it(mailbox, monkeypatch, tmp_path, option):
    monkeypatch.delenv("SPAMNB_IMAP_PASSWORD")
    assert "SPAMNB_IMAP_PASSWORD" in mailbox.refusal("train")
    assert "status 3" in mailbox.refusal("train", option, "exit 3")
    mailbox.put("Junk", mail.SPAM)
    mailbox.run("train", option, f"echo {shlex.quote(dovecot.PASSWORD)}")
    assert (b"XOAUTH2" in mailbox.line.sent) == (option == "--token-command")
    assert learned() == (0, 1)
    assert not any(dovecot.PASSWORD.encode() in path.read_bytes() for path in tmp_path.iterdir())


def test_asks_for_the_password_on_a_terminal(mailbox, monkeypatch):
    monkeypatch.delenv("SPAMNB_IMAP_PASSWORD")
    keyboard, terminal = os.openpty()
    options = {"stdin": terminal, "stderr": subprocess.PIPE, "start_new_session": True}
    with background(SPAMNB, "imap", "train", *mailbox.options, **options) as process:
        assert process.stderr.read(8) == b"Password"
        eventually(lambda: process.stderr.read1().endswith(b" "))
        os.write(keyboard, f"{dovecot.PASSWORD}\n".encode())
        assert process.wait(60) == 0
    for descriptor in (keyboard, terminal):
        os.close(descriptor)


def test_says_how_to_install_the_extra(mailbox, monkeypatch):
    monkeypatch.setitem(sys.modules, "imapclient", None)
    assert "pip install '.[imap]'" in mailbox.refusal("train")


def test_says_how_to_name_junk(open_mailbox):
    mailbox = open_mailbox(junk="Müll", junk_use="")
    mailbox.put("Müll", mail.SPAM)
    assert "--junk" in mailbox.refusal("train")
    assert "Müll" in mailbox.refusal("train", "--junk", "Mull")
    mailbox.run("train", "--junk", "Müll")
    assert learned() == (0, 1)


def test_an_untrained_store_sweeps_nothing(mailbox):
    assert "spamnb imap train" in mailbox.refusal("sweep")


def test_knows_junk_by_its_name_where_none_is_marked(open_mailbox):
    mailbox = open_mailbox(junk="Courrier indésirable", junk_use="")
    mailbox.put("Courrier indésirable", mail.SPAM)
    mailbox.run("train")
    assert learned() == (0, 1)
