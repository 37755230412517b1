"""Each test runs the very text that ``spamnb setup`` prints."""

import json
import shlex
import shutil
import smtplib
from functools import partial

import pytest

from tests.support import dovecot, mail, users
from tests.support.postfix import Postfix
from tests.support.programs import SPAMNB, eventually, refusal, required, run, spamnb

AWKWARD = 'it\'s $a `b` "c" é'


@pytest.fixture
def store(open_folder, sample_store):
    """A trained store of the delivery user's, under a name that needs quoting."""
    folder = open_folder / AWKWARD
    folder.mkdir()
    shutil.copy(sample_store, folder / "spamnb.db")
    users.hand_over(open_folder, folder, folder / "spamnb.db")
    return folder / "spamnb.db"


@pytest.fixture
def as_user(open_scripts, store):
    return lambda *arguments: run(open_scripts / SPAMNB.name, "--db", store, *arguments, **users.UNPRIVILEGED).stdout


def maildir(path):
    folders = [path, *(path / name for name in ("cur", "new", "tmp"))]
    for folder in folders:
        folder.mkdir(exist_ok=True)
    users.hand_over(*folders)
    return path


def delivered(folder):
    return [path.read_bytes().rstrip(b"\n") + b"\n" for path in folder.glob("new/*")]


def deliver_by(system, recipe, folder, *messages):
    """Deliver with ``folder`` as the home folder, and return the inbox."""
    inbox = maildir(folder / "inbox")
    rules = mail.write(folder / "rules", f'HOME="{folder}"\nDEFAULT="{inbox}/"\n'.encode() + recipe)
    if system == "procmail":
        rules.write_bytes(rules.read_bytes() + b"\n:0\n$DEFAULT\n")
    rules.chmod(0o600)
    users.hand_over(rules)
    for raw in messages:
        run(required(system), *["-m"] * (system == "procmail"), rules, input=raw, env={}, **users.UNPRIVILEGED)
    return inbox


@pytest.mark.parametrize("fault", [None, "damaged store", "no hook"])
@pytest.mark.parametrize("system", ["procmail", "maildrop"])
def test_a_delivery_agent_files_spam_and_loses_nothing(system, fault, open_folder, store, as_user):
    junk = store.parent / "junk"
    recipe = as_user("setup", system, "--junk", f"{junk}/")
    if fault == "damaged store":
        store.write_bytes(b"damage" * 1000)
    elif fault == "no hook":
        recipe = recipe.replace(b"spamnb-hook", b"spamnb-gone")
    inbox = deliver_by(system, recipe, open_folder, mail.HAM, mail.SPAM)
    if fault:
        assert (sorted(delivered(inbox)), delivered(junk)) == (sorted([mail.HAM, mail.SPAM]), [])
    else:
        assert [list(map(mail.untagged, delivered(each))) for each in (inbox, junk)] == [[mail.HAM], [mail.SPAM]]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("system", ["procmail", "maildrop"])
def test_the_tag_of_an_attached_message_files_nothing(system, newline, open_folder, store, as_user):
    forwarded = (
        b"Subject: Is this real?\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n--b\n"
        b"Content-Type: message/rfc822\n\nX-Spamnb: spam; probability=0.9990; score=7.00\n%s\n--b--\n" % mail.HAM
    )
    recipe, messages = as_user("setup", system), [raw.replace(b"\n", newline) for raw in (forwarded, mail.SPAM)]
    maildir(open_folder / "Maildir")
    assert len(delivered(deliver_by(system, recipe, open_folder, *messages))) == 1
    store.unlink()  # so that both pass untagged
    assert len(delivered(deliver_by(system, recipe, open_folder, *messages))) == 3


@pytest.mark.parametrize("home", ["~", "$HOME"])
@pytest.mark.parametrize("system", ["procmail", "maildrop"])
def test_junk_may_be_named_from_the_home_folder(system, home, open_folder, as_user):
    deliver_by(system, as_user("setup", system, f"--junk={home}/{AWKWARD}/.Spam/"), open_folder, mail.SPAM)
    assert len(delivered(open_folder / AWKWARD / ".Spam")) == 1


