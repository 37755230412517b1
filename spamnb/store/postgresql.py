"""Connecting to PostgreSQL, so that neither a stranger on the network nor a frozen server can do harm."""

import os
import time
from collections.abc import Generator
from typing import Any

import psycopg
from psycopg.conninfo import conninfo_to_dict

from spamnb.store.location import Location

PATIENCE_SECONDS = 3
# Left to itself, TCP waits for up to two hours on a host that has vanished. The last of these is in milliseconds.
_LIMITS = {
    "connect_timeout": PATIENCE_SECONDS,
    "keepalives_idle": 30,
    "keepalives_interval": 10,
    "tcp_user_timeout": 60_000,
}


class _Impatient(psycopg.Connection[Any]):
    """Gives up on a server that stays silent. The host of a frozen one still answers, so TCP never would."""

    def wait(self, gen: Any, *arguments: Any, **options: Any) -> Any:
        return super().wait(self._until_silent(gen), *arguments, **options)

    def _until_silent(self, steps: Generator[Any, Any, Any]) -> Generator[Any, Any, Any]:
        heard_at = time.monotonic()
        try:
            wanted = next(steps)
            while True:
                if ready := (yield wanted):
                    heard_at = time.monotonic()
                elif time.monotonic() - heard_at > PATIENCE_SECONDS:
                    raise psycopg.errors.ConnectionTimeout(
                        f"the server has said nothing for {PATIENCE_SECONDS} seconds"
                    )
                wanted = steps.send(ready)
        except StopIteration as end:
            return end.value


def connect(location: Location, is_urgent: bool) -> Any:
    """Return a connection in autocommit. ``is_urgent`` says that mail waits for it."""
    given = conninfo_to_dict(location.url)
    defaults: dict[str, Any] = {**_LIMITS, **_verification(given)}
    settings = {name: value for name, value in defaults.items() if name not in given}
    try:  # behind a pooler, a prepared statement may be another client's
        return (_Impatient if is_urgent else psycopg.Connection).connect(
            location.url, autocommit=True, client_encoding="utf8", prepare_threshold=None, **settings
        )
    except psycopg.OperationalError as error:
        cause = str(error).partition("\n")[0]
        if "sslmode" in settings and ("SSL" in cause or "certificate" in cause):
            remedy = "name its authority with ?sslrootcert=FILE in the URL, or go without the check by ?sslmode=prefer"
            raise psycopg.OperationalError(f"{cause}; a server on another host is verified, so {remedy}") from None
        raise


def _verification(given: dict[str, Any]) -> dict[str, str | None]:
    """By itself libpq checks no certificate, and even goes without TLS if it is told that there is none."""
    hosts = (given.get("hostaddr") or given.get("host") or os.environ.get("PGHOST", "")).split(",")
    is_local = all(host in ("", "localhost", "::1", "127.0.0.1") or host.startswith(("/", "@")) for host in hosts)
    if is_local or "sslmode" in given or "PGSSLMODE" in os.environ:
        return {}
    if "PGSSLROOTCERT" in os.environ or os.path.exists(os.path.expanduser("~/.postgresql/root.crt")):
        return {"sslmode": "verify-full"}
    import ssl

    return {"sslmode": "verify-full", "sslrootcert": ssl.get_default_verify_paths().cafile}
