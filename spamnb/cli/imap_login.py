"""The options that name an IMAP account, and finding its password."""

import functools
import os
import subprocess
import sys
from collections.abc import Callable
from typing import Any

import click

from spamnb.cli.inputs import Decorated
from spamnb.errors import InputError, require_extra
from spamnb.frontends.imap.login import Login

_PASSWORD_VARIABLE = "SPAMNB_IMAP_PASSWORD"


def login_options(command: Decorated) -> Decorated:
    """Gives the command ``login`` and ``junk``."""

    @click.option("--host", required=True, help="The IMAP server.")
    @click.option("--port", type=click.IntRange(1, 65535), help="[default: 993; with --starttls or --no-tls, 143]")
    @click.option("--user", required=True, metavar="NAME", help="The name to log in with.")
    @click.option("--password-command", metavar="COMMAND", help=f"Prints the password. [or: {_PASSWORD_VARIABLE}]")
    @click.option("--token-command", metavar="COMMAND", help="Prints an access token, to log in by XOAUTH2.")
    @click.option("--starttls", is_flag=True, help="Connect in the clear, and start TLS before logging in.")
    @click.option("--no-tls", is_flag=True, help="Send the password and the mail unencrypted.")
    @click.option("--ca-file", metavar="FILE", help="Trust these certificate authorities, and no others.")
    @click.option("--junk", metavar="FOLDER", help="The Junk folder. [default: the one that the server marks]")
    @click.option("--account", metavar="NAME", help="What the store calls this account. [default: USER@HOST]")
    @functools.wraps(command)
    def with_login(
        *args: Any,
        host: str,
        port: int | None,
        user: str,
        password_command: str | None,
        token_command: str | None,
        starttls: bool,
        no_tls: bool,
        ca_file: str | None,
        account: str | None,
        **rest: Any,
    ) -> Any:
        require_extra("imapclient", "imap", "spamnb imap")
        if no_tls and (starttls or ca_file):
            raise click.UsageError("--no-tls cannot be used with --starttls or --ca-file")
        if password_command and token_command:
            raise click.UsageError("give --password-command or --token-command, not both")
        if not host.strip():
            raise click.BadParameter("it is empty", param_hint="--host")
        security = "none" if no_tls else "starttls" if starttls else "tls"
        port = port or (993 if security == "tls" else 143)
        secret = _secret(token_command or password_command, f"{user} at {host}")
        login = Login(host, port, user, security, ca_file, secret, bool(token_command), account)
        return command(*args, login=login, **rest)

    return with_login


def _secret(command: str | None, whose: str) -> Callable[[], str]:
    return functools.partial(_first_line_of, command) if command else functools.cache(lambda: _password(whose))


def _first_line_of(command: str) -> str:
    done = subprocess.run(command, shell=True, stdout=subprocess.PIPE, encoding="utf-8", errors="replace")
    secret = done.stdout.partition("\n")[0]
    if done.returncode or not secret:
        what = f"exited with status {done.returncode}" if done.returncode else "printed nothing"
        raise InputError(f"the command for the password or token {what}; try it by itself")
    return secret


def _password(whose: str) -> str:
    if password := os.environ.get(_PASSWORD_VARIABLE):
        return password
    if not sys.stdin.isatty():
        raise InputError(
            f"there is no terminal to ask for the password; set {_PASSWORD_VARIABLE} or --password-command"
        )
    return str(click.prompt(f"Password for {whose}", hide_input=True, err=True))