@pytest.mark.parametrize("system", ["procmail", "maildrop"])
def test_junk_with_no_slash_is_an_mbox_unless_it_is_a_maildir(system, open_folder, as_user):
    mbox, folder = open_folder / "spam", maildir(open_folder / "junk")
    recipe = as_user("setup", system, "--junk", mbox)
    deliver_by(system, recipe, open_folder, mail.SPAM)
    assert b"X-Spamnb: spam;" in mbox.read_bytes() and "an mbox file" in spamnb("setup", system, "--junk", mbox).stderr
    done = spamnb("setup", system, "--junk", folder)
    assert f"{folder}/" in done.stdout and "mbox" not in done.stderr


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
        for number, name in enumerate(["Éléments supprimés", "Спам.2026"], 2):
            client.create_folder(name)
            deliver(server, mail.copy_of(mail.SPAM, number))
            move_all(client, "Junk", name)
        move_all(client, "INBOX", "Junk")
        eventually(lambda: counts(as_user) == (20, 21, 0))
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
    with server.running(), server.client("ann") as ann, server.client("bo") as bo, server.client("cy") as cy:
        deliver(server, mail.SPAM, "ann")
        move_all(ann, "Junk", "INBOX")
        eventually(lambda: json.loads(as_user("--for", "ann", "status", "--json"))["ham"] == 1)
        for user in ("ann", "bo", "cy"):
            deliver(server, mail.copy_of(mail.SPAM, 1), user)
        assert [len(dovecot.messages(*place)) for place in ((ann, "INBOX"), (bo, "Junk"), (cy, "Trash"))] == [2, 1, 1]
    assert counts(as_user) == (20, 20, 0) and len(as_user("log", "--json").splitlines()) == 4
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


@pytest.mark.parametrize(("junk", "prefix"), [("Junk", "INBOX."), ("Courrier indésirable", ""), ("Spam", "INBOX.")])
def test_dovecots_script_names_the_folder_that_junk_should_be(open_folder, as_user, junk, prefix):
    dovecot.Dovecot(open_folder, junk, more=f"namespace inbox {{\n prefix = {prefix}\n}}")
    scripts = (
        as_user("setup", "dovecot", "--config-dir", open_folder, "--junk", each) for each in ("Junk", prefix + junk)
    )
    wrong, right = (run("/bin/sh", input=script, **users.UNPRIVILEGED).stderr.decode() for script in scripts)
    assert f"--junk '{prefix}{junk}'" in wrong and right == ""


def test_dovecots_script_rolls_back(open_folder, as_user):
    dovecot.Dovecot(open_folder)
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    run("/bin/sh", input=script, **users.UNPRIVILEGED)
    before = (open_folder / "conf.d" / "95-spamnb.conf").read_bytes()
    failed = run("/bin/sh", input=script.replace(b"vsz_limit", b"unknown"), status=None, **users.UNPRIVILEGED)
    assert failed.returncode and b"back as it was" in failed.stderr
    assert (open_folder / "conf.d" / "95-spamnb.conf").read_bytes() == before


def test_dovecots_script_makes_a_place_for_the_queue_of_a_postgresql_store(open_folder, as_user, postgresql_url):
    dovecot.Dovecot(open_folder)
    user = run("id", "-un", **users.UNPRIVILEGED).stdout.decode().strip()
    script = as_user("--db", postgresql_url, "setup", "dovecot", "--config-dir", open_folder, "--user", user)
    script = script.replace(b"/var/lib/spamnb", bytes(open_folder / "state"))
    run("/bin/sh", input=script, **users.UNPRIVILEGED)
    (open_folder / "state").chmod(0o550)
    assert b"cannot write the queue" in run("/bin/sh", input=script, status=1, **users.UNPRIVILEGED).stderr


