"""A loopback relay to the tests' own IMAP server, which can cut the line at a chosen command."""

import select
import socket
import socketserver
import ssl
import threading
from contextlib import contextmanager, suppress


class _Handler(socketserver.BaseRequestHandler):
    def handle(self):
        relay, client = self.server, self.request
        with suppress(OSError), socket.create_connection(("127.0.0.1", relay.target)) as server:
            is_last = False
            for each in (client, server):
                each.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(65536)) or (is_last and source is server):
                    return
                if source is client:
                    relay.sent += data
                    if relay.cut_at and relay.cut_at in data:
                        relay.spared -= 1
                        if relay.spared < 0:
                            relay.cut_at, is_last = None, True
                            if not relay.lets_it_through:
                                return
                    if reply := relay.answer(data):
                        client.sendall(reply)
                        if not reply.startswith(b"*"):
                            continue
                (server if source is client else client).sendall(data)
                if relay.hangs_up_after and relay.hangs_up_after in data:
                    return


class Relay(socketserver.ThreadingTCPServer):
    daemon_threads = True

    def __init__(self, target):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.target, self.port, self.sent, self.cut_at = target, self.server_address[1], b"", None
        self.script, self.hangs_up_after, self.tls = {}, None, None

    def encrypt(self, certificate, key):
        """Speak TLS to the clients that come from now on, as a provider's proxy does."""
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self.tls.load_cert_chain(certificate, key)

    def get_request(self):
        client, address = super().get_request()
        return self.tls.wrap_socket(client, server_side=True) if self.tls else client, address

    def answer(self, data):
        """Act out what Dovecot will not. ``script`` gives a command one reply, in its place unless untagged."""
        for command in [command for command in self.script if command in data]:
            reply = self.script.pop(command)
            return (reply if reply.startswith(b"*") else data.split()[0] + b" " + reply) + b"\r\n"
        return None

    def cut(self, command, lets_it_through=False, spared=0):
        """Once: either before the server hears the command, or before the client hears the answer."""
        self.cut_at, self.lets_it_through, self.spared = command, lets_it_through, spared


@contextmanager
def relaying(target):
    with Relay(target) as relay:
        thread = threading.Thread(target=relay.serve_forever, args=(0.02,))
        thread.start()
        try:
            yield relay
        finally:
            relay.shutdown()
            thread.join()
