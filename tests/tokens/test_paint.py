"""Text that shows only by a style that is easily overlooked. Chromium's pixels confirm each case."""

from urllib.parse import quote

import pytest

from spamnb.tokens.html import read
from tests.support.browser import chromium

WHITE, CELL = "<p style='color:#fff'>walrus", "<tr><td style='color:#fff'>walrus"
BLACK = "<body style='background:#000'><p>walrus"
DARK = [
    *("<meta name=color-scheme content='light dark'>", "<meta name=Color-Scheme content=DARK>"),
    *("<style>:root{color-scheme:light dark}</style>", "<html style='color-scheme:dark;background:transparent'>"),
    "<style>@media (prefers-color-scheme:dark){html{color-scheme:dark}}</style>",
]
LIGHT = ["", "<meta name=color-scheme content='light only'>", "<style>:root{color-scheme:light}</style>"]
SEEN = [
    *(scheme + page for scheme in DARK for page in (WHITE, BLACK)),
    *(f"<table>{column}{CELL}" for column in ("<col bgcolor=#000>", "<colgroup style='background:navy'><col>")),
    f"<style>.k{{background:#000}}</style><table><col class=k><tr><td><table>{CELL}",
    *(
        f"<style>{selector}{{color:#000}}</style>{WHITE}"
        for selector in ("p::first-line", "P:FIRST-LINE", "::first-line", "b, body > ::first-line")
    ),
    "<style>p::first-line{font-size:16px}</style><p style='font-size:0!important'>walrus",
    "<style>#i{color:#fff!important} p::first-line{background:#000}</style><p id=i>walrus",
    "<style>p::first-line{color:#fff}</style><p>hello<br>walrus",
    *(
        f"<p style='font-size:1px;transform-origin:0 0;--k:16;{enlarging}'>walrus"
        for enlarging in (
            *("transform:scale(16) rotate(1deg)", "transform:matrix(16,0,0,16,0,0)", "transform:scale3d(16,16,1)"),
            *("transform:scale(1600%)", "scale:16", "-webkit-transform:scale(16)", "zoom:calc(16)", "zoom:var(--k)"),
        )
    ),
    *(
        f"<div style='perspective:100px;perspective-origin:0 0'><p style='font-size:1px;margin:0;{nearer}'>walrus"
        for nearer in ("transform:translateZ(94px)", "-webkit-transform:translate3d(0,0,94px)", "translate:0 0 94px")
    ),
    "<body style='-webkit-perspective:99px;perspective-origin:0 0'><p style='font-size:1px;translate:0 0 93px'>walrus",
    *(
        f"<style>*{{margin:0;transform-origin:0 0}}</style><div style='{name}:{value}'>"
        f"<div style='{name}:inherit'><p style='font-size:1px;{name}:inherit'>walrus"
        for name, value in (("zoom", "2.5"), ("scale", "2.5"), ("transform", "scale(2.5)"))
    ),
    *(
        f"<style>{large}</style><p style='margin:0'><b style='font-size:10%'>walrus"
        for large in ("p::first-line{font-size:99px}", "p{font-size:calc(99px)}", "p{--k:99px;font:var(--k) serif}")
    ),
    *(
        f"<p style='margin:0;font-size:{large}'><b style='font-size:10%;display:block'>walrus"
        for large in ("6lh", "6rlh", "9cap", "7ic", "50cqw")
    ),
    "<style>@media (max-width:600px){p{font-size:99px}}</style><p style='margin:0'><b style='font-size:.1em'>walrus",
    "<style>html{font-size:17px;zoom:16} *{margin:0}</style><p style='font-size:1px'>walrus",
    "<style>html{font-size:160px;zoom:0}</style><p style='font-size:.1rem'>walrus",
    "<p style='font-size:.15px;margin:0;zoom:100;scale:1'>walrus",
    "<style>p::first-line{zoom:1}</style><p style='font-size:.15px;margin:0;zoom:100'>walrus",
    *(
        f"<style>html{{font-size:{root}}}</style><p style='font-size:.14rem;margin:0'>walrus"
        for root in ("calc(100vw/2)", "100px} @media (max-width:600px){html{font-size:80px}")
    ),
]
UNSEEN = [
    *(scheme + page for scheme in LIGHT for page in (WHITE, BLACK)),
    *(f"{scheme}<body style='background:#fff'>{WHITE}" for scheme in DARK),
    *(f"{scheme}<p style='color:transparent'>walrus" for scheme in DARK),
    "<body style='background:#fff'><p style='color:#fff;color-scheme:light dark'>walrus",
    "<style>p::first-line{display:block;opacity:1}</style><p style='opacity:0'>walrus",
    *(f"<table><col width=99>{CELL}", f"<table><col bgcolor=#000><tr><td>hello</table>{WHITE}"),
    "<table><col bgcolor=#000><tr><td style='font-size:0'>walrus",
    *(
        f"<style>{rule}</style>{WHITE}"
        for rule in ("p::first-line{font-weight:bold}", "h1::first-line{color:#000}", "p:hover::first-line{color:#000}")
    ),
]


@pytest.mark.parametrize("page", SEEN + UNSEEN)
def test_text_is_read_if_it_can_be_made_out(page):
    assert ("walrus" in read("<!doctype html>" + page).text) == (page in SEEN)


def test_chromium_agrees():
    with chromium() as browser:
        tab = browser.new_page(viewport={"width": 200, "height": 100}, color_scheme="dark")

        def picture(page):
            tab.goto("data:text/html," + quote("<!doctype html>" + page))  # about:blank would be dark by itself
            return tab.screenshot()

        assert [page for page in SEEN + UNSEEN if picture(page) != picture(page.replace("walrus", "surlaw"))] == SEEN
