"""Trusted senders, and the other rules that overrule a score."""

import pytest

from tests.support import mail
from tests.support.people import BO, ENTRY, icloud_route, result, spam_from
from tests.support.programs import HOOK, learned, records, refusal, run, spamnb

PASS = "Authentication-Results: mx.example.net; dkim=pass header.d=friend.example\n"
FAIL = "Authentication-Results: mx.example.net; dmarc=fail header.from=friend.example\n"
SENT_FIELDS = ["To: ann@friend.example", "To: x@away.example\nAuto-Submitted: auto-replied", "To: x@spam.desk.example"]
SENT_FIELDS += ["To: x@stranger.example\nResent-From: me@example.net\nResent-To: ann@friend.example"]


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


def fields_for(*checks):
    return "".join(f"Authentication-Results: mx.example.net; {check}\n" for check in checks)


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
        "Received: from [203.0.113.9] (helo=a(b) by mx.example.net with esmtp (Exim 4.96)\n",
        'Received: from [203.0.113.9] (helo=a(b) by mx.example.net (Exim 4.96) (envelope-from <")"@a.example>)\n',
    ],
)
def test_a_sender_cannot_vouch_for_itself_under_a_subdomain_of_the_server(written_to, ours):
    spamnb("senders", "servers", "mx.example.net")
    assert rule(route=ours + spf_pass_by("a.mx.example.net")) is None


@pytest.mark.parametrize(
    "lookup",
    ["9.113.0.203.cloud.example {}", "root@{}", "cloud.example {} (may be forged)", "b.example.net {} (may be forged)"],
)
def test_a_sender_cannot_pass_for_a_relay_by_its_greeting(written_to, lookup):
    spamnb("senders", "servers", "mx.example.net")
    entry = f"Received: from a.example.net ({lookup.format('[203.0.113.9]')}) by mx.example.net; today\n"
    assert rule(route=entry + UNSIGNED + spf_pass_by("mx.example.net")) is None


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


@pytest.mark.parametrize("lookup", ["203.0.113.9 {} (may be forged)", "0/25.a.example {}", "<unknown> {}", "a b@{}"])
def test_an_odd_lookup_makes_no_relay(written_to, lookup):
    spamnb("senders", "servers", "example.net")
    entry = f"Received: from a.example.net ({lookup.format('[203.0.113.9]')}) by mx.example.net; today\n"
    assert rule(route=UNSIGNED + entry + spf_pass_by("a.example.net")) is None


UNCONFIRMED_RELAY = "Received: from mx.example.net (9.cloud.example [192.0.2.9] (may be forged)) by in.example.net\n"


def test_a_failure_counts_where_a_pass_would_not(written_to):
    spamnb("senders", "servers", "mx.example.net")
    routes = (UNCONFIRMED_RELAY + ENTRY, ENTRY + UNSIGNED, UNSIGNED + ENTRY)
    assert [rule(route=route + spf_pass_by("mx.example.net")) for route in routes] == [None] * 3
    spamnb("allow", "friend.example")
    assert [rule(route=route + FAIL) for route in routes] == [None] * 3
    assert [rule(route=route) for route in routes] == ["allowed-sender"] * 3


@pytest.mark.parametrize(
    ("dkim", "expected"),
    [("none", None), ("pass header.d=evil.example", None), ("pass header.d=friend.example", "allowed-sender")],
)
def test_only_the_authors_pass_excuses_a_failure_in_a_doubtful_field(trained, dkim, expected):
    spamnb("allow", "friend.example")
    spamnb("senders", "servers", "mx.example.net")
    dmarc, spf, dkim = map(fields_for, ("dmarc=none", "spf=fail", f"dkim={dkim}"))
    assert rule(route=ENTRY + dmarc + spf + dkim + PASS) == rule(route=dmarc + ENTRY + dkim + spf) == expected
    assert rule(route=spf + ENTRY + dkim) is None  # a doubtful pass excuses no failure that is sure


def test_a_broken_signature_is_a_failure_in_any_layout(trained):
    spamnb("allow", "friend.example")
    spamnb("senders", "servers", "mx.example.net")
    checks = ("dmarc=none", "dkim=fail header.d=friend.example", "spf=pass smtp.mailfrom=list.example")
    assert rule(route=ENTRY + fields_for(*checks)) is rule(route=ENTRY + fields_for("; ".join(checks))) is None


@pytest.mark.parametrize("first", ["pass", "fail"])
def test_any_signature_above_a_doubtful_failure_can_excuse_it(written_to, first):
    spamnb("senders", "servers", "mx.example.net")
    signatures = fields_for(f"dkim={first} header.d=other.example") + PASS
    forwarded = ENTRY + fields_for("dmarc=none") + signatures + fields_for("spf=softfail")
    assert rule(route=forwarded) is rule(route=ENTRY + signatures) is None  # it verifies nobody
    spamnb("allow", "friend.example")
    assert rule(route=forwarded) == "allowed-sender"
    assert rule(route=forwarded.replace("dmarc=none", "dmarc=fail")) is None
    assert rule(route=ENTRY + UNSIGNED + PASS + FAIL) is None


