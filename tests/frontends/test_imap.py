import subprocess

import pytest

from spamnb.filtering.accounts import learning
from spamnb.tokens import tokenizer
from tests.support import mail, stores
from tests.support.mailbox import DELETED, SEEN, SERVERS, UNSURE, of_sample, renumber
from tests.support.programs import SPAMNB, background, eventually, learned, records, spamnb


def live(mailbox, folder):
    return [raw for raw, flags in mailbox.flags(folder).items() if DELETED not in flags]


def test_trains_as_from_files_and_only_on_what_is_new(open_mailbox, db, sample_store):
    mailbox = open_mailbox(junk="Спам & 迷惑")
    mailbox.put("Спам & 迷惑", *of_sample("spam"))
    mailbox.put("INBOX", *of_sample("ham"), flags=[SEEN])
    mailbox.put("INBOX", mail.HAM)
    assert "unread" in mailbox.run("train")
    assert stores.scores(db) == stores.scores(sample_store)
    assert not any(mailbox.flags("Спам & 迷惑").values())

    mailbox.line.sent = b""
    assert "already knew 40" in mailbox.run("train")
    assert b"BODY" not in mailbox.line.sent
    mailbox.client.create_folder("Entwürfe 2")
    mailbox.put("Entwürfe 2", mail.message())
    mailbox.run("train", "INBOX", "Entwürfe 2", "--all")
    assert learned() == (22, 20)


def test_training_renews_what_an_older_tokenizer_read_under_the_label_that_it_has(any_db, mailbox, monkeypatch):
    junked, relabelled = mail.copy_of(mail.SPAM, 1), of_sample("ham")[0]
    mailbox.put("Junk", *of_sample("spam"))
    mailbox.put("INBOX", *of_sample("ham"), flags=[SEEN])
    mailbox.run("train")
    mailbox.put("INBOX", mail.SPAM, junked)
    mailbox.run("sweep")
    mailbox.move("Junk", mail.SPAM, "INBOX")  # it stays unread
    mailbox.run("sweep")
    for raw in (junked, relabelled):
        spamnb("train", "--spam", "-", input=raw)
    labels = "SELECT digest, label, is_correction FROM messages ORDER BY digest"
    before = stores.counts(any_db), stores.sql(any_db, labels)

    monkeypatch.setattr(tokenizer, "VERSION", tokenizer.VERSION + 1)
    assert records("status")[0]["older_tokenizer"] == 42
    assert "already knew 0" in mailbox.run("train", "--jobs", 1)
    assert records("status")[0]["older_tokenizer"] == 0
    assert (stores.counts(any_db), stores.sql(any_db, labels)) == before
    assert "already knew 41" in mailbox.run("train", "--jobs", 1)


def test_training_resumes(mailbox, db, sample_store, monkeypatch):
    monkeypatch.setattr(learning, "_BATCH", 7)
    mailbox.put("Junk", *of_sample("spam"))
    mailbox.put("INBOX", *of_sample("ham"), flags=[SEEN])
    mailbox.line.cut(b"BODY.PEEK", spared=1)
    assert "run it again" in mailbox.refusal("train")
    assert "Learned 20 ham and 0 spam" in mailbox.run("train")
    assert stores.scores(db) == stores.scores(sample_store)


@pytest.mark.parametrize("server", SERVERS)
def test_sweeps_unread_spam_and_touches_nothing_else(trained, open_mailbox, server):
    mailbox = open_mailbox(more=SERVERS[server])
    read, doomed = mail.copy_of(mail.SPAM, 1), mail.message("another client has deleted this")
    mailbox.put("INBOX", mail.HAM, mail.SPAM, UNSURE)
    mailbox.put("INBOX", read, flags=[SEEN])
    mailbox.put("INBOX", doomed, flags=[DELETED])
    assert "Moved 1 to Junk" in mailbox.run("sweep")
    left = {mail.SPAM: {DELETED}} if "UIDPLUS" in server else {}
    assert mailbox.flags("INBOX") == {mail.HAM: set(), UNSURE: set(), read: {SEEN}, doomed: {DELETED}, **left}
    assert mailbox.flags("Junk") == {mail.SPAM: set()}
    assert (b" MOVE " in mailbox.line.sent) == (server == "with MOVE")

    assert "Looked at 0" in mailbox.run("sweep")
    assert "Moved 1" in mailbox.run("sweep", "--all")
    assert (mailbox["Junk"], learned()) == ([mail.SPAM, read], (20, 20))


def test_a_dry_run_lists_and_changes_nothing(trained, mailbox):
    hostile = mail.SPAM.replace(b"Subject: ", b"Subject: \x1b[2J")
    mailbox.put("INBOX", mail.HAM, hostile)
    before = trained.read_bytes()
    listed = mailbox.run("sweep", "--dry-run")
    assert "\\x1b[2J" in listed and "Would move 1" in listed
    assert (mailbox["Junk"], trained.read_bytes()) == ([], before)


