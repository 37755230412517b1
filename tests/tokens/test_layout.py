"""What tags and boxes leave on the screen. Chromium confirms each right value."""

import pytest

from spamnb.message.canonical import Message
from spamnb.tokens import tokenizer
from spamnb.tokens.html import read
from tests.support.browser import chromium

SHUT, OFF, INDENT = "height:0;overflow:hidden", "margin-left:-9999px", "text-indent:-9999px"
FLAT = "transform:scale(0)"
RESTYLABLE = ("script", "style", "title", "noframes", "datalist", "rp")
INLINE = [
    *(f"display:{value}" for value in ("inline", "inline flow", "flow inline", "initial", "unset", "math")),
    *(f"display:{value}" for value in ("ruby", "inline ruby", "ruby inline", "ruby-text")),
    *("display:inline list-item", "all:unset"),
]
INLINE_IN_DOUBT = ["display:var(--unset)", "display:inline;display:x", "display:inline;display:blockx"]
BOXLESS = ["display:contents", "display:contents;display:inline-x", "display:var(--unset,contents)"]
BOXED = ["block", "flow-root", "flex", "grid", "inline-block", "inline-flex", "list-item", "table", "table-cell"]
CLIPPED = "position:absolute;clip:rect({})".format
ON_A_PHONE = "<style>@media (max-width:600px){{b{{{}!important}}}}</style>".format
SEEN = [
    *(
        f"<div style='{boxless};{hiding}'>walrus"
        for boxless in BOXLESS
        for hiding in ("opacity:0", "clip-path:inset(50%)", CLIPPED("0,0,0,0"), OFF)
    ),
    f"<span><div style='display:inherit;{FLAT}'>walrus",
    *(ON_A_PHONE("display:block") + f"<b style='{hiding}'>walrus" for hiding in (SHUT, FLAT)),
    ON_A_PHONE("display:inline") + "<b style='display:contents;opacity:0'>walrus",
    *(f"<p style='{CLIPPED(edges)}'>walrus" for edges in ("0000", "0,0,0,0,", "0 0,0 0", "0px0px0px0px")),
    "<div style='visibility:hidden'><p style='visibility:visible;visibility:smaller'>walrus",
    "<div style='font-size:0'><p style='font-size:16px;font-size:currentcolor'>walrus",
    "<div style='color:transparent'><p style='color:red;color:larger'>walrus",
    *(f"<div style='{inline};{hiding}'>walrus" for inline in INLINE + INLINE_IN_DOUBT for hiding in (SHUT, FLAT)),
    f"<div style='display:inline;all:x;{FLAT}'>walrus",
    *(f"<{tag} style='display:block'>walrus</{tag}>" for tag in RESTYLABLE),
    *(f"<style>{tag}.a{{display:inline}}</style><{tag} class=a>walrus</{tag}>" for tag in RESTYLABLE),
    *(f"<math><{tag}><mtext>walrus" for tag in ("template", "iframe", "rp", "style")),
    "<script style='all:unset'>walrus</script>",
    "<math><style>p{display:none}</style></math><p>walrus",
    "<svg><foreignObject width=99 height=99><desc>walrus",
    *(
        "<svg><text hidden y=20>walrus",
        "<span hidden=until-found>walrus",
        "<marquee hidden scrollamount=0 behavior=alternate>walrus",
    ),
    *("<slot style='opacity:0'>walrus", f"<fieldset style='{SHUT}'><legend>walrus"),
    *(
        f"<div style='{box}'><p><b style='position:{place};left:0'>walrus"
        for box in (SHUT, OFF)
        for place in ("absolute", "fixed")
    ),
    *(
        f"<div style='{OFF}'><p style='{undoing}'>walrus"
        for undoing in ("margin-left:9999px", "margin:0 0 0 625em", "padding-left:9999px", "text-indent:7500pt")
    ),
    *(
        f"<p style='{OFF};{undoing}'>walrus"
        for undoing in ("padding:0 0 0 625em", "position:relative;left:9999px", "transform:translate(9999px)")
    ),
    f"<span style='{OFF}'><p>walrus",
    f"<span style='{OFF}'><b style='display:block;display:x'>walrus",
    f"<style>p{{padding-left:9999px}}</style><p style='{OFF}'>walrus",
    *(f"<p style='{INDENT}'>first<br>walrus", f"<div style='{INDENT}'><p style='text-indent:0'>walrus"),
]
UNSEEN = [
    *(f"<b style='display:{display};{FLAT}'>walrus" for display in BOXED),
    *(f"<p style='{CLIPPED(edges)}'>walrus" for edges in ("0 0 0 0", " 1px , 1px,1px, 1px ")),
    "<p style='display:inline;opacity:0'>walrus",
    *(f"<{tag}>walrus</{tag}>" for tag in RESTYLABLE),
    *(f"<{tag} style='display:block'>walrus</{tag}>" for tag in ("template", "iframe", "noembed")),
    *("<svg><title style='display:block'>walrus", "<style style='display:block;opacity:0'>walrus</style>"),
    *("<style>:has(x){display:block}</style><script>walrus</script>", "<p hidden=false>walrus"),
    f"<div style='{SHUT}'><p style='position:relative;margin-left:500px'>walrus",
    f"<div style='{SHUT}'>walrus<p style='position:absolute;display:none'>",
    f"<div style='{OFF};padding:20px 2em'><p style='margin:0 auto;padding:5%'>walrus",
    f"<p style='{INDENT}'><b>walrus",
    *(f"<div style='{FLAT}'><p style='position:fixed'>walrus", f"<div style='{OFF}'>walrus<p style='{FLAT}'>"),
    *("<script style='display:sideways'>walrus</script>", f"<div style='{SHUT}'><p style='position:sticky'>walrus"),
    f"<style>@media (max-width:600px){{p{{margin:0}}}}*{{position:relative}}</style><div style='{OFF}'><p>walrus",
    f"<div style='{SHUT}'>" * 30 + "<br>" * 1000 + "walrus",
    "<div style='opacity:0'><p style='position:fixed'>walrus",
]
SEEN_ONLY_BY_LAYOUT = [
    *(f"<p style='{OFF};{undoing}'>walrus" for undoing in ("text-align:right", "float:right", "translate:9999px")),
    *(f"<div {around}><p style='{OFF}'>walrus" for around in ("dir=rtl", "style='padding-left:9999px'")),
    f"<p style='{OFF};border-left:9999px solid'>walrus",
    "<p style='position:absolute;left:-9999px;right:0;text-align:right'>walrus",
    "<div style='height:9999px'></div><p style='margin-top:-9999px'>walrus",
    "<p style='font-size:1%'>walrus",
    *(
        f"{ruby}<{item};{FLAT}'>walrus"
        for ruby in ("<ruby>", "<ruby><span>", "<div style='display:block ruby'>", "<div style='display:ruby-text'>")
        for item in ("li style='margin:0", "b style='display:list-item")
    ),
]
TAGS = (
    "a abbr address article aside b bdi bdo big blockquote button center cite code data dd del dfn dir div dl dt em "
    "fieldset figcaption figure font footer form h1 h6 header hgroup i ins kbd label legend li listing main mark menu "
    "nav nobr ol optgroup option output p pre s samp search section slot small span strike strong summary time tt u ul "
    "var xmp made-up"
)
_SHOW = "document.open(); document.write('<!doctype html><body>' + page); document.close();"
IS_ON_SCREEN = f"""pages => pages.map(page => {{
    {_SHOW}
    const texts = document.createNodeIterator(document, NodeFilter.SHOW_TEXT), range = new Range();
    let text;
    do text = texts.nextNode(); while (text && text.data != "walrus");
    if (!text) return false;
    range.selectNode(text);
    const box = range.getBoundingClientRect(), holder = text.parentElement;
    const hasBox = getComputedStyle(holder).display != "contents";
    const isOpaque = !hasBox || holder.checkVisibility({{opacityProperty: true}});
    const hit = document.elementFromPoint(box.x + box.width / 2, box.y + box.height / 2);
    return box.width > 0 && isOpaque && hit == holder;
}})"""
IS_BOXED = f"""pages => pages.map(page => {{
    {_SHOW}
    return !["inline", "contents"].includes(getComputedStyle(document.body.firstElementChild).display);
}})"""


