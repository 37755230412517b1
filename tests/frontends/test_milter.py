"""Mail goes through real Postfix, set up by the script that ``spamnb setup postfix --milter`` prints."""

import os
import re
import signal
import smtplib
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack

import dkim
import pytest

from spamnb import SpamFilter
from spamnb.frontends.milter.protocol import RECIPIENT, Session
from tests.support import mail, stores, users
from tests.support.postfix import Postfix
from tests.support.programs import eventually, records, required, run, spamnb
from tests.support.servers import serving

pytestmark = [users.needs_root, pytest.mark.usefixtures("trained")]
OURS = re.compile(rb"(?m)^X-Spam(?:nb|-Flag|-Status): .*\n")


@pytest.fixture
def postfix(open_folder):
    server = Postfix(open_folder / "postfix")
    server.set_up("--milter", "--socket", server.socket)
    with server.running():
        yield server


@pytest.fixture
def start(postfix, open_folder):
    with ExitStack() as stack:
        yield lambda *options: stack.enter_context(
            serving(open_folder, "--socket", postfix.socket, *options, command="milter")
        )


def verdict(raw):
    return re.findall(rb"(?im)^X-Spamnb: (\w+)", raw)


def learn_enough_to_reject(db):
    stores.learn(db, [(mail.copy_of(raw, number), label) for raw, label in mail.SAMPLE for number in range(5)])


def test_tags_as_classify_would_removes_forgeries_and_keeps_a_signature(postfix, start, tmp_path):
    milter = start()
    key = run(required("openssl"), "genrsa", "-traditional", "1024").stdout
    public = b"".join(run("openssl", "rsa", "-pubout", input=key).stdout.splitlines()[1:-1])
    signed = b"X-Odd:no space,\n\t folded \n" + mail.SPAM + b"x" * 70 + b"\n" + b"long body\n" * 20_000
    fields = [b"from", b"subject", b"x-odd"]
    signature = dkim.sign(signed, b"s", b"sender.example", key, canonicalize=(b"simple",) * 2, include_headers=fields)
    signed = signature.replace(b"\r\n", b"\n") + signed
    postfix.send(b"x-spamnb: ham\nX-Spam-Flag: NO\nX-SPAMNB: ham;\n probability=0\n" + signed)
    [raw] = postfix.take()
    assert (verdict(raw), len(OURS.findall(raw))) == ([b"spam"], 3)
    assert raw.endswith(signed) and dkim.verify(raw, dnsfunc=lambda *_, **__: b"v=DKIM1; p=" + public)
    received = re.sub(rb"(?m)^(?:X-Original-To|Delivered-To):.*\n", b"", raw)
    assert b"score=%.2f\n" % records("classify", input=received)[0]["score"] in raw
    assert re.search(rb"with ESMTP id (\w+)", raw)[1].decode() in milter.log.read_text()


def test_rejects_only_what_it_is_sure_of_for_everyone(postfix, start, db):
    start("--reject-above", "0.99", "--per-user", "--log")
    postfix.send(mail.SPAM)
    assert verdict(postfix.take()[0]) == [b"spam"]  # the store is too small
    learn_enough_to_reject(db)
    with pytest.raises(smtplib.SMTPDataError, match=r"550.*5\.7\.1.*postmaster"):
        postfix.send(mail.SPAM, "bo", "cy")
    assert [(entry["user"], entry["rejected"]) for entry in records("log")[:2]] == [
        ("cy@example.net", True),
        ("bo@example.net", True),
    ]
    spamnb("users", "names", "--domain", "example.net")
    spamnb("--for", "bo", "train", "--ham", "-", input=mail.SPAM)
    for names, expected in [(["Bo+shop"], b"ham"), (["bo", "cy"], b"spam")]:
        postfix.send(mail.SPAM, *names)
        assert verdict(postfix.take(len(names))[0]) == [expected]
    spamnb("allow", re.search(rb"From:.*@([\w.-]+)", mail.SPAM)[1].decode())
    postfix.send(mail.SPAM, "cy")
    assert b"; rule=allowed-sender\n" in postfix.take()[0]


def test_tags_but_never_refuses_what_sendmails_own_command_submits(postfix, start, db):
    learn_enough_to_reject(db)
    start("--reject-above", "0.99")
    submitted = b"Received: (from bo@localhost)\n\tby mx.example.net (8.17.1.9/8.17.1.9/Submit) id 1\n" + mail.GTUBE
    postfix.send(submitted)
    assert verdict(postfix.take()[0]) == [b"spam"]
    relayed = b"Received: from out.sender.example by relay.example.net\n" + submitted
    for address, raw in [("203.0.113.9", submitted), ("127.0.0.1", relayed)]:
        with postfix.client() as smtp, pytest.raises(smtplib.SMTPDataError, match="550"):
            assert smtp.docmd("XCLIENT", f"ADDR={address}")[0] == 220
            smtp.ehlo()
            smtp.sendmail("", ["bo@example.net"], raw.replace(b"\n", b"\r\n"))


