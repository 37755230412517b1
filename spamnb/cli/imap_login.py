"""The options that name an IMAP account, or choose among the saved ones."""

import functools
import os
import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import click

from spamnb import names
from spamnb.cli.inputs import ANY_PATH, Decorated
from spamnb.cli.output import warn
from spamnb.cli.target import Target
from spamnb.errors import InputError
from spamnb.filtering.handle import StoreHandle
from spamnb.frontends.imap import saved, secrets
from spamnb.frontends.imap.login import Login
from spamnb.frontends.imap.saved import Profile

_KEYS = ("host", "port", "user", "password_command", "token_command", "ca_file", "junk")


def connection_options(command: Decorated) -> Decorated:
    """Gives the command ``given``: the fields of a Profile that the command line has set."""

    @click.option("--host", help="The IMAP server.")
    @click.option("--port", type=click.IntRange(1, 65535), help="[default: 993; with --starttls or --no-tls, 143]")
    @click.option("--user", metavar="NAME", help="The name to log in with.")
    @click.option("--password-command", metavar="COMMAND", help=f"Prints the password. [or: {secrets.VARIABLE}]")
    @click.option("--token-command", metavar="COMMAND", help="Prints an access token, to log in by XOAUTH2.")
    @click.option("--starttls", is_flag=True, help="Connect in the clear, and start TLS before logging in.")
    @click.option("--no-tls", is_flag=True, help="Send the password and the mail unencrypted.")
    @click.option(
        "--ca-file", type=ANY_PATH, metavar="FILE", help="Trust these certificate authorities, and no others."
    )
    @click.option("--junk", metavar="FOLDER", help="The Junk folder. [default: the one that the server has]")
    @functools.wraps(command)
    def with_connection(*args: Any, starttls: bool, no_tls: bool, **options: Any) -> Any:
        given = {key: value for key in _KEYS if (value := options.pop(key)) is not None}
        if no_tls and (starttls or "ca_file" in given):
            raise click.UsageError("--no-tls cannot be used with --starttls or --ca-file")
        if "password_command" in given and "token_command" in given:
            raise click.UsageError("give --password-command or --token-command, not both")
        if not given.get("host", "any").strip():
            raise click.BadParameter("it is empty", param_hint="--host")
        given |= {"security": "none" if no_tls else "starttls"} if no_tls or starttls else {}
        given |= {"ca_file": os.path.abspath(given["ca_file"])} if given.get("ca_file") else {}
        return command(*args, given=given, **options)

    return with_connection


def account_options(command: Decorated) -> Decorated:
    """Gives the command ``profiles``: the account that --host names, or else saved ones."""

    @connection_options
    @click.option(
        "--account", metavar="NAME", help="A saved account. [default: all] With --host: what the store calls it."
    )
    @click.option("--log/--no-log", default=None, help="Record verdicts in the log. [default: for saved accounts]")
    @functools.wraps(command)
    def with_profiles(*args: Any, given: dict[str, Any], account: str | None, log: bool | None, **options: Any) -> Any:
        if "host" not in given:
            profiles = _saved(account, given | ({} if log is None else {"log": log}))
        elif "user" not in given:
            raise click.UsageError("--host needs --user")
        else:
            profile = Profile(None, **given, log=bool(log), trust_sent=False)
            twin = _saved_twin(profile)
            profiles = [
                profile._replace(
                    remembered_as=account or (twin.key if twin else None), store=twin.store if twin else None
                )
            ]
        return command(*args, profiles=profiles, **options)

    return with_profiles


def _saved_twin(profile: Profile) -> Profile | None:
    """One login must have one record of its sweeps. A mistake in the accounts file does not stop --host."""
    with suppress(InputError, OSError):
        return saved.twin_of(profile)
    return None


def _saved(name: str | None, overrides: dict[str, Any]) -> list[Profile]:
    profiles = saved.load()
    if not profiles:
        raise InputError("no account is saved; run 'spamnb imap add NAME', or give --host and --user")
    chosen = [profiles[names.require(name, profiles, "account")]] if name else list(profiles.values())
    if len(chosen) > 1 and set(overrides) - {"log"}:
        raise click.UsageError("say with --account which account these options are for")
    return [profile._replace(**overrides) for profile in chosen]


def prompt_for_password(whose: str) -> str:
    return str(click.prompt(f"Password for {whose}", hide_input=True, err=True))


def password_prompt() -> Callable[[str], str] | None:
    return prompt_for_password if sys.stdin.isatty() else None


def patient_login(profile: Profile, ask: Callable[[str], str] | None) -> Login:
    def announce(seconds: float) -> None:
        warn(f"{profile.host} is throttling {profile.user}, so this waits for {seconds:.0f} s")

    return profile.login(ask)._replace(announce_wait=announce)


def store_of(profile: Profile, target: Target, read_only: bool = False) -> StoreHandle:
    """Return the store that the user has named, which must be the account's own, or else the account's."""
    handle = target._replace(db=target.db or os.environ.get("SPAMNB_DB") or profile.store).handle(read_only)
    profile.require_own(handle.location)
    return handle
