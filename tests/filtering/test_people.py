"""Personal layers, trusted senders and the verdict log."""

import os
import sqlite3
import time
from contextlib import closing

import pytest

from spamnb import SpamFilter
from spamnb.filtering import views
from spamnb.store.reader import Snapshot
from tests.support import mail, stores, users
from tests.support.mail import HAM, SPAM
from tests.support.programs import HOOK, SPAMNB, learned, records, refusal, run, spamnb

BO = ("--for", "bo")


@pytest.fixture
def store(any_db):
    stores.learn(any_db, mail.SAMPLE)
    return any_db


def result(raw, *before):
    [found] = records(*before, "classify", input=raw)
    return found


def test_one_users_training_changes_nobody_elses_scores(store):
    before = stores.counts(store), result(SPAM)
    spamnb("--for", "cy", "train", mail.UNSEEN_FOLDER.parent / "sample" / "ham")
    others = result(SPAM, "--for", "cy")
    spamnb(*BO, "train", "--ham", "-", input=SPAM)
    spamnb(*BO, "train", "--spam", mail.SAMPLE_FOLDER / "ham")
    assert (stores.counts(store), result(SPAM)) == before
    assert (result(SPAM, "--for", "nobody"), result(SPAM, "--for", "cy")) == (before[1], others)
    assert result(mail.copy_of(SPAM, 1), *BO)["verdict"] != "spam"
    assert (learned(*BO), [run["id"] for run in records(*BO, "history")]) == ((1, 20), [2, 1])
    spamnb("check")
    spamnb(*BO, "undo")
    spamnb(*BO, "forget", "-", input=SPAM)
    assert result(SPAM, *BO) == before[1]


def test_a_correction_wins_and_shared_training_still_reaches_the_user(store):
    spamnb(*BO, "train", "--ham", "-", input=SPAM)
    new = mail.message("walrus marmalade tusk")
    before = result(new, *BO)["score"]
    stores.learn(store, [(mail.copy_of(raw, n), "spam") for raw in (SPAM, new) for n in range(9)] + [(SPAM, "spam")])
    assert (result(SPAM)["verdict"], result(SPAM, *BO)["verdict"]) == ("spam", "ham")
    assert result(new, *BO)["score"] > before + 3


@pytest.mark.parametrize("room", [0, 250_000])
def test_a_running_filter_follows_each_users_learning_and_removal(store, monkeypatch, room):
    monkeypatch.setattr(views, "_MOST_TERMS_OF_USERS", room)
    probe, seen = mail.copy_of(SPAM, 1), set()
    steps = [
        (*BO, "train", "--ham", mail.write("spam.eml", SPAM)),
        (*BO, "train", "--ham", mail.write("copy.eml", mail.copy_of(SPAM, 2))),
        ("train", "--spam", mail.write("shared.eml", mail.copy_of(SPAM, 3))),
        (*BO, "undo"),
        ("users", "remove", "bo"),
        (*BO, "train", "--spam", "spam.eml"),
    ]
    with SpamFilter.open(store, read_only=True, user="bo") as running:
        for step in steps:
            spamnb(*step)
            seen.add(score := running.classify(probe).score)
            assert score == running.classify(probe).score == result(probe, *BO)["score"]
    assert len(seen) == len(steps)


def test_one_users_learning_empties_nobody_elses_cache(trained, monkeypatch):
    looked_up, rows = [], Snapshot.rows
    monkeypatch.setattr(Snapshot, "rows", lambda self, tokens: looked_up.append(self.layer) or rows(self, tokens))
    with SpamFilter.open(trained) as shared:
        filters = shared, bo, cy = [shared.for_user(name) for name in (None, "bo", "cy")]
        for each in (bo, cy):
            each.learn(SPAM, "ham")
        for each in filters:
            each.classify(HAM)
        bo.learn(mail.UNSURE, "ham")
        looked_up.clear()
        for each in filters:
            each.classify(HAM)
    assert looked_up == [1]  # the number of the first layer


