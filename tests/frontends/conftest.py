from contextlib import ExitStack

import pytest
from playwright.sync_api import expect
from werkzeug.test import Client

from spamnb.filtering.handle import StoreHandle
from spamnb.frontends.review import app
from tests.support import browser, dovecot, relay
from tests.support.mailbox import Mailbox

expect.set_options(timeout=15_000)


@pytest.fixture
def open_mailbox(open_folder, monkeypatch):
    monkeypatch.setenv("SPAMNB_IMAP_PASSWORD", dovecot.PASSWORD)
    with ExitStack() as stack:

        def start(**settings):
            server = stack.enter_context(dovecot.Dovecot(open_folder, **settings).running())
            return Mailbox(server, *map(stack.enter_context, (server.client(), relay.relaying(server.port))))

        yield start


@pytest.fixture
def mailbox(open_mailbox):
    return open_mailbox()


@pytest.fixture(scope="module")
def chromium():
    with browser.chromium() as running:
        yield running


@pytest.fixture
def visit(chromium):
    """Starts the command and opens its address. No page may ask for anything elsewhere, or break its own policy."""
    faults = []
    with ExitStack() as stack:

        def start(**settings):
            address = stack.enter_context(browser.reviewing())
            page = stack.enter_context(chromium.new_context(base_url=address, **settings)).new_page()
            page.on("request", lambda request: request.url.startswith(address) or faults.append(request.url))
            page.on("console", lambda message: message.type == "error" and faults.append(message.text))
            page.on("pageerror", lambda error: faults.append(error))
            page.goto(address)
            return page

        yield start
    assert not faults


@pytest.fixture
def client():
    with ExitStack() as stack:
        yield lambda user=None: Client(app.create(stack.enter_context(StoreHandle(user=user)), "token"))
