from contextlib import ExitStack

import pytest

from tests.support import dovecot, relay
from tests.support.mailbox import Mailbox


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
