import random

import pytest

from spamnb.tokens import css, visibility
from spamnb.tokens.html import read
from tests.support.mail import html, tokens

HIDE = "<style>.a{display:none}</style>"
SEEN = {
    "more specific": "<style>div .a{display:block} .a{display:none}</style><div><p class=a>walrus",
    "id over classes": "<style>#i{display:block} p.a.b{display:none}</style><p id=i class='a b'>walrus",
    "later": "<style>.a{display:none} .b{display:block}</style><p class='b a'>walrus",
    "important": "<style>.a{display:block!important}</style><p class=a style='display:none'>walrus",
    "inline": HIDE + "<p class=a style='display:block'>walrus",
    "over the hidden attribute": "<style>p{display:block}</style><p hidden>walrus",
    "not a child": "<style>div > .a{display:none}</style><div><b><p class=a>walrus",
    "for print": "<style media=print>p{opacity:0}</style><style>@media print{.a{opacity:0}}</style><p class=a>walrus",
    "on a desk": "<style>@media (max-width:600px){.a{display:none}}</style><p class=a>walrus",
    "on a phone": HIDE + "<style>@media only screen and (max-width:30em){.a{display:block}}</style><p class=a>walrus",
    "smaller on a phone": "<style>@media (max-width:30em){p{font-size:20%}}</style><b style='font-size:90%'><p>walrus",
    "sized on a phone": "<style>p{font-size:0}@media (max-width:30em){p{font-size:90%}}</style><p>walrus",
    "a pseudo-class in capitals": "<style>p:HAS(b){display:none}</style><p><b>walrus",
    "a description outside a drawing": "<desc>walrus</desc>",
    "beside an escaped block": r"shop<span style='d\69splay:block'>walrus</span>",
    "in the dark": "<style>@media (prefers-color-scheme:dark){.a{display:none}}</style><p class=a>walrus",
    "until hovered": "<style>.a:hover,.a::before{display:none}</style><p class=a>walrus",
    "keyframes": "<style>@keyframes k{p{opacity:0}}</style><p>walrus",
    "in a comment": f"<!--[if mso]>{HIDE}<![endif]--><style>/* .a{{display:none}} */</style><p class=a>walrus",
    "in a later comment": "<style>b{top:0} /* b{top:0} p{display:none} */</style><p>walrus",
    "in a string": "<style>b{content:'}.a{display:none}'}</style><p class=a>walrus",
    "outside Outlook": "<!--[if !mso]><!--><p>walrus<!--<![endif]-->",
    "unreadable selector": "<style>.a:::x,,{display:none}</style><p class=a>walrus",
    "background by rule": "<style>.w td{background:#000}</style><table class=w><tr><td style='color:#fff'>walrus",
    "over a picture": "<p style='color:#fff;background:#fff url(x.png)'>walrus",
    "gradient text": "<p style='color:transparent;background-clip:text'>walrus",
    **{
        f"inside {effect}": f"<div style='{effect}'><p><b style='color:#fff'>walrus"
        for effect in (
            *("text-shadow:0 0 2px #000", "-webkit-text-stroke-width:1px;-webkit-text-stroke-color:#000"),
            *("-webkit-text-fill-color:#000", "filter:invert(1)", "-webkit-filter:invert(1)"),
        )
    },
    "inside gradient text": "<h1 style='background:linear-gradient(red,blue);background-clip:text'>"
    "<span style='color:transparent'>walrus",
    "gradient text by the shorthand": "<h1 style='background:linear-gradient(red,blue) text;color:transparent'>walrus",
    "a shadow on a phone": "<style>@media (max-width:30em){p{text-shadow:0 0 2px}}</style><p style=color:#fff>walrus",
    "a share of a large bare number": "<div style='font-size:99'><p style='font-size:10%'>walrus",
    "in a large root's rem": "<style>html{font-size:100px} p{font-size:.14rem}</style><p>walrus",
    **{
        f"a share of the size that stands before {size}": f"<div style='font-size:200px'><div style='font-size:{size}'>"
        "<p style='font-size:10%'>walrus"
        for size in ("12pts", "-1lh", "-1px", "huge", "revert")
    },
    **{
        f"in the rem that stands before {size}": f"<!doctype html><html style='font-size:100px;font-size:{size}'>"
        "<p style='font-size:.14rem'>walrus"
        for size in ("14", "12pts", "huge")
    },
    "in the rem of a named size": "<html style='font-size:xxx-large'><p style='font-size:.14rem'>walrus",
    **{
        f"at {size} on a phone": "<style>html{font-size:100px} p{font-size:1px}"
        f"@media (max-width:600px){{p{{font-size:{size}}}}}</style><p>walrus"
        for size in (".14rem", "14%")
    },
    "a share of a large rem": "<html style='font-size:625%'><p style='font:1rem x'><b style='font-size:9%'>walrus",
    "zoomed": "<div style='zoom:16'><p style='font-size:1px'>walrus",
    "scaled up": "<p style='font-size:1px;transform:scale(16)'>walrus",
    "in a drawing's units": "<svg viewBox='0 0 9 9'><text y=2 style='font-size:2px'>walrus",
    "font tag": "<div style='font-size:0'><font size=3>walrus",
    "font shorthand": "<p style='font-size:0;font:700 12px/0 serif'>walrus",
    "lifted on a phone": "<style>p{left:-9999px}@media (max-width:30em){p{position:absolute}}</style><p>walrus",
    "a cell has no margins": "<table><td style='margin-left:-9999px'>walrus",
    "an inline box is not scaled": "<span style='transform:scale(0);clip-path:none'>walrus",
    "not positioned": "<p style='left:-9999px'>walrus",
    "inline box": "<span style='height:0;overflow:hidden'>walrus</span>",
    "least height": "<div style='height:0;min-height:9em;overflow:hidden'>walrus",
    "child made visible": "<div style='visibility:hidden'><p style='visibility:visible'>walrus",
    "a box kept open by padding": "<div style='height:0;overflow:hidden;padding-bottom:56%'>walrus",
    "a box that flexes": "<div style='flex:1;width:0;overflow:hidden'>walrus",
    "a cell by display": "<div style='display:table-cell;height:1px;overflow:hidden'>walrus",
    "a body of no height": "<body style='height:0;overflow:hidden'>walrus",
    "a table with no doctype": "<div style='color:#fff'><table><tr><td>walrus",
    "moved onto another block": "<p style='margin-top:-50px;color:#fff'>walrus",
    "raised over a picture": "<img src=x.png style='position:absolute'><p style='position:relative;color:#fff'>walrus",
    "between the texts of a drawing": "<svg><text>shop</text><text y=20>wal<tspan>rus</tspan></text></svg>",
    "across a text tag outside a drawing": "wal<text>ru</text>s",
    "centred": "<p style='position:absolute;left:50%;margin-left:-500px'>walrus",
    "not a style sheet": "<style type=text/plain>.a{display:none}</style><p class=a>walrus",
    "nested": "<style>.absent{.a{display:none}}</style><p class=a>walrus",
    "left open": "<style>.a{display:none}.a{display:block</style><p class=a>walrus",
    "in a container": HIDE + "<style>@container (min-width:1px){.a{display:block}}</style><p class=a>walrus",
    "between blocks": "<a style='display:block'>shop</a><a style='display:block'>walrus</a>",
    "across inline boxes": "<div style='display:inline'>wal</div><div style='display:inline'>rus</div>",
    "across a space of no size": "wal<span style='font-size:0'> </span>rus",
    "a box by a prefixed name": "shop<span style='display:-webkit-flex'>walrus</span>",
    "a blank attribute": "<font color=white><font color=' '>walrus",
    "AMP once it has loaded": "<style amp4email-boilerplate>body{visibility:hidden}</style>walrus",
    "across a display that does not exist": "wal<span style='display:sideways'>ru</span>s",
    "an attribute that is no CSS colour": "<font color='rgb(255,255,255)'>walrus",
    "an attribute that is ignored": "<font color=transparent>walrus",
    "a shorthand in a later rule": "<style>p{margin-left:-9999px}.a{margin:0 auto}</style><p class=a>walrus",
    **{
        block: f"<p style='{block}'>walrus"
        for block in (
            *("color:none", "color:ffffff", "color:color()", "color:hsl(1e999 1e999% 0%) x", "font-size:1"),
            *("margin-left:-9999px;margin:0", "margin:0;margin-left:-9999px;margin:0", "margin:-9999px nonsense"),
            *("font:9px serif;font-size:0;font:9px serif", "display:none;all:revert", "color:#fff;all:initial"),
            *("position:absolute;left:-9999px;inset:0", "height:0;overflow:hidden;block-size:auto", "opacity:0px"),
            *("opacity:0;animation:fade-in 1s forwards", "color:#fff;box-shadow:inset 0 0 0 99px #000"),
            *(
                "color:#fff;mix-blend-mode:difference",
                "color:#fff;margin:-50px 0 0",
                "margin:0 -9999px;padding:0 9999px",
            ),
            *("color:hwb(0,100%,0%)", "color:rgb(none,none,none,0)", "color:hsl(0,0,100)"),
            *("font:1px", "font:0/0 a.", "font:boldest 0 a", "font-size:0x", "font-size:\u0660", "opacity:\u0660"),
            *("height:0%;overflow:hidden", "height:-5px;overflow:hidden", "display:contents;opacity:0"),
            *("display:contents;background:#000", "display:inline-block;margin-top:-9999px"),
            *("color:hsl(0 -100% 50%);background:#0ff", "clip-path:inset(50%);-webkit-animation:k 1ms forwards"),
        )
    },
    **{size: f"<p style='font-size:{size}'>walrus" for size in ("0.18in", "0.5cm", "1pc", "2vw", "calc(1px*14)")},
}
UNSEEN = {
    "tiny in the usual rem": "<style>html{font-size:100%} .a{font-size:.14rem}</style><p class=a>walrus",
    "tiny under a slightly larger root": "<style>html{font-size:17px}</style><p style='font-size:1px'>walrus",
    **{
        f"tiny at {size}": f"<p style='{size};font-size:1px'>walrus"
        for size in ("zoom:1.0", "zoom:.5", "zoom:initial", "zoom:200%", "transform:scale(1)", "transform:rotate(1deg)")
    },
    "tiny in a layer": "<body style='-webkit-transform:translateZ(0);scale:1 1'><p style='font-size:1px'>walrus",
    **{
        f"tiny with perspective:{flat}": f"<body style='perspective:{flat}'><p style='font-size:1px'>walrus"
        for flat in ("none", "initial", "unset", "revert")
    },
    **{
        f"tiny under a root font of {size}": f"<html style='font-size:{size}'><p style='font-size:1px'>walrus"
        for size in ("14", "12pts", "-1lh", "100px", "625%", "calc(100vw/2)")
    },
    "of no share of a font in doubt": "<p style='font-size:calc(99px)'><b style='font-size:0%'>walrus",
    "of no size at any zoom": "<p style='zoom:16;font-size:0'>walrus",
    "more specific": "<style>div .a{display:none} .a{display:block}</style><div><p class=a>walrus",
    "important": "<style>.a{display:none!important}</style><p class=a style='display:block'>walrus",
    "sibling": "<style>i + p, [data-x='a,b']{display:none}</style><i></i><p>walrus</p><b data-x='a,b'>walrus",
    "on every screen": "<style>@media screen and (min-width:1px){body .a{display:none}}</style><p class=a>walrus",
    "shown on none": HIDE + "<style>@media (max-width:1px){.a{display:block}}</style><p class=a>walrus",
    "between the marks of an HTML comment": "<style><!-- .a{display:none} --></style><p class=a>walrus",
    "not print": "<style media='not print'>.a{font-size:0}</style><p class=a>walrus",
    "escaped class": r"<style>.\61 b,.c\:d{display:none}</style><p class=ab>walrus<p class=c:d>walrus",
    "without a class that nothing has": "<style>p.a:not(.absent){display:none}</style><p class=a>walrus",
    "one of two classes": "<style>:is(.absent,.a){display:none}</style><p class=a>walrus",
    "a dot in an attribute": "<style>[title='x.y'] .a{display:none}</style><div title=x.y><p class=a>walrus",
    "capitals": "<style>#Top>.Aside{display:none}</style><div id=Top><p class=Aside>walrus",
    "escaped": r"<p style='d\69splay:none'>walrus",
    "same colours": "<style>p{background:#123}</style><p style='color:rgb(17,34,51)'>walrus",
    "clipped": "<p style='position:absolute;clip:rect(0,0,0,0)'>walrus",
    "tiny": "<div style='font-size:1mm'><p style='font-size:50%'>walrus",
    "in a template": "<template><p>walrus</p></template>",
    "pasted from a browser": "<div style='-webkit-text-stroke-width:0px;text-shadow:none'><p style='color:#fff'>walrus",
    "beside a shadow": "<b style='text-shadow:0 0 2px #000'></b><p style='color:#fff'>walrus",
    **{
        f"inside {style}": f"<div style='{style}'><p style='color:#fff'>walrus"
        for style in ("filter:initial", "text-shadow:unset", "background-clip:content-box", "-webkit-text-stroke:0 red")
    },
    "no shadow on a phone": "<style>@media (max-width:30em){*{text-shadow:none}}</style><p style=color:#fff>walrus",
    "grey on grey": "<p style='background:#c9c9c9;color:#c2c2c2'>walrus",
    "an inherited font": "<div style='font-size:0'><p style='font:inherit'>walrus",
    "halved until tiny": "<div style='font-size:50%'>" * 3 + "walrus",
    "the description of a drawing": "<svg><desc>walrus</desc></svg>",
    "a class beyond letters": "<style>.a★b{display:none}</style><p class=a★b>walrus",
    "among many unused rules": "<style>" + ".x b,#y{color:#fff}" * 3000 + "</style><p hidden>walrus" + "<p>" * 3000,
    "in a frame": "<iframe>walrus</iframe>",
    "clipped one way": "<p style='height:0;overflow-y:hidden'>walrus",
    "above the page": "<p style='margin-top:-9999px'>walrus",
    "scaled away": "<p style='transform:scale(0)'>walrus",
    "raised with its own paper": "<p style='position:relative;color:#fff;background:#fff'>walrus",
    "red on red": "<p style='color:red;background:#f00 none'>walrus",
    "a query over two lines": "<style>@media screen and\n(min-width:1px){.a{display:none}}</style><p class=a>walrus",
    "among many tags": "<p hidden>walrus</p>" + "<br>" * 5000,
    "for Outlook alone": "<!--[if mso]><p>walrus here</p><![endif]-->",
    "an attribute without its hash": "<table bgcolor=123456><td><font color=#123456>walrus",
    **{
        block: f"<p style='{block}'>walrus"
        for block in (
            *("color:hsl(0,0%,100%)", "color:rgb(100%,100%,99%)", "color:rgb(999 999 999)", "color:rgb(0 0 0 / 0%)"),
            *("color:beige;background:beige", "color:#fff;background:none", "opacity:1e-3", "opacity:2%"),
            *("margin:0;margin-left:-9999px", "margin-left:0;margin:0;margin-left:-9999px"),
            *(
                "font:normal normal 400 0px/0px Arial",
                "font:lighter 0/0 微软雅黑",
                "font:0 " + '"Font name",' * 30 + "a",
            ),
            *("font:0/0 a", 'font:bold 1px/1.5 "A b", serif', "font-size:0vw", "width:0%;overflow:hidden"),
            *("opacity:0;animation:none", "display:none;animation:fade-in 1s", "all:unset;display:none"),
        )
    },
}


