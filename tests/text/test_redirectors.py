from urllib.parse import quote

import pytest

from spamnb.text import urls
from tests.support.mail import html, message, tokens

ESCAPED = "https%3A%2F%2Fshop.example%2Fx"
SAFE_LINK = "https://eur01.safelinks.protection.outlook.com/?url={}&data=1"
REWRITTEN = [
    SAFE_LINK.format(ESCAPED),
    SAFE_LINK.format(quote(SAFE_LINK.format(ESCAPED), safe="")),
    f"https://linkprotect.cudasvc.com/url?a={ESCAPED}&c=E,1",
    "https://urldefense.proofpoint.com/v2/url?u=https-3A__shop.example_x&d=DwM",
    "https://urldefense.com/v3/__https://shop.example/x__;!!abc$",
    "https://protect-eu.mimecast.com/s/AbC?domain=shop.example",
]
REDIRECTED = [f"https://www.google.com/url?q={ESCAPED}&sa=D", "https://google.co.uk/amp/s/shop.example/x"]


@pytest.mark.parametrize("link", REWRITTEN + REDIRECTED)
@pytest.mark.parametrize("write", [lambda link: html(f'<a href="{link}">go</a>'), lambda link: message(f"See {link}.")])
def test_a_link_counts_as_the_one_inside_it(link, write):
    found = tokens(write(link))
    assert {token for token in found if token[:4] == "url:" and token[4] not in "./"} == {"url:shop.example"}
    assert ("link:redirected" in found) == (link in REDIRECTED)


@pytest.mark.parametrize(
    "link",
    [
        f"https://safelinks.protection.outlook.com.evil.example/?url={ESCAPED}",
        f"https://www.google.com/search?q={ESCAPED}",
        "https://eur01.safelinks.protection.outlook.com/?url=",
    ],
)
def test_what_only_looks_like_a_redirector(link):
    assert urls.destination(link).host == link.split("/")[2]


@pytest.mark.parametrize("link", REWRITTEN)
def test_a_rewritten_link_as_a_links_text_names_the_host_inside_it(link):
    assert "link:text-names-its-host" in tokens(html(f'<a href="https://shop.example">{link}</a>'))
