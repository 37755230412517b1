"""setup."""

from typing import Any

import click

from spamnb.cli.inputs import ANY_PATH
from spamnb.cli.output import warn
from spamnb.cli.target import Target
from spamnb.frontends.setup.choices import SYSTEMS, Choices
from spamnb.frontends.setup.configuring import advice, configuration


@click.command()
@click.argument("system", type=click.Choice(SYSTEMS, case_sensitive=False))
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
@click.option("--imap", is_flag=True, help="systemd: print a user service for 'imap watch'.")
@click.option(
    "--socket", type=ANY_PATH, metavar="PATH", help="Where 'serve' or the milter listens, if not in the usual place."
)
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
      spamnb --db /var/lib/spamnb/spamnb.db setup dovecot --per-user > spamnb-dovecot.sh
      spamnb --db /var/lib/spamnb/spamnb.db setup postfix --milter > spamnb-postfix.sh
    """
    choices = Choices(**options)
    with target.handle() as handle:
        print(configuration(system, handle, choices), end="")
        for line in advice(system, handle, choices):
            warn(line)
