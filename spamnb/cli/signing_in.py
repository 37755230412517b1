"""Taking a user through an OAuth sign-in."""

import os
import sys
import threading
import webbrowser
from typing import Any

import click

from spamnb.cli.inputs import ANY_PATH, Decorated
from spamnb.cli.output import say
from spamnb.errors import InputError
from spamnb.frontends.imap import oauth, saved
from spamnb.frontends.imap.saved import Profile

_REGISTERING = {
    "google": """\
  1. At console.cloud.google.com, create a project, and enable the Gmail API in it.
  2. Under Google Auth Platform, give the app a name, and choose External as its audience.
  3. Under Audience, publish the app. While it is in testing, each sign-in ends after 7 days.
  4. Under Clients, create one of the type Desktop app, and copy its id and its secret.
  5. Run this command again with --client-id ID. It will ask for the secret.""",
    "microsoft": """\
  1. At entra.microsoft.com, choose App registrations, and then New registration. A personal account first needs
     a tenant, which comes with a free Azure account.
  2. Allow accounts in any organization, and personal accounts too.
  3. Add the redirect URI http://localhost for the platform "Mobile and desktop applications".
  4. Under Authentication, allow public client flows.
  5. Run this command again with --client-id and the Application (client) ID. At Outlook.com, first switch IMAP on under
     Settings > Mail > Forwarding and IMAP. At work, an administrator may have to consent.""",
}

_SIGNS_OF_A_BROWSER = ("BROWSER", "DISPLAY", "WAYLAND_DISPLAY")

device_code_option = click.option(
    "--device-code", is_flag=True, help="Sign in to Microsoft on another device, where this one has no browser."
)


def oauth_options(command: Decorated) -> Decorated:
    for option in (
        device_code_option,
        click.option("--token-file", type=ANY_PATH, metavar="FILE", help="Keep the sign-in here, not in the keyring."),
        click.option("--authority", metavar="URL", help="The provider's sign-in server, as for a national cloud."),
        click.option("--tenant", help="Your organization's domain or id at Microsoft. [default: common]"),
        click.option("--client-id", metavar="ID", help="Sign in through the browser, as this app of yours."),
        click.option("--provider", type=click.Choice(list(oauth.ISSUERS)), help="Who hosts a domain of your own."),
    ):
        command = option(command)
    return command


def how_to_register(provider: str) -> str:
    return f"To sign in through the browser, register your own app with {provider.title()}:\n{_REGISTERING[provider]}"


def with_oauth(profile: Profile, provider: str | None, token_file: str | None, **client: Any) -> Profile:
    """Return a profile with these options. ``provider`` is None where the address does not show it."""
    if not provider:
        raise click.UsageError("say with --provider whether Google or Microsoft hosts this address")
    if not client["client_id"]:
        say(how_to_register(provider))
        raise InputError("signing in needs --client-id")
    if profile.password_command or profile.token_command:
        raise click.UsageError("--client-id cannot be used with --password-command or --token-command")
    if token_file := token_file and os.path.abspath(token_file):
        for other in (each for each in saved.load().values() if each.vault.file == token_file):
            raise InputError(f"{token_file} holds the sign-in of {other.name}; name another file")
        os.makedirs(os.path.dirname(token_file), 0o700, exist_ok=True)
    return profile._replace(provider=provider, token_file=token_file, **client)


def sign_in(profile: Profile, client: oauth.Client, by_code: bool) -> None:
    """Sign in, and keep the grant."""
    vault = profile.vault
    remedy = "name a new file in a folder of yours" if vault.file else "give --token-file FILE to keep it in a file"
    trouble = InputError(f"the sign-in cannot be kept in {vault}; {remedy}")
    if not vault.is_usable():
        raise trouble
    if by_code or (client.issuer.device and not _has_browser()):
        grant = client.sign_in_by_code(lambda page, code: _say_now(f"On any device, open {page} and enter {code}"))
    else:
        secret = earlier.client_secret if (earlier := vault.read()) and profile.store else None
        if client.issuer.needs_secret:
            question = "Client secret" + " (Enter keeps the present one)" * bool(secret)
            secret = click.prompt(question, secret, hide_input=True, show_default=False, err=True).strip()
        grant = client.sign_in_by_browser(profile.user, secret, _open)
    if not vault.write(grant):
        raise trouble


def _has_browser() -> bool:
    """A browser for the terminal cannot show a provider's page."""
    return sys.platform in ("darwin", "win32") or not os.environ.keys().isdisjoint(_SIGNS_OF_A_BROWSER)


def _open(page: str) -> None:
    _say_now(f"Sign in on this page, in a browser on this machine:\n{page}")
    if _has_browser():
        threading.Thread(target=webbrowser.open, args=(page,), daemon=True).start()


def _say_now(text: str) -> None:
    click.echo(text, err=True)
