"""Connecting to an IMAP server, and its failures in plain words."""

import imaplib
import math
import re
import ssl
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from typing import Any, NamedTuple

from spamnb.errors import InputError, describe
from spamnb.filtering.accounts import RUN_AGAIN, Interrupted, MailboxError
from spamnb.frontends.imap.oauth import AccessTokens

_TIMEOUT_SECONDS = 60
# The codes are RFC 5530's. Gmail has only its own words, under ALERT.
_TEMPORARY = re.compile(r"(?i)\[(?:UNAVAILABLE|INUSE|LIMIT|SERVERBUG)\]|too many|try again later|temporar")
_THROTTLED = re.compile(r"(?i)bandwidth|exceeded command|is throttled")
_BACKOFF = re.compile(r"Suggested Backoff Time: (\d+) milliseconds")
_MOST_BACKOFFS, _LONGEST_BACKOFF_SECONDS = 5, 900
_NOT_CONNECTED = "authenticated but not connected"
TOKEN_EXPIRED = "AccessTokenExpired"
"""Exchange says goodbye with this about once an hour."""


class LoginRefused(MailboxError):
    """The server does not accept the password or the token."""

    def __init__(self, text: str, is_token: bool = False) -> None:
        super().__init__(text)
        self.is_token = is_token


class Throttled(Interrupted):
    """The account has used its allowance for now."""

    def __init__(self, host: str = "") -> None:
        super().__init__(f"{host} has limited this account's bandwidth for now", f"{RUN_AGAIN} in a day")


def is_about_the_account(error: Exception) -> bool:
    """Return whether a command would have failed whichever messages it named."""
    signs = rf"\[(?:OVERQUOTA|LIMIT)\]|shutting down|{_NOT_CONNECTED}"
    return bool(_THROTTLED.search(str(error)) or re.search(signs, str(error)))


class Login(NamedTuple):
    host: str
    port: int
    user: str
    security: str
    """``tls``, ``starttls`` or ``none``."""
    ca_file: str | None
    secret: Callable[[], str]
    """Called for each connection, since tokens expire."""
    is_token: bool = False
    account: str = ""
    """What the store calls it."""
    announce_wait: Callable[[float], None] | None = None
    """Is told of the seconds for which a throttled command waits. Without it, such a command fails."""

    def seconds_left(self) -> float:
        """Return how long the latest connection may be kept, if its token is known to expire."""
        return self.secret.renew_at - time.time() if isinstance(self.secret, AccessTokens) else math.inf


class _Patient:
    """An IMAPClient that sends a throttled command again, after the time that Exchange suggests."""

    def __init__(self, client: Any, announce: Callable[[float], None]) -> None:
        self._wrapped, self._announce = client, announce

    def __getattr__(self, name: str) -> Any:
        found = getattr(self._wrapped, name)
        return partial(self._send, found) if callable(found) else found

    def _send(self, command: Callable[..., Any], *arguments: Any, **options: Any) -> Any:
        for _ in range(_MOST_BACKOFFS):
            try:
                return command(*arguments, **options)
            except imaplib.IMAP4.error as error:
                if not (backoff := _BACKOFF.search(str(error))):
                    raise
            self._announce(seconds := min(int(backoff[1]) / 1000, _LONGEST_BACKOFF_SECONDS))
            time.sleep(seconds)
        return command(*arguments, **options)


@contextmanager
def connected(login: Login) -> Iterator[Any]:
    """An IMAPClient that is logged in. It never sends CLOSE, which would expunge."""
    from imapclient import IMAPClient

    context, secret = _tls_context(login.ca_file), login.secret()
    with plain_errors(login, "connect"):
        client = IMAPClient(
            login.host, login.port, ssl=login.security == "tls", ssl_context=context, timeout=_TIMEOUT_SECONDS
        )
    if login.announce_wait:
        client = _Patient(client, login.announce_wait)
    try:
        if login.security == "starttls":
            with plain_errors(login, "start TLS"):
                if not client.has_capability("STARTTLS"):
                    raise MailboxError(
                        f"{login.host} does not offer STARTTLS; leave out --starttls to use TLS on port 993"
                    )
                client.starttls(context)
        _log_in(client, login, secret)
        yield client
        with suppress(OSError, imaplib.IMAP4.error):
            client.logout()
    finally:
        with suppress(OSError):
            client.shutdown()


