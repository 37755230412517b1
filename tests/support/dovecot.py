"""A Dovecot of the tests' own. It listens on loopback, and has no way to send mail."""

import grp
import os
import pwd
import socket
import subprocess
from contextlib import contextmanager, suppress

from imapclient import IMAPClient

from tests.support import ports, users
from tests.support.programs import background, eventually, required, run

USER, PASSWORD = "owner", "s3cret word"

_CONFIGURATION = """
base_dir = {folder}/run
state_dir = {folder}/state
log_path = {folder}/log
listen = 127.0.0.1
protocols = imap lmtp
default_internal_user = {user}
default_login_user = {user}
default_internal_group = {group}
first_valid_uid = 1
sendmail_path = /bin/false
postmaster_address = postmaster@example.invalid
mail_location = maildir:~/Maildir
mail_fsync = never
auth_mechanisms = plain xoauth2
auth_failure_delay = 0
mail_max_userip_connections = 50
ssl_cert = <{folder}/certificate.pem
ssl_key = <{folder}/key.pem
passdb {{
  driver = static
  args = password=s3cret%{{env:SPACE}}word nodelay=y
}}
import_environment = $import_environment SPACE
userdb {{
  driver = static
  args = uid={user} gid={group} home={folder}/home/%n
}}
service anvil {{
  chroot =
  unix_listener anvil-auth-penalty {{
    mode = 0
  }}
}}
service imap-login {{
  chroot =
  inet_listener imap {{
    port = {port}
  }}
  inet_listener imaps {{
    port = {tls_port}
  }}
}}
namespace inbox {{
  inbox = yes
  mailbox Trash {{
    auto = create
  }}
  mailbox "{junk}" {{
    auto = create
    special_use = {junk_use}
  }}
}}
{more}
!include_try conf.d/*.conf
"""


class Dovecot:
    def __init__(self, folder, junk="Junk", junk_use=r"\Junk", more=""):
        self.folder, self._program = folder, required("dovecot")
        self.port, self.tls_port = ports.reserve(self), ports.reserve(self)
        self.certificate = folder / "certificate.pem"
        run(
            *(required("openssl"), "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"),
            *("-subj", "/CN=tests", "-addext", "subjectAltName=IP:127.0.0.1"),
            *("-keyout", folder / "key.pem", "-out", self.certificate),
        )
        account = pwd.getpwuid(users.NOBODY if users.IS_ROOT else os.getuid())
        names = {"user": account.pw_name, "group": grp.getgrgid(account.pw_gid).gr_name}
        settings = {"folder": folder, "port": self.port, "tls_port": self.tls_port, "junk_use": junk_use}
        (folder / "dovecot.conf").write_text(_CONFIGURATION.format(junk=junk, more=more, **names, **settings), "utf-8")
        users.hand_over(folder, *folder.iterdir())

    @contextmanager
    def running(self):
        command = (self._program, "-F", "-c", self.folder / "dovecot.conf")
        with background(*command, env={"SPACE": " "}, stdin=subprocess.DEVNULL, **users.UNPRIVILEGED) as process:
            eventually(lambda: process.poll() is not None or self._answers())
            assert process.poll() is None, self.log()
            yield self

    def _answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 5) as connection:
            return b"ready" in connection.recv(1000)
        return False

    def log(self):
        return (self.folder / "log").read_text()

    @contextmanager
    def client(self, user=USER):
        with IMAPClient("127.0.0.1", self.port, ssl=False, timeout=60) as client:
            client.login(user, PASSWORD)
            yield client


def contents(client, folder):
    """Each message's bytes, with LF line ends, and its flags, by UID."""
    client.select_folder(folder, readonly=True)
    found = client.fetch(client.search(), ["BODY.PEEK[]", "FLAGS"])
    return {
        uid: (each[b"BODY[]"].replace(b"\r\n", b"\n"), set(each[b"FLAGS"]) - {rb"\Recent", b"$SpamnbMoved"})
        for uid, each in sorted(found.items())
        if each.get(b"BODY[]") is not None  # a watch may have moved it since the search
    }


def messages(client, folder):
    return [raw for raw, _ in contents(client, folder).values()]
