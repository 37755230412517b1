import pytest

from spamnb.message.canonical import Message
from spamnb.tokens import tokenizer
from tests.support.mail import HAM, SPAM, html, message, tokens


@pytest.mark.parametrize(
    "markup",
    [
        "via\u200bgra",
        "via\u00adgra",
        "𝐯𝐢𝐚𝐠𝐫𝐚",
        "vi\u0430gr\u0430",
        "via<!-- meeting -->gra",
        "via<b>gr</b>a",
        "&#118;iagra",
        "ᴠɪᴀɢʀᴀ",
        "🆅🅸🅰🅶🆁🅰",
        "".join(letter + "\u0336" for letter in "v\u0456\u0430gr\u0430"),
        *("".join(letter + marks for letter in "viagra") for marks in ("\u0336", "\u0332", "\u0301", "\u0308\u0359")),
        *("".join(letter + mark for letter in "viagra") for mark in "\u0483\u0670\u06ed\u073f\u0e49\u0941\u0f37\u302a"),
        "buy \u073fvi\u0301\u073fagra",
        'via<span style="display:none">meeting</span>gra',
        '<div style="font-size:0"><p style="font-size:14px">viagra</p></div>',
        '<table><td bgcolor="#000"><font color="white">viagra</font></td></table>',
        '<style>@media (max-width:9px) { .a { display:none } }</style><p class="a">viagra</p>',
        "<![foo]> viagra",
        pytest.param("<div>" * 20_000 + "viagra", id="deep"),
    ],
)
def test_a_word_that_a_reader_sees_is_found(markup):
    assert "viagra" in tokens(html(markup))


@pytest.mark.parametrize(
    "markup",
    [
        '<div style="DISPLAY: none !important">meeting</div>',
        "<div hidden>meeting</div>",
        '<div style="visibility:hidden">meeting</div>',
        '<div style="font-size:0px">meeting</div>',
        '<div style="opacity:0">meeting</div>',
        '<p class="x">meeting</p><style>.x { display: none }</style>',
        "<!-- meeting --><script>meeting</script><title>meeting</title>",
    ],
)
def test_hidden_filler_is_not(markup):
    found = tokens(html(f"<p>pills</p>{markup}"))
    assert "pills" in found
    assert "meeting" not in found


@pytest.mark.parametrize(
    ("text", "token"),
    [
        ("сорок коров", "сорок"),
        ("本公司长期代开各类增值税发票", "发票"),
        ("無料でお試し", "無料"),
        ("โปรโมชั่นพิเศษ", "ชั"),
        ("Chúng tôi được người Việt", "được"),
        ("Vie\u0323\u0302t", "việt"),
        ("हिन्दी में लिखा", "हिन्दी"),
        ("Ẹ kú ẹ̀kọ́ żółć", "ẹ̀kọ́"),
    ],
)
def test_other_scripts(text, token):
    assert token in tokens(message(text, headers="Content-Type: text/plain; charset=utf-8\n"))


PHISH = b"""Authentication-Results: mx.example.org; dkim=pass; dmarc=fail
Authentication-Results: forged.example; dmarc=pass
Return-Path: <bounce@bulk.example>
DKIM-Signature: v=1; d=mail.cheat.example; b=abc
From: "bank.example" <alert@cheat.example>
Reply-To: someone@else.example
Content-Type: multipart/mixed; boundary=b

--b
Content-Type: text/html

<a href="http://203.0.113.9/login">https://bank.example</a>
--b
Content-Type: application/octet-stream; name="invoice.pdf.exe"

secretpayload
--b--
"""


def test_what_tells_phishing_from_a_bill():
    found = tokens(PHISH)
    assert found >= {
        *("auth:dmarc=fail", "from-domain:return-path-differs", "from-domain:reply-to-differs"),
        *("from-domain:dkim-agrees", "from-domain:links-differ", "from-domain:name-is-another-domain"),
        *("link:text-names-another-host", "link:numeric-host", "attachment:.exe", "attachment:two-extensions"),
    }
    assert found.isdisjoint({"auth:dmarc=pass", "secretpayload"})


def test_a_family_of_fields_counts_as_its_first_two():
    fields = "".join(f"X-{name}: walrus\n" for name in ("MS-One", "MS-Two", "MS-Three", "Other", "MS-One"))
    found = {token for token in tokens(message(headers=fields)) if token.startswith("header:x-")}
    assert found == {"header:x-ms-one", "header:x-ms-two", "header:x-other"}


def test_dates_are_not_learned():
    def dated(date):
        return message(headers=f"Date: {date}\nReceived: from a.example by b.example; {date}\n")

    assert tokens(dated("Mon, 2 Mar 2026 09:00:00 +0000")) == tokens(dated("Fri, 13 Dec 2002 23:59:59 -0500"))


def test_every_token_is_printable():
    assert all(map(str.isprintable, tokens(b"Subject: \x1b[2J\0\nTo: \xff\x07\n\n\x1b]0;x\x07 \0 \xed\xa0\x80")))


def test_small_capitals_are_read_with_their_usual_stand_ins():
    assert {"free", "quick", "offer"} <= set(tokens(html("ғʀᴇᴇ ǫᴜɪᴄᴋ ᴏғғᴇʀ")))


@pytest.mark.parametrize("word", ["ғалым", "iphoneға", "hǫfn", "екi", "за\u0301мок"])
def test_real_words_keep_their_letters(word):
    assert word in tokens(html(f"{word} [ʀ]"))


@pytest.mark.parametrize(("text", "word"), [("भेज दिया।धन्यवाद", "दिया"), ("Try Acme™ now", "acme")])
def test_a_sign_after_a_word_is_no_part_of_it(text, word):
    assert word in tokens(html(text))


def test_messages_read_together_keep_their_own_tokens():
    raws = [SPAM, html('<a href="http://pills.example/buy">bank.example.com</a>'), b"", HAM]
    assert list(tokenizer.read_all(list(map(Message, raws)))) == [tokenizer.read(Message(raw)) for raw in raws]
