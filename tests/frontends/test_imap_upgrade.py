"""An account that the first release learned or swept."""

import pytest

from spamnb.tokens import tokenizer
from tests.support import mail, stores
from tests.support.mail import SPAM
from tests.support.mailbox import SEEN, add, of_sample, renumber
from tests.support.programs import learned, records, spamnb


def test_prune_does_not_take_a_verdict_with_no_time_for_an_old_one(any_db, mailbox):
    stores.learn(any_db, mail.SAMPLE)
    mailbox.put("INBOX", SPAM)
    mailbox.run("sweep")
    mailbox.move("Junk", SPAM, "Trash")
    stores.sql(any_db, "UPDATE imap_verdicts SET decided_at = NULL")
    for days, left in ((730, 1), (0, 0)):
        mailbox.run("sweep")
        spamnb("prune", "--older-than", days)
        assert stores.sql(any_db, "SELECT count(*) FROM imap_verdicts") == [(left,)]


@pytest.fixture
def upgraded(mailbox, monkeypatch):
    """An account whose mail was learned with the first release's tokenizer version."""
    mailbox.put("Junk", *of_sample("spam"))
    mailbox.put("INBOX", *of_sample("ham"), flags=[SEEN])
    with monkeypatch.context() as first_release:
        first_release.setattr(tokenizer, "VERSION", 2)
        mailbox.run("train", "--jobs", 1)
    return mailbox


def test_a_mark_from_before_an_upgrade_leaves_ham_as_it_was_learned(mailbox, upgraded):
    kept, archived_before, archived_after, marked_after, *_ = of_sample("ham")
    mailbox.client.create_folder("Archive")
    for raw in (kept, archived_before, archived_after):
        mailbox.mark(raw, SEEN, b"$Junk")
    mailbox.move("INBOX", archived_before, "Archive")
    mailbox.run("sweep")
    mailbox.run("train")
    mailbox.move("INBOX", archived_after, "Archive")
    mailbox.run("train", "INBOX", "Archive", "--again")
    assert learned() == (20, 20)
    mailbox.mark(marked_after, SEEN, b"$Junk")
    mailbox.run("sweep")
    assert learned() == (19, 21)


def test_a_mark_from_before_an_upgrade_teaches_a_layer_no_spam(upgraded):
    marked = of_sample("ham")[0]
    upgraded.mark(marked, SEEN, b"$Junk")
    add(upgraded, "home", "--layer", "me")
    assert learned("--for", "me") == (19, 20)
    upgraded.move("INBOX", marked, "Junk")
    spamnb("imap", "sweep")
    assert learned("--for", "me") == (19, 21)


def test_a_sweep_that_only_renews_offers_no_undo(upgraded):
    renumber(upgraded, "Junk")
    assert "undo" not in upgraded.run("sweep")
    assert records("status")[0]["older_tokenizer"] == 20
