"""Accounts whose Junk folder is renamed, deleted or missing."""

import pytest

from tests.support import mail
from tests.support.programs import learned, spamnb

pytestmark = pytest.mark.usefixtures("trained")


@pytest.fixture
def unmarked(open_mailbox):
    """An account whose server marks no folder as Junk, and does not make one by itself."""
    mailbox = open_mailbox(junk="Letters", junk_use="")
    mailbox.client.create_folder("Junk")
    return mailbox


@pytest.fixture
def swept(unmarked):
    unmarked.put("INBOX", mail.SPAM)
    unmarked.run("sweep")
    return unmarked


def test_a_folder_of_real_mail_does_not_take_the_place_of_junk(swept):
    swept.client.rename_folder("Junk", "Old stuff")
    swept.client.create_folder("Bulk")
    swept.put("Bulk", mail.HAM)
    for command in ("sweep", "train"):
        assert "Junk has gone" in swept.refusal(command)
    assert learned() == (20, 20)
    swept.run("undo", "--junk", "Old stuff")
    assert swept["INBOX"] == [mail.SPAM]


def test_nor_does_one_that_starts_with_rescued_mail(swept):
    swept.client.create_folder("Bulk")
    swept.move("Junk", mail.SPAM, "Bulk")
    swept.client.select_folder("Trash")
    swept.client.delete_folder("Junk")
    assert "Junk has gone" in swept.refusal("sweep")


def test_a_junk_folder_that_never_held_mail_is_missed_too(unmarked):
    unmarked.run("sweep")
    unmarked.client.rename_folder("Junk", "Spam")
    unmarked.run("sweep")
    unmarked.client.delete_folder("Spam")
    unmarked.client.create_folder("Bulk")
    assert "Spam has gone" in unmarked.refusal("sweep")


def test_a_renamed_junk_folder_can_be_learned_again(unmarked):
    unmarked.put("Junk", mail.SPAM)
    unmarked.run("train")
    unmarked.client.rename_folder("Junk", "Spam")
    unmarked.run("sweep")
    spamnb("undo")
    unmarked.run("train", "--again")
    assert learned() == (20, 21)


def test_a_renamed_junk_folder_is_followed(swept):
    swept.client.rename_folder("Junk", "Spam")
    swept.run("sweep", "--dry-run")
    swept.put("INBOX", mail.copy_of(mail.SPAM, 1))
    swept.run("sweep")
    assert "moved 1 message back" in swept.run("undo", 1)
    assert (swept["INBOX"], swept["Spam"], learned()) == ([mail.SPAM], [mail.copy_of(mail.SPAM, 1)], (20, 20))


def test_the_folder_that_the_server_marks_needs_no_proof(mailbox):
    mailbox.client.create_folder("Earlier")
    mailbox.put("INBOX", mail.SPAM)
    mailbox.run("sweep", "--junk", "Earlier")
    mailbox.client.delete_folder("Earlier")
    mailbox.put("INBOX", mail.copy_of(mail.SPAM, 1))
    assert "Moved 1 to Junk" in mailbox.run("sweep")


def test_the_inbox_is_not_offered_in_place_of_a_missing_junk(swept):
    swept.client.delete_folder("Junk")
    said = swept.refusal("sweep")
    assert "create one called Junk" in said and "Letters" in said and "INBOX" not in said
