"""Saving an account, and knowing its mailbox again."""

import pytest

from spamnb.frontends.imap import saved, secrets
from tests.support import dovecot, mail, stores
from tests.support.mail import HAM, SPAM
from tests.support.mailbox import FOLDERS, SEEN, UNSURE, add, of_sample
from tests.support.programs import learned, records, refusal, spamnb


def test_add_asks_trains_shows_and_keeps_no_secret(open_mailbox, monkeypatch, tmp_path):
    mailbox = open_mailbox(more=FOLDERS)
    mailbox.put("Junk", *of_sample("spam"))
    mailbox.put("INBOX", *of_sample("ham"), flags=[SEEN])
    mailbox.put("INBOX", SPAM)
    mailbox.put("Gesendet", mail.message(headers="To: ann@friend.example\n"))
    monkeypatch.delenv("SPAMNB_IMAP_PASSWORD")
    answers = f"owner\n127.0.0.1\n{dovecot.PASSWORD}\n"
    said = spamnb("imap", "add", "home", *mailbox.options[4:], "--layer", "me", input=answers).output
    assert all(words in said for words in ("Gesendet", "Would move 1", "no keyring", "logged", "imap watch"))
    assert (learned(), learned("--for", "me"), records("log"), len(mailbox["Junk"])) == ((0, 0), (20, 20), [], 20)
    assert {"entry": "ann@friend.example", "kind": "sent"} in records("--for", "me", "senders")
    assert not any(dovecot.PASSWORD.encode() in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert "password_command" in refusal("imap", "sweep")

    monkeypatch.setenv("SPAMNB_IMAP_PASSWORD", dovecot.PASSWORD)
    assert "'spamnb imap undo 1 --account home'" in spamnb("imap", "sweep").stdout
    [account] = records("status")[0]["accounts"]
    assert (account["name"], account["moved"], [entry["user"] for entry in records("log")]) == ("home", 1, ["me"])
    assert "no password" in account["error"]
    spamnb("imap", "remove", "home")
    assert records("imap", "list") == []


def test_the_password_goes_in_the_keyring(mailbox, monkeypatch):
    import keyring

    kept = {}
    monkeypatch.setattr(keyring, "set_password", lambda service, name, password: kept.update({name: password}))
    monkeypatch.setattr(keyring, "get_password", lambda service, name: kept.get(name))
    monkeypatch.delenv(secrets.VARIABLE)
    add(mailbox, input=dovecot.PASSWORD + "\n")
    mailbox.put("Junk", SPAM)
    spamnb("imap", "train")
    assert (kept, learned()) == ({"owner@127.0.0.1": dovecot.PASSWORD}, (0, 1))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[a]\nhost = "h"\nuser = me\n', "line 3"),
        ('[a]\nhots = "h"\n', "did you mean 'host'"),
        ('[a]\nhost = "h"\nuser = "u"\nport = "993"\n', "'port' must be"),
        ('[a]\npassword = "s3cret"\n', "never read"),
        ('[a]\nhost = "h"\n', "'user' is missing"),
        ('[example.org]\nhost = "h"\n', '["example.org"]'),
        ('[a]\nhost = "h"\nuser = "u"\npassword_variable = "s3cret word"\n', "not the password"),
    ],
)
def test_a_mistake_in_the_file_is_named(text, cause):
    mail.write(saved.path(), "\ufeff" + text.replace("\n", "\r\n"))
    assert cause in refusal("imap", "list") and "s3cret" not in refusal("imap", "list")


def test_the_check_warns_of_an_account_until_it_is_swept_again_or_removed(trained, mailbox, monkeypatch):
    add(mailbox)
    for remedy in (["sweep"], ["remove", "home"]):
        spamnb("imap", "sweep")
        monkeypatch.setenv("SPAMNB_IMAP_PASSWORD", "wrong")
        refusal("imap", "sweep")
        assert "not being swept" in spamnb("status", "--check", status=1).stdout
        monkeypatch.setenv("SPAMNB_IMAP_PASSWORD", dovecot.PASSWORD)
        spamnb("imap", *remedy)
        spamnb("status", "--check")


@pytest.mark.parametrize(("minutes", "setting", "status"), [(16, "on", 1), (1, "on", 0), (16, "off", 0)])
def test_the_check_warns_when_a_read_only_store_stops_sweeps(
    postgresql_url, mailbox, monkeypatch, minutes, setting, status
):
    monkeypatch.setenv("SPAMNB_DB", postgresql_url)
    stores.learn(postgresql_url, mail.SAMPLE)
    add(mailbox)
    spamnb("imap", "sweep")
    stores.sql(postgresql_url, f"UPDATE imap_accounts SET swept_at = swept_at - {60 * minutes}")
    stores.set_read_only(postgresql_url, setting)
    assert spamnb("status", "--check", status=status).stdout.count("the store is read-only") == status
    spamnb("imap", "remove", "home")
    spamnb("status", "--check")


