"""What the routes share: the store, the server's settings, and who may ask for what."""

import hmac
import re
from typing import NamedTuple

from flask import current_app, request
from werkzeug.exceptions import BadRequest, Forbidden, Unauthorized

from spamnb.filtering.handle import StoreHandle
from spamnb.frontends.server import Metrics

_LOOPBACK = re.compile(r"(?i)(?:127(?:\.\d+){3}|localhost|\[?::1\]?|)(?::\d+)?")


class Policy(NamedTuple):
    token: str | None
    is_public: bool
    """Whether other machines can connect."""
    is_on_port: bool
    per_user: bool
    log: bool
    reject_above: float | None
    max_size: int


class Service(NamedTuple):
    handle: StoreHandle
    policy: Policy
    metrics: Metrics

    def handle_for(self, user: str | None) -> StoreHandle:
        if user and not self.policy.per_user:
            raise BadRequest("to name a user, run the server with --per-user")
        return self.handle.for_user(user) if user else self.handle


def service() -> Service:
    found: Service = current_app.extensions["spamnb"]
    return found


def admit() -> None:
    """Turn away web pages, which any site could aim at this machine, and strangers."""
    policy = service().policy
    if "Origin" in request.headers or request.headers.get("Sec-Fetch-Site", "none") != "none":
        raise Forbidden("web pages may not call this server; call it from your own server's code")
    if policy.is_public:
        require_token()
    elif policy.is_on_port and not (_LOOPBACK.fullmatch(request.headers.get("Host", "")) or _has_token()):
        raise Forbidden("the Host header must name loopback, unless the request has the token")


def require_token() -> None:
    if not service().policy.token:
        raise Forbidden("this is off until the server is given SPAMNB_HTTP_TOKEN or --token-file")
    if not _has_token():
        raise Unauthorized("give the token as 'Authorization: Bearer TOKEN', or as 'Password: TOKEN'")


def _has_token() -> bool:
    scheme, _, bearer = request.headers.get("Authorization", "").partition(" ")
    given = bearer.strip() if scheme.lower() == "bearer" else request.headers.get("Password", "")
    token = service().policy.token
    return bool(token) and hmac.compare_digest(given.encode("latin-1", "replace"), str(token).encode())
