"""Serving the page on loopback, and opening it."""

import html
import secrets
import signal
import socket
import tempfile
import threading
import webbrowser
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

import waitress

from spamnb.errors import InputError
from spamnb.filtering.handle import StoreHandle
from spamnb.frontends.imap.login import Login
from spamnb.frontends.imap.saved import Profile
from spamnb.frontends.review import app


class Page(NamedTuple):
    address: str
    folder: Path
    """Private, and removed when the page stops."""
    run: Callable[[], None]
    """Serves until Ctrl-C or SIGTERM."""

    def open_in_browser(self) -> None:
        """Every user can read a command line, so the browser is given a private file that leads to the address."""
        file = self.folder / "open.html"
        address = html.escape(self.address)
        file.write_text(f'<meta http-equiv="refresh" content="0; url={address}"><a href="{address}">spamnb</a>')
        # A text browser would otherwise wait for a server that has not started.
        threading.Thread(target=webbrowser.open, args=[file.as_uri()], daemon=True).start()


@contextmanager
def listening(handle: StoreHandle, port: int, logins: Mapping[Profile, Login]) -> Iterator[Page]:
    """Bind a port of 127.0.0.1. Raises InputError if it is taken."""
    try:
        listener = socket.create_server(("127.0.0.1", port))
    except OSError as error:
        raise InputError(f"cannot listen on port {port}: {error.strerror}; choose another with --port") from error
    token = secrets.token_urlsafe(24)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with listener, tempfile.TemporaryDirectory(prefix="spamnb-review-") as folder:
        server = waitress.create_server(
            app.create(handle, token, logins),
            sockets=[listener],
            max_request_body_size=4 * app.MOST_UPLOAD_BYTES,
            ident="",
        )
        yield Page(f"http://127.0.0.1:{listener.getsockname()[1]}/{token}/", Path(folder), server.run)
