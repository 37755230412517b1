"""Text that is drawn from attributes and styles. Chromium confirms each right value."""

import pytest

from spamnb.message.canonical import Message
from spamnb.tokens import tokenizer
from spamnb.tokens.html import read
from tests.support.browser import chromium


def before(declarations):
    return f"<style>p::before{{{declarations}}}</style>"


DRAWN = [
    *("<img alt=walrus>", "<image alt='w&#97;lrus'>", "<img src=x title=walrus>"),
    *(f"<input type={kind} value=walrus>" for kind in ("text", "SUBMIT", "made-up", "image")),
    *(f"<input type=image src=x {name}=walrus>" for name in ("alt", "title")),
    *("<input placeholder=walrus>", "<textarea placeholder=walrus></textarea>"),
    *("<select><option label=walrus></select>", "<select size=3><optgroup label=walrus></select>"),
    "<iframe srcdoc='<b>w&amp;#97;lrus'></iframe>",
    *(before(f"content:{value}") + "<p>" for value in ("'walrus'", '";" "walrus"', r"'w\61 lrus'", "'w\\\nalrus'")),
    *(before(f"{name}:'walrus'") + "<p>" for name in ("color:red; CONTENT ", r"c\6fntent", "/*'*/content")),
    before("content:attr( DATA-X )") + "<p data-x=walrus>",
    before("content:var(--x)") + """<p style='--x:"walrus"'>""",
    "<style>@media (min-width:1px){q{quotes:'walrus' ''}}</style><q></q>",
    """<li style='list-style:"walrus" inside'>""",
]
NOT_DRAWN = [
    *(f"<input type={kind} value=walrus>" for kind in ("hidden", "Radio", "checkbox")),
    *("<button value=walrus></button>", "<p title=walrus alt=walrus>", "<iframe srcdoc='<b id=walrus>'></iframe>"),
    *(before(each) + "<p>" for each in ("content:'';font-family:'walrus'", "content:url('walrus')")),
    before("content:'';--x:'walrus'") + "<p>",
    before("/*content:'walrus'*/") + "<p>",
    "<style>@media print{p::before{content:'walrus'}}</style><p>",
]


def reading(page):
    return tokenizer.read(Message(f"Content-Type: text/html\n\n{page}".encode()))


@pytest.mark.parametrize("page", DRAWN + NOT_DRAWN)
def test_text_is_generated_if_it_is_drawn(page):
    found = read(page)
    assert ("walrus" in " ".join(found.generated)) == (page in DRAWN)
    assert "walrus" not in found.text


def test_chromium_agrees():
    def picture(page):
        tab.set_content(page)
        return tab.screenshot()

    with chromium() as browser:
        tab = browser.new_page(viewport={"width": 200, "height": 80})
        assert [page for page in DRAWN + NOT_DRAWN if picture(page) != picture(page.replace("lrus", "ffle"))] == DRAWN


def test_alt_text_changes_no_token_of_the_text():
    bare, named = (reading(f"<p>Lunch at noon?<img alt='{alt}'>") for alt in ("", "walrus"))
    assert named.origins[0] == bare.origins[0]
    assert not any(token.startswith("html:hidden") for token in named.tokens())


@pytest.mark.parametrize("word", ["walrus ", "&#21457;"])
@pytest.mark.parametrize(("count", "captions", "texts"), [(60, 60, []), (61, 0, [61])])
def test_generated_text_is_scored_apart_only_if_it_is_long(word, count, captions, texts):
    found = reading(f"<p>FYI<img alt='{word * count}{'&zwnj; ' * 100}'>")
    assert (len(found.captions), list(map(len, found.texts[1:]))) == (captions, texts)


def test_a_text_that_many_images_repeat_counts_once():
    assert read("<img alt=Spacer title=Spacer>" * 100).generated == ["Spacer"]


@pytest.mark.parametrize("tag", ['<img alt="a > w&#97;lrus">', "<IMG ALT = 'a walrus'>", "<input value=walrus>"])
def test_no_limit_hides_the_text_of_an_attribute(tag):
    page = read(tag + "<br>" * 30_000)
    assert page.is_over_budget
    assert "walrus" in " ".join(page.generated)
