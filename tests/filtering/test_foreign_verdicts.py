"""What another filter has written, and mail that is about other mail."""

import base64
import random

import pytest

from spamnb import SpamFilter
from spamnb.message.canonical import Message
from tests.support import mail, stores
from tests.support.mail import HAM, SPAM
from tests.support.programs import records

STAMPS = {"ham": b"X-Sorted-Into: inbox\n", "spam": b"X-Sorted-Into: bulk\n"}


@pytest.mark.parametrize("name", ["X-UI-Filterresults", "X-GMX-Antispam", "X-YahooFilteredBulk"])
def test_a_field_with_a_filters_name_gives_no_token(name):
    assert mail.tokens(f"{name}: junk\n".encode() + HAM) == mail.tokens(HAM)


def test_a_stamp_of_any_name_is_found_and_ignored(db, sample_store):
    stores.learn(db, [(STAMPS[label] + raw, label) for raw, label in mail.SAMPLE])
    assert records("status")[0]["ignored_fields"] == ["x-sorted-into"]
    with SpamFilter.open(db) as stamped:
        wrong, right = (stamped.classify(STAMPS[label] + SPAM) for label in ("ham", "spam"))
    assert wrong == right and wrong.verdict == "spam"


def test_a_tag_inside_an_encoded_subject_makes_no_other_message():
    plain, tagged = (
        mail.message(subject=f"=?UTF-8?Q?{tag}Gr=C3=BC=C3=9Fe?=") for tag in ("", "=2A=2A=2A_SPAM_=2A=2A=2A_")
    )
    assert mail.tokens(tagged) == mail.tokens(plain) and Message(tagged).digests[0] == Message(plain).digests[0]


def bounce(original, number=0):
    return (
        (
            f"Return-Path: <>\nFrom: MAILER-DAEMON@host{number}.example\nSubject: Undelivered mail\n"
            "Content-Type: multipart/report; report-type=delivery-status; boundary=end\n\n"
            "--end\n\nYour message could not be delivered.\n--end\nContent-Type: message/rfc822\n\n"
        ).encode()
        + original
        + b"\n--end--\n"
    )


def test_a_bounce_is_judged_by_what_it_returns(trained):
    forged = [raw for raw, label in mail.SAMPLE if label == "spam"][:10]
    stores.learn(trained, [(bounce(raw, number), "spam") for number, raw in enumerate(forged)])
    assert [records("classify", input=bounce(raw))[0]["verdict"] for raw in (HAM, SPAM)] == ["ham", "spam"]


def test_ciphertext_gives_no_tokens():
    text = base64.encodebytes(random.Random(1).randbytes(30_000)).decode()
    assert len(mail.tokens(mail.message(f"-----BEGIN PGP MESSAGE-----\n\n{text}-----END PGP MESSAGE-----"))) < 50


def test_facts_about_a_sender_do_not_junk_a_message_alone(db):
    def sent(raw, domain, check):
        route = f"Authentication-Results: mx.example.net; spf={check}; dkim={check}; dmarc={check}\n"
        return f"{route}From: news@{domain}\n".encode() + raw.partition(b"\n")[2]

    senders = {"ham": ("shop.example", "pass"), "spam": ("x7-deals-4u.example", "none")}
    stores.learn(db, [(sent(raw, *senders[label]), label) for raw, label in mail.generated(200)])
    note = sent(mail.message("Shall we meet on Friday?"), "a1-garden-2b.example", "none")
    assert records("classify", input=note)[0]["verdict"] != "spam"
