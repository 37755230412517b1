"""Who may use the page, and what the browser may do with it."""

import hmac
import re
from collections.abc import Iterable
from wsgiref.types import StartResponse, WSGIApplication, WSGIEnvironment

from werkzeug.wrappers import Response

HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; style-src 'self'; script-src 'self'; img-src 'self'; form-action 'self'; "
        "connect-src 'self'; base-uri 'none'; frame-ancestors 'none'"
    ),
    "Referrer-Policy": "same-origin",  # with no-referrer, a form would send "Origin: null"
    "Cross-Origin-Opener-Policy": "same-origin",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Cache-Control": "no-store",
}
# Any port, since a tunnel may have another at its near end.
_LOOPBACK = re.compile(r"(?:127\.0\.0\.1|localhost|\[::1\])(?::\d+)?")


class Guard:
    """Passes on only requests that have the token, a loopback Host, and no foreign Origin.

    The token is the first step of every path. A cookie would be sent to whoever listens on another port.
    """

    def __init__(self, application: WSGIApplication, token: str) -> None:
        self._application, self._root = application, f"/{token}"

    def __call__(self, environ: WSGIEnvironment, start_response: StartResponse) -> Iterable[bytes]:
        host, path = environ.get("HTTP_HOST", ""), environ.get("PATH_INFO", "")
        root, rest = path[: len(self._root)], path[len(self._root) :]
        has_token = hmac.compare_digest(root.encode(), self._root.encode()) and rest[:1] in ("", "/")
        if has_token and _LOOPBACK.fullmatch(host) and environ.get("HTTP_ORIGIN") in (None, f"http://{host}"):
            return self._application({**environ, "SCRIPT_NAME": root, "PATH_INFO": rest}, start_response)
        advice = "Use the whole address that 'spamnb review' printed. It is new each time the command starts.\n"
        return Response(advice, 403, HEADERS)(environ, start_response)