@pytest.mark.parametrize(("command", "status"), [("sweep", 1), ("watch", 1), ("train", 0)])
def test_the_check_warns_of_a_saved_account_whose_first_sweep_fails(trained, mailbox, monkeypatch, command, status):
    mailbox.put("INBOX", HAM)
    add(mailbox)
    mailbox.run("train", "--account", "unsaved")
    monkeypatch.setenv("SPAMNB_IMAP_PASSWORD", "wrong")
    # Nothing could clear a warning about these two.
    refusal("imap", "sweep", "--user", "mistyped")
    mailbox.refusal("sweep", "--account", "unsaved")
    refusal("imap", command)
    assert spamnb("status", "--check", status=status).stdout.count("not being swept") == status
    assert [account["swept_at"] for account in records("status")[0]["accounts"]] == [None] * 3


def test_add_keeps_what_is_remembered_of_the_same_mailbox_under_another_name(any_db, mailbox):
    mailbox.put("Junk", *of_sample("spam"))
    mailbox.put("INBOX", *of_sample("ham"), flags=[SEEN])
    mailbox.run("train", "--account", "abandoned")
    mailbox.run("train")
    mailbox.put("INBOX", SPAM, mail.copy_of(SPAM, 1))
    mailbox.run("sweep")
    mailbox.move("Junk", SPAM, "INBOX")
    mailbox.options += ["--user", "owner@example.org"]
    assert "knows this mailbox as owner@127.0.0.1" in add(mailbox).stdout
    assert "already saved" in mailbox.refusal("add", "again")
    mailbox.run("sweep")
    spamnb("imap", "sweep")
    assert learned() == (21, 20) and SPAM in mailbox["INBOX"]


@pytest.mark.parametrize("arrival", [SPAM, UNSURE])
def test_add_takes_the_name_that_was_swept_over_one_that_was_only_trained(trained, mailbox, arrival):
    mailbox.put("INBOX", HAM, flags=[SEEN])
    mailbox.run("train")
    mailbox.put("INBOX", arrival, mail.copy_of(HAM, 1))
    mailbox.run("sweep", "--account", "work")
    assert "knows this mailbox as work" in add(mailbox).stdout


@pytest.mark.parametrize(("port", "is_twin"), [(143, True), (993, True), (1993, False)])
def test_one_login_on_either_usual_port_is_one_account(port, is_twin):
    mail.write(saved.path(), '[a]\nhost = "h"\nuser = "u"\nsecurity = "starttls"\nremembered_as = "work"\n')
    assert bool(saved.twin_of(saved.Profile(None, "h", "u", port))) == is_twin


def test_add_teaches_a_layer_the_mail_that_the_shared_store_has_had(mailbox):
    mailbox.put("Junk", SPAM)
    mailbox.run("train")
    add(mailbox, "home", "--layer", "me")
    assert learned("--for", "me") == (0, 1)


def test_train_fills_a_layer_that_the_account_was_given_later(mailbox):
    mailbox.put("Junk", SPAM)
    add(mailbox)
    saved.path().write_text(saved.path().read_text() + 'layer = "me"\n')
    spamnb("imap", "train")
    assert learned("--for", "me") == (0, 1)


def test_add_tells_apart_mailboxes_that_are_numbered_alike(db, mailbox):
    mailbox.put("INBOX", HAM, flags=[SEEN])
    mailbox.run("train")
    with mailbox.server.client("other") as client:
        client.append("INBOX", mail.copy_of(HAM, 1), flags=[SEEN])
        uidvalidity = client.folder_status("INBOX")[b"UIDVALIDITY"]
    stores.sql(db, f"UPDATE imap_messages SET uidvalidity = {uidvalidity}")
    add(mailbox, "home", "--user", "other")
    assert saved.load()["home"].remembered_as is None and learned() == (2, 0)


def test_add_learns_the_archive_and_both_junk_folders(open_mailbox):
    mailbox = open_mailbox(
        junk="Spam", more="namespace inbox {\n mailbox Kept {\n auto = create\n special_use = \\Archive\n }\n}"
    )
    for name in ("Junk", "Bulk"):
        mailbox.client.create_folder(name)
    mailbox.put("Kept", *of_sample("ham"))
    mailbox.put("Junk", *of_sample("spam"))
    mailbox.put("Bulk", HAM)
    add(mailbox)
    assert learned() == (20, 20)
    mailbox.put("INBOX", SPAM, UNSURE)
    spamnb("imap", "sweep")
    mailbox.move("INBOX", UNSURE, "Junk")
    spamnb("imap", "sweep")
    assert (mailbox["Spam"], learned()) == ([SPAM], (20, 21))