def test_one_person_has_one_layer_under_any_name(store):
    awkward = "../'; DROP TABLE users; --\n%é@x"
    for name in ("Bo", awkward):
        with SpamFilter.open(store, user=name) as spam_filter:
            spam_filter.learn(SPAM, "ham")
    spamnb("users", "names", "--domain", "Example.org", "--alias", "robert=bo")
    assert {learned("--for", name) for name in ("bo", "BO+shop@example.org", "robert@example.org", awkward)} == {(1, 0)}
    assert learned("--for", "bo@other.example") == (0, 0)
    spamnb("--for", "cy", "allow", "a.example")
    assert "each has a layer" in refusal("users", "names", "--alias", "cy=bo")


@pytest.mark.parametrize("domain", ["", "exmaple.org"])
def test_a_new_default_domain_names_the_layers_that_it_strands(trained, domain):
    spamnb(*BO, "allow", "a.example")
    for same in ("example.org", "Example.org"):
        assert not spamnb("users", "names", "--domain", same).stderr
    assert "bo@example.org" in spamnb("users", "names", "--domain", domain).stderr


def test_cutoffs_and_export_are_the_users_own(store):
    spamnb(*BO, "train", "--ham", "-", input=SPAM)
    spamnb(*BO, "cutoffs", "--spam", 0.97)
    assert records("cutoffs")[0]["spam_cutoff"] != records(*BO, "cutoffs")[0]["spam_cutoff"] == 0.97
    spamnb(*BO, "refit")
    spamnb("--for", "cy", "import", "-", input=spamnb(*BO, "export", "-").stdout_bytes)
    spamnb("--db", "copy.db", "import", "-", input=spamnb("export", "-").stdout_bytes)
    assert result(HAM, *BO) == result(HAM, "--for", "cy") == result(HAM, "--db", "copy.db", "--for", "cy")


def test_a_user_who_sets_one_cutoff_keeps_the_other_shared_one(trained):
    spamnb("cutoffs", "--ham", 0.4, "--spam", 0.9999)
    for option, value, expected in (("--ham", 0.2, (0.2, 0.9999)), ("--spam", 0.3, (0.3, 0.3))):
        spamnb(*BO, "cutoffs", "--auto")
        [found] = records(*BO, "cutoffs", option, value)
        assert (found["ham_cutoff"], found["spam_cutoff"]) == pytest.approx(expected)


def test_refitting_for_a_stranger_makes_no_layer(trained):
    spamnb(*BO, "refit")
    assert records("users") == []


def test_removing_a_user_leaves_no_word(trained, tmp_path):
    private = mail.message("xylophonist", "xylophonist")
    spamnb(*BO, "train", "--ham", "-", input=private)
    run(HOOK, *BO, "--log", input=private)
    assert [user["user"] for user in records("users")] == ["bo"]
    spamnb("users", "remove", "BO")
    assert not any(b"xylophonist" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())
    assert records("users") == []


def test_explain_starts_from_the_origins(trained):
    spamnb(*BO, "train", "--ham", "-", input=SPAM)
    [explained] = records(*BO, "explain", input=mail.copy_of(SPAM, 1))
    totals = [sum(origin[part] for origin in explained["origins"]) for part in ("pull", "shared")]
    assert totals == pytest.approx([explained["score"], result(mail.copy_of(SPAM, 1))["score"]])
    assert "strongest towards ham" in spamnb(*BO, "explain", input=SPAM).stdout


ENTRY = "Received: from a.example (a.example [203.0.113.9]) by mx.example.net\n"
PASS = "Authentication-Results: mx.example.net; dkim=pass header.d=friend.example\n"
FAIL = "Authentication-Results: mx.example.net; dmarc=fail header.from=friend.example\n"
SENT_FIELDS = ["To: ann@friend.example", "To: x@away.example\nAuto-Submitted: auto-replied", "To: x@spam.desk.example"]


def spam_from(author, route=ENTRY):
    return f"{route}From: {author}\nTo: me@example.net\nSubject: Prize\n\n".encode() + SPAM.partition(b"\n\n")[2]


def rule(author="Ann <ann@friend.example>", route=ENTRY, *before):
    return result(spam_from(author, route), *before).get("rule")