@pytest.mark.parametrize("case", SEEN)
def test_seen(case):
    assert "walrus" in tokens(html(SEEN[case]))


@pytest.mark.parametrize("case", UNSEEN)
def test_unseen(case):
    found = tokens(html("<p>hello</p>" + UNSEEN[case]))
    assert "hello" in found
    assert "walrus" not in found


@pytest.mark.parametrize(
    "page",
    [
        "<p style='position:fixed;top:-100vh;left:-100vw'>walrus",
        "<p style='position:absolute;left:-100vmax'>walrus",
        "<style>.a{position:absolute;top:-150vmin}</style><p class=a>walrus",
        "<p style='margin-left:-200vw'>walrus",
        "<p style='text-indent:-999vw'>walrus",
        "<p style='font-size:0.01vw'>walrus",
        "<p style='font:.05vh serif'>walrus",
        "<p style='height:0.01vh;overflow:hidden'>walrus",
        *(f"<p style='position:fixed;top:-100{unit}'>walrus" for unit in ("dvh", "svmin", "lvb", "vi")),
    ],
)
def test_a_share_of_the_screen_can_hide_text(page):
    assert read(page).obscured == ["walrus"]


@pytest.mark.parametrize(
    "page",
    [
        "<p style='position:absolute;left:50%;margin-left:-50vw'>walrus",
        "<div style='height:100vh'></div><p style='margin-top:-100vh'>walrus",
        "<p style='position:absolute;left:-100vw;padding-left:100vw'>walrus",
        "<div style='position:absolute;left:-1000px'><p style='margin-left:100vw'>walrus",
        "<p style='font-size:0.5vw'>walrus",
        "<p style='height:5vh;overflow:hidden'>walrus",
        HIDE + "<style>@media (min-width:50vw){.a{display:block}}</style><p class=a>walrus",
    ],
)
def test_a_share_of_the_screen_that_leaves_text_in_view(page):
    assert read(page).text == "walrus"


