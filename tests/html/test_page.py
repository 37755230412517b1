import pytest

from spamnb.html import read

HIDE = "<style>.a{display:none}</style>"


@pytest.mark.parametrize(
    "page",
    [
        "<p hidden>walrus",
        "<p style='color:red; DISPLAY: None !important'>walrus",
        "<div style='visibility:hidden'><p>walrus</div>",
        "<p style='opacity :  0.0'>walrus",
        "<span style='font-size:0'>walrus</span>",
        "<span style='font-size: 1px'>walrus</span>",
        f"{HIDE}<p class='b a'>walrus",
        f"{HIDE}<p class=a style='display:none'>walrus",
        f"{HIDE}<style>.a{{opacity:1}} .b{{display:block}}</style><p class=a>walrus",
        "<style><!-- /* } */ @import 'x'; h1, #i {display:none} --></style><p id=i>walrus",
        "<style media=screen>@media only screen{body .a{opacity:0}}</style><p class=a>walrus",
        "<style>div > p[class=a]{display:none}</style><div><p class=a>walrus",
    ],
)
def test_what_is_hidden_outright_is_set_apart(page):
    found = read(f"<p>hello</p>{page}")
    assert (found.text, found.hidden) == ("hello", "walrus")


@pytest.mark.parametrize(
    "page",
    [
        "<p style='opacity:0.9;font-size:0.18in;mso-display:none'>walrus",
        "<p style='display:none;display:block'>walrus",
        "<p hidden style='display:block'>walrus",
        "<div style='font-size:0'><p style='font-size:14px'>walrus</div>",
        f"{HIDE}<p class=a style='display:block'>walrus",
        f"{HIDE}<style>div .a{{display:block}}</style><div><p class=a>walrus",
        "<style>@media (max-width:600px){.a{display:block!important}}</style><p class=a style='display:none'>walrus",
        "<style>@media screen and (max-width:600px){.a{display:none}}</style><p class=a>walrus",
        "<style media=print>.a{display:none}</style><p class=a>walrus",
        "<style>.b .a{display:none}</style><i class=b></i><p class=a>walrus",
        "<style>img + p, p:hover, p::before, ..a, p[ {display:none}</style><p class=a>walrus",
        f"<!-- {HIDE} --><p class=a>walrus",
    ],
)
def test_what_another_style_shows_or_no_sure_rule_hides_is_seen(page):
    assert read(page).text == "walrus"


def test_only_a_block_ends_a_word():
    page = read(
        "<title>x</title>w<b>al</b><!-- -->rus<br>at<table><td>noon<td>on</table><a style='display:block'>a</a>"
    )
    assert page.text == "walrus at noon on a"


def test_nested_hidden_text_counts_once_and_takes_its_links_along():
    page = read("<div hidden>one <p hidden>two<a href=/x><img src=/y></a></div><a href=/z>three</a>")
    assert (page.hidden, page.links, page.images) == ("one two", [("/z", "three")], [])
