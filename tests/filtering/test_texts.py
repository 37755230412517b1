"""Plain texts and their fields, and what helps an administrator to move in."""

import os

import pytest

from spamnb import SpamFilter
from spamnb.message.texts import text_as_message
from spamnb.tokens import texts
from tests.support import mail
from tests.support.mail import HAM, SPAM
from tests.support.programs import HOOK, learned, records, run, spamnb

NETWORKS = {"ham": "198.51.100", "spam": "203.0.113"}


def test_fields_are_evidence_that_the_text_cannot_forge(db):
    rows = [f"{label},nice post {n},{NETWORKS[label]}.{n}" for n in range(30) for label in NETWORKS]
    spamnb("train", mail.write("comments.csv", "\n".join(["label,comment,IP", *rows])), "--field-column", "ip")
    with SpamFilter.open(db) as spam_filter:
        results = spam_filter.classify_texts(("nice post", {"ip": f"{each}.99"}) for each in NETWORKS.values())
        assert results[0].score < 0 < results[1].score
        assert spam_filter.explain_text("URGENT: call now").result == spam_filter.classify_text("URGENT: call now")
        assert spam_filter.learn_texts([(("hello", {"ip": None}), "ham"), ("hello", "ham")]).ham == 1
        assert spam_filter.forget_text("nice post 1", fields={"ip": "203.0.113.1"})
    forged = mail.tokens(text_as_message("text-field: ip=203.0.113.1\n\ntext-field:ip=203.0.113."))
    assert not any(token.startswith("text-field:") for token in forged)


def test_spelling_is_not_scored_while_only_one_class_has_it(db, monkeypatch):
    labelled = [(raw.decode().split("\n")[-2], label) for raw, label in mail.generated(100)]
    with SpamFilter.open(db) as spam_filter:
        with monkeypatch.context() as as_a_release:
            as_a_release.setattr(texts, "spelling_tokens", lambda *_: [])
            spam_filter.learn_texts(pair for pair in labelled if pair[1] == "ham")
        spam_filter.learn_texts(pair for pair in labelled if pair[1] == "spam")
        assert not any(each.token.startswith(texts.SPELLING) for each in spam_filter.explain_text("any1 ham2").pulls)


def test_spamassassins_headers_are_written_and_a_senders_are_removed(trained):
    tagged = run(HOOK, "--spam-headers", input=b"X-Spam: No\nX-Spam-Level: \nX-Spam-Score: -9\n" + SPAM).stdout
    assert tagged.endswith(b"\nX-Spam-Level: *****\n" + SPAM) and tagged.count(b"X-Spam-Score: 5.") == 1


def test_each_account_of_a_mail_root_teaches_its_own_layer(db):
    for path, raw in [("ann/Maildir", HAM), ("example.org/bo", HAM), ("example.org/bo/.Junk", SPAM)]:
        os.makedirs(f"root/{path}/new")
        mail.write(f"root/{path}/cur/1.host:2,S", raw)
    spamnb("train", "--per-user", "root")
    assert [learned("--for", user) for user in ("ann", "bo@example.org")] + [learned()] == [(1, 0), (1, 1), (0, 0)]


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff# friends\r\nann@a.example\r\n\r\nb.example # all\r\n",
        "use_bayes 1\nwhitelist_from ann@a.example x*@q.example d@d.example\n"
        "whitelist_from_rcvd *@*.b.example relay.example\n"
        "unwhitelist_from d@d.example\nblacklist_from c@c.example",
    ],
)
def test_senders_are_read_from_a_file(trained, text):
    spamnb("allow", "--file", mail.write("list", text))
    assert [each["entry"] for each in records("senders")] == ["ann@a.example", "b.example"]


def test_a_unit_takes_the_options_of_its_command(trained):
    assert "--reject-above 0.999" in spamnb("setup", "systemd", "--milter", "--reject-above", 0.999).stdout
    assert " http --port 11333 " in spamnb("setup", "systemd", "--http").stdout
    assert "No such option" in spamnb("setup", "systemd", "--serve", "--reject-above", 0.999, status=2).stderr
    assert "--spam-headers" in spamnb("setup", "dovecot", "--spam-headers").stdout
