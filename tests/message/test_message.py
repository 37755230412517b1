import base64

import pytest

from spamnb.message import limits
from spamnb.message.canonical import Message
from tests.support.mail import ENVELOPE, message, tokens


def labelled(charset, body):
    return b"Content-Type: text/plain; charset=%s\n\n%s\n" % (charset.encode(), body)


def nested(depth):
    levels = (b"Content-Type: multipart/mixed; boundary=b%d\n\n--b%d\n" % (at, at) for at in range(depth))
    return b"".join(levels) + b"\nmarmalade\n"


MULTIPART = b"Content-Type: multipart/mixed; boundary=b\n\n"
BASE64 = b"Content-Transfer-Encoding: base64\n\n"
ENCODED = BASE64 + base64.b64encode(b"some marmalade")
RUSSIAN = "Здравствуйте, уважаемые коллеги! Встреча переносится на следующую неделю."
AWKWARD = {
    "bracketed id": (b"Message-ID: <[abc@example.com]>\n\nmarmalade", "marmalade"),
    "open quote": (b'To: "\n\nmarmalade', "marmalade"),
    "bare star parameter": (b"Content-Type: text/plain; name*\n\nmarmalade", "marmalade"),
    "8-bit header": ("Subject: Grüße aus Köln für alle\n\nx".encode(), "grüße"),
    "8-bit envelope": (b"From \xe9\xff Mon Mar  2 09:00:00 2026\nSubject: marmalade\n\nx", "subject:marmalade"),
    "encoded word cut in a character": (b"Subject: =?utf-8?q?caf=C3?=\n =?utf-8?q?=A9?=\n\nx", "café"),
    "windows-874": (labelled("windows-874", "สวัสดี".encode("cp874")), "สว"),
    "iso-8859-8-i": (labelled("iso-8859-8-i", "שלום".encode("iso-8859-8")), "שלום"),
    **{
        label: (labelled(label, "marmalade très sucrée".encode()), "sucrée")
        for label in ("unknown-8bit", "default", "idna", "hex")
    },
    "gb2312 holding GBK": (labelled("gb2312", "發票".encode("gbk")), "發票"),
    "iso-2022-jp": (labelled("iso-2022-jp", "無料".encode("iso-2022-jp")), "無料"),
    "no label": (b"Subject: x\n\n" + RUSSIAN.encode("koi8-r"), "коллеги"),
    "boundary never appears": (MULTIPART + b"marmalade\n", "marmalade"),
    "boundary never closes": (MULTIPART + b"--b\n\nmarmalade\n", "marmalade"),
    "bad padding": (BASE64 + base64.b64encode(b"some marmalade").rstrip(b"="), "marmalade"),
    "before a footer": (BASE64 + base64.b64encode(b"some marmalade") + b"\n-- \nThe list footer\n", "marmalade"),
    "the footer": (BASE64 + base64.b64encode(b"some marmalade") + b"\n-- \nThe list footer\n", "footer"),
    "an indented footer": (BASE64 + base64.b64encode(b"some marmalade") + b"\n  The list's footer\n", "footer"),
    "soft line break": (b"Content-Transfer-Encoding: quoted-printable\n\nmarma=\nlade", "marmalade"),
    "forwarded": (MULTIPART + b"--b\nContent-Type: message/rfc822\n\nSubject: marmalade\n\nx\n--b--\n", "marmalade"),
    "byte-order mark": (b"\xef\xbb\xbfSubject: marmalade\n\nx", "subject:marmalade"),
    "no headers": (b"Just marmalade, nothing else.\nNote: none", "marmalade"),
    "no body": (b"Subject: marmalade", "marmalade"),
    **{
        parameter[:30]: (b"Content-Type: %s\n\n--%s\n%s\n" % (parameter.encode(), mark, ENCODED), "marmalade")
        for parameter, mark in {
            'multipart/mixed; boundary="a  b"': b"a  b",
            'multipart/mixed; boundary=" ab"': b" ab",
            'multipart/mixed; boundary="a\\b(c)"': b"ab(c) \t",
            "(x) multipart / mixed; (a (; boundary=no)) BOUNDARY = ab(c)": b"ab",
            "multipart/mixed; boundary*1=c'; boundary*0*=us-ascii'en'a%62": b"abc'",
            f'multipart/mixed; note="{"x" * 5000}"; boundary=ab': b"ab",
        }.items()
    },
    "spaces in base64": (BASE64 + b"c29 tZSBtY XJtYW xhZGU=", "marmalade"),
    "no empty line": (MULTIPART + b"--b\nContent-Type: text/html\n<p>marma<b>lade\n\nmore\n--b--\n", "marmalade"),
    "none before base64": (
        MULTIPART + b"--b\nContent-Type: text/plain\n" + ENCODED.replace(b"\n\n", b"\n"),
        "marmalade",
    ),
    "padded soft break": (b"Content-Transfer-Encoding: quoted-printable\n\nmarma= \nlade", "marmalade"),
    "flowed": (b"Content-Type: text/plain; format=flowed; DelSp=Yes\n\nmarma \nlade", "marmalade"),
    "calendar": (b"Content-Type: text/calendar\n\nSUMMARY:some\\nmarma\n lade", "marmalade"),
    "UTF-7": (labelled("utf-7", b"+AG0AYQBy-malade"), "marmalade"),
    "unlabelled pounds": (b"Subject: x\n\nIt costs \xa380 to make one", "£"),
    "near boundaries": (MULTIPART + b"--bx\n" * 2100 + b"--b\n" + ENCODED, "marmalade"),
    "3,000 parts": (MULTIPART + b"--b\n\nx\n" * 3000 + b"--b\n" + ENCODED, "marmalade"),
    "1,000 fields": (b"X-A: b\n" * 1000 + ENCODED, "marmalade"),
    "a header of 2 MB": (b"To: me\n" + (b"X-A: " + b"b" * 999 + b"\n") * 2000 + ENCODED, "marmalade"),
    "blanks first": (b"\n" + b" " * 300_000 + b"marmalade", "marmalade"),
    "invisible characters first": (labelled("utf-8", "\u2063".encode() * 210_000 + b"marmalade"), "marmalade"),
    "before many small parts and a huge one": (
        MULTIPART + b"--b\n\n" + b"x " * 500 + b"marmalade\n" + b"--b\n\ny\n" * 900 + b"--b\n\n" + b"z " * 110_000,
        "marmalade",
    ),
    "after larger pictures": (
        MULTIPART + (b"--b\nContent-Type: image/png\n\n" + b"x" * 99 + b"\n") * 2100 + b"--b\n" + ENCODED,
        "marmalade",
    ),
    "a charset that only the HTML declares": (
        "Content-Type: text/html\n\n<meta charset=windows-1250>dzień dobry".encode("cp1250"),
        "dzień",
    ),
    "marks of other scripts": (labelled("utf-8", "mar\u0483ma\u064blade".encode()), "marmalade"),
    "rare invisible characters": (labelled("utf-8", "mar\u180bma\u17b4la\U0001d173de".encode()), "marmalade"),
    "encoded and deep": (nested(60).replace(b"\nmarmalade", ENCODED), "marmalade"),
    "1,100 levels": (nested(1100), "marmalade"),
}


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"], ids=["LF", "CRLF"])
@pytest.mark.parametrize("case", AWKWARD)
def test_ordinary_mail_that_breaks_parsers(case, newline):
    raw, word = AWKWARD[case]
    assert word in tokens(raw.replace(b"\n", newline))


