"""setup."""

import os
from typing import Any

import click

from spamnb.cli import imap, serving
from spamnb.cli.inputs import ANY_PATH
from spamnb.cli.output import warn
from spamnb.cli.target import Target
from spamnb.frontends.setup.choices import SYSTEMS, Choices
from spamnb.frontends.setup.configuring import advice, configuration


@click.command(context_settings={"ignore_unknown_options": True})
@click.argument("system", type=click.Choice(SYSTEMS, case_sensitive=False))
@click.argument("more", nargs=-1, type=click.UNPROCESSED, metavar="[OPTIONS OF THE UNIT'S COMMAND]")
@click.option("--junk", metavar="FOLDER", help="Where spam goes. [default: ~/Maildir/.Junk/; Dovecot: Junk]")
@click.option("--log/--no-log", default=True, show_default=True, help="Record each verdict in the log.")
@click.option("--per-user", is_flag=True, help="Dovecot, the milter, systemd: give each account a layer.")
@click.option("--remove", is_flag=True, help="Dovecot, Postfix: print a script that takes spamnb out again.")
@click.option("--trash", metavar="FOLDER", multiple=True, help="Dovecot: another name for Trash. May be repeated.")
@click.option(
    "--config-dir", type=ANY_PATH, metavar="PATH", help="Dovecot, Postfix: their configuration. [default: /etc/SYSTEM]"
)
@click.option("--user", help="The Unix account that runs the filter. [default: spamnb; Dovecot: its mail user]")
@click.option("--milter", is_flag=True, help="Postfix: use the milter. systemd: print only its unit.")
@click.option("--serve", is_flag=True, help="systemd: print only the unit for 'serve'.")
@click.option("--http", is_flag=True, help="systemd: print the unit for 'http'.")
@click.option("--spam-headers", is_flag=True, help="Have the hook also write SpamAssassin's headers.")
@click.option("--imap", is_flag=True, help="systemd: print a user service for 'imap watch'.")
@click.option("--socket", type=ANY_PATH, metavar="PATH", help="Where the server listens, if not in the usual place.")
@click.option("--port", type=click.IntRange(1, 65535), help="A port on loopback, in place of that socket.")
@click.option(
    "--sendmail",
    type=ANY_PATH,
    default="/usr/sbin/sendmail",
    show_default=True,
    help="Postfix: what takes the mail back.",
)
@click.pass_obj
def setup(target: Target, /, system: str, **options: Any) -> None:
    """Print a mail system's configuration. Edits nothing.

    \b
    Examples:
      spamnb setup procmail
      spamnb setup systemd --milter --reject-above 0.9999
      spamnb --db /var/lib/spamnb/spamnb.db setup dovecot --per-user > spamnb-dovecot.sh
      spamnb --db /var/lib/spamnb/spamnb.db setup postfix --milter > spamnb-postfix.sh
    """
    choices = Choices(**options)
    if choices.more:
        _check_options(system, choices)
    with target.handle() as handle:
        print(configuration(system, handle, choices), end="")
        for line in advice(system, handle, choices):
            warn(line)


def _check_options(system: str, choices: Choices) -> None:
    """Have each unit's command parse them now, and not first when the unit starts."""
    if system != "systemd":
        raise click.UsageError(f"{choices.more[0]} is no option of this recipe")
    for command in [imap.watch] if choices.imap else [getattr(serving, name) for name in choices.services]:
        try:
            given = command.make_context(f"spamnb {command.name}", list(choices.more)).params
        except click.NoSuchOption as error:
            remedy = "choose the unit with --serve, --milter, --http or --imap"
            raise click.UsageError(f"No such option of '{command.name}': {error.option_name}; {remedy}") from error
        if not os.path.isabs(given.get("token_file") or "/"):
            raise click.BadParameter("a unit needs its whole path", param_hint="--token-file")
