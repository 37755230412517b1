"""setup and serve."""

import signal
from typing import Any

import click

from spamnb.cli.output import log_to_standard_error, warn
from spamnb.cli.target import Target
from spamnb.frontends import server
from spamnb.frontends.setup import SYSTEMS, Choices, configuration
from spamnb.frontends.spamd import Spamd, log
from spamnb.message import limits

_SPAMD_PORT = 783


@click.command()
@click.argument("system", type=click.Choice(SYSTEMS, case_sensitive=False))
@click.option("--junk", metavar="FOLDER", help="Where spam goes. [default: ~/Maildir/.Junk/; Dovecot: Junk]")
@click.option("--trash", metavar="FOLDER", multiple=True, help="Dovecot: another name for Trash. May be repeated.")
@click.option("--config-dir", metavar="PATH", help="Dovecot, Postfix: their configuration. [default: /etc/SYSTEM]")
@click.option("--user", default="spamnb", show_default=True, help="Postfix: who runs the filter.")
@click.option("--sendmail", default="/usr/sbin/sendmail", show_default=True, help="Postfix: what takes the mail back.")
@click.option("--socket", default="/run/spamnb/spamd.sock", show_default=True, help="Exim: where 'serve' listens.")
@click.pass_obj
def setup(target: Target, /, system: str, **choices: Any) -> None:
    """Print a mail system's configuration. Edits nothing.

    \b
    Examples:
      spamnb setup procmail
      spamnb --db /var/lib/spamnb/spamnb.db setup dovecot > spamnb-dovecot.sh
    """
    spam_filter = target.filter()
    print(configuration(system, spam_filter, Choices(**choices)), end="")
    if spam_filter.location.is_absent:
        warn(f"there is no store at {spam_filter.location} yet; mail passes untagged until you run 'spamnb train'")


def _octal(text: str) -> int:
    if not 0 <= int(text, 8) <= 0o777:
        raise ValueError(f"{text} is not a mode")
    return int(text, 8)


@click.command()
@click.option("--socket", "path", metavar="PATH", help="Listen on this Unix socket.")
@click.option("--socket-mode", type=_octal, metavar="MODE", default="660", show_default=True, help="Who may connect.")
@click.option("--port", type=click.IntRange(0, 65535), help=f"Listen on this TCP port. spamc's own is {_SPAMD_PORT}.")
@click.option(
    "--host", default="127.0.0.1", show_default=True, help="With --port: the address. Nobody is asked to log in."
)
@click.option("--allow-tell", is_flag=True, help="Let any client train the store.")
@click.option("--max-size", type=click.IntRange(1), default=limits.MESSAGE_BYTES, show_default=True, help="In bytes.")
@click.option("--max-connections", type=click.IntRange(1), default=200, show_default=True, help="Clients at once.")
@click.option("--timeout", type=click.FloatRange(0.01, 86400), default=30, show_default=True, help="Idle seconds.")
@click.pass_obj
def serve(
    target: Target,
    path: str | None,
    socket_mode: int,
    port: int | None,
    host: str,
    allow_tell: bool,
    max_size: int,
    max_connections: int,
    timeout: float,
) -> None:
    """Answer spamc and Exim, as SpamAssassin's spamd does.

    \b
    Example:
      spamnb serve --socket /run/spamnb/spamd.sock
      spamc -U /run/spamnb/spamd.sock -c < message.eml
    """
    if bool(path) == (port is not None):
        raise click.UsageError("give either --socket PATH or --port N")
    log_to_standard_error()
    with target.shared_filter() as spam_filter:
        spamd = Spamd(spam_filter, allow_tell, max_size, max_connections)
        running = server.Server(spamd.answer, timeout, max_connections)
        for number in (signal.SIGTERM, signal.SIGINT):
            signal.signal(number, running.stop)
        with server.unix_listener(path, socket_mode) if path else server.tcp_listener(host, port or 0) as listener:
            log.info("listening on %s", path or f"{host} port {listener.getsockname()[1]}")
            running.run(listener)
