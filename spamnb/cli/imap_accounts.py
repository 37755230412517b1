"""The imap commands that save and manage accounts."""

import os
from contextlib import ExitStack, suppress
from typing import Any

import click

from spamnb import names
from spamnb.cli.imap import imap, preview, train_account
from spamnb.cli.imap_login import connection_options, patient_login, prompt_for_password, store_of
from spamnb.cli.inputs import jobs_option, json_option
from spamnb.cli.output import say, say_json, say_table, warn
from spamnb.cli.signing_in import device_code_option, how_to_register, oauth_options, sign_in, with_oauth
from spamnb.cli.target import Target
from spamnb.errors import InputError
from spamnb.filtering import accounts, upkeep
from spamnb.filtering.accounts import ARCHIVE, Rules
from spamnb.frontends.imap import providers, saved, secrets
from spamnb.frontends.imap.login import connected
from spamnb.frontends.imap.saved import Profile
from spamnb.sources import folders

__all__ = ["imap"]


@imap.command()
@click.argument("name")
@click.option("--address", help="Your mail address.")
@connection_options
@oauth_options
@click.option("--password-variable", metavar="NAME", help="The environment variable that holds the password.")
@click.option(
    "--ham", metavar="FOLDER", multiple=True, help="A folder to learn as ham, besides the inbox and the archive."
)
@click.option("--sort", metavar="FOLDER", multiple=True, help="Learn from this folder, and file real mail into it.")
@click.option("--layer", metavar="USER", help="Learn into this personal layer, and not the shared store.")
@click.option("--log/--no-log", default=True, help="Record each verdict, for 'spamnb log' and 'spamnb review'.")
@jobs_option
@click.pass_obj
def add(
    target: Target,
    /,
    name: str,
    address: str | None,
    given: dict[str, Any],
    password_variable: str | None,
    ham: list[str],
    sort: tuple[str, ...],
    layer: str | None,
    log: bool,
    jobs: int,
    device_code: bool,
    **oauth: Any,
) -> None:
    """Save an account, train on it, and show what a sweep would move.

    It asks for whatever the options do not give, and moves no mail.

    \b
    Examples:
      spamnb imap add home
      spamnb imap add work --address me@example.com --provider microsoft --client-id ID
      spamnb imap add own --address me@example.org --host imap.example.org --password-command 'pass show mail'
    """
    saved.require_new(name)
    profile = _asked_for(name, address, given, oauth)._replace(layer=layer or target.user, log=log, sort=sort)
    has_source = profile.password_command or profile.token_command or profile.client_id
    variable = password_variable or (secrets.VARIABLE if os.environ.get(secrets.VARIABLE) and not has_source else None)
    profile = profile._replace(password_variable=variable)
    with target.handle() as handle, ExitStack() as connection, ExitStack() as unless_saved:
        if client := profile.oauth_client:
            sign_in(profile, client, device_code)
            unless_saved.callback(profile.vault.erase)
        login = patient_login(profile if client else profile._replace(name=None), prompt_for_password)
        account = connection.enter_context(profile.opened(handle, login))
        special = account.mailbox.special_folders()
        say(f"Logged in to {profile.host} as {profile.user}. These are taken for its folders:")
        others = [(f"  {role.title()}", special.get(role, "(none)")) for role in (folders.TRASH, folders.SENT, ARCHIVE)]
        say_table([("  Inbox", "INBOX"), ("  Junk", " and ".join(account.junk_folders)), *others], "<<")
        if earlier := account.take_earlier_name({other.key for other in saved.load().values()}):
            profile = profile._replace(remembered_as=earlier)
            say(f"The store knows this mailbox as {earlier}, and keeps what it remembers of it.")
        if more := list(map(account.mailbox.folder, filter(None, [special.get(ARCHIVE), *ham, *sort]))):
            profile = profile._replace(folders=tuple(dict.fromkeys(["INBOX", *more])))
        saved.save(name, profile._replace(store=handle.location.without_password))
        unless_saved.pop_all()
        say(f"Saved {name} in {saved.path()}.")
        if variable:
            say(f"Its password will be taken from the variable {variable}, so set that wherever spamnb runs.")
        elif not has_source:
            _keep_password(profile, login.secret())
        if log:
            say("The sender, subject and words of each new message will be logged; 'log = false' there stops that.")
        say()
        # What is remembered as learned may have gone into another layer.
        train_account(account, list(profile.folders), jobs, again=bool(profile.layer))
        say()
        if not upkeep.status_of(account.handle).is_trained:
            say(f"Put some spam in {account.junk} and read some good mail, then run 'spamnb imap train'.")
            return
        preview(account, Rules())
    say("'spamnb imap watch' now filters until you stop it. 'spamnb setup systemd --imap' prints a service for that.")


def _asked_for(name: str, address: str | None, given: dict[str, Any], oauth: dict[str, Any]) -> Profile:
    address = (address or given.get("user") or click.prompt("Mail address", err=True)).strip()
    provider = providers.of_host(given["host"]) if "host" in given else providers.of_address(address)
    if oauth["provider"]:
        provider = providers.of_issuer(oauth["provider"])
    host = given.get("host") or (provider.host if provider else click.prompt("IMAP server", err=True).strip())
    profile = Profile(name, **{"user": address, **given, "host": host})
    if twin := saved.twin_of(profile):
        raise InputError(f"that account is already saved as {twin.name!r}")
    if "token_command" in given and not oauth["client_id"]:
        return profile
    if any(oauth.values()) or (provider and not provider.takes_passwords):
        return with_oauth(profile, **oauth | {"provider": provider and provider.issuer})
    if provider and provider.note:
        say(provider.note)
    if provider and provider.issuer and "password_command" not in given:
        say(f"That is the quickest way. {how_to_register(provider.issuer)}")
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
    profile = _named(name)
    saved.remove(profile)
    with target._replace(db=profile.store or target.db).handle() as own, target.handle() as named:
        accounts.drop_activity(named if profile.belongs_to(named.location) else own, profile.key)
    say(f"Removed {profile.name}. No mail was touched, and the store keeps what it learned.")


def _named(name: str) -> Profile:
    profiles = saved.load()
    return profiles[names.require(name, profiles, "account")]


@imap.command()
@click.argument("name")
@device_code_option
@click.pass_obj
def login(target: Target, name: str, device_code: bool) -> None:
    """Sign in to a saved account again, or give it a new password.

    \b
    Example:
      spamnb imap login home
    """
    profile = _named(name)
    if client := profile.oauth_client:
        sign_in(profile, client, device_code)
        with connected(profile.login()):
            pass
    elif profile.password_command or profile.token_command or profile.password_variable:
        raise InputError(f"{profile.name} takes its secret from a command or a variable; see {saved.path()}")
    else:
        password = prompt_for_password(f"{profile.user} at {profile.host}")
        with connected(profile.login()._replace(secret=lambda: password)):
            _keep_password(profile, password)
    with suppress(InputError), store_of(profile, target) as handle:
        accounts.note_error(handle, profile.key, "")
    say(f"Signed in to {profile.name}. If 'spamnb imap watch' had given it up, start that again.")


@imap.command()
@click.argument("name")
@click.pass_obj
def adopt(target: Target, name: str) -> None:
    """Hand a saved account over to this store, as after restoring a backup into a new one.

    \b
    Example:
      spamnb --db restored.db imap adopt home
    """
    profile = _named(name)
    with target.handle() as handle:
        handle.site()  # a mistyped store is an error
        saved.hand_over(str(profile.name), handle.location)
        say(f"{profile.name} is now filtered with {handle.location}. Start again any 'imap watch' that is running.")