def _tls_context(ca_file: str | None) -> ssl.SSLContext:
    try:
        return ssl.create_default_context(cafile=ca_file)
    except OSError as error:
        raise InputError(
            f"{ca_file}, given as --ca-file or ca_file, is not a readable file of PEM certificates"
        ) from error


def _log_in(client: Any, login: Login, secret: str) -> None:
    with plain_errors(login, "log in"):
        if client.has_capability("LOGINDISABLED") and login.security == "none":
            raise MailboxError(f"{login.host} takes no password without TLS; use --starttls in place of --no-tls")
        try:
            if login.is_token:
                # A challenge is the reason for a refusal, and wants an empty answer.
                answer = f"user={login.user}\1auth=Bearer {secret}\1\1".encode()
                client.sasl_login("XOAUTH2", lambda challenge: b"" if challenge else answer)
            elif (login.user + secret).isascii() and (login.user + secret).isprintable() and " " not in login.user:
                client.login(login.user, secret)
            else:  # LOGIN cannot carry these
                client.plain_login(login.user, secret)
        except imaplib.IMAP4.error as error:
            # A server may quote what it was sent, so its words are not repeated.
            if _THROTTLED.search(str(error)):
                raise Throttled(login.host) from None
            if _NOT_CONNECTED in str(error):
                raise _not_connected(login) from None
            is_temporary = _TEMPORARY.search(str(error)) and not re.search(r"FAILED\]|\[EXPIRED\]", str(error))
            if is_temporary or isinstance(error.__context__ or error, imaplib.IMAP4.abort):
                raise Interrupted(f"{login.host} cannot log anyone in just now", "try again later") from None
            advice = (
                "the token, which may have expired" if login.is_token else "the password; it may need an app password"
            )
            text = f"{login.host} refused the login of {login.user}; check the name and {advice}"
            raise LoginRefused(text, login.is_token) from None


def _not_connected(login: Login) -> Interrupted:
    return Interrupted(
        f"{login.host} accepted the sign-in, but will not open the mailbox of {login.user}; see that IMAP is switched "
        "on (Settings > Mail > Forwarding and IMAP), that you signed in as this address, and that few other programs "
        "are connected"
    )


@contextmanager
def plain_errors(login: Login, action: str) -> Iterator[None]:
    server = f"{login.host} port {login.port}"
    try:
        yield
    except ssl.SSLCertVerificationError as error:
        raise MailboxError(
            f"the certificate of {server} is not trusted ({error.verify_message}); "
            "check --host, or name a private authority with --ca-file"
        ) from error
    except (OSError, imaplib.IMAP4.abort, UnicodeError) as error:
        if _THROTTLED.search(str(error)):
            raise Throttled(login.host) from error
        if getattr(error, "reason", None) in ("WRONG_VERSION_NUMBER", "RECORD_LAYER_FAILURE") and action == "connect":
            raise MailboxError(f"{server} does not start with TLS; try --starttls, or --port 993") from error
        cause = f"cannot {action} on {server} ({describe(error)})"
        if action == "connect":
            raise Interrupted(f"{cause}; see that the server is up, and check --host and --port") from error
        raise Interrupted(cause, RUN_AGAIN) from error
    except imaplib.IMAP4.error as error:
        if _THROTTLED.search(str(error)):
            raise Throttled(login.host) from error
        if _NOT_CONNECTED in str(error):
            raise _not_connected(login) from error
        if "quota" in str(error).lower():
            raise Interrupted(f"cannot {action}: the mailbox is over its quota; free some space", RUN_AGAIN) from error
        raise Interrupted(f"{server} would not {action}: {str(error)[:300]}") from error
