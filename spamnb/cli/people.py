"""users, allow, block and senders."""

import re
from typing import IO

import click

from spamnb.cli.inputs import json_option
from spamnb.cli.output import local_time, say, say_json, say_table, warn
from spamnb.cli.target import Target, noting_what_is_made
from spamnb.filtering import users as people
from spamnb.filtering.scoring import ALLOW, BLOCK, OWN
from spamnb.names import listed
from spamnb.sources import sender_lists

_entries_argument = click.argument("entries", nargs=-1, required=True, metavar="ADDRESS|DOMAIN...")
_file_option = click.option("--file", type=click.File("rb"), help="A list with an entry on each line.")
_MOST_NAMED = 10


def _with_file(entries: list[str], file: IO[bytes] | None, kind: str) -> list[str]:
    if not (entries or file):
        raise click.UsageError("name a sender, or give --file")
    listed = sender_lists.entries_in(file.read(), kind) if file else []
    for pattern in (patterns := [each for each in listed if re.search(r".[*?]|^\*[^@.]", each)]):
        warn(f"left out {pattern}, since only a whole domain can be a pattern")
    return [*entries, *(each for each in listed if each not in patterns)]


def _named(entries: list[str]) -> str:
    return ", ".join(entries) if 0 < len(entries) <= _MOST_NAMED else f"{len(entries):,} senders"


@click.command()
@click.argument("entries", nargs=-1, metavar="[ADDRESS_OR_DOMAIN]...")
@_file_option
@click.pass_obj
def allow(target: Target, entries: list[str], file: IO[bytes] | None) -> None:
    """Never junk mail from these senders.

    A domain takes in its subdomains, and the more specific entry wins. An entry does not hold for a message that
    your server reports to be forged.

    \b
    Examples:
      spamnb allow ann@example.org
      spamnb --for bo allow example.org
    """
    with noting_what_is_made(target.handle()) as handle:
        say(f"Allowed {_named(people.set_senders(handle, _with_file(entries, file, ALLOW), ALLOW))}.")


@click.command()
@click.argument("entries", nargs=-1, metavar="[ADDRESS_OR_DOMAIN]...")
@_file_option
@click.pass_obj
def block(target: Target, entries: list[str], file: IO[bytes] | None) -> None:
    """Always junk mail from these senders.

    \b
    Example:
      spamnb block offers.example
    """
    with noting_what_is_made(target.handle()) as handle:
        say(f"Blocked {_named(people.set_senders(handle, _with_file(entries, file, BLOCK), BLOCK))}.")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def senders(context: click.Context, as_json: bool) -> None:
    """List the senders that are allowed, blocked or written to.

    \b
    Example:
      spamnb senders
    """
    if context.invoked_subcommand:
        return
    with context.obj.handle() as handle:
        found = people.all_senders(handle)
    if as_json:
        for each in found:
            say_json(each._asdict())
    elif found:
        say_table([("kind", "sender"), *((each.kind, each.entry) for each in found)], "<<")
    else:
        say("There are none yet. Add some with 'spamnb allow', 'spamnb block' or 'spamnb train --sent'.")


@senders.command(name="remove")
@_entries_argument
@click.pass_obj
def remove_senders(target: Target, entries: list[str]) -> None:
    """Take entries off the list.

    \b
    Example:
      spamnb senders remove offers.example
    """
    with target.handle() as handle:
        people.remove_senders(handle, entries)
    say(f"Removed {', '.join(entries)}.")


@senders.command()
@click.argument("addresses", nargs=-1, required=True, metavar="ADDRESS...")
@click.pass_obj
def own(target: Target, addresses: list[str]) -> None:
    """Name your own addresses, which are allowed only when your server verifies them.

    \b
    Example:
      spamnb senders own me@example.org
    """
    with noting_what_is_made(target.handle()) as handle:
        say(f"Your own: {', '.join(people.set_senders(handle, addresses, OWN))}.")


