"""Seeded noise through the MIME splitter and the HTML reader. Cost is counted in calls, and not timed."""

import random
import sys

import pytest

from spamnb.message.canonical import Message
from spamnb.tokens import origins, tokenizer

MIME = [
    *(
        "\n",
        "\n\n",
        "--b",
        "--b\n",
        "--b--\n",
        "--bx\n",
        "Content-Type: ",
        "text/html",
        "message/rfc822",
        "text/calendar",
    ),
    *("multipart/mixed; boundary=b\n\n--b\n", "multipart/alternative; boundary=b\n\n", "multipart/related; start=x"),
    *(
        "Content-Transfer-Encoding: base64\n",
        "Content-Disposition: attachment",
        "; charset=",
        "utf-7",
        "*0*=",
        "(",
        '"',
    ),
    *(
        "Received: from a ([203.0.113.9]) by b.c\n",
        "Authentication-Results: ",
        "dkim=",
        "From: a@",
        ";",
        "é\u0336",
        "\0",
        "\\",
    ),
]
HTML = [
    *(
        "<p>",
        "<b id=1>",
        "</b>",
        "<table>",
        "<td ",
        "<a href='",
        "<style>",
        "</style>",
        "<svg>",
        "<img alt='",
        "<iframe srcdoc='",
        "<template>",
        "<template shadowrootmode=open>",
        "<!--",
        "-->",
    ),
    *(
        "[if mso]>",
        "style='",
        "class=a",
        "'>",
        "{",
        "}",
        "@media ",
        "(max-width:",
        ")",
        ".a",
        " > ",
        ":not(",
        ",",
        "[",
        "\\",
    ),
    *(
        "display:none;",
        'content:"',
        "content:attr(",
        "color:#",
        "rgba(1,2",
        "font:",
        "1e9",
        "9",
        ".",
        "px",
        "opacity:",
        "http://",
        "%",
        "xn--",
        "é",
        "x ",
    ),
]
HEADS = {"MIME": ("", MIME), "HTML": ("Subject: x\nContent-Type: text/html; charset=utf-8\n\n", HTML)}


@pytest.mark.parametrize("kind", HEADS)
def test_nothing_crashes_and_every_token_is_of_its_origin(kind):
    chance, (head, pieces) = random.Random(0), HEADS[kind]
    for _ in range(1500):
        reading = tokenizer.read(Message((head + "".join(chance.choices(pieces, k=chance.randrange(60)))).encode()))
        assert "".join(reading.tokens()).isprintable()
        assert all(origins.origin_of(token) == at for at, found in enumerate(reading.origins) for token in found)


def calls(text):
    count, before = 0, sys.getprofile()

    def note(*_):
        nonlocal count
        count += 1

    sys.setprofile(note)
    try:
        tokenizer.read(Message(text.encode()))
    finally:
        sys.setprofile(before)
    return count


@pytest.mark.parametrize("kind", HEADS)
def test_work_grows_no_faster_than_the_message(kind):
    chance, (head, pieces) = random.Random(1), HEADS[kind]
    for _ in range(40):
        start, unit = ("".join(chance.choices(pieces, k=chance.randint(1, 8))) for _ in range(2))
        text = head + start + unit * 1000
        calls(head + start + unit)  # whatever it imports
        assert calls(text) < 5000 + 100 * len(text), (start, unit)


def test_a_long_block_is_read_once_for_all_of_its_selectors():
    selectors = ",".join(f".c{number}" for number in range(200))
    block = "".join(f"x{number}:y;" for number in range(3000))
    text = f"{HEADS['HTML'][0]}<style>{selectors}{{{block}display:none}}</style><p class=c7>walrus"
    assert "walrus" not in tokenizer.read(Message(text.encode())).tokens()
    assert calls(text) < len(text)


@pytest.mark.parametrize("word", ["сорок", "déjà", "příště", "jäääär", "plain"])
def test_honest_words_are_not_searched_for_disguises(word):
    head = "Content-Type: text/plain; charset=utf-8\n\nfr\u0336ee "
    calls(head + word)  # whatever it imports
    assert calls(head + f"{word} " * 2000) - calls(head + f"{word} " * 1000) < 5 * 1000
