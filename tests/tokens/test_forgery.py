import pytest

from tests.support.mail import message, tokens
from tests.support.people import icloud_route
from tests.tokens.test_tokenizer import PHISH

ENTRY = "Received: from out.shop.example (out.shop.example [203.0.113.9]) by mx1.host.example; today\n"
THEIRS = "Received: from a by out.shop.example; today\n"


def results(headers):
    return {token[5:] for token in tokens(message(headers=headers)) if token.startswith("auth:")}


def field(value):
    return f"Authentication-Results: {value}\n"


@pytest.mark.parametrize(
    ("headers", "expected"),
    [
        (ENTRY + field('mx.host.example; spf=fail (dkim=pass (x; dmarc=pass)) reason="; arc=pass";'), "spf=fail"),
        (field("a.host.example; x-ptr=pass") + field("b.host.example/42; dkim/1 = pass") + ENTRY, "dkim=pass"),
        (ENTRY + field("mx1.host.example; dmarc=fail") + field("mx1.host.example; dmarc=pass"), "dmarc=fail"),
        (ENTRY + field("host.example; spf=none") + THEIRS + field("host.example; dkim=pass"), "spf=none"),
        (ENTRY + field("other.example; dkim=pass") + THEIRS + "Received-SPF: pass\n", ""),
        (
            "Received: from a.prod.outlook.com (2603:10b6::1) by b.outlook.office365.com; today\n"
            + field("spf=pass (sender IP is 203.0.113.9) smtp.mailfrom=a.example;compauth=pass reason=100"),
            "spf=pass compauth=pass",
        ),
        (field("mx1.host.example; spf=fail") + ENTRY + "Received-SPF: pass\n", "spf=fail"),
        ("Received: from mx.host.example ([203.0.113.9]) by mx.host.example\n" + field("x.example; dkim=pass"), ""),
        (
            ENTRY.replace("mx1.host.example", "inbound-smtp.eu-west-1.amazonaws.com")
            + field("amazonses.com; spf=pass"),
            "spf=pass",
        ),
        (field("dkim.host.example; dkim=fail") + field("dkim.host.example; dkim=pass") + ENTRY, "dkim=fail dkim=pass"),
        (ENTRY + field("mx1.host.example; dkim=fail") + field("mx1.host.example; dkim=pass"), "dkim=fail"),
        (ENTRY + field("mx1.host.example; spf=none") + field("a.host.example; dkim=pass"), "spf=none"),
        (field("mx1.host.example; spf=none") + ENTRY + field("host.example; dkim=fail"), "spf=none dkim=fail"),
        (field("in.host.example; dkim=none") + ENTRY + field("mx1.host.example; spf=none"), "dkim=none spf=none"),
        *(
            (icloud_route("dmarc=pass", server) + field("spf.icloud.com; spf=fail"), "dmarc=pass spf=fail")
            for server in ("in1.me.com", "p00-icloudmta-smtpin-1")
        ),
        (ENTRY.replace("mx1.host.example", "in1.me.com") + field("milter.me.com; dmarc=pass"), "dmarc=pass"),
    ],
    ids=[
        *("comments", "several fields", "a forged twin", "below the sender's own hop", "another server", "Microsoft"),
        *("a second opinion", "a client that greets as the server", "Amazon SES"),
        *("a field for each signature", "a forged signature", "a forged sibling", "a sibling's failure"),
        *("a relay and the server behind it", "iCloud", "iCloud with no domain", "iCloud under me.com"),
    ],
)
def test_only_the_receiving_servers_results_count(headers, expected):
    assert results(headers) == set(expected.split())


