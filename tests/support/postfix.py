"""A Postfix of the tests' own. It listens on loopback, and can neither relay nor bounce outward."""

import os
import smtplib
import socket
import subprocess
from contextlib import contextmanager, suppress

from tests.support import mail, ports, users
from tests.support.programs import SPAMNB, background, eventually, required, run

DOMAIN = "example.net"
_MAIN = """
compatibility_level = 3.6
queue_directory = {folder}/queue
data_directory = {folder}/data
maillog_file = {folder}/log
maillog_file_prefixes = {folder}
myhostname = mx.example.net
inet_interfaces = 127.0.0.1
inet_protocols = ipv4
mydestination =
mynetworks =
alias_maps =
default_transport = discard
relay_transport = discard
local_transport = discard
smtpd_relay_restrictions = reject_unauth_destination
smtpd_peername_lookup = no
smtpd_authorized_xclient_hosts = 127.0.0.1
smtpd_client_connection_count_limit = 0
in_flow_delay = 0
local_header_rewrite_clients =
recipient_delimiter = +
virtual_mailbox_domains = example.net
virtual_mailbox_base = {folder}/mail
virtual_mailbox_maps = static:all/
virtual_uid_maps = static:65534
virtual_gid_maps = static:65534
"""
# smtpd is in a chroot, as on Debian. There is no smtp client, so nothing can leave.
_MASTER = """
127.0.0.1:{port} inet n - y - - smtpd
pickup unix n - y 60 1 pickup
cleanup unix n - y - 0 cleanup
qmgr unix n - n 300 1 qmgr
rewrite unix - - y - - trivial-rewrite
bounce unix - - y - 0 bounce
defer unix - - y - 0 bounce
trace unix - - y - 0 bounce
proxymap unix - - n - - proxymap
anvil unix - - y - 1 anvil
discard unix - - y - - discard
error unix - - y - - error
retry unix - - y - - error
virtual unix - n n - - virtual
postlog unix-dgram n - n - 1 postlogd
"""
# Postfix's programs wait for up to two seconds while a file has only just been written.
_PROMPT_POSTCONF = """#!/bin/sh
touch -d 2001-01-01 "{config}/main.cf" "{config}/master.cf"
exec "{postconf}" "$@"
"""


class Postfix:
    def __init__(self, folder):
        self.folder, self.config, self.port = folder, folder / "etc", ports.reserve(self)
        self.socket = folder / "queue" / "spamnb" / "milter.sock"
        for name in ("etc", "queue", "mail"):
            (folder / name).mkdir(parents=True)
        users.hand_over(folder / "mail")
        (self.config / "main.cf").write_text(_MAIN.format(folder=folder))
        (self.config / "master.cf").write_text(_MASTER.format(port=self.port))
        self._postconf = mail.write(
            folder / "bin" / "postconf", _PROMPT_POSTCONF.format(config=self.config, postconf=required("postconf"))
        )
        self._postconf.chmod(0o755)

    def postconf(self, *arguments):
        return run(self._postconf, "-c", self.config, *arguments).stdout.decode().strip()

    def set_up(self, *options, status=0):
        """Run the script that ``spamnb setup postfix`` prints, and return its warnings."""
        script = run(SPAMNB, "setup", "postfix", "--config-dir", self.config, "--user", "root", *options).stdout
        path = f"{self._postconf.parent}:/usr/sbin:/usr/bin:/bin"
        return run("/bin/sh", input=script, status=status, env={"PATH": path}).stderr.decode()

    @contextmanager
    def running(self):
        master = os.path.join(self.postconf("-h", "daemon_directory"), "master")
        run(required("postfix"), "-c", self.config, "check")
        with background(master, "-c", self.config, "-d", stdin=subprocess.DEVNULL, start_new_session=True) as process:
            eventually(lambda: process.poll() is not None or self._answers())
            assert process.poll() is None, (self.folder / "log").read_text()
            yield self

    def _answers(self):
        with suppress(OSError), socket.create_connection(("127.0.0.1", self.port), 5):
            return True
        return False

    @contextmanager
    def client(self, login=None):
        with smtplib.SMTP("127.0.0.1", self.port, "out.sender.example", timeout=60) as smtp:
            smtp.ehlo()
            if login:
                assert smtp.docmd("XCLIENT", f"LOGIN={login}")[0] == 220
                smtp.ehlo()
            yield smtp

    def send(self, raw, *names, login=None):
        with self.client(login) as smtp:
            smtp.sendmail(
                "a@sender.example", [f"{name}@{DOMAIN}" for name in names or ["bo"]], raw.replace(b"\n", b"\r\n")
            )

    def take(self, count=1):
        """The next messages that are delivered."""
        new = self.folder / "mail" / "all" / "new"
        eventually(lambda: new.exists() and len(os.listdir(new)) >= count)
        paths = list(new.iterdir())
        found = [path.read_bytes() for path in paths]
        for path in paths:
            path.unlink()
        return found
