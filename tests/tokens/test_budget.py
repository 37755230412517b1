"""HTML that asks for more time or memory than its size can honestly need."""

import tracemalloc

import pytest

from tests.support.mail import html, tokens


@pytest.mark.parametrize(
    "markup",
    [
        "".join(f"<p><b style='color:#{n:06x}'>x" for n in range(3000)),
        "<style>.c{color:red}</style><p><b class='" + "c " * 20_000 + "'>" + "<p>x" * 5000,
        "<style>" + "x div{opacity:0}" * 2000 + "</style>" + "<div>" * 2000,
        "<style>" + "[t*=aaaaaaaaab]{opacity:0}" * 600 + "</style><p t=" + "a" * 200_000 + ">",
        "<style>" + ".z{opacity:0}" * 4000 + "</style><i class=z></i><p class='" + "a " * 200_000 + "'>",
        "<style>:LANG(z){opacity:0}</style><div lang=" + "a" * 100_000 + ">" + "<p>x" * 10_000,
        "<style>" + "x p{opacity:0}" * 300 + "</style>" + "<div>" * 90 + "<p>some text" * 5000,
        "<style>#z p{opacity:0}</style><i id=z></i><div " + " a".join(map(str, range(200_000))) + ">" + "<p>" * 19_000,
    ],
    ids=[
        *("reopened tags", "a long one", "many rules on a deep tree", "searches of a long attribute"),
        *("searches of many classes", "a long language", "many elements far down", "an ancestor of many attributes"),
    ],
)
def test_costly_markup_is_a_token_and_hides_nothing(markup):
    assert tokens(html(markup + "<p>walrus")) >= {"walrus", "limit:markup"}


def test_no_long_style_outlives_its_message():
    def page(number):
        selectors = ",".join(f".c{number}x{each}" for each in range(3000))
        long = f"{number}{'a' * 100_000}"
        return html(f"<style media='all,{long}'>{selectors}{{color:red}}</style><font color={long} style='x:{long}'>hi")

    tokens(page(0))
    tracemalloc.start()
    for number in range(1, 6):
        assert "hi" in tokens(page(number))
    kept, _ = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert kept < 300_000


@pytest.mark.parametrize(
    "start",
    ["<div>" * 600, "".join(f"<b a{n}>" for n in range(50)), "<svg><style></svg>", "<textarea><!--</textarea>"],
    ids=["at the greatest depth", "formatting left open", "a sheet that is none", "a comment that is none"],
)
def test_a_page_of_very_many_tags_is_read_without_a_tree(start):
    page = "<style>p{margin:0}</style>" + start + "<p>" * 30_000 + "<a href='h&#116;tp://shop.example'>w&#97;lrus"
    found = tokens(html(page))
    assert found >= {"walrus", "url:shop.example", "limit:markup"}
    assert "margin" not in found


def test_entities_in_a_link_are_read_alike_without_a_tree():
    link = "<a href='https://google.com/url?q=http://sh&#111;p.example&copy=1@good.example'>go"
    assert "url:shop.example" in tokens(html(link)) & tokens(html("<p>" * 30_000 + link))