@pytest.mark.parametrize("size", ["0lh", "0rlh", "0cqw", "0dvh", "0cap", "0ic", "0rex", "0.01svw"])
def test_a_font_of_no_size_in_a_newer_unit(size):
    assert read(f"<p style='font-size:{size}'>walrus").obscured == ["walrus"]


@pytest.mark.parametrize("size", ["0.1lh", "0.1cqw", "0.1cap", "1ric", "0furlongs"])
def test_a_font_that_is_legible_or_in_doubt(size):
    assert read(f"<p style='font-size:{size}'>walrus").text == "walrus"


MOVES = ["margin-left:{}", "padding-left:{}", "'><p style='margin:0 {}", "'><p style='padding:0 {}"]


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("length", ["100dvw", "99cap", "99lh", "100cqw", "100%", "1000", "calc(9px*999)", "var(--x)"])
def test_a_length_that_may_bring_text_back(move, length):
    assert read(f"<div style='position:absolute;left:-1000px;{move.format(length)}'>walrus").text == "walrus"


@pytest.mark.parametrize("move", MOVES)
@pytest.mark.parametrize("length", ["1dvw", "0lh", "-9cqw", "5%", "10", "auto"])
def test_a_length_that_cannot_bring_text_back(move, length):
    assert read(f"<div style='position:absolute;left:-1000px;{move.format(length)}'>walrus").obscured == ["walrus"]


