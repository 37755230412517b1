"""Style sheets, read as a browser reads them however they are spelt."""

import random

import pytest

from spamnb.tokens.html import read
from tests.support.browser import chromium

BODY = '<div id=w><p class="a b" id=i title="a;b" lang="],{">walrus</p></div>'
# In each of these, {} stands for a block.
REACH = [
    *('[title="a;b"]{}', r"[title=a\;b]{}", "[lang='],{']{}", ':not([x="::"]){}', "p:nth-child(2n + 1){}"),
    *(r'b{content:"\""}p{}', "b{background:url(/*)}p{}/**/", "b{background:url(a'b)}p{}", "b{x:(})}p{}"),
    *('@import "a;b";p{}', "/* } */ p /* , */ {}", "<!-- p{} -->", "@media/**/all{p{}}"),
    *("p:not(:hover){}", ":is(p,b:hover){}", ":is(b,:not(i)),x{}", "p,b::before{}"),
    *("b,/**/p{}", "div>/**/p{}", "<!--/**/p{}", "/* @namespace */p{}", "p,b::placeholder{}"),
    *(r"@m\65 dia all{p{}}", r"b{background:u\rl(/*)}p{}/**/"),
]
MISS = [
    *('[x="; p, .y"]{}', '[x="],p,["]{}', r".x\,p{}", r".x\;p{}", "b:is(:not(i),p,i){}"),
    *(r'b{content:"\"}p{}b{"}', "b{background:url(}p{})}", "b{x:(}p{})}", "b{x:[}p{}]}"),
    *(r"v\:*{}", ":-moz-placeholder{}", ":host{}", "}p[absent]{}"),
]
ARE_VOID = [
    *("p,{}", "p,:unknown{}", "p,::unknown{}", "p,1a{}", "p,[a=1]{}", "p,x|b{}", "p,-->b{}", "p\xa0{}", "di/**/v{}"),
    *("}p{}", "b{top:0};p{}", r"<!-\-p{}", "{p{}}", "@media all{<!--p{}}", '@namespace "x";p{}'),
    *("@media ,{p{}}", "@media only{p{}}", "@media screen and all{p{}}", "@media (min-width:1 px){p{}}"),
]
MAY_REACH = [
    *("p{&{}}", "div{& p{}}", "p{@media all{}}", "@scope (div){p{}}"),
    *("p:not(:has(b)){}", "p:defined{}", "p/**/.a{}", "p" + ":not(b)" * 60 + "{}"),
]


def is_seen(sheet):
    return "walrus" in read(f"<style>{sheet}</style>{BODY}").text


def hiding(rule):
    return rule.replace("{}", "{display:none}")


def showing(rule):
    return "*{visibility:hidden}" + rule.replace("{}", "{visibility:visible}")


@pytest.mark.parametrize("rule", REACH)
def test_a_rule_that_reaches_the_text_hides_and_shows_it(rule):
    assert (is_seen(hiding(rule)), is_seen(showing(rule))) == (False, True)


@pytest.mark.parametrize("rule", MISS)
def test_what_only_looks_like_a_rule_does_nothing(rule):
    assert (is_seen(hiding(rule)), is_seen(showing(rule))) == (True, False)


@pytest.mark.parametrize("rule", ARE_VOID)
def test_a_rule_that_browsers_refuse_hides_nothing(rule):
    assert is_seen(hiding(rule))


@pytest.mark.parametrize("rule", MAY_REACH)
def test_a_rule_that_we_cannot_follow_may_show_but_not_hide(rule):
    assert (is_seen(hiding(rule)), is_seen(showing(rule))) == (True, True)


@pytest.mark.parametrize(
    "sheet",
    [
        "p{display:block}:where(#i){display:none}",
        ":is(.a,.b,.c){display:none}.a{display:block}",
        "p:nth-child(1 of #i){display:block}.a.b{display:none}",
        "@layer x{p{display:block!important}}#i{display:none!important}",
        "p{display:none}p{display:block;b{top:0}}",
        "p{dis/**/play:none}",
    ],
)
def test_the_rule_that_shows_wins(sheet):
    assert is_seen(sheet)


@pytest.mark.parametrize("rule", ["@layer x{p{}}", "}p{}", "p:has(b){}", "@media (max-width:600px){#i{}}"])
@pytest.mark.parametrize(
    ("outer", "own", "doubted"),
    [
        ("font-size:0", "font-size:16px", "font-size:inherit"),
        ("font-size:0", "font-size:16px", "font-size:100%"),
        ("visibility:hidden", "visibility:visible", "visibility:inherit"),
        ("color:#fff", "text-shadow:0 0 1px #000", "text-shadow:none"),
        ("top:0", "height:0;overflow:hidden;min-height:2em", "min-height:0"),
    ],
)
def test_a_rule_in_doubt_does_not_undo_what_shows(rule, outer, own, doubted):
    assert is_seen(f"#w{{{outer}}}.a{{{own}}}" + rule.replace("{}", f"{{{doubted}}}"))


def test_a_rule_that_we_cannot_follow_splits_no_word():
    assert read("<style>:has(x){display:block}</style>wal<b>r</b>us").text == "walrus"


NOISE = [*"\"'\\()[]{};,&:!1-.#|@ \n\xa0", "/*", "*/", "/**/", "url(", "<!--", "-->", "@media ", "\\\n"]
IS_VISIBLE = """pages => pages.map(page => {
    document.body.innerHTML = page;
    return document.querySelector("p").checkVisibility({visibilityProperty: true});
})"""


def damaged_sheet(chance):
    sheet = "".join(chance.choice([hiding, showing])(rule) for rule in chance.choices(REACH + MISS, k=2))
    for _ in range(chance.randrange(3)):
        at = chance.randrange(len(sheet))
        sheet = sheet[:at] + chance.choice(NOISE) + sheet[at:]
    return sheet


def test_no_text_that_chromium_shows_is_dropped():
    chance = random.Random(0)
    hidden = [sheet for sheet in (damaged_sheet(chance) for _ in range(3000)) if not is_seen(sheet)]
    with chromium() as browser:
        shown = browser.new_page().evaluate(IS_VISIBLE, [f"<style>{sheet}</style>{BODY}" for sheet in hidden])
    assert len(hidden) > 1000
    assert [sheet for sheet, is_shown in zip(hidden, shown, strict=True) if is_shown] == []
