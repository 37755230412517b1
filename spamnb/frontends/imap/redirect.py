"""The loopback address to which a browser comes back after a sign-in."""

import time
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qsl, urlsplit

from spamnb.errors import InputError

_PATIENCE_SECONDS = 600


class Listener(ThreadingHTTPServer):
    """It has threads because browsers open connections that they never use."""

    timeout = 0.1

    def __init__(self) -> None:
        super().__init__(("127.0.0.1", 0), _Handler)
        self.port = self.server_address[1]
        self.state = ""
        self.answer: dict[str, str] = {}

    def answer_with(self, state: str) -> dict[str, str]:
        """Wait for the query that bears this ``state``. Any other may be a forgery, and is turned away."""
        self.state, deadline = state, time.monotonic() + _PATIENCE_SECONDS
        while not self.answer:
            if time.monotonic() > deadline:
                raise InputError("nobody signed in within ten minutes; the browser must run on this machine")
            self.handle_request()
        return self.answer


class _Handler(BaseHTTPRequestHandler):
    server: Listener

    def do_GET(self) -> None:
        query = dict(parse_qsl(urlsplit(self.path).query))
        if query.get("state") != self.server.state:
            self.send_error(400, "This is not the sign-in that spamnb is waiting for")
            return
        with suppress(OSError):
            self.send_response(200)
            self.send_header("Content-Type", "text/plain")
            self.end_headers()
            self.wfile.write(b"You can close this page, and go back to spamnb in the terminal.\n")
        self.server.answer = query

    def log_message(self, format: str, *args: object) -> None:
        """The request's line holds the code."""
