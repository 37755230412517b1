"""Blocks of declarations, read as a browser reads them however they are spelt."""

import random
from html import escape

import pytest

from spamnb.tokens.html import read
from tests.support.browser import chromium

SHOW = [
    *(r"display:block!\69mportant;display:none", r"opacity:1!IMPO\RTANT;opacity:0"),
    *(r"transform:scale(0);display:\inline", r"opacity:0;display:\000063ontents", r"opacity:0\65-1", r"opacity:\30"),
    *(r"opacity:0\65+1", r"disp\6\63 ay:none", r"display:\ none", r"display:\110000", r"x:\31 \url(a');display:none;'"),
    *("display:none;x:url(/*);display:block", "display:none;x:url(a');display:block", "x:url(a;display:none;b)"),
    *(r"display:none;x:u\rl(/*);display:block", r"display:none;x:\55RL({);display:block"),
    *("x:url(a');y:';display:none;'", 'x:";display:none;"', "x:(;display:none;)"),
    *(r"x:\31 url(a');display:none;'", "display:none;x:'\n;display:block", "display:none;x:url('\n);display:block"),
    *("display:none;@x{}display:block", "display:none;@x{y{}}@z{}display:block", "@x{;display:none;}"),
]
HIDE = [
    *(r"display:n\6f ne", r"visibility:\HID\64 EN", r"display:none!\important;display:block"),
    *("x:url(/*);display:none", "x:url(a');display:none", r"x:\75rl(a');display:none", "@x{}display:none"),
]
LEAVE_IN_VIEW = [
    *(r"height:0;overfl\ow:hidden;padding:20px", r"margin-left:-9999px;padding\-left:9999p\x"),
    *(r"margin-left:-9999px;display:table\2d cell", r"margin-left:\-9999px"),
    *("font:0/0\va", "font:0/0 a\vb", "background:blac\N{KELVIN SIGN}"),
]


def inline(block):
    return f'<p style="{escape(block)}">walrus</p>'


def in_a_sheet(block):
    return f"<style>p{{{block}}}</style><p>walrus</p>"


@pytest.mark.parametrize("page", [inline, in_a_sheet])
@pytest.mark.parametrize("block", SHOW + LEAVE_IN_VIEW)
def test_seen(block, page):
    assert read(page(block)).text == "walrus"


@pytest.mark.parametrize("block", HIDE)
def test_unseen(block):
    assert read(inline(block)).hidden == ["walrus"]


@pytest.mark.parametrize(
    "block", ["@x{}y:{}display:none", "@ {}display:none", "x{}display:none", "opacity:0;@x}{}opacity:1"]
)
def test_only_an_at_rule_ends_at_its_brace(block):
    assert read(inline(block)).text == "walrus"


NOISE = [*"\"'\\()[]{};:!1-@ \n\v\xa0", "/*", "*/", "/**/", "url(", "\\\n", "@x{}"]
IS_VISIBLE = """pages => pages.map(page => {
    document.body.innerHTML = page;
    const text = document.querySelector("p");
    const style = getComputedStyle(text);
    if (style.display == "contents") return true;
    const isFlat = style.display != "inline" && style.transform != "none" && !text.getBoundingClientRect().width;
    return text.checkVisibility({visibilityProperty: true, opacityProperty: true}) && !isFlat;
})"""


def damaged_block(chance):
    block = chance.choice(SHOW + HIDE)
    for _ in range(chance.randrange(3)):
        at = chance.randrange(len(block))
        block = (
            block[:at] + chance.choice([chance.choice(NOISE) + block[at], f"\\{ord(block[at]):x} "]) + block[at + 1 :]
        )
    return block


@pytest.mark.parametrize("page", [inline, in_a_sheet])
def test_no_text_that_chromium_shows_is_dropped(page):
    chance = random.Random(0)
    hidden = [each for each in (page(damaged_block(chance)) for _ in range(3000)) if not read(each).text]
    with chromium() as browser:
        shown = browser.new_page().evaluate(IS_VISIBLE, hidden)
    assert len(hidden) > 400
    assert [each for each, is_shown in zip(hidden, shown, strict=True) if is_shown] == []