@pytest.mark.parametrize(
    ("written", "meant"),
    [
        ("<bo@example.net>", "bo@example.net"),
        ('<"bo"@example.net>', "bo@example.net"),
        ("<@a.example,@b.example:bo@example.net>", "bo@example.net"),
        ('<"o\'björn+a=b"@example.net>', "o'björn+a=b@example.net"),
        ('<"bo@example.net"@example.net>', '"bo@example.net"@example.net'),
        ('<"b o"@example.net>', '"b o"@example.net'),
    ],
)
def test_a_recipient_is_the_same_however_the_client_wrote_it(written, meant):
    session = Session()  # Sendmail passes an address on as it came
    session.note(RECIPIENT, written.encode() + b"\0NOTIFY=NEVER\0")
    assert session.mail.recipients == [meant.encode()]


def test_passes_over_submissions_and_trusts_their_recipients(postfix, start):
    start("--learn-sent", "--per-user")
    postfix.send(mail.message(), "hidden", login="cy@example.net")
    assert verdict(postfix.take()[0]) == []
    eventually(lambda: {"entry": "hidden@example.net", "kind": "sent"} in records("--for", "cy@example.net", "senders"))
    assert records("senders") == []


@pytest.mark.parametrize("greeting", ["out.sender.example", "x by mx.example.net", "x\tby y", "x" * 2000], ids=len)
def test_no_greeting_lets_a_sender_vouch_for_itself(postfix, start, greeting):
    spamnb("train", "--sent", mail.write("sent.eml", mail.message(headers="To: ann@friend.example\n")))
    spamnb("senders", "servers", "mx.example.net")
    start()
    passed = "spf=pass smtp.mailfrom=friend.example"
    for results, is_believed in [
        ([f"mx.example.net; {passed}"], True),  # this stands for an earlier milter's field
        ([f"a.mx.example.net; {passed}"], False),
        (["mx.example.net; dkim=none", f"mx.example.net; {passed}"], False),
    ]:
        header = "".join(f"Authentication-Results: {each}\r\n" for each in results) + "From: ann@friend.example\r\n"
        with postfix.client() as smtp:
            assert smtp.docmd("XCLIENT", "ADDR=203.0.113.9")[0] == 220
            smtp.ehlo(greeting)
            smtp.sendmail("", ["bo@example.net"], header + "\r\nHello\r\n")
        assert (b"rule=known-correspondent" in postfix.take()[0]) == is_believed


def test_one_message_leaves_nothing_to_the_next(postfix, start):
    start()
    with postfix.client() as smtp:
        for raw, expected in [(b"X-Spamnb: a\n" + mail.SPAM, b"spam"), (mail.HAM, b"ham"), (mail.GTUBE, b"spam")]:
            smtp.mail("a@sender.example")
            smtp.rset()
            smtp.sendmail("", ["bo@example.net"], raw.replace(b"\n", b"\r\n"))
            assert verdict(postfix.take()[0]) == [expected]


@pytest.mark.parametrize("fault", ["damaged store", "killed halfway"])
def test_any_failure_accepts_the_mail_untagged(postfix, start, db, fault):
    milter = start("--reject-above", "0.9")
    with postfix.client() as smtp:
        smtp.mail("a@sender.example")
        smtp.rcpt("bo@example.net")
        if fault == "damaged store":
            mail.write("other", b"damage" * 5000).replace(db)
        else:
            for process in (milter.process.pid, *milter.workers()):
                os.kill(process, signal.SIGKILL)
        assert smtp.data(mail.SPAM.replace(b"\n", b"\r\n"))[0] == 250
    [raw] = postfix.take()
    assert raw.endswith(mail.SPAM) and not verdict(raw)


def test_two_thousand_messages_arrive_whole_while_it_trains_and_a_worker_dies(postfix, start, db):
    milter = start("--workers", "2")
    sent = [mail.copy_of(mail.UNSEEN[at % 6][0], at) for at in range(2000)]

    def send(client):
        for at in range(client, len(sent), 20):
            postfix.send(sent[at])
            if at == 600:
                os.kill(milter.workers()[0], signal.SIGKILL)

    with ThreadPoolExecutor(20) as clients, SpamFilter.open(db) as spam_filter:
        running = [clients.submit(send, client) for client in range(20)]
        for number in range(5):
            spam_filter.learn_many((mail.copy_of(raw, number), label) for raw, label in mail.SAMPLE)
        assert [each.result() for each in running] == [None] * 20
    arrived = postfix.take(len(sent))
    assert sorted(raw[raw.index(b"X-Copy") :] for raw in arrived) == sorted(sent)
    assert sum(not verdict(raw) for raw in arrived) <= 20
    assert len(milter.workers()) == 2