@pytest.fixture(scope="module")
def tab():
    with chromium() as browser:
        yield browser.new_page()


def is_seen(page):
    return "walrus" in read("<!doctype html><body>" + page).text


def is_scored(page):
    message = Message(f"Content-Type: text/html\n\n<!doctype html><body>{page}".encode())
    return any("walrus" in text for text in tokenizer.read(message).texts)


@pytest.mark.parametrize("page", SEEN + UNSEEN)
def test_text_is_read_if_it_is_on_the_screen(page):
    assert is_seen(page) == (page in SEEN)


def test_chromium_agrees(tab):
    pages = SEEN + UNSEEN
    assert [page for page, shown in zip(pages, tab.evaluate(IS_ON_SCREEN, pages), strict=True) if shown] == SEEN


@pytest.mark.parametrize("page", SEEN_ONLY_BY_LAYOUT)
def test_text_that_only_a_layout_would_show_is_still_scored(tab, page):
    page = "<p>a longer text</p>" + page
    assert tab.evaluate(IS_ON_SCREEN, [page]) == [True]
    assert is_scored(page)


@pytest.mark.parametrize(
    "hiding",
    ["display:none", "visibility:hidden", "opacity:0", f"{SHUT};font-size:0;opacity:0", f"{FLAT};visibility:hidden"],
)
def test_text_that_is_hidden_outright_is_scored_apart_only_if_it_is_no_preview(hiding):
    def page(shown, hidden):
        return f"<p>{'meeting ' * shown}<div style='{hiding}'><b>{'walrus ' * hidden}"

    assert not is_scored(page(100, 20))
    assert is_scored(page(100, 70))
    assert is_scored(page(10, 20))


def test_a_tag_ends_a_word_if_chromium_gives_it_a_box(tab):
    pages = [f"wal<{tag}>rus" for tag in TAGS.split()]
    boxed = [page for page, is_boxed in zip(pages, tab.evaluate(IS_BOXED, pages), strict=True) if is_boxed]
    assert [page for page in pages if not is_seen(page)] == boxed


@pytest.mark.parametrize("inline", INLINE)
def test_an_inline_display_leaves_a_word_whole_except_at_a_line_break(inline):
    assert is_seen(f"wal<div style='{inline}'>rus")
    assert not is_seen(f"wal<br style='{inline}'>rus")


def test_a_dialog_has_colours_of_its_own():
    assert is_seen("<div style='color:#fff'><dialog open>walrus")


@pytest.mark.parametrize(("restyled", "text"), [("title", ""), ("head", ""), ("head,title", "walrus")])
def test_a_title_shows_only_if_the_head_does(restyled, text):
    assert read(f"<title>walrus</title><style>{restyled}{{display:block}}</style>").text == text
