import base64
import random
import re
from html import escape
from urllib.parse import quote

import pytest

from spamnb.tokens import urls
from tests.support.mail import html, message, tokens

ESCAPED = "https%3A%2F%2Fshop.example%2Fx"
RUN_LENGTHS = "  ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_"


def proofpoint(link):
    lifted = re.compile(rb"[%#*+\x80-\xff]{1,65}")
    starred = lifted.sub(
        lambda run: b"*" if len(run[0]) == 1 else b"**" + RUN_LENGTHS[len(run[0])].encode(), link.encode()
    )
    trailer = base64.urlsafe_b64encode(b"".join(lifted.findall(link.encode()))).rstrip(b"=")
    return f"https://urldefense.com/v3/__{starred.decode()}__;{trailer.decode()}!!Site!a__B$"


def safe_links(link):
    return f"https://eur01.safelinks.protection.outlook.com/?url={quote(link, safe='')}&data=05%7C01"


def google(link):
    return f"https://www.google.com/url?q={quote(link, safe='')}&sa=D"


def in_html(link):
    return tokens(html(f'<a href="{escape(link)}">go</a>'))


def in_text(link):
    return tokens(message(f"See {link} now", headers="Content-Type: text/plain; charset=utf-8\n"))


def said_of_text(target, text):
    found = tokens(html(f'<a href="{escape(target)}">{escape(text)}</a>'))
    return [token.split("-")[2] for token in found if token.startswith("link:text-names-")]


def hosts(found):
    return {token[4:] for token in found if token[:4] == "url:" and token[4] not in "./"}


@pytest.mark.parametrize("read", [in_html, in_text])
@pytest.mark.parametrize(
    "link",
    [
        f"https://eur01.safelinks.protection.outlook.com/?url={ESCAPED}&data=1",
        f"https://eur01.safelinks.protection.outlook.com/?data=1&amp;url={ESCAPED}",
        f"https://usg01.safelinks.protection.office365.us/?url={ESCAPED}",
        f"https://dod.safelinks.protection.apps.mil/?url={ESCAPED}",
        f"https://statics.teams.cdn.office.net/evergreen-assets/safelinks/1/atp-safelinks.html?url={ESCAPED}",
        "https://a.safelinks.protection.outlook.com/?url=https://google.com/url%3Fq%3Dhttp://shop.example",
        f"https://linkprotect.cudasvc.com/url?a={ESCAPED}",
        "https://protect-eu.mimecast.com/s/abc?domain=shop.example",
        f"https://urldefense.proofpoint.com/v1/url?u={ESCAPED}&k=1",
        "https://urldefense.proofpoint.com/v2/url?u=https-3A__shop.example_x&d=1",
        "https://urldefense.com/v3/__https://shop.example/x__;!!abc$",
        "https://urldefense.com/v3/__https:/shop.example*top__;Iw!!abc$",
        "https://UrlDefense.com/v3/__https://shop.example*top__;Iw!!abc$",
        "https://urldefense.com/v3/__https://shop.example__;!!abc$@good.example/__;",
        "https://urldefense.com/v3/__https://shop.example/a*20link-that-was-cut",
        "https://urldefense.us/v3/__https://a.safelinks.protection.outlook.com/?url=http*3A*2F*2Fshop.example__;JSUl!!a$",
        f"https://www.google.co.uk/url?sa=t&q={ESCAPED}",
        f"https://www.google.com/url?q=cheap+pills&url={ESCAPED}",
        f"https://www.google.com/url?q={ESCAPED}#&url=http://good.example",
        f"https://www.google.com/url?%71={ESCAPED}",
        f"HTTPS://WWW.GOOGLE.COM/URL?Q={ESCAPED}",
        f"https://www.google.com\\url?q={ESCAPED}",
        f"https://www.google.com/x/%2E./url?q={ESCAPED}",
        "https://google.com/amp/s/shop.example/x",
        "https://google.com/amp/s/good.example/../shop.example",
        "https://google.com/amp/shop.example//../good.example",
        "https://www.google.com/url?q=a1&sa=t&url=amp%2Fs%2Fshop.example",
        "https://www.google.com/url?q=/x/../AMP/shop.example",
        "https://www.google.com/url?q=http://shop.example/?url=http://good.example",
    ],
)
def test_the_host_inside_a_link(link, read):
    assert hosts(read(link)) == {"shop.example"}


@pytest.mark.parametrize("read", [in_html, in_text])
def test_proofpoint_counts_what_it_takes_out_in_bytes(read):
    assert hosts(read("https://urldefense.com/v3/__https://b**Acher.example*top__;w7wj!!a$")) == {
        "xn--bcher-kva.example"
    }


@pytest.mark.parametrize("read", [in_html, in_text])
def test_a_link_that_went_back_and_forth_reads_as_it_first_did(read):
    chance = random.Random(0)
    for _ in range(100):
        first = chance.choice(
            ["https://Shop.example#Top", "http://bücher.example/A%20b", f"http://a.example/{'я' * 40}/z"]
        )
        link, wrappers = first, chance.choices([proofpoint, safe_links, google], k=chance.randint(1, 8))
        for wrap in wrappers:
            link = wrap(link)
        found = read(link)
        assert {each for each in found if each[:4] == "url:"} == {each for each in read(first) if each[:4] == "url:"}
        assert ("link:redirected" in found) == (google in wrappers)


@pytest.mark.parametrize(
    "link",
    [
        f"https://google.evil.example/url?q={ESCAPED}",
        f"https://google.co.com/url?q={ESCAPED}",
        f"https://www.google.com/search?q={ESCAPED}",
        "https://www.google.com/amp/shop.example/../../search",
        f"https://safelinks.protection.outlook.com.evil.example/?url={ESCAPED}",
    ],
)
def test_what_only_looks_like_a_redirector(link):
    assert "shop.example" not in hosts(in_html(link))


def test_a_link_in_other_letter_case_hides_no_other():
    real = "https://urldefense.com/v3/__https://shop.example*@good.example__;Lw!!a$"
    assert "shop.example" in hosts(in_text(f"{real} {real.lower()}"))


@pytest.mark.parametrize("wrap", [proofpoint, safe_links, google, lambda link: proofpoint(safe_links(link))])
def test_a_rewritten_link_as_a_links_text_names_the_host_inside_it(wrap):
    shop, bank = wrap("https://shop.example/" + "long" * 60), wrap("https://bank.example/")
    for target in (shop, safe_links(shop), "https://shop.example"):
        assert said_of_text(target, shop) == ["its"]
        assert said_of_text(target, bank) == ["another"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("here [eur01.safelinks.protection.outlook.com]", []),
        ("https://eur01.safelinks.protection.outlook.com/?url=https%3A%2F%2Fsh...", []),
        *[(text, ["another"]) for text in ("outlook.com", "www.google.com", "https://google.com/a", "mimecast.com")],
        ("google.com https://shop.example", ["another"]),
    ],
)
def test_a_gateways_name_tells_nothing_but_its_owners_does(text, expected):
    assert said_of_text(safe_links(google("https://shop.example")), text) == expected


def test_a_damaged_link_still_has_a_host():
    chance = random.Random(0)
    starts = ["https://urldefense.com/v3/__", "https://urldefense.com/v2/", "https://google.com/", "//google.com/amp/"]
    pieces = [*"*/\\.%?&=#[!A_é\ud800", "**", "__;", "JSUl", "w7", "http://", "url?q=", "amp/", "%2e", *starts]
    for _ in range(3000):
        assert urls.destination(chance.choice(starts) + "".join(chance.choices(pieces, k=chance.randrange(12)))).host
