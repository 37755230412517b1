"""Saved accounts, what they teach, and staying up."""

import subprocess
import time
from contextlib import ExitStack

import pytest

from spamnb import SpamFilter
from spamnb.filtering.accounts import account as accounts
from spamnb.frontends.imap import saved, secrets, session
from spamnb.store import locks
from spamnb.store.location import Location
from spamnb.tokens import tokenizer
from tests.frontends.test_imap import SEEN, UNSURE, of_sample, renumber
from tests.support import dovecot, mail, relay, stores
from tests.support.mail import HAM, SPAM
from tests.support.mailbox import Mailbox
from tests.support.programs import SPAMNB, background, eventually, learned, records, refusal, spamnb

FOLDERS = """namespace inbox {
  mailbox Gesendet {
    auto = create
  }
  mailbox All {
    auto = create
    special_use = \\All
  }
}"""


def add(mailbox, name="home", *options, **more):
    return spamnb("imap", "add", name, *mailbox.options, *options, **more)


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


def test_a_provider_that_needs_a_token_says_so_before_it_connects(monkeypatch):
    monkeypatch.setattr(session, "connected", None)
    assert "--token-command" in refusal("imap", "add", "home", "--address", "someone@Outlook.com")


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


def test_a_message_that_cannot_be_fetched_is_named_and_tried_later(trained, mailbox):
    flood = [mail.copy_of(SPAM, number) for number in range(3)]
    mailbox.put("INBOX", *flood)
    [damaged] = [path for path in mailbox.server.folder.glob("home/*/Maildir/*/*") if path.read_bytes() == flood[1]]
    damaged.chmod(0)
    assert "message 2 of INBOX" in spamnb("imap", "sweep", *mailbox.options).stderr
    next(damaged.parent.parent.glob(f"*/{damaged.name}*")).chmod(0o600)  # Dovecot has moved it from new to cur
    assert len(mailbox["Junk"]) == 2
    mailbox.run("sweep")
    assert sorted(mailbox["Junk"]) == flood


def test_two_sweeps_of_one_account_take_turns(any_db, mailbox, monkeypatch):
    stores.learn(any_db, mail.SAMPLE)
    monkeypatch.setattr(accounts, "_PATIENCE_SECONDS", 0.1)
    with locks.holding(Location(any_db), "imap owner@127.0.0.1", 1):
        assert "another run" in mailbox.refusal("sweep")
    mailbox.run("sweep")


def test_a_quiet_round_lists_nothing_and_prune_trims_verdicts(any_db, mailbox):
    stores.learn(any_db, mail.SAMPLE)
    mailbox.put("INBOX", SPAM, mail.copy_of(SPAM, 1))
    mailbox.run("sweep")
    mailbox.move("Junk", SPAM, "Trash")
    mailbox.run("sweep")
    mailbox.line.sent = b""
    mailbox.run("sweep")
    assert b"SEARCH" not in mailbox.line.sent and mailbox.line.sent.count(b"\n") < 10
    spamnb("prune", "--older-than", 0)
    assert stores.sql(any_db, "SELECT count(*) FROM imap_verdicts") == [(1,)]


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


def test_keeps_within_a_servers_message_limit(trained, open_mailbox):
    mailbox = open_mailbox(more="imap_capability = +MESSAGELIMIT=3")
    mailbox.put("INBOX", *(mail.copy_of(SPAM, number) for number in range(8)))
    mailbox.run("sweep")
    assert len(mailbox["Junk"]) == 8
    named = [
        line.split()[3] for line in mailbox.line.sent.splitlines() if b" UID FETCH " in line or b" UID MOVE " in line
    ]
    assert max(each.count(b",") for each in named) == 2 and b"SEARCH 6:8 ALL" in mailbox.line.sent


def test_a_bandwidth_refusal_is_no_full_mailbox(trained, mailbox):
    mailbox.put("INBOX", SPAM)
    mailbox.line.script[b"BODY.PEEK"] = b"NO [OVERQUOTA] Account exceeded command or bandwidth limits."
    assert "bandwidth" in mailbox.refusal("sweep")


def test_waking_from_sleep_ends_the_wait(mailbox, monkeypatch):
    profile = saved.Profile(None, "127.0.0.1", dovecot.USER, mailbox.line.port, "none")
    with pytest.raises(session.Interrupted, match="asleep"), session.Session(profile.login()) as connection:
        connection.listing("INBOX")
        monkeypatch.setattr(time, "time", iter(range(0, 10**9, 3600)).__next__)
        connection.wait("INBOX", 0.05)


