"""A Cyrus of the tests' own, on loopback. Debian cannot install it beside Dovecot, so .ci/run only unpacks it."""

import os
import pwd
from contextlib import contextmanager
from pathlib import Path

import pytest
from imapclient import IMAPClient

from tests.support import dovecot, mail, ports, users
from tests.support.programs import background, eventually

ROOT = Path(os.environ.get("SPAMNB_TEST_CYRUS", "/opt/spamnb-cyrus"))
_SETTINGS = """configdirectory: {folder}/state
partition-default: {folder}/mail
sievedir: {folder}/sieve
sasl_pwcheck_method: alwaystrue
allowplaintext: yes
cyrus_user: {user}
sendmail: /bin/false
autocreate_quota: 0
autocreate_inbox_folders: Junk | Trash
"""


class Cyrus:
    def __init__(self, folder):
        self.folder, self.port = folder, ports.reserve(self)

    @contextmanager
    def running(self):
        programs, folder = ROOT / "usr/lib/cyrus/bin", self.folder
        if not programs.exists():
            pytest.skip("Cyrus is not unpacked")
        user = pwd.getpwuid(users.NOBODY if users.IS_ROOT else os.getuid()).pw_name
        settings = mail.write(folder / "imapd.conf", _SETTINGS.format(folder=folder, user=user))
        service = f'imap cmd="{programs}/imapd -C {settings}" listen="127.0.0.1:{self.port}" proto="tcp4"'
        services = mail.write(folder / "cyrus.conf", f"SERVICES {{\n{service}\n}}\n")
        for name in ("state/socket", "state/db", "mail", "sieve"):
            (folder / name).mkdir(parents=True)
        users.hand_over(folder, *folder.rglob("*"))
        libraries = {"LD_LIBRARY_PATH": ":".join(str(path.parent) for path in ROOT.rglob("libcyrus.so*"))}
        command = programs / "master", "-C", settings, "-M", services, "-p", folder / "pid"
        # As it stops, it signals its whole process group.
        with background(*command, env=libraries, start_new_session=True, **users.UNPRIVILEGED):
            eventually(lambda: ports.answers(self.port))
            yield self

    @contextmanager
    def client(self):
        with IMAPClient("127.0.0.1", self.port, ssl=False, timeout=60) as client:
            client.login(dovecot.USER, dovecot.PASSWORD)
            yield client
