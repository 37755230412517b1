"""Running serve and the milter."""

import socket
from contextlib import contextmanager
from pathlib import Path

from tests.support import mail
from tests.support.programs import SPAMNB, background, eventually, required, run


class Server:
    def __init__(self, folder):
        self.socket, self.log = folder / "socket", folder / "log"

    def spamc(self, *flags, input=mail.SPAM, status=0):
        return run(required("spamc"), "-x", "-U", self.socket, *flags, input=input, status=status).stdout

    def workers(self):
        pid = self.process.pid
        return list(map(int, Path(f"/proc/{pid}/task/{pid}/children").read_text().split()))

    def connect(self):
        client = socket.socket(socket.AF_UNIX)
        client.settimeout(60)
        client.connect(str(self.socket))
        return client

    def ask(self, request):
        with self.connect() as client:
            client.sendall(request)
            client.shutdown(socket.SHUT_WR)
            return reply_on(client)


def reply_on(client):
    return b"".join(iter(lambda: client.recv(65536), b""))


@contextmanager
def serving(folder, *options, command="serve"):
    server = Server(folder)
    with server.log.open("wb") as log, background(SPAMNB, command, *options, stderr=log) as server.process:
        eventually(lambda: "listening" in server.log.read_text() or server.process.poll() is not None)
        yield server
