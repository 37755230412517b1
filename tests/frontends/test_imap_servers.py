"""An account's life, on each real server."""

import subprocess

import pytest

from tests.support import cyrus, dovecot, mail, relay
from tests.support.mail import HAM, SPAM
from tests.support.mailbox import SEEN, Mailbox, add, of_sample
from tests.support.programs import SPAMNB, background, eventually, learned, spamnb


@pytest.mark.parametrize("kind", [dovecot.Dovecot, cyrus.Cyrus])
def test_add_sweep_undo_and_watch(kind, open_folder, monkeypatch):
    monkeypatch.setenv("SPAMNB_IMAP_PASSWORD", dovecot.PASSWORD)
    with kind(open_folder).running() as server, server.client() as client, relay.relaying(server.port) as line:
        mailbox, later = Mailbox(server, client, line), mail.copy_of(SPAM, 1)
        mailbox.put("Junk", *of_sample("spam"))
        mailbox.put("INBOX", *of_sample("ham"), flags=[SEEN])
        mailbox.put("INBOX", HAM, SPAM)
        assert "Would move 1" in add(mailbox).stdout and learned() == (20, 20)
        spamnb("imap", "sweep")
        assert mailbox["Junk"][20:] == [SPAM]
        spamnb("imap", "undo")
        with background(SPAMNB, "imap", "watch", "--interval", 0.2, stdout=subprocess.DEVNULL):
            mailbox.put("INBOX", later)
            eventually(lambda: mailbox["Junk"][20:] == [later] and later not in mailbox["INBOX"])
            mailbox.move("Junk", later, "INBOX")
            eventually(lambda: learned() == (21, 20))
        assert mailbox["INBOX"][20:] == [HAM, SPAM, later]
