import os
import pwd
import re
import select
import signal
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from urllib.request import ProxyHandler, build_opener

import pytest
from prometheus_client.parser import text_string_to_metric_families

from spamnb.store.database import Database
from spamnb.store.location import Location
from tests.support import mail, stores
from tests.support.programs import HOOK, SPAMNB, background, eventually, learned, records, required, run, spamnb
from tests.support.servers import reply_on, serving


def request(verb, raw=mail.SPAM, headers=b"", version=b"1.5"):
    return b"%s SPAMC/%s\r\nUser: ../x\r\n%sContent-length: %d\r\n\r\n%s" % (verb, version, headers, len(raw), raw)


@pytest.fixture
def start(open_folder):
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(serving(open_folder, "--socket", open_folder / "socket", *options))


def test_answers_every_verb_of_spamc(trained, start):
    server = start()
    assert server.spamc("-c", status=1) == b"5.9/5.0\n"
    assert server.spamc("-c", input=mail.HAM) == b"0.0/5.0\n"
    assert server.spamc("-y") == b"SPAMNB_SPAM"
    assert b"spam; probability=" in server.spamc("-R")
    assert b"probability" in server.spamc("-r") and server.spamc("-r", input=mail.HAM) == b""
    assert server.spamc("-K") == b"SPAMD/1.5 0\n"
    for raw in (mail.SPAM, mail.SPAM.replace(b"\n", b"\r\n"), mail.ENVELOPE + mail.HAM):
        tagged = run(HOOK, "--spam-headers", input=raw).stdout
        assert server.spamc(input=raw) == server.spamc("--headers", input=raw) == tagged
    assert "prize" not in re.sub("message-id=.*", "", server.log.read_text().lower())
    assert re.search(rb"Message-ID: (.*)", mail.SPAM)[1].decode() in server.log.read_text()
    assert server.log.read_text().count("CHECK") == 2


def test_answers_exim_and_compressed_mail(trained, start):
    server = start()
    assert server.ask(request(b"REPORT", version=b"1.2")).startswith(
        b"SPAMD/1.1 0 EX_OK\r\nSpam: True ; 5.9 / 5.0\r\n\r\nspam;"
    )
    assert server.ask(request(b"CHECK", zlib.compress(mail.SPAM), b"Compress: zlib\r\n")) == server.ask(
        request(b"CHECK")
    )


@pytest.mark.parametrize("sender", [b"a@sender.example", b""], ids=["mail", "bounce"])
def test_judges_exims_copy_as_it_will_be_delivered(trained, start, sender):
    delivered = b"Return-path: <%s>\nEnvelope-to: bo@example.net\n" % sender + mail.HAM
    envelope = b"X-Envelope-From: <%s>\n" % sender if sender else b""
    asked = mail.ENVELOPE + envelope + b"X-Envelope-To: bo@example.net\n" + mail.HAM
    stores.learn(trained, [(mail.copy_of(delivered, number), "ham") for number in range(3)])
    as_delivered, as_asked = (
        b"score=%.2f\n" % records("classify", input=raw)[0]["score"] for raw in (delivered, asked)
    )
    server = start()
    assert as_delivered != as_asked
    assert server.ask(request(b"REPORT", asked, version=b"1.2")).endswith(as_delivered)
    assert server.spamc("-R", input=asked).endswith(as_asked)


def test_one_recipients_spam_does_not_count_against_exims_mail_for_several(trained, start):
    stores.learn(
        trained, [(b"Envelope-to: sales@example.net\n" + mail.copy_of(mail.SPAM, at), "spam") for at in range(3)]
    )
    server = start()
    alone, with_sales, with_cy = (
        server.ask(request(b"REPORT", mail.ENVELOPE + b"X-Envelope-To: %s\n" % to + mail.HAM, version=b"1.2"))
        for to in (b"sales@example.net", b"bo@example.net, sales@example.net", b"bo@example.net, cy@example.net")
    )
    assert alone != with_sales == with_cy


def test_exims_mail_for_several_keeps_the_evidence_that_it_came_to_this_site(trained, start):
    stores.learn(trained, [(b"Envelope-to: bo@example.net\n" + mail.copy_of(mail.HAM, at), "ham") for at in range(3)])
    server = start()
    to_this_site, to_another = (
        server.ask(request(b"REPORT", mail.ENVELOPE + b"X-Envelope-To: %s\n" % to + mail.SPAM, version=b"1.2"))
        for to in (b"cy@example.net, di@example.net", b"cy@example.com, di@example.com")
    )
    assert float(to_this_site.rpartition(b"score=")[2]) != float(to_another.rpartition(b"score=")[2])


def test_listens_on_loopback_by_default(trained, open_folder):
    with serving(open_folder, "--port", "0") as server:
        *_, host, _, port = server.log.read_text().split()
        assert host == "127.0.0.1"
        run(required("spamc"), "-x", "-d", host, "-p", port, "-c", input=mail.SPAM, status=1)