def test_unsure_mail_can_be_flagged_or_set_aside(trained, mailbox):
    mailbox.put("INBOX", UNSURE)
    mailbox.run("sweep", "--flag-unsure")
    assert mailbox.flags("INBOX") == {UNSURE: {rb"\Flagged"}}
    mailbox.run("sweep", "--all", "--unsure-folder", "Peut-être")
    assert (mailbox["INBOX"], mailbox["Peut-être"]) == ([], [UNSURE])


@pytest.mark.parametrize("server", SERVERS)
def test_stops_before_a_large_move_and_can_undo_it(trained, open_mailbox, server):
    mailbox = open_mailbox(more=SERVERS[server])
    flood = [mail.copy_of(mail.SPAM, number) for number in range(201)]
    mailbox.put("INBOX", *flood)
    assert "--yes" in mailbox.refusal("sweep")
    assert mailbox["Junk"] == []
    mailbox.run("sweep", "--yes")
    assert (live(mailbox, "INBOX"), mailbox["Junk"]) == ([], flood)
    assert "moved 201 messages back" in mailbox.run("undo")
    assert "0 ham, 0 unsure, 0 spam, 201 left alone" in mailbox.run("sweep", "--all")
    assert (live(mailbox, "INBOX"), live(mailbox, "Junk"), learned()) == (flood, [], (20, 20))
    assert "no sweep" in mailbox.refusal("undo")


def test_learns_from_its_owners_moves_and_never_from_its_own(any_db, mailbox):
    stores.learn(any_db, mail.SAMPLE)
    other = mail.copy_of(mail.SPAM, 1)
    mailbox.put("INBOX", mail.HAM, mail.SPAM, other)
    mailbox.run("sweep")
    mailbox.run("sweep")
    assert "spamnb itself moved it" in mailbox.run("train")
    assert learned() == (20, 20)

    mailbox.move("Junk", mail.SPAM, "INBOX")
    mailbox.move("Junk", other, "Trash")
    mailbox.run("sweep")
    assert learned() == (21, 20)
    mailbox.move("INBOX", mail.HAM, "Junk")
    mailbox.run("sweep", "--all")
    assert (learned(), mailbox["INBOX"]) == ((21, 21), [mail.SPAM])
    mailbox.move("INBOX", mail.SPAM, "Junk")
    mailbox.run("sweep")
    assert learned() == (20, 22)


def test_restoring_a_backup_neither_learns_our_verdicts_nor_junks_rescued_mail(any_db, mailbox):
    stores.learn(any_db, mail.SAMPLE)
    junked = mail.copy_of(mail.SPAM, 1)
    mailbox.put("INBOX", mail.HAM)
    mailbox.run("sweep")
    spamnb("export", "backup")
    mailbox.put("INBOX", mail.SPAM, junked)
    mailbox.run("sweep")
    mailbox.move("Junk", mail.SPAM, "INBOX")
    mailbox.move("INBOX", mail.HAM, "Junk")
    mailbox.run("sweep")

    spamnb("import", "--replace", "backup")
    mailbox.run("sweep", "--all")
    assert (mailbox["INBOX"], mailbox["Junk"]) == ([mail.SPAM], [junked, mail.HAM])
    assert learned() == (20, 21)  # only what its owner put in Junk


def test_never_junks_mail_marked_as_not_junk(trained, mailbox):
    mailbox.put("INBOX", mail.SPAM, flags=[b"$NotJunk"])
    mailbox.run("sweep")
    assert mailbox["Junk"] == []


def test_a_new_uidvalidity_neither_learns_twice_nor_junks_rescued_mail(trained, mailbox):
    mailbox.put("INBOX", mail.SPAM, mail.copy_of(mail.SPAM, 1))
    mailbox.put("Junk", mail.message("filed by its owner"))
    mailbox.run("sweep")
    mailbox.move("Junk", mail.SPAM, "INBOX")
    for _ in range(2):
        for folder in ("INBOX", "Junk"):
            renumber(mailbox, folder)
        mailbox.run("sweep", "--all")
        mailbox.run("train")
        assert (learned(), mailbox["INBOX"]) == ((21, 21), [mail.SPAM])


@pytest.mark.parametrize("lets_it_through", [False, True])
@pytest.mark.parametrize("command", [b"UID MOVE", b"UID COPY", b"UID STORE", b"UID EXPUNGE"])
def test_a_dropped_connection_loses_and_doubles_nothing(trained, open_mailbox, command, lets_it_through):
    mailbox = open_mailbox(more=SERVERS["with MOVE" if b"MOVE" in command else "without MOVE"])
    mailbox.put("INBOX", mail.HAM, mail.SPAM)
    for action, inbox, junk in (("sweep", [mail.HAM], [mail.SPAM]), ("undo", [mail.HAM, mail.SPAM], [])):
        mailbox.line.cut(command, lets_it_through)
        assert "nothing is lost" in mailbox.refusal(action)
        assert mail.SPAM in live(mailbox, "INBOX") + live(mailbox, "Junk")
        mailbox.run(action)
        mailbox.run("sweep")
        assert (live(mailbox, "INBOX"), live(mailbox, "Junk"), learned()) == (inbox, junk, (20, 20))
        assert len(mailbox["Junk"]) <= 1


