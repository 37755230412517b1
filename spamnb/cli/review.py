"""review."""

from contextlib import suppress

import click

from spamnb.cli.imap_login import password_prompt
from spamnb.cli.output import log_to_standard_error, warn
from spamnb.cli.target import Target
from spamnb.errors import SpamnbError, describe, require_extra
from spamnb.filtering import upkeep
from spamnb.filtering.accounts import Interrupted
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.verdict_log import VerdictLog
from spamnb.frontends.imap import saved
from spamnb.frontends.imap.login import Login, connected


@click.command()
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port on 127.0.0.1. [default: any free one]")
@click.option("--no-browser", is_flag=True, help="Only print the address, as for an SSH tunnel.")
@click.pass_obj
def review(target: Target, port: int, no_browser: bool) -> None:
    """Open a page to look over verdicts and put them right.

    It is served to this machine alone, until you press Ctrl-C. Whoever has its address can use it.

    \b
    Examples:
      spamnb review
      spamnb --for bo review --port 8025 --no-browser
    """
    for module in ("flask", "waitress"):
        require_extra(module, "review", "spamnb review")
    from spamnb.frontends.review import serving

    log_to_standard_error()
    with target.handle() as handle:
        upkeep.status_of(handle)  # a store that cannot be used is an error here, and not on every page
        with serving.listening(handle, port, _logins(handle)) as page:
            print(f"The review page is at {page.address}", flush=True)
            if not no_browser:
                page.open_in_browser()
            page.run()


def _logins(handle: StoreHandle) -> dict[saved.Profile, Login]:
    """The page cannot ask for a password, so any that no keyring or command gives is asked for now."""
    log, logins = VerdictLog.of(handle), {}
    for profile in saved.load().values():
        is_shown = not log.user or VerdictLog.of(profile.handle_of(handle)).user == log.user
        has_source = profile.password_command or profile.token_command or profile.client_id
        if profile.log and is_shown and profile.belongs_to(handle.location) and not has_source:
            try:
                logins[profile] = _login(profile)
            except SpamnbError as error:
                warn(f"the page cannot move mail until you start it again: {describe(error)}")
    return logins


def _login(profile: saved.Profile) -> Login:
    """A typed password is tried at once, while whoever mistyped it is still at the terminal."""
    prompt, asked = password_prompt(), list[str]()

    def ask(whose: str) -> str:
        asked.append(whose)
        return prompt(whose) if prompt else ""

    (login := profile.login(ask)).secret()
    if asked:
        with suppress(Interrupted), connected(login):  # the server may be back by the time that it is needed
            pass
    return login
