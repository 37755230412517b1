from contextlib import ExitStack

import pytest

from tests.support import dovecot, relay
from tests.support.programs import refusal, spamnb


class Mailbox:
    """An IMAP account. Its owner's client talks to the server itself, and spamnb through a relay."""

    def __init__(self, server, client, line):
        self.server, self.client, self.line = server, client, line
        self.options = ["--host", "127.0.0.1", "--user", dovecot.USER, "--port", line.port, "--no-tls"]

    def run(self, *arguments):
        return spamnb("imap", *arguments, *self.options).stdout

    def refusal(self, *arguments):
        return refusal("imap", *arguments, *self.options)

    def put(self, folder, *messages, flags=()):
        self.client.multiappend(folder, [{"msg": raw, "flags": flags} for raw in messages])

    def move(self, source, raw, destination):
        uids = [uid for uid, (found, _) in dovecot.contents(self.client, source).items() if found == raw]
        self.client.select_folder(source)
        self.client._imap.uid("MOVE", str(uids[0]), self.client._normalise_folder(destination))

    def __getitem__(self, folder):
        return dovecot.messages(self.client, folder)

    def flags(self, folder):
        return dict(dovecot.contents(self.client, folder).values())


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
