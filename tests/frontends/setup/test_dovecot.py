"""A running Dovecot that its recipe has set up."""

import json
import smtplib
from functools import partial

import pytest

from tests.support import dovecot, mail, users
from tests.support.programs import eventually, run


@pytest.fixture
def server(open_folder, as_user):
    bin_in_german = "namespace inbox {\n mailbox Papierkorb {\n  auto = create\n  special_use = \\Trash\n }\n}"
    server = dovecot.Dovecot(open_folder, more=bin_in_german)
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    assert run("/bin/sh", input=script, **users.UNPRIVILEGED).stderr == b""
    with server.running():
        yield server


def deliver(server, raw, user=dovecot.USER):
    with smtplib.LMTP(str(server.folder / "run" / "lmtp"), local_hostname="example.invalid") as lmtp:
        lmtp.sendmail("", [user], raw.replace(b"\n", b"\r\n"))


def counts(as_user):
    status = json.loads(as_user("status", "--json"))
    return status["ham"], status["spam"], status["queued"]


def move_all(client, source, destination):
    client.select_folder(source)
    client.move(client.search(), destination)


def test_dovecot_files_spam_and_learns_from_moves(server, as_user):
    deliver(server, mail.HAM)
    deliver(server, b"X-Spamnb: ham; probability=0\n" + mail.SPAM)
    with server.client() as client:
        [ham], [spam] = dovecot.messages(client, "INBOX"), dovecot.messages(client, "Junk")
        assert mail.untagged(ham).endswith(mail.HAM) and mail.untagged(spam).endswith(mail.SPAM)
        move_all(client, "Junk", "Trash")
        deliver(server, mail.copy_of(mail.SPAM, 1))
        move_all(client, "Junk", "Papierkorb")
        for number, name in enumerate(["Éléments supprimés", "Спам.2026", "Old Spam"], 2):
            client.create_folder(name)
            deliver(server, mail.copy_of(mail.SPAM, number))
            move_all(client, "Junk", name)
        move_all(client, "INBOX", "Junk")
        eventually(lambda: counts(as_user) == (20, 21, 0))
        client.create_folder("Kept")
        client.select_folder("Junk")
        client.copy(client.search(), "Kept")
        eventually(lambda: counts(as_user)[2] == 0)
        assert counts(as_user) == (20, 21, 0)
        move_all(client, "Junk", "INBOX")
        eventually(lambda: counts(as_user) == (21, 20, 0))
    assert "Error" not in server.log()


def test_dovecot_gives_each_account_a_layer_and_keeps_other_rules(open_folder, as_user):
    mail.write(open_folder / "theirs.sieve", 'require "imap4flags"; addflag "Theirs";')
    users.hand_over(rules := mail.write(open_folder / "cy.sieve", 'require "fileinto"; fileinto "Trash";'))
    server = dovecot.Dovecot(
        open_folder, more=f"plugin {{\n sieve_before = {open_folder}/theirs.sieve\n sieve = {rules.parent}/%n.sieve\n}}"
    )
    script = as_user("setup", "dovecot", "--config-dir", open_folder, "--per-user", "--log")
    for _ in range(2):
        run("/bin/sh", input=script, **users.UNPRIVILEGED)

    def deliver_and_log(raw, user):
        deliver(server, raw, user)
        logged.append(user)
        eventually(lambda: len(as_user("log", "--json").splitlines()) == len(logged))

    logged = []
    with server.running(), server.client("ann") as ann, server.client("bo") as bo, server.client("cy") as cy:
        deliver_and_log(mail.SPAM, "ann")
        move_all(ann, "Junk", "INBOX")
        eventually(lambda: json.loads(as_user("--for", "ann", "status", "--json"))["ham"] == 1)
        for user in ("ann", "bo", "cy"):
            deliver_and_log(mail.copy_of(mail.SPAM, 1), user)
        assert [len(dovecot.messages(*place)) for place in ((ann, "INBOX"), (bo, "Junk"), (cy, "Trash"))] == [2, 1, 1]
    assert counts(as_user) == (20, 20, 0)
    assert b"theirs.sieve" in run("doveconf", "-c", open_folder / "dovecot.conf", "-h", "plugin/sieve_before").stdout
    run("/bin/sh", "-s", "remove", input=script, **users.UNPRIVILEGED)
    assert b"spamnb/" not in run("doveconf", "-c", open_folder / "dovecot.conf", "-n").stdout