def test_the_more_specific_entry_wins_and_the_score_stays(store):
    plain = result(spam_from("ann@friend.example"))
    spamnb("block", "friend.example")
    spamnb("allow", "Ann@Friend.example")
    assert result(spam_from("ann@friend.example")) == {**plain, "verdict": "ham", "rule": "allowed-sender"}
    assert [rule(each) for each in ("x@mail.friend.example", "x@unfriend.example")] == ["blocked-sender", None]
    spamnb(*BO, "block", "ann@friend.example")
    assert (rule(), rule("ann@friend.example", ENTRY, *BO)) == ("allowed-sender", "blocked-sender")
    assert run(HOOK, input=spam_from("ann@friend.example")).stdout.splitlines()[0].endswith(b"; rule=allowed-sender")
    spamnb("senders", "remove", "ann@friend.example")
    assert records("senders") == [{"entry": "friend.example", "kind": "block"}]
    assert "neither an address nor a domain" in refusal("allow", "ann")


def test_an_allowed_sender_can_be_forged_only_where_nobody_says_so(trained):
    spamnb("allow", "friend.example", "example.net")
    spamnb("senders", "servers", "mx.example.net")
    assert [rule(route=route) for route in (ENTRY, PASS + ENTRY, FAIL + ENTRY + PASS)] == ["allowed-sender"] * 2 + [
        None
    ]
    for author in ('"ann@friend.example" <x@evil.example>', "ann@friend.example, x@evil.example", "me@example.net"):
        assert rule(author) is None


def test_an_allowed_newsletter_may_be_addressed_to_itself(trained):
    spamnb("allow", "me@example.net")
    spamnb("block", "example.net")
    routes = (f"Delivered-To: {reader}\n{ENTRY}" for reader in ("reader@example.org", "me+news@example.net"))
    assert [rule("me@example.net", route) for route in routes] == ["allowed-sender", "blocked-sender"]


def test_an_address_in_a_display_name_is_not_the_author(trained):
    spamnb("allow", "ann@friend.example")
    spamnb("block", "evil.example")
    assert rule("x@evil.example <ann@friend.example>") == "allowed-sender"
    assert rule("ann@friend.example <x@evil.example>") == "blocked-sender"


def test_ones_own_address_needs_a_pass_under_any_tag(trained):
    spamnb("allow", "home.example")
    spamnb("senders", "own", "bo@home.example")
    assert [rule(f"{name}@home.example") for name in ("bo", "bo+x", "cy")] == [None, None, "allowed-sender"]


def test_trust_from_sent_mail_needs_a_named_servers_aligned_pass(trained):
    for number, more in enumerate(SENT_FIELDS):
        mail.write(f"Sent/{number}.eml", mail.message("xylophonist", headers=more + "\n"))
    assert "no server is named" in spamnb("train", "--sent", "Sent").stderr
    assert (learned(), [each["entry"] for each in records("senders")]) == (
        (20, 20),
        ["ann@friend.example", "sender@example.org"],
    )
    assert rule(route=PASS + ENTRY) is None
    spamnb("senders", "servers", "mx.example.net")
    assert rule(route=PASS + ENTRY) == rule(route=ENTRY + PASS) == "known-correspondent"
    unverified = PASS.replace("dkim=pass header.d=friend.example", "dmarc=none")
    for route in (
        ENTRY,
        PASS.replace("d=friend", "d=evil"),
        PASS.replace("mx.", "evil."),
        unverified + ENTRY + PASS,
        ENTRY * 2 + PASS,
    ):
        assert rule(route=route) is None


UNSIGNED = "Authentication-Results: mx.example.net; dkim=none\n"
PROXIED_ENTRY = ENTRY.replace("203.0.113.9", "172.17.0.1")


def spf_pass_by(server):
    return f"Authentication-Results: {server}; spf=pass smtp.mailfrom=friend.example\n"


@pytest.fixture
def written_to(trained):
    spamnb("train", "--sent", mail.write("sent.eml", mail.message(headers=SENT_FIELDS[0] + "\n")))


