"""Compare the words that spamnb takes to be visible in HTML mail with those that Chromium shows.

Usage: python benchmarks/visibility.py FOLDER...

Each folder holds .eml files. Their pages run no scripts, and can reach no host.
"""

import re
import shutil
import sys
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import sync_playwright

import corpora
from spamnb.message import limits
from spamnb.message.canonical import Message
from spamnb.message.display import Display
from spamnb.tokens import colours, html, visibility, words

ADDRESS = "http://mail.invalid/"
HEADERS = {
    "Content-Type": "text/html; charset=utf-8",
    "Content-Security-Policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
}
SHOWN_TEXT = Path(__file__).with_name("shown_text.js").read_text()
LEGIBILITY = [visibility.SMALLEST_LEGIBLE_PIXELS, colours.LEAST_OPACITY, colours.LEAST_CONTRAST]


def pages(folder):
    """The HTML parts that a mail client would show."""
    for path in sorted(Path(folder).rglob("*.eml")):
        parts = Display(Message(path.read_bytes()).root).shown
        yield from (part.text(limits.PART_BYTES) for part in parts if part.is_html)


@contextmanager
def offline_tab():
    with sync_playwright() as playwright:
        path = shutil.which("chromium") or sys.exit("chromium is not installed")
        browser = playwright.chromium.launch(executable_path=path, args=["--host-resolver-rules=MAP * ~NOTFOUND"])
        tab = browser.new_page(viewport={"width": 1280, "height": 800}, java_script_enabled=False, offline=True)
        tab.route("**/*", lambda route: route.abort())
        yield tab
        browser.close()


def shown_by(tab, page):
    tab.route(ADDRESS, lambda route: route.fulfill(body=page.encode(errors="replace"), headers=HEADERS), times=1)
    tab.goto(ADDRESS)
    return tab.evaluate(SHOWN_TEXT, LEGIBILITY)


def distinct_words(text):
    return set(re.findall(r"\w+", words.undisguised(text).casefold()))


def row(tab, folder):
    """Each page's distinct words are counted on their own, and the counts are pooled."""
    pairs = [(distinct_words(html.read(page).text), distinct_words(shown_by(tab, page))) for page in pages(folder)]
    both = sum(len(ours & theirs) for ours, theirs in pairs)
    kept = sum(len(ours - theirs) for ours, theirs in pairs)
    lost = sum(len(theirs - ours) for ours, theirs in pairs)
    if not both + kept + lost:
        sys.exit(f"{folder} has no .eml file with words in HTML")
    counts = (f"{count:,}" for count in (len(pairs), both, kept, lost))
    return Path(folder).name, *counts, f"{both / (both + kept + lost):.2%}"


def main(folders):
    with offline_tab() as tab:
        header = ("corpus", "pages", "words for both", "only spamnb", "only Chromium", "agreement")
        corpora.print_table(header, *(row(tab, folder) for folder in folders))


if __name__ == "__main__":
    main(sys.argv[1:] or sys.exit(__doc__))