@pytest.mark.parametrize("options", ["--serve", "--milter", "--imap", "--serve --port 783"])
def test_systemd_accepts_the_units(tmp_path, options, monkeypatch):
    monkeypatch.setenv("SPAMNB_LOG", AWKWARD)
    unit = spamnb("--db", f"{AWKWARD} 5%/db", "setup", "systemd", *options.split()).stdout
    path = mail.write(tmp_path / "spamnb.service", unit)
    assert b"spamnb.service" not in run(required("systemd-analyze"), "verify", path).stderr


def test_a_unit_for_postgresql_starts_without_a_folder_of_its_own(postgresql_url):
    assert "ReadWritePaths=-/var/lib/spamnb\n" in spamnb("--db", postgresql_url, "setup", "systemd", "--serve").stdout


def test_a_port_is_for_serve_unless_there_is_a_milter_or_a_socket():
    assert "spamd_address = 127.0.0.1 783\n" in spamnb("setup", "exim", "--port", 783).stdout
    unit = spamnb("setup", "systemd", "--serve", "--port", 783).stdout
    assert "serve --port 783" in unit and "AmbientCapabilities=CAP_NET_BIND_SERVICE" in unit
    both = spamnb("setup", "systemd", "--port", 8890).stdout
    assert "serve --socket" in both and "milter --port 8890" in both and "CAP_" not in both


@pytest.mark.parametrize("system", ["procmail", "maildrop"])
def test_a_recipe_logs_in_the_folder_that_the_environment_names(system, open_folder, store, as_user, monkeypatch):
    monkeypatch.setenv("SPAMNB_LOG", str(store.parent / "elsewhere"))
    deliver_by(system, as_user("setup", system, "--log"), open_folder, mail.HAM)
    assert json.loads(as_user("log", "--json"))["verdict"] == "ham"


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


@pytest.fixture
def postfix_filter(tmp_path):
    """Runs the printed script, with recorders in place of postconf and sendmail."""
    for name in ("postconf", "sendmail"):
        log = shlex.quote(str(tmp_path / name))
        script = f'#!/bin/sh\nprintf "%s\\n" "$@" >> {log}.arguments\n'
        script += f"cat > {log}.input\n" if name == "sendmail" else '[ "$3" != -Fh ] || echo smtpd\n'
        mail.write(tmp_path / "bin" / name, script).chmod(0o755)
    options = ("--config-dir", tmp_path, "--user", "root", "--sendmail", tmp_path / "bin" / "sendmail")
    run(
        "/bin/sh", input=run(SPAMNB, "setup", "postfix", *options).stdout, env={"PATH": f"{tmp_path}/bin:/usr/bin:/bin"}
    )
    return [tmp_path / "spamnb-filter", "-f", "", "--", "-o@example.invalid"]


def test_postfixs_filter_hands_the_mail_back(trained, postfix_filter, tmp_path):
    run(*postfix_filter, input=mail.SPAM, env={})
    assert mail.untagged((tmp_path / "sendmail.input").read_bytes()) == mail.SPAM
    assert (tmp_path / "sendmail.arguments").read_text().splitlines() == ["-G", "-i", *postfix_filter[1:]]
    settings = (tmp_path / "postconf.arguments").read_text().split()
    assert {"smtp/inet/content_filter=spamnb:dummy", f"argv={postfix_filter[0]}"} <= set(settings)


@pytest.mark.parametrize("broken", ["sendmail", "spamnb-hook"])
def test_postfixs_filter_defers_and_never_bounces(postfix_filter, tmp_path, broken):
    postfix_filter[0].write_text(postfix_filter[0].read_text().replace(f"/{broken} ", "/gone "))
    run(*postfix_filter, input=mail.SPAM, env={}, status=75)
    assert not (tmp_path / "sendmail.input").exists()