@pytest.mark.parametrize(
    "ours",
    [
        ENTRY,
        PROXIED_ENTRY,
        UNSIGNED + PROXIED_ENTRY,
        PROXIED_ENTRY + UNSIGNED,
        UNSIGNED,
        ENTRY.replace("203.0.113.9", "IPv6:fd00::1"),
    ],
)
def test_a_sender_cannot_vouch_for_itself_under_a_subdomain_of_the_server(written_to, ours):
    spamnb("senders", "servers", "mx.example.net")
    assert rule(route=ours + spf_pass_by("a.mx.example.net")) is None


@pytest.mark.parametrize(
    ("named", "route"),
    [
        (["example.net"], ENTRY + PASS),
        (["example.net"], ENTRY.replace("by mx.", "by ") + PASS),
        (["mx.example.net"], ENTRY.replace("by mx.", "by a.mx.") + spf_pass_by("a.mx.example.net")),
        (["example.net"], UNSIGNED.replace("mx.", "dkim.") + spf_pass_by("spf.example.net") + ENTRY),
        (["mx.example.net"], spf_pass_by("a.mx.example.net") + ENTRY),
        (["mx.example.net", "a.mx.example.net"], ENTRY + spf_pass_by("a.mx.example.net")),
    ],
)
def test_a_name_takes_in_the_servers_below_it(written_to, named, route):
    spamnb("senders", "servers", *named)
    assert rule(route=route) == "known-correspondent"


def test_a_failure_counts_even_under_a_subdomain_of_the_server(trained):
    spamnb("allow", "friend.example")
    spamnb("senders", "servers", "mx.example.net")
    assert rule(route=ENTRY + FAIL.replace("mx.", "a.mx.")) is None


def test_a_long_greeting_does_not_hide_where_the_senders_fields_begin(written_to):
    spamnb("senders", "servers", "mx.example.net")
    entry = ENTRY.replace("from a.example", "from " + "a" * 2000)
    assert rule(route=UNSIGNED + entry + spf_pass_by("mx.example.net")) is None


@pytest.mark.parametrize(
    "command",
    [
        ("allow", "a.example"),
        ("block", "a.example"),
        ("senders", "own", "me@a.example"),
        ("senders", "servers", "mx.a.example"),
        ("users", "names", "--domain", "a.example"),
        ("train", "--sent", mail.UNSEEN_FOLDER / "ham-lunch.eml"),
    ],
)
def test_a_setting_that_makes_a_store_says_so(db, command):
    assert f"there was no store at {db}" in spamnb(*command).stderr
    assert "no store" not in spamnb(*command).stderr


def test_a_setting_that_makes_a_layer_says_so(any_db):
    assert "bo had no layer" in spamnb("--for", "bo", "allow", "a.example").stderr
    assert not spamnb("--for", "Bo+shop", "block", "b.example").stderr
    assert "boo had no layer" in spamnb("--for", "boo", "cutoffs", "--spam", 0.99).stderr
    assert not spamnb("allow", "a.example").stderr


def test_status_says_when_a_user_has_only_the_shared_store(trained):
    assert "only the shared store" in spamnb(*BO, "status").stdout
    spamnb(*BO, "train", "--ham", "-", input=SPAM)
    assert "only the shared store" not in spamnb(*BO, "status").stdout


def test_gtube_is_spam_with_no_store_and_is_never_learned(db):
    assert run(HOOK, input=mail.GTUBE).stdout.startswith(b"X-Spamnb: spam;")
    assert "never learned" in spamnb("train", "--ham", "-", input=mail.GTUBE).stderr
    assert (learned(), result(mail.GTUBE)["rule"]) == ((0, 0), "gtube")


def test_a_logged_message_is_the_same_message_as_its_file(store, monkeypatch, tmp_path):
    monkeypatch.setenv("SPAMNB_LOG", str(tmp_path / "log"))
    hostile = mail.message(subject="=?utf-8?q?=1B[2J=E2=80=AE?=")
    for raw in (SPAM, HAM, hostile):
        run(HOOK, "--log", input=raw)
    run(HOOK, input=SPAM)
    assert [entry["id"] for entry in records("log", "--since", "1h")] == [3, 2, 1]
    assert spamnb("log").stdout.replace("\n", "").isprintable()
    [entry] = records("log", "--verdict", "spam")
    assert records("log", "--from", entry["from"][3:9].upper()) == [entry] and records(*BO, "log") == []
    assert records("explain", "log:1")[0]["score"] == entry["score"] == result(SPAM)["score"]
    spamnb("train", "--ham", "log:1")
    assert "already knew 1" in spamnb("train", "--ham", "-", input=SPAM).stdout
    spamnb("forget", "-", input=SPAM)
    assert "no such entry" in refusal("explain", "log:1")