def test_tell_needs_leave(trained, start):
    assert start().ask(request(b"TELL", headers=b"Message-class: spam\r\nSet: local\r\n")).startswith(b"SPAMD/1.1 77 ")
    assert learned() == (20, 20)


def test_tell_learns_and_forgets(trained, start):
    server = start("--allow-tell")
    for label, answer, counts in [
        ("spam", b"successfully", (20, 21)),
        ("spam", b"already", (20, 21)),
        ("ham", b"successfully", (21, 20)),
        ("forget", b"successfully", (20, 20)),
    ]:
        assert answer in server.spamc("-L", label)
        assert learned() == counts


def test_tell_follows_a_store_that_was_replaced(trained, start, tmp_path):
    server = start("--allow-tell")
    server.spamc("-L", "spam")
    for path in list(tmp_path.glob("spamnb.db*")):
        path.rename(f"old-{path.name}")
    assert server.ask(request(b"TELL", headers=b"Remove: local\r\n")).startswith(b"SPAMD/1.1 75 ")
    spamnb("train", mail.SAMPLE_FOLDER)
    server.spamc("-L", "ham", input=mail.HAM)
    assert (learned(), learned("--db", "old-spamnb.db")) == ((21, 20), (20, 21))


def test_waiting_learners_leave_room_for_deliveries(trained, start):
    server = start("--allow-tell", "--max-connections", "4")
    with ExitStack() as stack, Database(Location(trained)) as database, database.writing():
        clients = [stack.enter_context(server.connect()) for _ in range(2)]
        for client in clients:
            client.sendall(request(b"TELL", headers=b"Message-class: spam\r\nSet: local\r\n"))
        [refused] = select.select(clients, [], [], 60)[0]
        assert reply_on(refused).startswith(b"SPAMD/1.1 75 ")
        server.spamc("-c", status=1)


def test_sees_new_training(trained, start):
    server = start()
    server.spamc("-c", status=1)
    spamnb("train", "--ham", "-", input=mail.SPAM)
    assert server.spamc("-y") == b"SPAMNB_HAM"


def test_bad_requests_get_the_protocols_errors(trained, start):
    server = start("--max-size", "5000")
    for sent, code in [
        (b"GET / HTTP/1.1\r\n\r\n", 76),
        (b"CHECK SPAMC/1.5\r\nno colon\r\n\r\n", 76),
        (b"CHECK SPAMC/1.5\r\nContent-length: -1\r\n\r\n", 76),
        (request(b"CHECK")[:-5], 76),
        (request(b"CHECK", b"not zlib", b"Compress: zlib\r\n"), 76),
        (request(b"CHECK", b"x" * 5001), 65),
        (request(b"CHECK", zlib.compress(b"x" * 10**6), b"Compress: zlib\r\n"), 65),
    ]:
        assert server.ask(sent).startswith(b"SPAMD/1.1 %d " % code), sent
    server.spamc("-c", status=1)


def test_a_slow_client_holds_up_nobody_and_is_timed_out(trained, start):
    server = start("--timeout", "1")
    with server.connect() as slow:
        slow.sendall(request(b"CHECK")[:50])
        server.spamc("-c", status=1)
        assert reply_on(slow).startswith(b"SPAMD/1.1 79 ")


def test_refuses_connections_past_its_limit(trained, start):
    server = start("--max-connections", "1")
    with server.connect():
        assert server.ask(request(b"CHECK")).startswith(b"SPAMD/1.1 75 ")


def test_sigterm_finishes_the_request_in_hand(trained, start):
    server = start()
    with server.connect() as client:
        client.sendall(request(b"CHECK")[:50])
        server.spamc("-K")  # by now the first is accepted
        server.process.send_signal(signal.SIGTERM)
        client.sendall(request(b"CHECK")[50:])
        assert b"Spam: True" in reply_on(client)
    assert server.process.wait(30) == 0
    assert not server.socket.exists()


def test_leaves_another_servers_socket_alone(trained, start):
    server = start()
    assert b"another server" in run(SPAMNB, "serve", "--socket", server.socket, status=1).stderr
    server.spamc("-K")


def test_twenty_clients_get_the_command_lines_verdicts_during_training(trained, start, tmp_path):
    server, unseen = start(), [raw for raw, _ in mail.UNSEEN]
    expected = [f"SPAMNB_{records('classify', input=raw)[0]['verdict'].upper()}".encode() for raw in unseen]
    corpus = mail.write_corpus(tmp_path / "more", [(mail.copy_of(raw, 1), label) for raw, label in mail.SAMPLE])
    loop = 'for f in "$1"/*/*.eml; do "$0" train "$f" || exit; [ ! -e stop ] || break; done'
    with background("/bin/sh", "-c", loop, SPAMNB, corpus, stdout=subprocess.DEVNULL) as trainer:
        eventually(lambda: sum(learned()) > 40)
        with ThreadPoolExecutor(20) as clients:
            answers = list(clients.map(lambda at: server.spamc("-y", input=unseen[at % 6]), range(1000)))
        (tmp_path / "stop").touch()
        assert trainer.wait(60) == 0
    assert answers == [expected[at % 6] for at in range(1000)]