@users.needs_root
def test_a_script_stops_for_an_interpreter_that_only_root_can_reach(open_folder, tmp_path):
    shutil.copy("/bin/sh", tmp_path / "python")
    (program := mail.write(open_folder / "spamnb", f"#!{tmp_path}/python\n")).chmod(0o755)
    mail.write(open_folder / "bin" / "postconf", "#!/bin/sh\n").chmod(0o755)
    script = run(SPAMNB, "setup", "postfix", "--config-dir", open_folder, "--user", "nobody").stdout
    script = script.replace(bytes(SPAMNB) + b" ", bytes(program) + b" ")
    done = run("/bin/sh", input=script, env={"PATH": f"{open_folder}/bin:/usr/bin:/bin"}, status=1)
    assert b"nobody cannot run this install" in done.stderr


def test_postfixs_script_spares_another_filter(tmp_path):
    mail.write(tmp_path / "bin" / "postconf", '#!/bin/sh\n[ "$4" != content_filter ] || echo amavis:10024').chmod(0o755)
    script = run(SPAMNB, "setup", "postfix", "--config-dir", tmp_path, "--user", "root").stdout
    assert b"amavis" in run("/bin/sh", input=script, env={"PATH": f"{tmp_path}/bin:/usr/bin:/bin"}, status=1).stderr
    assert not (tmp_path / "spamnb-filter").exists()


@users.needs_root
@pytest.mark.parametrize(("milters", "warns"), [("", False), ("inet:127.0.0.1:8891", True)])
def test_postfixs_script_warns_that_a_signer_would_see_forged_mail(open_folder, milters, warns):
    postfix = Postfix(open_folder / "postfix")
    postfix.postconf("-M", "smtp/inet=smtp inet n - y - - smtpd")  # this Postfix is never started
    postfix.postconf("-e", f"smtpd_milters = {milters}", "non_smtpd_milters = $smtpd_milters")
    script = run(SPAMNB, "setup", "postfix", "--config-dir", postfix.config, "--user", "root").stdout
    assert (b"DKIM" in run("/bin/sh", input=script, env={"PATH": "/usr/sbin:/usr/bin:/bin"}).stderr) == warns
    assert postfix.postconf("-Ph", "smtp/inet/content_filter") == "spamnb:dummy"


@users.needs_root
def test_postfixs_script_keeps_other_options_and_lets_8_bit_headers_through(open_folder):
    postfix, options = Postfix(open_folder / "postfix"), "smtp/inet/receive_override_options"
    script = run(SPAMNB, "setup", "postfix", "--config-dir", postfix.config, "--user", "root").stdout
    run_script = partial(run, "/bin/sh", "-s", input=script, env={"PATH": "/usr/sbin:/usr/bin:/bin"})
    assert b"no inet service called smtp" in run_script(status=1).stderr
    postfix.postconf("-M", "smtp/inet=smtp inet n - y - - smtpd -o receive_override_options=no_milters")
    for _ in range(2):
        run_script()
    assert postfix.postconf("-Ph", options) == "no_milters,no_address_mappings"
    assert postfix.postconf("-h", "smtputf8_autodetect_classes") == "verify"
    run_script("remove")
    assert postfix.postconf("-P", "smtp/inet") == f"{options} = no_milters"


def test_edits_nothing(tmp_path):
    assert f"spamd_address = {tmp_path}/socket" in spamnb("setup", "exim", "--socket", "socket").stdout
    assert not list(tmp_path.iterdir())


def test_postfix_has_layers_only_with_the_milter():
    assert "postfix --milter" in refusal("setup", "postfix", "--per-user")
    assert "--per-user" in spamnb("setup", "postfix", "--milter", "--per-user").stdout


def test_refuses_what_it_cannot_print_safely():
    assert "start it with / or ~/" in refusal("setup", "maildrop", "--junk", "$MAILDIR/.Spam/")
    assert "line break" in refusal("setup", "procmail", "--junk", "a\n|b")
    assert "s3cret" not in refusal("--db", "postgresql://me:s3cret@/spam?host=/nowhere", "setup", "procmail")
