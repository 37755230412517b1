import pytest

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


@pytest.mark.parametrize("after", [",", "!", "...", "。谢谢"])
def test_punctuation_after_a_link_is_no_part_of_it(after):
    raw = message(f"See https://shop.example{after} now", headers="Content-Type: text/plain; charset=utf-8\n")
    assert "url:shop.example" in tokens(raw)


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


@pytest.mark.parametrize(
    "text",
    [
        *(
            "“{}” today",
            "“{}.”",
            "«{}»",
            "*{}*",
            "{}，谢谢",
            "{}، و",
            "{}।",
            "{}—it",
            "{}をご覧ください",
            "{}[1]",
            "_{}_ today",
        ),
        *("http://good.example,x@shop.example", "http://good.example例え.shop.example"),
    ],
)
def test_a_host_in_text_ends_where_the_prose_goes_on(text):
    found = tokens(b"Content-Type: text/plain; charset=utf-8\n\n" + text.format("https://shop.example").encode())
    assert "url:shop.example" in found
    assert "url:good.example" not in found


def test_a_full_stop_after_a_host_with_no_scheme_is_no_part_of_it():
    raw = message("请看www.shop.example.谢谢", headers="Content-Type: text/plain; charset=utf-8\n")
    assert "url:shop.example" in tokens(raw)


def hosts_in_text(text):
    found = tokens(message(text, headers="Content-Type: text/plain; charset=utf-8\n"))
    return {token[4:] for token in found if token[:4] == "url:" and token[4] not in "./"}


@pytest.mark.parametrize(
    ("written", "host"),
    [
        ("b\u0430nk.example", "xn--bnk-6cd.example"),
        ("\u0412ANK.example", "xn--ank-edd.example"),
        ("ban\u1d0b.example", "xn--ban-g4x.example"),
        ("b\u0336ank.example", "xn--bank-g3c.example"),
        ("ΟΔΟΣ1.example", "xn--1-4lb6abu.example"),
        ("οδος1.example", "xn--1-4lb6abp.example"),
        ("ba\u200bnk.example", "bank.example"),
        ("ｂａｎｋ．example", "bank.example"),
    ],
)
def test_a_host_that_looks_like_another_counts_as_itself(written, host):
    assert hosts_in_text(f"See HTTPS://{written}/login now") == {host}
    assert f"url:{host}" in tokens(html(f"<a href='https://{written}/login'>go</a>"))


@pytest.mark.parametrize("link", ["htt\u0440://shop.example", "ｗｗｗ．shop.example", "http://ｓｈｏｐ.example／x"])
def test_a_link_that_must_be_retyped_counts_without_its_disguise(link):
    assert "shop.example" in hosts_in_text(f"See {link} now")


def test_prose_after_a_host_imitates_nothing():
    found = hosts_in_text("请看www.other.example推广，或a.b\nhttp://shop.example")
    assert "shop.example" in found
    assert not any("xn--" in host for host in found)


@pytest.mark.parametrize(
    ("text", "hosts"),
    [
        ("‘https://münchen.example’ and \u202ahttps://münchen.example\u202c", {"xn--mnchen-3ya.example"}),
        ("http://sh\u200dop.example/x", {"shop.example"}),
        ("http://b\u0430nk.example/a’http://other.example/y", {"xn--bnk-6cd.example", "other.example"}),
        ("https://google.com/url?q=https://b\u0430nk.example/login", {"xn--bnk-6cd.example"}),
        (
            "http://b\u0430nk.example/" + "".join(f" http://a.example/{n}" for n in range(200)),
            {"xn--bnk-6cd.example", "a.example"},
        ),
    ],
    ids=["in quotes", "with a joiner", "before another", "redirected", "before many"],
)
def test_hosts_beyond_ascii_among_other_text(text, hosts):
    assert hosts_in_text(text) == hosts