def test_a_logged_message_is_explained_as_it_was_delivered(trained):
    spamnb(*BO, "train", "--ham", "-", input=mail.copy_of(SPAM, 1))
    spamnb(*BO, "block", "friend.example")
    for raw in (blocked := spam_from("ann@friend.example"), mail.GTUBE):
        run(HOOK, *BO, "--log", input=raw)
    [explained], delivered = records("explain", "log:1"), result(blocked, *BO)
    assert [explained[name] for name in ("verdict", "score", "rule")] == ["spam", delivered["score"], "blocked-sender"]
    assert "never learned" in spamnb("train", "--spam", "log:2").stderr
    assert learned() == (20, 20)


@pytest.mark.parametrize("command", [["log"], ["prune", "--keep", 1000]])
def test_expired_entries_are_erased_when_nothing_more_is_logged(trained, tmp_path, monkeypatch, command):
    run(HOOK, "--log", input=mail.message("xylophonist", "xylophonist"))
    monkeypatch.setattr(time, "time", lambda now=time.time(): now + 31 * 86400)  # noqa: B008
    spamnb(*command)
    assert not any(b"xylophonist" in path.read_bytes() for path in tmp_path.rglob("*") if path.is_file())


def test_the_log_expires_and_is_bounded(trained, monkeypatch):
    spamnb("log", "--keep-megabytes", 1)
    with SpamFilter.open(trained) as spam_filter:
        judged, log = spam_filter.judge(SPAM), spam_filter.verdict_log()
        log.record([judged] * 2000)
        assert os.path.getsize(log.file.path) < 1.1e6 and records("log")[0]["id"] == 2000
        monkeypatch.setattr(time, "time", lambda now=time.time(): now + 31 * 86400)  # noqa: B008
        assert records("log") == []


@pytest.mark.parametrize("fault", ["locked", "damaged"])
def test_a_log_that_cannot_be_written_drops_the_entry_and_status_warns(trained, tmp_path, fault):
    spamnb("log", "--prepare")
    spamnb("log")
    with closing(sqlite3.connect(tmp_path / "log-spamnb.db" / "log.db", isolation_level=None)) as other:
        if fault == "locked":
            other.execute("BEGIN IMMEDIATE")
        else:
            (tmp_path / "log-spamnb.db" / "log.db").write_bytes(b"damage" * 1000)
        assert run(HOOK, "--log", input=SPAM).stdout.startswith(b"X-Spamnb: spam;")
    assert any("log" in warning for warning in records("status")[0]["warnings"])


@users.needs_root
def test_a_user_who_may_only_read_the_store_writes_the_log(open_folder, open_scripts, sample_store):
    owner, guest, group = 61001, 61002, 61003
    db = mail.write(open_folder / "spamnb.db", sample_store.read_bytes())
    for path, mode in ((open_folder, 0o750), (db, 0o640)):
        os.chown(path, owner, group)
        path.chmod(mode)

    def as_user(user, program, *arguments):
        return run(
            open_scripts / program.name, "--db", db, *arguments, input=SPAM, **users.acting_as(user, group)
        ).stdout

    assert b"log --prepare" in as_user(guest, SPAMNB, "status")
    as_user(owner, SPAMNB, "log", "--prepare")
    as_user(guest, HOOK, "--log")
    assert b"log:1" in as_user(owner, SPAMNB, "log")
    assert not any(path.stat().st_mode & 0o007 for path in open_folder.rglob("*"))


def test_a_layer_of_mistakes_alone_does_not_blunt_the_filter(trained):
    with SpamFilter.open(user="bo") as bo:
        bo.learn(mail.SPAM, "ham")
        bo.learn(mail.HAM, "spam")
        assert bo.cutoffs().spam_score < 6
