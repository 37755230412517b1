"""An IMAP account on the tests' own Dovecot."""

import re

from tests.support import dovecot, mail, users
from tests.support.programs import refusal, run, spamnb

SEEN, DELETED = rb"\Seen", rb"\Deleted"
UNSURE = b"Subject: zzz\n\nzzz\n"
SERVERS = {
    "with MOVE": "",
    "without MOVE": "imap_capability = IMAP4rev1 UIDPLUS MULTIAPPEND LITERAL+",
    "without UIDPLUS or IDLE": "imap_capability = IMAP4rev1 MULTIAPPEND LITERAL+",
}
FOLDERS = """namespace inbox {
  mailbox Gesendet {
    auto = create
  }
  mailbox All {
    auto = create
    special_use = \\All
  }
}"""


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
        self.client.multiappend(folder, [{"msg": re.sub(rb"\r?\n", b"\r\n", raw), "flags": flags} for raw in messages])

    def _select(self, folder, raw):
        uids = [uid for uid, (found, _) in dovecot.contents(self.client, folder).items() if found == raw]
        self.client.select_folder(folder)
        return uids[0]

    def move(self, source, raw, destination):
        self.client._imap.uid("MOVE", str(self._select(source, raw)), self.client._normalise_folder(destination))

    def mark(self, raw, *flags):
        self.client.set_flags(self._select("INBOX", raw), flags)

    def __getitem__(self, folder):
        return dovecot.messages(self.client, folder)

    def flags(self, folder):
        return dict(dovecot.contents(self.client, folder).values())


def of_sample(wanted):
    return [raw for raw, label in mail.SAMPLE if label == wanted]


def renumber(mailbox, folder, user="owner"):
    old = mailbox.client.folder_status(folder)[b"UIDVALIDITY"]
    mailbox.client.select_folder("Trash")
    command = ("mailbox", "update", "-u", user, "--uid-validity", old + 1000, folder)
    run("doveadm", "-c", mailbox.server.folder / "dovecot.conf", *command, **users.UNPRIVILEGED)
    assert mailbox.client.folder_status(folder)[b"UIDVALIDITY"] != old


def add(mailbox, name="home", *options, **more):
    return spamnb("imap", "add", name, *mailbox.options, *options, **more)
