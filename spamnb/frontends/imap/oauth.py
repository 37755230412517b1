"""Signing in to Google or Microsoft, and staying signed in. No error here quotes a token."""

import math
import secrets
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple
from urllib.parse import urlsplit

from spamnb.errors import InputError, require_extra
from spamnb.filtering.accounts import Interrupted, MailboxError
from spamnb.frontends.imap import redirect
from spamnb.frontends.imap.secrets import Grant, Vault

_TIMEOUT_SECONDS = 30
_RENEWED_AFTER = 0.9  # of a token's life
_DEVICE_GRANT = "urn:ietf:params:oauth:grant-type:device_code"
_TEMPORARY = ("temporarily_unavailable", "server_error")


class Issuer(NamedTuple):
    """A provider's authorization server."""

    authorization: str
    token: str
    device: str | None
    scope: str
    extras: dict[str, str]
    """For the authorization request."""
    redirect_host: str
    needs_secret: bool


_MICROSOFT = "https://login.microsoftonline.com/{tenant}/oauth2/v2.0/"
ISSUERS = {
    "google": Issuer(
        authorization="https://accounts.google.com/o/oauth2/v2/auth",
        token="https://oauth2.googleapis.com/token",
        device=None,  # Google's device flow refuses this scope
        scope="https://mail.google.com/",
        extras={"access_type": "offline", "prompt": "consent"},
        redirect_host="127.0.0.1",
        needs_secret=True,
    ),
    "microsoft": Issuer(
        authorization=_MICROSOFT + "authorize",
        token=_MICROSOFT + "token",
        device=_MICROSOFT + "devicecode",
        scope="https://outlook.office.com/IMAP.AccessAsUser.All offline_access",
        extras={},
        redirect_host="localhost",
        needs_secret=False,
    ),
}


class SignedOut(MailboxError):
    """Only signing in again will help."""


class _Refusal(MailboxError):
    def __init__(self, code: str, description: str) -> None:
        super().__init__(f"the provider refused the sign-in: {code} {description}".partition("\n")[0].strip()[:300])
        self.code = code


class Client(NamedTuple):
    """An application that the user has registered with a provider."""

    provider: str
    client_id: str
    tenant: str | None = None
    authority: str | None = None
    """Stands in for the provider's own scheme and host."""

    @property
    def issuer(self) -> Issuer:
        return ISSUERS[self.provider]

    def _url(self, template: str) -> str:
        url = template.format(tenant=self.tenant or "common")
        if not self.authority:
            return url
        given = urlsplit(self.authority)
        if given.scheme != "https" and (given.scheme, given.hostname) != ("http", "127.0.0.1"):
            raise InputError("an authority must start with https://")
        return self.authority.rstrip("/") + urlsplit(url).path

    @contextmanager
    def _session(self, secret: str | None, **options: str) -> Iterator[Any]:
        for module in ("authlib", "requests"):
            require_extra(module, "imap", "signing in")
        from authlib.integrations.requests_client import OAuth2Session, OAuthError
        from requests import RequestException

        method = "client_secret_post" if secret else "none"
        options |= {"token_endpoint_auth_method": method, "code_challenge_method": "S256"}
        try:
            with OAuth2Session(self.client_id, secret, default_timeout=_TIMEOUT_SECONDS, **options) as session:
                yield session
        except OAuthError as error:
            if error.error in _TEMPORARY:
                raise Interrupted("the provider cannot sign anyone in just now", "try again later") from None
            raise _Refusal(str(error.error), error.description or "") from None
        except RequestException as error:
            host = urlsplit(self._url(self.issuer.token)).hostname
            raise Interrupted(f"got no usable answer from {host} ({type(error).__name__})", "try again later") from None

    def sign_in_by_browser(self, address: str, secret: str | None, show: Callable[[str], None]) -> Grant:
        """``show`` is given the page on which the user signs in."""
        verifier = secrets.token_urlsafe(48)
        with (
            redirect.Listener() as listener,
            self._session(secret, redirect_uri=f"http://{self.issuer.redirect_host}:{listener.port}") as session,
        ):
            page, state = session.create_authorization_url(
                self._url(self.issuer.authorization),
                code_verifier=verifier,
                scope=self.issuer.scope,
                login_hint=address,
                **self.issuer.extras,
            )
            show(page)
            answer = listener.answer_with(state)
            if "code" not in answer:
                raise _Refusal(answer.get("error", ""), answer.get("error_description", ""))
            token = session.fetch_token(self._url(self.issuer.token), code=answer["code"], code_verifier=verifier)
        return _grant(token, secret)

    def sign_in_by_code(self, show: Callable[[str, str], None]) -> Grant:
        """``show`` is given a page to open on any device, and the code to type there."""
        if not self.issuer.device:
            raise InputError("Google lets no mail program sign in by a code; use a browser, or an app password")
        with self._session(None) as session:
            form = {"client_id": self.client_id, "scope": self.issuer.scope}
            offer = session.post(self._url(self.issuer.device), data=form, withhold_token=True).json()
        if "device_code" not in offer:
            raise _Refusal(offer.get("error", ""), offer.get("error_description", ""))
        show(offer["verification_uri"], offer["user_code"])
        interval = float(offer.get("interval", 5))
        while True:  # the provider ends this when the code expires
            time.sleep(interval)
            try:
                with self._session(None) as session:
                    url, code = self._url(self.issuer.token), offer["device_code"]
                    return _grant(session.fetch_token(url, grant_type=_DEVICE_GRANT, device_code=code), None)
            except _Refusal as refusal:
                if refusal.code == "slow_down":
                    interval += 5
                elif refusal.code != "authorization_pending":
                    raise

    def refresh(self, grant: Grant) -> dict[str, Any]:
        with self._session(grant.client_secret) as session:
            return dict(session.refresh_token(self._url(self.issuer.token), grant.refresh_token))


def _grant(token: dict[str, Any], secret: str | None) -> Grant:
    if not token.get("refresh_token"):
        raise MailboxError("the provider gave no lasting access; sign in again, and allow all that is asked")
    return Grant(token["refresh_token"], secret)


class AccessTokens:
    """Calling this gives a fresh access token, and keeps the refresh token that comes with it."""

    def __init__(self, client: Client, vault: Vault, remedy: str) -> None:
        """``remedy`` is the command that signs in again."""
        self._client, self._vault, self._remedy = client, vault, remedy
        self._unsaved: Grant | None = None
        self.renew_at = math.inf
        """When a connection that uses the latest token should make way for a new one."""

    def __call__(self) -> str:
        if not (grant := self._unsaved or self._vault.read()):
            raise Interrupted(f"found no sign-in in {self._vault}; unlock that, or run '{self._remedy}'")
        try:
            token = self._client.refresh(grant)
        except _Refusal as refusal:
            cause = "the sign-in has expired or was revoked" if refusal.code == "invalid_grant" else refusal
            raise SignedOut(f"{cause}; run '{self._remedy}'") from None
        latest = grant._replace(refresh_token=token.get("refresh_token") or grant.refresh_token)
        if latest != grant or self._unsaved:
            self._unsaved = None if self._vault.write(latest) else latest
        self.renew_at = time.time() + _RENEWED_AFTER * float(token.get("expires_in", math.inf))
        return str(token["access_token"])