@pytest.mark.parametrize(
    "transform",
    [
        *("translateX(-9999px) scale(0)", "scale(0, 0)", "scaleY(0)", "scale(1,0.0)", "SCALEX( 0 )scale(9)"),
        *("translateX(-9999px)", "translateY(-99em)", "translate(0, -9999px)", "translate(-200vw)"),
    ],
)
def test_a_transform_can_hide_text(transform):
    assert read(f"<p style='transform:{transform}'>walrus").hidden == ["walrus"]


@pytest.mark.parametrize(
    "page",
    [
        *(
            f"<p style='transform:{transform}'>walrus"
            for transform in (
                *("scale(0.9)", "translate(0, 0)", "translateX(-9999px) translateX(9999px)", "translateX(-9999)"),
                *("scale(0px)", "scale(0,)", "scale(0,0,0)", "scaleX(0,0)", "scale(0) nonsense", "scale(0), scale(0)"),
                *("scale(0) translate(1)", "scale(0)" * 25 + "x", "translateX(-9999px);margin-left:9999px"),
            )
        ),
        "<span style='transform:translateX(-9999px)'>walrus",
        "<div style='transform:translateX(-9999px)'><p style='transform:translateX(9999px)'>walrus",
        "<style>@media (max-width:30em){p{transform:scaleY(0)}}</style><p>walrus",
    ],
)
def test_a_transform_that_leaves_text_in_view(page):
    assert read(page).text == "walrus"


