"""Which of an owner's acts teach the filter."""

import pytest

from tests.support import mail, stores
from tests.support.mail import HAM, SPAM
from tests.support.mailbox import FOLDERS, SEEN, SERVERS, UNSURE, add
from tests.support.programs import learned, spamnb


def test_suspect_mail_becomes_ham_only_by_its_owners_act(trained, mailbox):
    tagged = b"X-Spamnb: spam; probability=1\n" + mail.copy_of(SPAM, 1)
    mailbox.put("INBOX", UNSURE, SPAM, tagged)
    mailbox.run("sweep")
    assert mailbox["Junk"] == [SPAM]
    mailbox.run("undo")
    for raw in (UNSURE, SPAM, tagged):
        mailbox.mark(raw, SEEN)
    mailbox.run("train")
    assert learned() == (20, 20)
    mailbox.mark(UNSURE, SEEN, b"$NotJunk")
    assert "'spamnb undo 2'" in mailbox.run("sweep")
    assert learned() == (21, 20)


@pytest.mark.parametrize("folder", ["INBOX", "Junk"])
def test_a_rescued_test_message_stays_and_teaches_nothing(trained, mailbox, folder):
    add(mailbox)
    mailbox.put(folder, mail.GTUBE)
    spamnb("imap", "sweep")
    mailbox.move("Junk", mail.GTUBE, "INBOX")
    spamnb("imap", "sweep")
    assert (mailbox["INBOX"], mailbox["Junk"], learned()) == ([mail.GTUBE], [], (20, 20))
    assert ("marked as ham" in spamnb("log").stdout) == (folder == "INBOX")


@pytest.mark.parametrize("tag", [b"", b"X-Spamnb: spam; probability=1.0000\n"])
def test_training_says_why_it_skips_a_test_message(trained, mailbox, tag):
    mailbox.put("Junk", tag + mail.GTUBE)
    result = spamnb("imap", "train", *mailbox.options)
    assert "skipped 1." in result.stdout and "holds the GTUBE test string" in result.stderr
    assert "--all" not in result.stdout and learned() == (20, 20)


def test_training_does_not_double_a_half_moved_test_message(trained, open_mailbox):
    mailbox = open_mailbox(more=SERVERS["without MOVE"])
    mailbox.put("INBOX", mail.GTUBE)
    mailbox.line.cut(b"UID COPY", True)
    mailbox.refusal("sweep")
    mailbox.run("train", "--all")
    mailbox.run("sweep")
    assert (mailbox["INBOX"], mailbox["Junk"], learned()) == ([], [mail.GTUBE], (20, 20))


def test_only_marks_that_show_a_decision_count(trained, mailbox):
    passed, both = mail.copy_of(SPAM, 1), mail.copy_of(SPAM, 2)
    mailbox.put("INBOX", passed, flags=[b"NonJunk"])
    mailbox.put("INBOX", both, flags=[b"$Junk", b"$NotJunk"])
    mailbox.put("INBOX", mail.copy_of(SPAM, 3), flags=[b"NotJunk"])
    mailbox.put("INBOX", HAM, flags=[SEEN])
    mailbox.run("sweep")
    assert mailbox["Junk"] == [passed, both]
    mailbox.mark(HAM, SEEN, b"$Junk")
    for command in ("sweep", "train"):
        mailbox.run(command)
        assert stores.sql(trained, "SELECT label, is_correction FROM messages WHERE run > 1") == [("spam", 0)]


def test_a_folder_of_all_mail_teaches_only_what_was_received_and_read(open_mailbox):
    mailbox, sent = open_mailbox(more=FOLDERS), mail.message("I wrote this")
    mailbox.put("Gesendet", sent)
    mailbox.put("All", sent, HAM, flags=[SEEN])
    mailbox.put("All", SPAM)
    mailbox.run("train", "All")
    assert learned() == (1, 0)


def test_spam_that_shows_in_a_folder_of_all_mail_can_be_learned_again(open_mailbox):
    mailbox = open_mailbox(more=FOLDERS)
    mailbox.put("Junk", SPAM, flags=[SEEN])
    mailbox.put("All", SPAM, HAM, flags=[SEEN])
    mailbox.run("train", "All")
    add(mailbox, "home", "--ham", "All", "--layer", "me")
    assert learned("--for", "me") == (1, 1)


def test_marks_that_a_program_may_have_set_overrule_nobody(trained, mailbox):
    mailbox.put("INBOX", SPAM)
    mailbox.put("INBOX", mail.copy_of(SPAM, 1), flags=[b"$NotJunk"])
    mailbox.run("sweep")
    mailbox.client.select_folder("Junk")
    mailbox.client.add_flags(mailbox.client.search(), [b"$Junk"])
    for command in ("undo", "sweep", "train"):
        mailbox.run(command)
    assert (learned(), mailbox["Junk"]) == ((20, 20), [])


def test_ham_that_is_answered_flagged_or_archived_is_learned(trained, mailbox):
    answered, flagged, archived, read = (mail.copy_of(HAM, number) for number in range(4))
    mailbox.client.create_folder("Archive")
    mailbox.put("INBOX", answered, flagged, archived, read, UNSURE)
    mailbox.run("sweep", "--flag-unsure")
    for raw, flag in ((answered, rb"\Answered"), (flagged, rb"\Flagged"), (read, SEEN)):
        mailbox.mark(raw, flag)
    mailbox.move("INBOX", archived, "Archive")
    mailbox.run("sweep")
    assert learned() == (23, 20)


def test_a_correction_confirms_only_mail_that_was_left_where_it_was_put(trained, mailbox):
    add(mailbox)
    spamnb("log", "--confirm-after", 0)
    kept, deleted, junked, taken_out = (mail.copy_of(raw, at) for raw in (HAM, SPAM) for at in range(2))
    mailbox.put("INBOX", kept, deleted, junked, taken_out, UNSURE)
    for _ in range(2):
        spamnb("imap", "sweep")
    for move in (("INBOX", deleted, "Trash"), ("Junk", taken_out, "Trash"), ("INBOX", UNSURE, "Junk")):
        mailbox.move(*move)
    spamnb("imap", "sweep")
    assert learned() == (21, 22)
