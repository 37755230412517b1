"""HTML that asks for more time or memory than its size can honestly need."""

import tracemalloc

import pytest

from tests.support.mail import html, tokens


@pytest.mark.parametrize(
    "markup",
    [
        "".join(f"<p><b style='color:#{n:06x}'>x" for n in range(3000)),
        "<style>.c{color:red}</style><p><b class='" + "c " * 20_000 + "'>" + "<p>x" * 5000,
    ],
    ids=["reopened tags", "a long one"],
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


def test_a_page_of_little_but_tags_cannot_ask_for_many_selectors():
    rules = "".join(f"div .c{number}{{display:none}}" for number in range(100))
    page = f"<style>{rules}</style><div><p class=c0>early<p class=c99>late"
    assert tokens(html(page)).isdisjoint({"early", "late"})
    assert tokens(html(page + "<p>" * 10_000)) & {"early", "late"} == {"late"}