def test_dovecots_script_leaves_users_the_extensions_that_they_had(open_folder, as_user):
    rules = 'require ["fileinto", "special-use", "vnd.dovecot.pipe"]; fileinto "Trash";'
    users.hand_over(path := mail.write(open_folder / "own.sieve", rules))
    more = f"plugin {{\n sieve = {path}\n sieve_extensions = +special-use +vnd.dovecot.pipe\n}}"
    server = dovecot.Dovecot(open_folder, more=more)
    run("/bin/sh", input=as_user("setup", "dovecot", "--config-dir", open_folder), **users.UNPRIVILEGED)
    with server.running(), server.client() as client:
        deliver(server, mail.HAM)
        assert len(dovecot.messages(client, "Trash")) == 1, server.log()


@pytest.mark.parametrize(
    ("rules", "folder"),
    [
        ("keep; stop;", "Junk"),
        ('fileinto "INBOX";', "INBOX"),
        ('if header :matches "X-Spamnb" "spam;*" { stop; } fileinto "Trash";', "Junk"),
    ],
)
def test_where_a_users_own_rules_leave_spam(open_folder, as_user, rules, folder):
    users.hand_over(path := mail.write(open_folder / "own.sieve", f'require "fileinto"; {rules}'))
    server = dovecot.Dovecot(open_folder, more=f"plugin {{\n sieve = {path}\n}}")
    run("/bin/sh", input=as_user("setup", "dovecot", "--config-dir", open_folder), **users.UNPRIVILEGED)
    with server.running(), server.client() as client:
        deliver(server, mail.SPAM)
        assert [name for name in ("INBOX", "Junk", "Trash") if dovecot.messages(client, name)] == [folder]


def test_dovecots_script_heeds_what_is_set_for_one_protocol(open_folder, as_user):
    inside = "protocol {} {{\n plugin {{\n  {}\n }}\n}}\n".format
    folders = inside("lmtp", f"sieve_filter_bin_dir = {open_folder}/f") + inside(
        "imap", f"sieve_pipe_bin_dir = {open_folder}/p"
    )
    server = dovecot.Dovecot(open_folder, more=folders)
    script = as_user("setup", "dovecot", "--config-dir", open_folder, "--junk", "New")
    run_script = partial(run, "/bin/sh", "-s", input=script, **users.UNPRIVILEGED)
    run_script()
    with server.running(), server.client() as client:
        deliver(server, mail.SPAM)
        assert "New" in [name for *_, name in client.list_sub_folders()]
        move_all(client, "New", "INBOX")
        eventually(lambda: counts(as_user) == (21, 20, 0))
    later = mail.write(open_folder / "conf.d" / "99-site.conf", "protocol imap {\n mail_plugins = quota\n}\n")
    assert b"Add imap_sieve there" in run_script().stderr
    later.write_text(inside("lmtp", "sieve_extensions = +special-use"))
    assert b"break scripts that use special-use" in run_script(status=1).stderr
    run_script("remove")
    assert not list(open_folder.glob("[fp]/*"))


def test_dovecot_delivers_when_the_store_is_damaged(server, store):
    store.write_bytes(b"damage" * 1000)
    deliver(server, mail.SPAM)
    with server.client() as client:
        [raw] = dovecot.messages(client, "INBOX")
    assert raw.endswith(mail.SPAM)


def test_a_mass_move_is_learned_by_a_few_learners(server, as_user):
    with server.client() as client:
        client.multiappend("INBOX", [raw for raw, _ in mail.generated(300)])
        move_all(client, "INBOX", "Junk")
    eventually(lambda: counts(as_user) == (20, 320, 0))
    assert len(as_user("history", "--json").splitlines()) < 30