def test_watch_outlasts_what_time_can_mend_and_holds_a_backlog(trained, mailbox, tmp_path):
    mailbox.put("INBOX", *(mail.copy_of(SPAM, number) for number in range(3)))
    mailbox.line.script = {b"XOAUTH2": b"NO [ALERT] Too many simultaneous connections.", b"IDLE": b"* 3 EXISTS"}
    token = f"[ -e tried ] && echo '{dovecot.PASSWORD}' || ! touch tried"
    command = (SPAMNB, "imap", "watch", "--limit", 2, "--token-command", token, *mailbox.options)
    with background(*command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watcher:
        eventually(lambda: mailbox.line.sent.count(b"IDLE") > 1)
        assert any("3 messages" in warning for warning in records("status")[0]["warnings"])
        mailbox.put("INBOX", SPAM)
        eventually(lambda: mailbox["Junk"] == [SPAM])
        mailbox.run("sweep", "--yes")
        watcher.terminate()
        assert watcher.stderr.read().count(b"trying again") == 2
    assert (mailbox["INBOX"], records("status")[0]["accounts"][0]["held"]) == ([], 0)


def test_a_month_with_two_accounts(trained, open_folder, monkeypatch, tmp_path):
    monkeypatch.setenv("SPAMNB_IMAP_PASSWORD", dovecot.PASSWORD)
    server = dovecot.Dovecot(open_folder)
    expected = {user: {"INBOX": [], "Junk": []} for user in ("ann", "bo")}
    labels = {user: [] for user in expected}
    table = '[{0}]\nhost = "127.0.0.1"\nport = {1}\nsecurity = "none"\nuser = "{0}"\nlayer = "{0}"\n'
    with relay.relaying(server.port) as refused:
        wrong = table.format("cy", refused.port) + 'password_command = "echo wrong"\n'
        mail.write(saved.path(), "".join(table.format(user, server.port) for user in expected) + wrong)

        def play(day, user, box):
            folders, number = expected[user], f"{user}{day}".encode()
            good, junk = (b"X-Day: %s\n%s" % (number, raw) for raw in (HAM, SPAM))
            missed, wanted = (b"X-Day: %s\n%s" % (number, of_sample(label)[day // 5]) for label in ("ham", "spam"))
            arriving = [good, junk, *[missed] * (day % 5 == 1), *[wanted] * (day % 5 == 3)]
            box.put("INBOX", *arriving)
            eventually(lambda: {junk, wanted} & set(arriving) <= set(box["Junk"]))
            box.mark(good, SEEN)
            folders["INBOX"].append(good)
            folders["Junk"].append(junk)
            for raw, source, destination, label in (
                (missed, "INBOX", "Junk", "spam"),
                (wanted, "Junk", "INBOX", "ham"),
            ):
                if raw in arriving:
                    box.move(source, raw, destination)
                    folders[destination].append(raw)
                    labels[user].append((raw, label))
            eventually(lambda: sum(learned("--for", user)) == len(labels[user]))

        # The server is down when the watch starts, and goes down every ten days.
        with background(
            SPAMNB, "imap", "watch", "--interval", 0.2, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
        ) as watcher:
            eventually(lambda: all(account["error"] for account in records("status")[0]["accounts"]))
            spamnb("cutoffs", "--spam", 0.7)
            for days in (range(10), range(10, 20), range(20, 30)):
                with server.running(), ExitStack() as stack:
                    boxes = {
                        user: Mailbox(server, stack.enter_context(server.client(user)), refused) for user in expected
                    }
                    for day in days:
                        for user, box in boxes.items():
                            play(day, user, box)
                            if day % 10 == 4:
                                renumber(box, "INBOX" if day == 14 else "Junk", user)
                    for user, box in boxes.items():
                        assert {name: sorted(box[name]) for name in expected[user]} == {
                            name: sorted(messages) for name, messages in expected[user].items()
                        }
            assert watcher.poll() is None
        assert refused.sent.count(b"LOGIN") == 1
    for user, labelled in labels.items():
        with SpamFilter.open(trained, user=user) as spam_filter:
            assert {spam_filter.learn(raw, label) for raw, label in labelled} == {"known"}


def test_marks_that_a_program_may_have_set_overrule_nobody(trained, mailbox):
    mailbox.put("INBOX", SPAM)
    mailbox.put("INBOX", mail.copy_of(SPAM, 1), flags=[b"$NotJunk"])
    mailbox.run("sweep")
    mailbox.client.select_folder("Junk")
    mailbox.client.add_flags(mailbox.client.search(), [b"$Junk"])
    for command in ("undo", "sweep", "train"):
        mailbox.run(command)
    assert (learned(), mailbox["Junk"]) == ((20, 20), [])


def test_a_sweep_of_everything_logs_what_it_now_junks_once(trained, mailbox):
    mailbox.put("INBOX", HAM)
    mailbox.run("sweep", "--log")
    spamnb("block", "work.example")
    mailbox.refusal("sweep", "--all", "--log", "--limit", 0)
    mailbox.run("sweep", "--all", "--log")
    assert [entry["verdict"] for entry in records("log")] == ["spam", "ham"]


def test_held_mail_that_has_been_read_is_held_no_longer(trained, mailbox):
    mailbox.put("INBOX", SPAM)
    mailbox.refusal("sweep", "--limit", 0)
    assert "are held" in spamnb("status").stdout
    mailbox.mark(SPAM, SEEN)
    mailbox.run("sweep", "--yes")
    assert "are held" not in spamnb("status").stdout and mailbox["Junk"] == []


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