@pytest.mark.parametrize("is_copied", [False, True])
def test_half_moved_mail_that_is_marked_as_not_junk_stays_and_teaches(trained, open_mailbox, is_copied):
    mailbox = open_mailbox(more=SERVERS["without MOVE"])
    mailbox.put("INBOX", mail.SPAM)
    mailbox.line.cut(b"UID COPY", is_copied)
    mailbox.refusal("sweep")
    mailbox.mark(mail.SPAM, b"$NotJunk", rb"\Answered")
    mailbox.run("sweep")
    mailbox.put("INBOX", mail.HAM)  # since a sweep does nothing until a folder changes
    mailbox.run("sweep")
    assert mailbox.flags("INBOX")[mail.SPAM] == {b"$NotJunk", rb"\Answered"}
    assert (mailbox["Junk"], learned()) == ([], (21, 20))


@pytest.mark.parametrize("server", ["with MOVE", "without MOVE"])
def test_a_twin_in_junk_is_no_proof_of_a_move(trained, open_mailbox, server):
    mailbox, twin = open_mailbox(more=SERVERS[server]), b"Status: O\n" + mail.SPAM
    mailbox.put("INBOX", mail.SPAM)
    mailbox.line.cut(b"UID MOVE" if server == "with MOVE" else b"UID COPY")
    mailbox.put("Junk", twin)
    mailbox.refusal("sweep")
    mailbox.run("sweep")
    assert (mailbox["INBOX"], mailbox["Junk"]) == ([], [twin, mail.SPAM])


def test_does_not_learn_what_the_hook_junked(trained, mailbox):
    mailbox.put("Junk", b"X-Spamnb: spam; probability=1\n" + mail.HAM)
    assert "hook" in mailbox.run("train")
    assert learned() == (20, 20)
    mailbox.run("train", "--all")
    assert learned() == (20, 21)


def test_the_wrong_junk_folder_can_be_undone_and_trained_again(trained, mailbox):
    mailbox.client.create_folder("Archive")
    mailbox.put("Archive", mail.HAM, mail.message())
    mailbox.run("sweep", "--junk", "Archive")
    spamnb("undo")
    mailbox.run("train", "Archive")
    assert learned() == (22, 20)


def test_remembers_an_account_under_another_name(trained, mailbox):
    mailbox.put("INBOX", mail.SPAM)
    mailbox.run("sweep")
    mailbox.move("Junk", mail.SPAM, "INBOX")
    mailbox.options += ["--host", "localhost", "--account", "Owner@127.0.0.1"]
    mailbox.run("sweep")
    assert (mailbox["INBOX"], learned()) == ([mail.SPAM], (21, 20))


def test_a_full_quota_leaves_the_mail_where_it_is(trained, open_mailbox):
    quota = "mail_plugins = quota\nplugin {\n quota = maildir\n quota_rule = *:messages=1\n}\n"
    mailbox = open_mailbox(more=quota + SERVERS["without MOVE"])
    mailbox.put("INBOX", mail.SPAM)
    assert "free some space" in mailbox.refusal("sweep")
    assert (mailbox.flags("INBOX"), learned()) == ({mail.SPAM: set()}, (20, 20))


@pytest.mark.parametrize(("server", "interval"), [("with MOVE", 1000), ("without UIDPLUS or IDLE", 0.1)])
def test_watches_and_reconnects(trained, open_mailbox, server, interval):
    mailbox = open_mailbox(more=SERVERS[server])
    command = (SPAMNB, "imap", "watch", "--interval", interval, *mailbox.options)
    with background(*command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watcher:
        eventually(lambda: mailbox.line.sent.count(b"EXAMINE") > 3)
        mailbox.put("INBOX", mail.SPAM)
        eventually(lambda: len(mailbox["Junk"]) == 1)
        mailbox.line.cut(b"EXAMINE")
        mailbox.put("INBOX", mail.copy_of(mail.SPAM, 1))
        assert b"trying again" in (complaint := watcher.stderr.readline()) and b"run it" not in complaint
        eventually(lambda: len(mailbox["Junk"]) == 2)
        mailbox.move("Junk", mail.SPAM, "INBOX")
        eventually(lambda: learned() == (21, 20))
        if server == "with MOVE":  # so far, there may always have been more to do
            eventually(lambda: b" IDLE" in mailbox.line.sent)
        watcher.terminate()
        assert watcher.wait(60) == 0
    assert (b" IDLE" in mailbox.line.sent) == (server == "with MOVE")