@senders.command()
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--none", "clear", is_flag=True, help="Believe no server.")
@click.pass_obj
def servers(target: Target, names: list[str], clear: bool) -> None:
    """Show or set the servers whose checks of a sender are believed.

    NAME is the first word of the Authentication-Results field that your own server writes into every message, or
    one of gmail, outlook, fastmail, yahoo and icloud. A domain takes in its subdomains, so exact names are safer.

    \b
    Example:
      spamnb senders servers mx.example.org
    """
    with noting_what_is_made(target.shared_handle()) as handle:
        site = people.configure(handle, servers=names) if names or clear else handle.site()
    say(f"Believed: {', '.join(site.servers) or 'no server'}.")


@click.group(invoke_without_command=True)
@json_option
@click.pass_context
def users(context: click.Context, as_json: bool) -> None:
    """List the users who have a personal layer.

    \b
    Example:
      spamnb users
    """
    if context.invoked_subcommand:
        return
    with context.obj.shared_handle() as handle:
        found = people.all_users(handle)
    if as_json:
        for each in found:
            say_json({"user": each.name, "ham": each.ham, "spam": each.spam, "last_learned_at": each.last_learned_at})
    elif found:
        rows = [(name, ham, spam, local_time(last) if last else "never") for name, ham, spam, last in found]
        say_table([("user", "ham", "spam", "last learned"), *rows], "<>><")
    else:
        say("Nobody has a layer yet. 'spamnb --for USER train' starts one.")


@users.command(name="remove")
@click.argument("user")
@click.pass_obj
def remove_user(target: Target, user: str) -> None:
    """Remove a user's layer, senders and log entries.

    \b
    Example:
      spamnb users remove bo@example.org
    """
    with target.shared_handle() as handle:
        say(f"Removed {people.remove_user(handle, user)}.")


@users.command()
@click.option("--domain", metavar="DOMAIN", help="The domain of a name that has none.")
@click.option("--delimiter", metavar="CHARACTERS", help="What starts the tag in bo+shop. [at first: +]")
@click.option("--alias", "added", metavar="NAME=USER", multiple=True, help="Another name for a user.")
@click.option("--no-alias", "removed", metavar="NAME", multiple=True, help="Remove an alias.")
@click.pass_obj
def names(target: Target, domain: str | None, delimiter: str | None, added: list[str], removed: list[str]) -> None:
    """Show or set which names mean the same user.

    \b
    Example:
      spamnb users names --domain example.org --alias robert=bo
    """
    if not all("=" in pair and "," not in pair.rpartition("=")[2] for pair in added):
        raise click.BadParameter("write it like --alias robert=bo, with one user", param_hint="--alias")
    aliases = {**dict.fromkeys(removed), **dict(pair.rsplit("=", 1) for pair in added)}
    given = {"default_domain": domain, "delimiter": delimiter, "aliases": aliases or None}
    changes = {name: value for name, value in given.items() if value is not None}
    with noting_what_is_made(target.shared_handle()) as handle:
        stranded = people.stranded_by(handle, domain) if domain is not None else []
        renamed = people.renamed_by(handle, **changes) if delimiter is not None else {}
        unknown = people.unknown_aliases(handle, **changes) if aliases else []
        site = people.configure(handle, **changes) if changes else handle.site()
    if unknown:
        warn(f"these names are not aliases, and so were not removed: {listed(unknown)}")
    if stranded:
        warn(f"these layers keep the earlier domain, so a bare name no longer reaches them: {listed(stranded)}")
    if renamed:
        pairs = [f"{name} is now {new_name}" for name, new_name in renamed.items()]
        warn(f"these names have changed, and changing back does not restore them: {listed(pairs)}")
    rows = [("Default domain", site.default_domain or "none"), ("Delimiter", site.delimiter or "none")]
    say_table([*rows, *(("Alias", f"{alias} is {user}") for alias, user in site.aliases.items())], "<<")
