import pytest

from spamnb.tokens import autolinks, domains
from tests.support.mail import html, message, tokens


def hosts_in_text(text):
    found = tokens(message(text, headers="Content-Type: text/plain; charset=utf-8\n"))
    return {token[4:] for token in found if token[:4] == "url:" and token[4] not in "./"}


@pytest.mark.parametrize("after", [",", "!", "...", "。谢谢"])
def test_punctuation_after_a_link_is_no_part_of_it(after):
    raw = message(f"See https://shop.example{after} now", headers="Content-Type: text/plain; charset=utf-8\n")
    assert "url:shop.example" in tokens(raw)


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


@pytest.mark.parametrize("sign", [*"!$&'()*+,-_:;<=>[]^`{|}~", *"®°·¡»”—", "...", "\x01"])
@pytest.mark.parametrize("prose", ["", "more"])
@pytest.mark.parametrize(
    ("written", "host"),
    [
        ("shop.example", "shop.example"),
        ("bücher.example", "xn--bcher-kva.example"),
        ("пример.рф", "xn--e1afmkfd.xn--p1ai"),
    ],
)
def test_no_sign_becomes_part_of_a_top_level_domain(sign, prose, written, host):
    assert hosts_in_text(f"See https://{written}{sign}{prose} now") == {host}


@pytest.mark.parametrize(
    ("text", "owners"),
    [
        ("www.shop.example,www.other.example", {"shop.example", "other.example"}),
        ("<https://shop.example|bank.example>", {"shop.example"}),
        ("https://shop.example[image:logo.png]", {"shop.example"}),
        ("https://shop.example______", {"shop.example"}),
        ("www.shop.example了解情况，请发邮件到ann@other.example", {"shop.example"}),
        ("https://bank.example·login.shop.example/", {"shop.example"}),
        ("https://bank.example例.-x.shop.example/", {"shop.example"}),
        ("https://bank.example'@shop.example/", {"shop.example"}),
        ("https://bank.example∕login∕@shop.example", {"shop.example"}),
        ("https://bank.example$x.shop.example/ https://bank.example+x.shop.example/", {"shop.example"}),
        ("https://bank.example.例%2Eshop%2Eexample/", {"shop.example"}),
        ("“주소는 www.shop.example입니다.”", {"shop.example"}),
        ("주소는 https://shop.example입니다.😊", {"shop.example"}),
        ("Die www.shop.example-Seite, https://other.example.Спасибо", {"shop.example", "other.example"}),
        ("https://shop.example请看https://other.example", {"shop.example", "other.example"}),
        ("https://例子.com.香港/a", {"com.xn--j6w193g"}),
        ("访问https://例子.中国了解详情", {"xn--fsqu00a.xn--fiqs8s"}),
        ("http://192.0.2.1请看 http://my-server/a", {"192.0.2.1", "my-server"}),
        ("https://[...]/a https://[abc]/a", set()),
        ("https:///shop.example", {"shop.example"}),
        ("https://sh%6Fp.example./", {"shop.example"}),
        ("https://my_own.shop.example", {"shop.example"}),
        ("https://пример.рф, now", {"xn--e1afmkfd.xn--p1ai"}),
        ("“https://xn--e1afmkfd.xn--p1ai”", {"xn--e1afmkfd.xn--p1ai"}),
        ("(http://[2001:db8::1]:8080/a)", {"[2001:db8::1]"}),
        ("www.team@shop.example and https://${host}/a", set()),
    ],
)
def test_the_owners_that_a_text_links_to(text, owners):
    assert set(map(domains.registered, hosts_in_text(text))) == owners


@pytest.mark.parametrize(("after", "has_port"), [(":8080", True), (":8080/a", True), (":it is good", False)])
def test_a_colon_before_prose_is_no_port(after, has_port):
    assert ("link:port" in tokens(message(f"See https://shop.example{after}"))) == has_port


def test_an_alternative_loses_its_links_but_not_the_prose_after_them():
    assert autolinks.removed("See https://shop.example/a?b=c. 请看www.shop.example/a谢谢") == "See . 请看谢谢"
