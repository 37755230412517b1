"""The imap commands that save, list and remove accounts."""

import os
from typing import Any

import click

from spamnb import names
from spamnb.cli.imap import imap, preview, train_account
from spamnb.cli.imap_login import connection_options, prompt_for_password
from spamnb.cli.inputs import jobs_option, json_option
from spamnb.cli.output import say, say_json, say_table, warn
from spamnb.cli.target import Target
from spamnb.errors import InputError
from spamnb.filtering import accounts, upkeep
from spamnb.filtering.accounts import Rules
from spamnb.frontends.imap import providers, saved, secrets
from spamnb.frontends.imap.saved import Profile
from spamnb.sources import folders

__all__ = ["imap"]


@imap.command()
@click.argument("name")
@click.option("--address", help="Your mail address.")
@connection_options
@click.option("--password-variable", metavar="NAME", help="The environment variable that holds the password.")
@click.option("--ham", metavar="FOLDER", multiple=True, help="A folder to learn as ham, besides the inbox.")
@click.option("--layer", metavar="USER", help="Learn into this personal layer, and not the shared store.")
@click.option("--log/--no-log", default=True, help="Record each verdict, for 'spamnb log' and 'spamnb review'.")
@jobs_option
@click.pass_obj
def add(
    target: Target,
    name: str,
    address: str | None,
    given: dict[str, Any],
    password_variable: str | None,
    ham: list[str],
    layer: str | None,
    log: bool,
    jobs: int,
) -> None:
    """Save an account, train on it, and show what a sweep would move.

    It asks for whatever the options do not give, and moves no mail.

    \b
    Examples:
      spamnb imap add home
      spamnb imap add work --address me@example.org --host imap.example.org --password-command 'pass show mail'
    """
    saved.require_new(name)
    profile = _asked_for(name, address, given)._replace(
        folders=("INBOX", *ham) if ham else (), layer=layer or target.user, log=log
    )
    has_source = profile.password_command or profile.token_command
    variable = password_variable or (secrets.VARIABLE if os.environ.get(secrets.VARIABLE) and not has_source else None)
    profile = profile._replace(password_variable=variable)
    login = profile._replace(name=None).login(prompt_for_password)
    with target.handle() as handle, profile.opened(handle, login) as account:
        special = account.mailbox.special_folders()
        say(f"Logged in to {profile.host} as {profile.user}. These are taken for its folders:")
        others = [(f"  {role.title()}", special.get(role, "(none)")) for role in (folders.TRASH, folders.SENT)]
        say_table([("  Inbox", "INBOX"), ("  Junk", account.junk), *others], "<<")
        if earlier := account.take_earlier_name({other.key for other in saved.load().values()}):
            profile = profile._replace(remembered_as=earlier)
            say(f"The store knows this mailbox as {earlier}, and keeps what it remembers of it.")
        saved.save(name, profile._replace(folders=tuple(map(account.mailbox.folder, profile.folders))))
        say(f"Saved {name} in {saved.path()}.")
        if variable:
            say(f"Its password will be taken from the variable {variable}, so set that wherever spamnb runs.")
        elif not has_source:
            _keep_password(profile, login.secret())
        if log:
            say("The sender, subject and words of each new message will be logged; 'log = false' there stops that.")
        say()
        own_handle = profile.handle_of(handle)
        # What is remembered as learned may have gone into another layer.
        train_account(own_handle, account, list(profile.folders), jobs, again=bool(profile.layer))
        say()
        if not upkeep.status_of(own_handle).is_trained:
            say(f"Put some spam in {account.junk} and read some good mail, then run 'spamnb imap train'.")
            return
        preview(account, Rules())
    say("'spamnb imap watch' now filters until you stop it. 'spamnb setup systemd --imap' prints a service for that.")


def _asked_for(name: str, address: str | None, given: dict[str, Any]) -> Profile:
    address = (address or given.get("user") or click.prompt("Mail address", err=True)).strip()
    provider = providers.of_host(given["host"]) if "host" in given else providers.of_address(address)
    if provider and provider.note and "token_command" not in given:
        if "--token-command" in provider.note:
            raise InputError(provider.note)
        say(provider.note)
    host = given.get("host") or (provider.host if provider else click.prompt("IMAP server", err=True).strip())
    profile = Profile(name, **{"user": address, **given, "host": host})
    if twin := saved.twin_of(profile):
        raise InputError(f"that account is already saved as {twin.name!r}")
    return profile


def _keep_password(profile: Profile, password: str) -> None:
    if secrets.to_keyring(profile.key, password):
        say("Its password is in the system's keyring.")
    else:
        warn(
            "there is no keyring to keep the password in, so it will be asked for each time. To run unattended, add "
            f'a line such as password_command = "pass show mail" to the account, or set {secrets.VARIABLE}'
        )


@imap.command(name="list")
@json_option
def list_accounts(as_json: bool) -> None:
    """List the saved accounts.

    \b
    Example:
      spamnb imap list
    """
    header = ("name", "user", "host", "layer", "log")
    rows = [[getattr(profile, key) for key in header] for profile in saved.load().values()]
    if as_json:
        for row in rows:
            say_json(dict(zip(header, row, strict=True)))
    elif rows:
        say_table([header, *((*row[:3], row[3] or "shared", "yes" if row[4] else "no") for row in rows)], "<<<<<")
    else:
        say("No account is saved. 'spamnb imap add NAME' saves one.")


@imap.command()
@click.argument("name")
@click.pass_obj
def remove(target: Target, name: str) -> None:
    """Remove a saved account and its password. What it taught stays.

    \b
    Example:
      spamnb imap remove home
    """
    profiles = saved.load()
    name = names.require(name, profiles, "account")
    saved.save(name, None)
    secrets.remove_from_keyring(profiles[name].key)
    with target.handle() as handle:
        accounts.note_error(handle, profiles[name].key, "")  # or status would warn of it for ever
    say(f"Removed {name}. No mail was touched, and the store keeps what it learned.")