DECLARATIONS = [
    *("display:none", "display:block", "DISPLAY : NONE", "visibility:hidden", "visibility:visible", "opacity:.01"),
    *(f"{name}:{value}" for name in ("color", "background") for value in ("#fff", "#000", "#c3c3c3", "#c9c9c9", "red")),
    *("color:transparent", "background-color:#111", "font-size:0", "font-size:4px", "font-size:60%", "font-size:2em"),
    *("font:1px serif", "overflow:hidden", "overflow-y:clip", "height:0", "max-width:0", "position:absolute"),
    *("left:-999px", "text-indent:-99em", "clip:rect(0,0,0,0)", "transform:scale(0)", "content:'a;b'", "/* ; */"),
    *("margin:0", "margin:0 -99em", "inset:-999px", "all:unset", "animation:k", "color:hsl(0 0% 99%)"),
    *("margin-left:999px", "padding-left:99em", "position:relative", "top:-100vh", "margin-left:-200vw"),
    *("transform:translateX(-999px)", "transform:translate(9px) scaleY(0)"),
]


def synthetic_page(chance):
    def block():
        return ";".join(each + chance.choice(["", "", "!important"]) for each in chance.sample(DECLARATIONS, 2))

    def tag(number):
        attribute = chance.choice([f'style="{block()}"', "class=a", "class='B c'", "id=i", "bgcolor=#000", ""])
        return f"<{chance.choice(['div', 'span', 'table><td'])} {attribute}>w{number}" + chance.choice(["", "</div>"])

    selectors = chance.choices([".a", "div .B", "span.c", "#i > *", "td, .a + div", "[id]", "div:not(.a)"], k=3)
    return f"<style>{''.join(f'{each}{{{block()}}}' for each in selectors)}</style>{''.join(map(tag, range(6)))}"


def test_the_search_for_threats_misses_nothing(monkeypatch):
    chance = random.Random(0)
    pages = [synthetic_page(chance) for _ in range(1000)]
    searched = list(map(read, pages))
    assert 200 < sum(bool(page.hidden) for page in searched) < 900
    monkeypatch.setattr(css, "threats", lambda _: set(visibility.THREAT_OF_PROPERTY.values()))
    for page, found in zip(pages, searched, strict=True):
        assert found == read(page), page


@pytest.mark.parametrize(
    "page",
    [
        "<div><template shadowrootmode=open>walrus</template>",
        "<div><template hidden shadowrootmode=CLOSED>walrus</template>",
        "<style>p{visibility:hidden}</style><div><template shadowrootmode=open><p>walrus</template>",
        "<div><template shadowrootmode=open><style>p{top:0}</style><p><template shadowrootmode=open>walrus",
    ],
)
def test_the_text_of_a_shadow_root_is_read_but_is_not_taken_to_be_shown(page):
    assert (read(page).text, read(page).obscured) == ("", ["walrus"])
