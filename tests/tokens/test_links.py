import pytest

from spamnb.html import read
from tests.support.mail import html, message, tokens


@pytest.mark.parametrize(
    "link",
    [
        "shop.example/offer",
        "HTTP://bank.example@shop.example:8080",
        "http://" + "bank.example." * 99 + "@shop.example",
        "https:\\\\shop.example\\@bank.example",
        "http:shop.example",
        " ht&#10;tp://sh%6Fp。ｅxample./",
    ],
)
def test_the_host_that_a_click_reaches(link):
    hosts = {
        token for token in tokens(html(f'<a href="{link}">go</a>')) if token[:4] == "url:" and token[4] not in "./"
    }
    assert hosts == {"url:shop.example"}


@pytest.mark.parametrize(
    "markup",
    [
        '<form action="https://shop.example"><button>go</button></form>',
        '<map><area href="https://shop.example"></map>',
    ],
)
@pytest.mark.parametrize("tags", [0, 30_000])
def test_whatever_can_be_clicked_is_a_link(markup, tags):
    assert "url:shop.example" in tokens(html(markup + "<br>" * tags))


@pytest.mark.parametrize("link", ["offer.html", "OFFER.HTML", "#top"])
def test_what_leads_elsewhere(link):
    assert tokens(html(f'<a href="{link}">go</a>')).isdisjoint({"url:shop.example", "url:offer.html"})


@pytest.mark.parametrize(
    ("host", "owner"),
    [
        ("a.ann.github.io", "ann.github.io"),
        ("www.sat.gob.mx", "sat.gob.mx"),
        ("a.b.c.ck", "b.c.ck"),
        ("a.www.ck", "www.ck"),
        ("a.b.xn--55qx5d.cn", "b.xn--55qx5d.cn"),
        ("0xc0.0.513", "192.0.2.1"),
    ],
)
def test_owners(host, owner):
    found = tokens(message(f"See http://{host}/"))
    assert f"url:{owner}" in found
    assert f"url:{owner.partition('.')[2]}" not in found


def test_links_that_lead_nowhere_hide_no_other():
    anchors = "".join(f"<a href=#{number}></a>" for number in range(300))
    assert "url:shop.example" in tokens(html(anchors + "<a href=https://shop.example>go</a>"))


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        *[(text, "") for text in ("report.pdf", "Minutes.docx", "terms.and.conditions", "by J.Green", "Read.More")],
        *[(text, "its") for text in ("sh\u200bop.example", "ann.green@shop.example", "Minutes.docx at shop.example")],
        *[(text, "another") for text in ("bank\u200b.com", "ｂａｎｋ．ｃｏｍ", "bank.cоm", "bank.co.za", "x.com")],
        *[(text, "another") for text in ("help@bank.com", "https://bank.com@shop.example", "a.b.ck", "bank.example")],
    ],
)
def test_which_host_a_links_text_names(text, expected):
    found = [each for each in tokens(html(f"<a href=https://shop.example>{text}</a>")) if "text-names" in each]
    assert found == ([f"link:text-names-{expected}-host"] if expected else [])


def test_only_an_anchor_has_link_text():
    page = read("<form action=/sign-in>bank.example</form><a href=/help>Help</a>")
    assert page.links == [("/sign-in", ""), ("/help", "Help")]


@pytest.mark.parametrize("filler", ["<!---->", "<b></b>", "<i hidden>x</i>"])
def test_nothing_unseen_crowds_out_the_text_of_a_link(filler):
    assert read(f"<a href=/x>{filler * 100}bank.example</a>").links == [("/x", "bank.example")]
