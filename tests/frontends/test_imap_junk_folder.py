"""Accounts whose Junk folder is renamed, deleted or missing."""

import signal
import subprocess

import pytest

from tests.support import mail
from tests.support.mailbox import SEEN, renumber
from tests.support.programs import SPAMNB, background, eventually, learned, spamnb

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


def leave_only_bulk(mailbox):
    """Afterwards the only folder with a usual name for Junk is one of real mail."""
    mailbox.client.select_folder("Trash")
    mailbox.client.rename_folder("Junk", "Old stuff")
    mailbox.client.create_folder("Bulk")
    mailbox.put("Bulk", mail.HAM)


def test_a_folder_of_real_mail_does_not_take_the_place_of_junk(swept):
    leave_only_bulk(swept)
    for command in ("sweep", "train"):
        assert "used to go to Junk" in swept.refusal(command)
    assert learned() == (20, 20)
    swept.run("undo", "--junk", "Old stuff")
    assert swept["INBOX"] == [mail.SPAM]
    assert "used to go to Junk" in swept.refusal("sweep")


def test_nor_does_one_that_starts_with_rescued_mail(swept):
    swept.client.create_folder("Bulk")
    swept.move("Junk", mail.SPAM, "Bulk")
    swept.client.select_folder("Trash")
    swept.client.delete_folder("Junk")
    assert "used to go to Junk" in swept.refusal("sweep")


def test_junk_is_remembered_by_a_sweep_with_nothing_to_do(unmarked):
    for options in (["--junk", "Junk"], []):
        unmarked.run("sweep", *options)
    leave_only_bulk(unmarked)
    assert "used to go to Junk" in unmarked.refusal("sweep")


def test_junk_is_remembered_when_an_older_backup_is_restored(unmarked):
    spamnb("export", "backup")
    unmarked.run("sweep")
    spamnb("import", "--replace", "backup")
    leave_only_bulk(unmarked)
    assert "used to go to Junk" in unmarked.refusal("sweep")


def test_junk_is_remembered_under_another_name_for_the_account(swept):
    swept.put("INBOX", mail.copy_of(mail.HAM, 1), flags=[SEEN])
    swept.run("train")
    leave_only_bulk(swept)
    swept.options += ["--user", "owner@example.org"]
    assert "used to go to Junk" in swept.refusal("add", "home")


def test_a_folder_that_is_named_for_one_run_changes_nothing_for_the_next(unmarked):
    for number in range(2):
        unmarked.client.create_folder("Old spam")
        unmarked.run("train", "--junk", "Old spam")
        unmarked.client.delete_folder("Old spam")
        unmarked.put("INBOX", mail.copy_of(mail.SPAM, number))
        assert "Moved 1 to Junk" in unmarked.run("sweep")
    unmarked.run("train", "--junk", "Letters")
    leave_only_bulk(unmarked)
    assert "used to go to Junk" in unmarked.refusal("sweep")


def test_a_junk_folder_that_never_held_mail_is_missed_too(unmarked):
    unmarked.run("sweep")
    unmarked.client.rename_folder("Junk", "Spam")
    unmarked.run("sweep")
    unmarked.client.delete_folder("Spam")
    unmarked.client.create_folder("Bulk")
    assert "used to go to Spam" in unmarked.refusal("sweep")


def test_a_renamed_junk_folder_can_be_learned_again(unmarked):
    unmarked.put("Junk", mail.SPAM)
    unmarked.run("train")
    unmarked.client.rename_folder("Junk", "Spam")
    unmarked.run("sweep")
    spamnb("undo")
    unmarked.run("train", "--again")
    assert learned() == (20, 21)


@pytest.mark.parametrize("is_named_first", [False, True])
def test_a_renamed_junk_folder_does_not_teach_again_what_was_taken_back(unmarked, is_named_first):
    unmarked.put("Junk", mail.HAM)
    unmarked.run("sweep")
    spamnb("undo")
    unmarked.client.rename_folder("Junk", "Spam")
    if is_named_first:
        unmarked.run("sweep", "--junk", "Spam")
    unmarked.put("INBOX", mail.SPAM)
    assert "Moved 1 to Spam" in unmarked.run("sweep")
    assert learned() == (20, 20)


def test_a_renamed_junk_folder_is_followed(swept):
    swept.client.rename_folder("Junk", "Spam")
    swept.run("sweep", "--dry-run")
    swept.put("INBOX", mail.copy_of(mail.SPAM, 1))
    swept.run("sweep")
    assert "moved 1 message back" in swept.run("undo", 1)
    assert (swept["INBOX"], swept["Spam"], learned()) == ([mail.SPAM], [mail.copy_of(mail.SPAM, 1)], (20, 20))


def test_a_rename_is_followed_after_junk_was_renumbered_during_a_watch(swept):
    command = (SPAMNB, "imap", "watch", "--interval", 0.1, *swept.options)
    with background(*command, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL):
        swept.put("INBOX", mail.copy_of(mail.SPAM, 1))
        eventually(lambda: len(swept["Junk"]) == 2)
        renumber(swept, "Junk")
        for number in (2, 3):  # the first may be moved by a sweep that had already begun
            swept.put("INBOX", mail.copy_of(mail.SPAM, number))
            eventually(lambda: not swept["INBOX"])
    swept.client.rename_folder("Junk", "Spam")
    swept.put("INBOX", mail.copy_of(mail.SPAM, 4))
    assert "Moved 1 to Spam" in swept.run("sweep")


def test_a_watch_does_not_forget_a_renamed_junk_folder_for_a_new_one_of_its_name(swept, tmp_path):
    command, said = (SPAMNB, "imap", "watch", "--interval", 0.1, *swept.options), tmp_path / "said"
    with said.open("w") as errors, background(*command, stdout=subprocess.DEVNULL, stderr=errors) as watch:
        swept.put("INBOX", mail.copy_of(mail.SPAM, 1))
        eventually(lambda: len(swept["Junk"]) == 2 and not swept["INBOX"])
        watch.send_signal(signal.SIGSTOP)  # so that it sees both changes at once
        swept.client.rename_folder("Junk", "Spam")
        swept.client.create_folder("Junk")
        watch.send_signal(signal.SIGCONT)
        eventually(lambda: "spam used to go to Junk" in said.read_text())
        swept.client.delete_folder("Junk")
        swept.put("INBOX", mail.copy_of(mail.SPAM, 2))
        eventually(lambda: len(swept["Spam"]) == 3)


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
