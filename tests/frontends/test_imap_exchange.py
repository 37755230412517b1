"""Exchange's habits, acted out by a relay."""

import subprocess

import pytest

from tests.support.mail import HAM, SPAM
from tests.support.mailbox import SEEN
from tests.support.programs import SPAMNB, background, eventually, learned


def test_no_keyword_is_searched_for_unless_the_folder_lists_it(trained, mailbox):
    mailbox.put("INBOX", HAM)
    mailbox.run("sweep")
    assert b"KEYWORD" not in mailbox.line.sent


@pytest.mark.parametrize("command", [b"BODY.PEEK", b"RFC822.SIZE", b"SEARCH", b"EXAMINE"])
def test_throttling_is_waited_out(mailbox, command):
    mailbox.put("INBOX", HAM, flags=[SEEN])
    mailbox.put("Junk", SPAM)
    mailbox.line.script[command] = b"NO Request is throttled. Suggested Backoff Time: 20 milliseconds"
    mailbox.run("train")
    assert learned() == (1, 1) and not mailbox.line.script


@pytest.mark.parametrize("command", [b"LIST", b"BODY.PEEK"])
def test_authenticated_but_not_connected_is_explained(mailbox, command):
    mailbox.put("Junk", SPAM)
    mailbox.line.script[command] = b"BAD User is authenticated but not connected."
    assert "Forwarding and IMAP" in mailbox.refusal("train")


def test_the_hourly_goodbye_is_no_trouble(trained, mailbox):
    mailbox.line.script[b" IDLE"] = b"* BYE Session invalidated - AccessTokenExpired"
    with background(
        SPAMNB, "imap", "watch", *mailbox.options, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    ) as watch:
        eventually(lambda: mailbox.line.sent.count(b" LOGIN ") == 2)
        mailbox.put("INBOX", SPAM)
        eventually(lambda: mailbox["Junk"])
        watch.terminate()
        assert watch.stderr.read() == b""
