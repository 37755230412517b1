"""The review page, as a running command and in Chromium."""

import subprocess
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

from tests.support.programs import SPAMNB, background, required


@contextmanager
def reviewing(*before, **options):
    """Gives the page's address."""
    with background(SPAMNB, *before, "review", "--no-browser", stdout=subprocess.PIPE, text=True, **options) as server:
        yield server.stdout.readline().split()[-1]


@contextmanager
def chromium():
    """The system's own, which can find no host by name."""
    path = required("chromium")
    with sync_playwright() as playwright:
        arguments = ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=path, args=arguments)
        yield browser
        browser.close()