def test_a_further_signature_can_only_excuse(written_to):
    spamnb("senders", "servers", "mx.example.net")
    assert rule(route=UNSIGNED + PROXIED_ENTRY + PASS) is rule(route=PROXIED_ENTRY + UNSIGNED + PASS) is None
    spamnb("allow", "friend.example")
    none, good, broken = map(fields_for, ("dmarc=none", "dkim=pass header.d=a.example", "dkim=fail header.d=b.example"))
    assert rule(route=ENTRY + none + good + broken) == rule(route=good + ENTRY + broken) == "allowed-sender"


def test_a_comment_does_not_hide_the_clients_address(written_to):
    spamnb("senders", "servers", "mx.example.net")
    entry = "Received: from a.example (authenticated by bob) ([203.0.113.9]); today\n"
    assert rule(route=entry + UNSIGNED + spf_pass_by("mx.example.net")) is None


def test_an_earlier_failure_does_not_undo_the_servers_own_result(written_to):
    spamnb("senders", "servers", "mx.example.net")
    routes = (FAIL.replace("fail", "pass") + ENTRY + FAIL, PASS + ENTRY * 2 + FAIL)
    assert [rule(route=route) for route in routes] == ["known-correspondent"] * 2


def test_icloud_gives_each_check_a_field(written_to):
    spamnb("senders", "servers", "icloud")
    assert rule(route=icloud_route("dmarc=pass")) == "known-correspondent"
    from_apple = icloud_route("dmarc=none", "p00-icloudmta-smtpin-1").replace("a.example", "out.me.com")
    for route in (icloud_route("dmarc=none"), from_apple):
        assert rule(route=route + spf_pass_by("icloud.com")) is None
    spamnb("allow", "friend.example")
    assert rule(route=icloud_route("dmarc=fail")) is None
    forwarded = PASS.replace("mx.example.net", "dkim.icloud.com") + "Authentication-Results: spf.icloud.com; spf=fail\n"
    assert rule(route=icloud_route("dmarc=none") + forwarded) == "allowed-sender"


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


def test_gtube_is_spam_with_no_store_and_is_never_learned(db):
    assert run(HOOK, input=mail.GTUBE).stdout.startswith(b"X-Spamnb: spam;")
    assert "never learned" in spamnb("train", "--ham", "-", input=mail.GTUBE).stderr
    assert (learned(), result(mail.GTUBE)["rule"]) == ((0, 0), "gtube")


def list_post(author, signer="lists.example", list_address="club@lists.example"):
    results = f"Authentication-Results: mx.example.net; dkim=pass header.d={signer}; dmarc=fail\n"
    return spam_from(author, f"{results}{ENTRY}List-Post: <mailto:{list_address}>\n")


@pytest.mark.parametrize(
    ("raw", "rule"),
    [
        (list_post("cy@hill.example"), "allowed-sender"),
        (list_post("cy@hill.example", signer="hill.example"), None),
        (list_post("cy@hill.example", list_address="other@lists.example"), None),
        (list_post("neighbour@lists.example"), None),
        (b"Return-Path: <club-bounces@lists.example>\n" + list_post("neighbour@lists.example"), "allowed-sender"),
    ],
)
def test_a_list_is_allowed_where_it_verifiably_sent_the_post(trained, raw, rule):
    spamnb("senders", "servers", "mx.example.net")
    spamnb("allow", "club@lists.example")
    assert result(raw).get("rule") == rule


@pytest.mark.parametrize(
    ("entry", "author", "is_blocked"),
    [
        ("*.top", "a@deals.top", True),
        ("*.top", "a@top.example", False),
        ("straße.example", "a@xn--strae-oqa.example", True),
        ("straße.example", "a@strasse.example", False),
        ("ann@reed.example", 'Ann 7" Records <ann@reed.example>', True),
    ],
)
def test_what_a_block_takes_in(trained, entry, author, is_blocked):
    spamnb("block", entry)
    assert ("rule" in result(spam_from(author))) == is_blocked
    spamnb("senders", "remove", entry)


@pytest.mark.parametrize("names", [("mx.microsoft.com 1; ", ""), ("", "mx.microsoft.com 1; ")])
def test_only_microsofts_topmost_results_count_in_either_form(trained, names):
    spamnb("senders", "servers", "outlook")
    spamnb("allow", "ann@reed.example")
    route = "Authentication-Results: {}spf=fail\nAuthentication-Results: {}dkim=pass header.d=reed.example\n"
    assert "rule" not in result(spam_from("ann@reed.example", route.format(*names) + ENTRY))