def test_text_after_a_25_megabyte_attachment_is_read():
    attachment = b"--b\nContent-Type: image/png\n" + BASE64 + (b"QUJD" * 19 + b"\n") * 330_000
    assert "marmalade" in tokens(MULTIPART + attachment + b"--b\n\nmarmalade\n--b--\n")


def test_text_past_the_limit_is_not_read():
    found = tokens(message("first " + "x " * limits.TEXT_CHARACTERS + "last"))
    assert found >= {"first", "limit:text"}
    assert "last" not in found


ORIGINAL = message("Hello\nFrom here on, more.", "Offer")
ADDED = (
    *("X-Spamnb", "X-Spam-Status", "X-Bogosity", "X-Rspamd-Queue-Id", "X-MailScanner", "X-Virus-Scanned", "Status"),
    *("X-Status", "X-Keywords", "X-UID", "X-IMAPbase", "X-Mozilla-Status", "X-Gmail-Labels", "Content-Length", "Lines"),
    *(
        "X-TUID",
        "X-OfflineIMAP",
        "X-getmail-retrieved-from-mailbox",
        "X-GMAIL-MSGID",
        "X-Fetchmail-Warning",
        "X-Pm-Origin",
    ),
)
REPORT = (
    b"Received: from localhost by mx with SpamAssassin (version 4.0.1)\nSubject: Spam found\n"
    + MULTIPART
    + b"--b\n\nPoints\n--b\nContent-Type: message/rfc822; x-spam-type=original\n\n%s\n--b--\n" % ORIGINAL
)
COPIES = {
    "CRLF": ORIGINAL.replace(b"\n", b"\r\n"),
    "CR": ORIGINAL.replace(b"\n", b"\r"),
    "envelope": ENVELOPE + ORIGINAL,
    "quoted From": ORIGINAL.replace(b"\nFrom here", b"\n>From here"),
    "trailing line": ORIGINAL + b"\n",
    "UTF-16": ORIGINAL.decode().encode("utf-16"),
    "subject tag": ORIGINAL.replace(b"Offer", b"***SPAM*** Offer"),
    "two envelopes": ENVELOPE + b">" + ENVELOPE + ORIGINAL,
    "getmail": b"Delivered-To: unknown\nReceived: from a (192.0.2.1) by b with IMAP4-SSL getmail6; today\n" + ORIGINAL,
    "fetchmail": b"Received: from a [192.0.2.1] by b with POP3 (fetchmail-6.4.37); today\n" + ORIGINAL,
    "report": REPORT,
    "report, passed on": b"Received: from gate ([10.0.0.2]) by mx\nReceived: from gate ([IPv6:::1])\n" + REPORT,
    **{name: name.encode() + b": 1\n\tfolded\n" + ORIGINAL for name in ADDED},
}


