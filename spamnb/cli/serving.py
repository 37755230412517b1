"""serve, milter and http."""

import functools
import os
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path
from typing import Any, NamedTuple

import click

from spamnb.cli.inputs import ANY_PATH, Decorated, NumberRange
from spamnb.cli.output import log_to_standard_error
from spamnb.cli.target import Target
from spamnb.errors import InputError, require_extra
from spamnb.filtering.handle import StoreHandle
from spamnb.frontends import server, spamd
from spamnb.frontends.milter import Milter
from spamnb.frontends.milter import Policy as MilterPolicy
from spamnb.frontends.server import Metrics, Protocol, Supervisor, log
from spamnb.message import limits

_PORT = click.IntRange(0, 65535)
_SECONDS = NumberRange(0.01, 86400)


class _Listening(NamedTuple):
    path: str | None
    socket_mode: int
    port: int | None
    host: str
    workers: int
    max_connections: int
    max_seconds: float
    metrics_port: int | None


def _octal(text: str) -> int:
    if not 0 <= int(text, 8) <= 0o777:
        raise ValueError(f"{text} is not a mode")
    return int(text, 8)


def _server_options(command: Decorated) -> Decorated:
    """Gives the command ``listening``, ``per_user`` and ``log``."""

    @click.option("--socket", "path", type=ANY_PATH, metavar="PATH", help="Listen on this Unix socket.")
    @click.option(
        "--socket-mode", type=_octal, metavar="MODE", default="660", show_default=True, help="Who may connect."
    )
    @click.option("--port", type=_PORT, help="Listen on this TCP port.")
    @click.option("--host", default="127.0.0.1", show_default=True, help="With --port: the address.")
    @click.option("--workers", type=click.IntRange(1, 256), default=1, show_default=True, help="Processes; one a core.")
    @click.option("--max-connections", type=click.IntRange(1), default=200, show_default=True, help="For each worker.")
    @click.option(
        "--max-seconds",
        type=NumberRange(1),
        default=30,
        show_default=True,
        help="For one message, or its worker is replaced.",
    )
    @click.option("--metrics-port", type=_PORT, help="Give Prometheus metrics on this port of 127.0.0.1.")
    @click.option("--per-user", is_flag=True, help="Use each recipient's personal layer.")
    @click.option("--log", is_flag=True, help="Record each verdict in the log.")
    @functools.wraps(command)
    def with_listening(*args: Any, **options: Any) -> Any:
        listening = _Listening(*map(options.pop, _Listening._fields))
        if bool(listening.path) == (listening.port is not None):
            raise click.UsageError("give either --socket PATH or --port N")
        log_to_standard_error()
        return command(*args, listening=listening, **options)

    return with_listening


def _speak(handle: StoreHandle, speak: Callable[[Metrics], Protocol], on: _Listening, idle_seconds: float) -> None:
    def make_server(metrics: Metrics) -> server.Server:
        return server.Server(speak(metrics), idle_seconds, on.max_connections, metrics, handle.release)

    _run(handle, make_server, on)


def _run(handle: StoreHandle, make_worker: Callable[[Metrics], server.Worker], on: _Listening) -> None:
    supervisor = Supervisor(handle, make_worker, on.max_seconds)
    with ExitStack() as stack:
        scraped = (
            None if on.metrics_port is None else stack.enter_context(server.tcp_listener("127.0.0.1", on.metrics_port))
        )
        listener = stack.enter_context(
            server.unix_listener(on.path, on.socket_mode) if on.path else server.tcp_listener(on.host, on.port or 0)
        )
        if scraped:
            log.info("metrics on http://127.0.0.1:%d/metrics", scraped.getsockname()[1])
        log.info("listening on %s", on.path or f"{on.host} port {listener.getsockname()[1]}")
        supervisor.run(listener, on.workers, scraped)


