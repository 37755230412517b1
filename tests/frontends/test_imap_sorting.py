"""Filing an account's real mail."""

from tests.support import stores
from tests.support.filed import FILED, FOLDERS, filed
from tests.support.mail import SPAM
from tests.support.mailbox import SEEN, add
from tests.support.programs import learned, records, refusal, spamnb


def test_mail_is_filed_a_wrong_move_is_learned_and_a_sweep_is_undone(trained, mailbox):
    def sizes():
        return {each["category"]: each["messages"] for each in records("sort", "list")}

    stores.learn(trained, [(raw, "ham") for raw, _ in FILED])
    for name in (*FOLDERS, "INBOX"):
        if name != "INBOX":
            mailbox.client.create_folder(name)
        mailbox.put(name, *(raw for raw, category in FILED if category == name), flags=[SEEN])
    add(mailbox, "home", *(word for name in FOLDERS for word in ("--sort", name)))
    before, new = sizes(), {name: raw for raw, name in filed(30, seed=1)}
    mailbox.put("INBOX", *new.values())
    assert "Would move 3" in spamnb("imap", "sweep", "--dry-run").stdout
    assert "moved nothing" in refusal("imap", "sweep", "--limit", 2)
    spamnb("imap", "sweep", "--yes")
    spamnb("imap", "sweep")
    assert all(raw in mailbox[name] for name, raw in new.items()) and sizes() == before

    mailbox.move("Lists", new["Lists"], "Receipts")
    mailbox.move("Newsletters", new["Newsletters"], "INBOX")
    spamnb("imap", "sweep")
    corrected = before | {name: before[name] + 1 for name in ("Receipts", "INBOX")}
    assert sizes() == corrected
    assert "moved 1 message back" in spamnb("imap", "undo").stdout
    spamnb("imap", "sweep")
    assert (sizes(), mailbox["Receipts"][-1]) == (corrected, new["Lists"])
    assert set(mailbox["INBOX"][-3:]) == {new[name] for name in ("INBOX", "Newsletters", "Receipts")}
    assert sum(len(mailbox[name]) for name in new) == len(FILED) + 4


def test_a_folder_that_has_gone_does_not_stop_the_filtering_of_spam(trained, mailbox):
    mailbox.client.create_folder("Lists.Python")
    mailbox.put("Lists.Python", FILED[0][0])
    add(mailbox, "home", "--sort", "Lists.Python")
    assert (records("sort", "list")[0]["category"], learned()) == ("Lists/Python", (21, 20))
    mailbox.client.rename_folder("Lists.Python", "Old")
    mailbox.put("INBOX", SPAM)
    assert "Lists.Python, which has gone" in spamnb("imap", "sweep").stderr and mailbox["Junk"] == [SPAM]
