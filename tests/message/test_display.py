from base64 import b64encode

import pytest

from spamnb.message.canonical import Message
from spamnb.tokens import tokenizer

WALRUS = b64encode(b"walrus").decode()
ENCODED = f"Content-Type: text/plain\nContent-Transfer-Encoding: base64\n\n{WALRUS}"
PLAIN, HTML = "Content-Type: text/plain\n\nhello", "Content-Type: text/html\n\nhello"
PAGE = "\n\n<p>wal<b>rus</b>"


def multipart(declared, *parts):
    return f"Content-Type: {declared}\n\n" + "".join(f"--B\n{part}\n" for part in parts) + "--B--\n"


def texts(content):
    return tokenizer.read(Message(f"Subject: Note\n{content}".encode())).texts


ONLY_SOME_READERS_SEE = {
    "no boundary": multipart("multipart/mixed", ENCODED),
    "another boundary": multipart("multipart/mixed; boundary=C", ENCODED),
    "a boundary in single quotes": multipart("multipart/mixed; boundary='B'", ENCODED),
    "a second boundary": multipart("multipart/mixed; boundary=C; boundary=B", ENCODED),
    "a second boundary beside a first": multipart("multipart/mixed; boundary=C; boundary=B", ENCODED) + "--C\n\nhello",
    "plain parts by a second type": multipart(
        "image/png\nContent-Type: multipart/mixed; boundary=B", "Content-Type: text/plain\n\nwalrus"
    ),
    "a page by its second type": "Content-Type: image/png\nContent-Type: application/xhtml+xml" + PAGE,
    "a page declared as a picture": "Content-Type: image/png; name=bill.html" + PAGE,
    "multipart by its second type": multipart("text/plain\nContent-Type: multipart/mixed; boundary=B", ENCODED),
    "text by its second type": "Content-Type: image/png\nContent-Type: text/plain\n\nwalrus",
    "a second encoding": "Content-Transfer-Encoding: 7bit\n" + ENCODED,
    "AMP": multipart("multipart/alternative; boundary=B", PLAIN, "Content-Type: text/x-amp-html" + PAGE, HTML),
    "XHTML": multipart("multipart/mixed; boundary=B", PLAIN, "Content-Type: application/xhtml+xml" + PAGE),
    "a drawing": "Content-Type: image/svg+xml\n\n<?xml version='1.0'?><svg><text><![CDATA[wal]]><tspan>rus",
    "a drawing by its name": "Content-Type: application/octet-stream; name=Bill.SVG\n\n<svg><text>walrus",
    "a page that a script reveals": "Content-Type: application/xhtml+xml\n\n<body style='display:none'>walrus",
    "a page by its name": multipart(
        "multipart/mixed; boundary=B", PLAIN, "Content-Type: application/octet-stream; name=Bill.HTM" + PAGE
    ),
}


@pytest.mark.parametrize("case", ONLY_SOME_READERS_SEE)
def test_what_only_some_readers_see_is_scored_apart(case):
    shown, *unshown = texts(ONLY_SOME_READERS_SEE[case])
    assert "walrus" not in shown
    assert ["walrus"] in unshown


def test_a_broken_part_does_not_repeat_its_neighbours():
    content = multipart("multipart/mixed; boundary=B", ENCODED, "Content-Type: multipart/mixed\n\nhello")
    assert texts(content) == [["note", "walrus", "hello"]]


def test_a_file_of_another_kind_is_not_read():
    content = multipart("multipart/mixed; boundary=B", PLAIN, "Content-Type: application/pdf; name=bill.pdf" + PAGE)
    assert texts(content) == [["note", "hello"]]