@click.command()
@_server_options
@click.option("--allow-tell", is_flag=True, help="Let clients train the store; with --per-user, their own layers.")
@click.option(
    "--tell-account",
    "tellers",
    metavar="ACCOUNT",
    multiple=True,
    help="With --per-user: a Unix account that may train anyone's layer.",
)
@click.option("--max-size", type=click.IntRange(1), default=limits.MESSAGE_BYTES, show_default=True, help="In bytes.")
@click.option("--timeout", type=_SECONDS, default=30, show_default=True, help="Idle seconds.")
@click.pass_obj
def serve(target: Target, /, listening: _Listening, timeout: float, **choices: Any) -> None:
    """Answer spamc and Exim, as SpamAssassin's spamd does.

    spamc's own port is 783. SIGHUP reopens the store and the log.

    \b
    Example:
      spamnb serve --socket /run/spamnb/spamd.sock --workers 2
      spamc -U /run/spamnb/spamd.sock -c < message.eml
    """
    policy = spamd.Policy(**choices, most_clients=listening.max_connections)
    with target.handle() if not policy.per_user else target.shared_handle() as handle:
        server.warm_up(handle, learns=policy.allow_tell)
        _speak(handle, functools.partial(spamd.Spamd, handle, policy), listening, timeout)


@click.command()
@_server_options
@click.option("--reject-above", type=NumberRange(0.5, 1), metavar="PROBABILITY", help="Refuse spam above this.")
@click.option("--learn-sent", is_flag=True, help="Trust those whom an authenticated user writes to, for that user.")
@click.option("--timeout", type=_SECONDS, default=3600, show_default=True, help="Idle seconds.")
@click.pass_obj
def milter(target: Target, /, listening: _Listening, timeout: float, **choices: Any) -> None:
    """Tag mail as Postfix or Sendmail receives it.

    It refuses nothing without --reject-above. On any failure, the mail is accepted untagged.

    \b
    Example:
      spamnb milter --socket /var/spool/postfix/spamnb/milter.sock --per-user --log
    """
    policy = MilterPolicy(**choices)
    if policy.learn_sent and not policy.per_user:
        log.warning(
            "without --per-user, the senders that --learn-sent trusts have no bearing on this milter's verdicts"
        )
    with target.handle() if not policy.per_user else target.shared_handle() as handle:
        server.warm_up(handle, learns=policy.learn_sent)
        _speak(handle, functools.partial(Milter, handle, policy), listening, timeout)


@click.command()
@_server_options
@click.option("--token-file", type=ANY_PATH, metavar="FILE", help="Holds the token. [or: SPAMNB_HTTP_TOKEN]")
@click.option("--reject-above", type=NumberRange(0.5, 1), metavar="PROBABILITY", help="Tell a mail server to refuse.")
@click.option("--max-size", type=click.IntRange(1), default=limits.MESSAGE_BYTES, show_default=True, help="In bytes.")
@click.option("--timeout", type=_SECONDS, default=30, show_default=True, help="Idle seconds.")
@click.pass_obj
def http(target: Target, /, listening: _Listening, token_file: str | None, timeout: float, **choices: Any) -> None:
    """Answer web applications, and mail servers that speak to rspamd.

    Learning, forgetting and explaining need the token, and so does everything on an address other than loopback.

    \b
    Example:
      spamnb http --port 11333
      curl --json '{"text": "You have won a prize"}' http://127.0.0.1:11333/v1/classify
    """
    for module in ("apispec", "flask", "marshmallow", "waitress"):
        require_extra(module, "http", "spamnb http")
    from spamnb.frontends.http.service import Policy, Service
    from spamnb.frontends.http.worker import Waitress

    token = (
        Path(token_file).read_text("utf-8-sig", "replace") if token_file else os.environ.get("SPAMNB_HTTP_TOKEN", "")
    )
    if (token_file and not token.strip()) or not token.strip().isprintable():
        raise InputError("the token must be one line of text")
    is_public = not (listening.path or listening.host in ("localhost", "::1") or listening.host.startswith("127."))
    if is_public and not token.strip():
        raise InputError(f"on {listening.host} every request needs a token; set SPAMNB_HTTP_TOKEN or --token-file")
    policy = Policy(token.strip() or None, is_public, not listening.path, **choices)
    with target.handle() if not policy.per_user else target.shared_handle() as handle:
        server.warm_up(handle, learns=bool(policy.token) and handle.location.is_absent)
        _run(
            handle,
            lambda metrics: Waitress(Service(handle, policy, metrics), timeout, listening.max_connections),
            listening,
        )