@pytest.mark.parametrize("case", COPIES)
def test_it_is_the_same_message(case):
    assert Message(COPIES[case]).digest == Message(ORIGINAL).digest
    assert tokens(COPIES[case]) == tokens(ORIGINAL)


def test_a_return_that_ends_no_line_is_part_of_the_message():
    lone = ORIGINAL + b"wal\rrus\n"
    assert Message(lone.replace(b"\n", b"\r\n")).digest == Message(lone).digest
    assert Message(lone.replace(b"\r", b"")).digest != Message(lone).digest


@pytest.mark.parametrize("client", [b"(x [203.0.113.9])", b"([IPv6:2001:db8::9])", b"(2001:db8::9)", b"(a@192.0.2.9)"])
def test_a_sender_cannot_hide_behind_a_forged_report(client):
    forged = b"Received: from x %s by mx\n%s" % (client, REPORT)
    assert "points" in tokens(forged)
    assert Message(forged).digest != Message(ORIGINAL).digest


def test_a_report_that_spamassassin_did_not_write_hides_nothing_and_keeps_its_digest():
    forged = REPORT.replace(b"with SpamAssassin", b"with ESMTP")
    assert "points" in tokens(forged)
    assert Message(forged).digest == Message(ORIGINAL).digest


def test_a_reused_message_id_is_no_identity():
    one, other = (Message(message(body, headers="Message-ID: <1@example.org>\n")) for body in ("one", "other"))
    assert one.digest != other.digest


@pytest.mark.parametrize(
    ("date", "seconds"), [("Thu, 1 Jan 1970 02:00:00 +0100", 3600), ("yesterday", None), ("1 Jan 99999 0:0", None)]
)
def test_date(date, seconds):
    assert Message(message(headers=f"Date: {date}\n")).date == seconds