def test_outlives_a_restart_of_postgresql(postgresql_server, postgresql_url, start, monkeypatch):
    stores.learn(postgresql_url, mail.SAMPLE)
    monkeypatch.setenv("SPAMNB_DB", postgresql_url)
    server = start("--allow-tell")
    server.spamc("-c", status=1)
    postgresql_server.stop()
    try:
        assert server.ask(request(b"CHECK")).startswith(b"SPAMD/1.1 75 ")
        assert run(HOOK, input=mail.SPAM).stdout == mail.SPAM
    finally:
        postgresql_server.start()
    server.spamc("-c", status=1)
    assert b"successfully" in server.spamc("-L", "spam")


def test_per_user_takes_the_user_and_guards_tell(trained, start):
    me = pwd.getpwuid(os.getuid()).pw_name
    server = start("--per-user", "--allow-tell", "--log")
    server.spamc("-u", me.upper(), "-L", "ham")
    assert server.ask(request(b"TELL", headers=b"Message-class: ham\r\nSet: local\r\n")).startswith(b"SPAMD/1.1 77 ")
    assert [server.spamc("-y", "-u", user) for user in (me, "other")] == [b"SPAMNB_HAM", b"SPAMNB_SPAM"]
    assert (learned(), [entry["user"] for entry in records("log")]) == ((20, 20), ["other", me])


def test_a_named_account_may_tell_for_anyone_but_not_over_tcp(trained, start, tmp_path):
    options = ("--per-user", "--allow-tell", "--tell-account", str(os.getuid()))
    (server := start(*options)).spamc("-u", "bo", "-L", "ham")
    nobody = request(b"TELL", headers=b"User: <>\r\nMessage-class: ham\r\nSet: local\r\n")
    assert server.ask(nobody).startswith(b"SPAMD/1.1 77 ")
    with serving(tmp_path, "--port", "0", *options) as server:
        command = (required("spamc"), "-x", "-d", "127.0.0.1", "-p", server.log.read_text().split()[-1])
        run(*command, "-u", "bo", "-L", "spam", input=mail.SPAM, status=None)
    assert learned("--for", "bo") == (1, 0)


def metrics(server):
    with build_opener(ProxyHandler({})).open(re.search(r"http://\S+", server.log.read_text())[0]) as page:
        families = text_string_to_metric_families(page.read().decode())
        return {(each.name, *each.labels.values()): each.value for family in families for each in family.samples}


@pytest.mark.parametrize("number", [signal.SIGKILL, signal.SIGSTOP], ids=["dies", "overruns"])
def test_a_worker_is_replaced_and_its_counts_are_kept(trained, start, number):
    server = start("--workers", "2", "--metrics-port", "0", "--max-seconds", "2")
    for _ in range(10):
        server.spamc("-y")
    first = server.workers()[0]
    os.kill(first, number)
    assert server.spamc("-y") == b"SPAMNB_SPAM"
    eventually(lambda: len(set(server.workers()) - {first}) == 2)
    found = metrics(server)
    assert found["spamnb_verdicts_total", "spam"] == found["spamnb_message_seconds_count",] == 11
    assert found["spamnb_worker_restarts_total",] >= 1 > found["spamnb_queue_depth",]
    if number == signal.SIGSTOP:
        os.kill(first, signal.SIGCONT)


def test_sighup_drops_no_request(trained, start):
    server = start("--workers", "2")
    with server.connect() as client:
        client.sendall(request(b"CHECK")[:50])
        for _ in range(5):
            server.process.send_signal(signal.SIGHUP)
            assert server.spamc("-y") == b"SPAMNB_SPAM"
        client.sendall(request(b"CHECK")[50:])
        assert b"Spam: True" in reply_on(client)
    assert "replaced" not in server.log.read_text()


def test_the_check_for_monitoring(db, open_folder, tmp_path, monkeypatch):
    def check(status, *options):
        [line] = spamnb("status", "--check", *options, status=status).stdout.splitlines()
        return line

    assert "no store" in check(2)
    spamnb("train", mail.SAMPLE_FOLDER / "ham")
    assert "no spam" in check(2)
    spamnb("train", mail.SAMPLE_FOLDER / "spam")
    for command in ("serve", "milter"):
        with serving(open_folder, "--socket", open_folder / "socket", command=command) as server:
            assert check(0, "--socket", server.socket).startswith("SPAMNB OK")
    assert "no server answers" in check(2, "--socket", server.socket)
    os.utime(mail.write(tmp_path / "queue-spamnb.db" / "1-a.spam", mail.SPAM), (1e9, 1e9))
    assert "stuck" in check(1)
    monkeypatch.setattr("spamnb.filtering.upkeep.health._CRITICAL_BYTES", 1e18)
    monkeypatch.setattr("spamnb.filtering.upkeep.health._LOW_BYTES", 1e18)
    assert "nearly full" in check(2)