@pytest.mark.parametrize(
    ("client", "owner"),
    [
        ("mx2.host.example (9.113.0.203.shop.example. [203.0.113.9]) by mx1.host.example", "shop.example"),
        ("mx2.host.example (root@[203.0.113.9]) by mx1.host.example", "no-name"),
        ("mx2.host.example (unknown [203.0.113.9]) by mx1.host.example", "no-name"),
        ("a.example (a.shop.example [203.0.113.9] (may be forged)) by mx1.host.example", "shop.example"),
        ("mx2.host.example (1_a.shop.example [203.0.113.9]) by mx1.host.example", "shop.example"),
        ("out.shop.example (HELO mx2.host.example) (203.0.113.9) by mx1.host.example", "shop.example"),
        (
            'b.host.example (a.shop.example [203.0.113.9]) (Client CN "a helo=b (may be forged)") by mx1.host.example',
            "shop.example",
        ),
        ('a.example (a.shop.example [203.0.113.9]) (CN "((a) by shop.example)") by mx1.host.example', "shop.example"),
        ("mx2.host.example (<unknown> [203.0.113.9]) by mx1.host.example", "no-name"),
        ("unknown (HELO shop.example) (203.0.113.9) by mx1.host.example", "no-name"),
        ("out.shop.example ([203.0.113.9]:4321 helo=a.example) by mx1.host.example", "shop.example"),
        ("[203.0.113.9] (port=4321 helo=shop.example) by mx1.host.example", "no-name"),
        ("out.shop.example ([203.0.113.9]) by mx1.host.example with esmtps (TLS1.3) (Exim 4.96)", "shop.example"),
        ('shop.example ([203.0.113.9]) by mx1.host.example with ESMTP for <"a (Exim 4"@host.example>', "no-name"),
        ("203.0.113.9 (EHLO out.shop.example) by 10.0.0.1 with SMTPs", None),
        ("203.0.113.9 (EHLO [10.0.0.2]) by 10.0.0.1 with SMTPs", None),
        ("out.shop.example (203.0.113.9) by mx1.host.example (10.0.0.1) with Microsoft SMTP Server", None),
    ],
)
def test_the_client_is_found_in_each_servers_layout_and_nothing_below_it_is_believed(client, owner):
    forged = "Received: from bank.example (bank.example [192.0.2.1]) by mx1.host.example\n"
    headers = f"Received: from {client}; today\n{forged}{field('mx1.host.example; dkim=pass')}"
    found = {token for token in tokens(message(headers=headers)) if token.startswith(("origin:client-of", "auth:"))}
    assert found == ({f"origin:client-of-{owner}"} if owner else set())


@pytest.mark.parametrize("lookup", ["9.cloud.example [192.0.2.9] (may be forged)", "unknown [100.101.1.2]"])
def test_the_client_is_found_behind_a_relay_whose_name_is_unconfirmed(lookup):
    relay = f"Received: from mx1.host.example ({lookup}) by in.host.example\n"
    assert "origin:client-of-shop.example" in tokens(message(headers=relay + ENTRY))


@pytest.mark.parametrize(
    "author",
    [
        *("<ann@bank.example> (x@shop.example)", "ann@bank.example (a (nested) <x@shop.example>)"),
        *("<ann@bank.example> (x@shop.example", "<ann@bank.example> (<x@shop.example>", "ann@bank.example (Ann @ home"),
        *(
            "Ann @ Bank :( <ann@bank.example>",
            '"x@shop.example" ( <ann@bank.example>',
            '"(x@shop.example" <ann@bank.example>',
        ),
    ],
)
def test_a_comment_holds_no_address(author):
    signed = field("mx1.host.example; dkim=pass header.d=shop.example") + ENTRY
    found = tokens(f"{signed}From: {author}\nReply-To: ann@bank.example\n\nHi".encode())
    assert {"origin:dkim=pass-unaligned", "from-domain:reply-to-same-address"} <= found


def test_no_header_can_write_a_token_that_is_worked_out():
    derived = {
        token for token in tokens(PHISH) if token.startswith(("from-domain:", "link:", "origin:", "attachment:"))
    }
    forged = "".join(f"{token.replace(':', ': ', 1)}\n" for token in derived)
    assert len(derived) > 10
    assert tokens(f"{forged}Subject: x\n\nHi".encode()).isdisjoint(derived)


@pytest.mark.parametrize(
    ("result", "expected"),
    [
        ("spf=pass smtp.mail=ann@shop.example", {"origin:spf=pass-aligned"}),
        ("spf=pass smtp.mailfrom=ann@other.example", {"origin:spf=pass-unaligned"}),
        ("dkim=pass", set()),
    ],
)
def test_a_pass_is_aligned_by_the_domain_that_it_names(result, expected):
    found = tokens(f"{field('mx1.host.example; ' + result)}{ENTRY}From: ann@shop.example\n\nHi".encode())
    assert {token for token in found if token.endswith("aligned")} == expected


@pytest.mark.parametrize(
    ("name", "expected"),
    [
        *[(name, "differs") for name in ("A.Sender", "Dr.Sender", "first.last", "Sales R.Green")],
        *[(name, "agrees") for name in ("first.last@shop.example", "a.green+news@shop.example", "Shop.Orders")],
        *[(name, "is-another-domain") for name in ("Bank.com", "first.last@bank.com", "Dr.Sender of bank.com")],
    ],
)
def test_a_dot_in_a_display_name_need_not_make_a_domain(name, expected):
    assert f"from-domain:name-{expected}" in tokens(f'From: "{name}" <sender@shop.example>\n\nHello'.encode())
