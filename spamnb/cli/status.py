"""status."""

from contextlib import suppress
from typing import Any, NoReturn

import click

from spamnb.cli.inputs import ANY_PATH, json_option
from spamnb.cli.output import local_time, say, say_json, say_table
from spamnb.cli.target import Target
from spamnb.errors import SpamnbError, describe
from spamnb.filtering import upkeep
from spamnb.filtering.handle import Location
from spamnb.filtering.scoring import Cutoffs
from spamnb.filtering.upkeep import Status, health
from spamnb.frontends import advice, server
from spamnb.frontends.imap import saved

_STAMP = "such a header field sorts the mail so well that it must hold another filter's verdict"


@click.command()
@json_option
@click.option("--check", is_flag=True, help="Print one line, and exit 0, 1 or 2 as a monitoring plug-in does.")
@click.option(
    "--socket", "sockets", type=ANY_PATH, metavar="PATH", multiple=True, help="With --check: a server that must answer."
)
@click.option("--port", "ports", type=click.IntRange(1, 65535), multiple=True, help="Likewise, on 127.0.0.1.")
@click.pass_obj
def status(target: Target, as_json: bool, check: bool, sockets: list[str], ports: list[int]) -> None:
    """Show the store, what it holds, and what to do next.

    \b
    Examples:
      spamnb status
      spamnb status --check --socket /run/spamnb/spamd.sock
    """
    if check or sockets or ports:
        _check(target, {**{path: path for path in sockets}, **{f"port {port}": ("127.0.0.1", port) for port in ports}})
    with target.handle() as handle:
        found = upkeep.status_of(handle)
    accounts = _accounts(found, handle.location)
    warnings = advice.warnings(found)
    if as_json:
        say_json(
            {
                "store": str(handle.location),
                **({"user": found.user} if found.user else {}),
                "exists": found.format is not None,
                "format": found.format,
                "bytes": found.size,
                "ham": found.ham,
                "spam": found.spam,
                "tokens": found.state.totals.vocabulary,
                **cutoffs_as_json(found.cutoffs),
                "last_learned_at": found.last_learned_at,
                "misfiled": found.state.doubted,
                "older_tokenizer": found.older_tokenizer,
                "ignored_fields": found.in_force.stamps,
                "stale": found.is_stale,
                "queued": found.queued,
                "accounts": accounts,
                "warnings": warnings,
                "next": advice.next_step(found),
            }
        )
        return
    size = f"{found.size / 1e6:.1f} MB" if found.format else "does not exist yet"
    untaught = "" if found.ham or found.spam else "; has taught no ham or spam, so only the shared store counts"
    rows = [
        ("Store", f"{handle.location} ({size})"),
        *([("User", f"{found.user}{untaught}")] if found.user else []),
        (
            "Messages",
            f"{found.ham:,} ham, {found.spam:,} spam"
            + f"; {found.state.doubted:,} look misfiled" * bool(found.state.doubted),
        ),
        ("Tokens", f"{found.state.totals.vocabulary:,}"),
        ("Last learned", local_time(found.last_learned_at) if found.last_learned_at else "never"),
        *([("Cutoffs", describe_cutoffs(found.cutoffs))] if found.is_trained else []),
        *([("Ignored", f"{', '.join(stamps)}: {_STAMP}")] if (stamps := found.in_force.stamps) else []),
        *(row for account in accounts for row in _account_rows(account)),
        *(("Warning", warning) for warning in warnings),
    ]
    say_table(rows, "<<")
    say(f"Next: {advice.next_step(found)}")


def _accounts(found: Status, location: Location) -> list[dict[str, Any]]:
    """The saved accounts, and any other that the store has swept."""
    try:
        names = {profile.key: name for name, profile in saved.load().items() if profile.belongs_to(location)}
    except (SpamnbError, OSError) as error:
        names = {}
        found.file_troubles.append(describe(error))
    fields = ("swept_at", "moved", "moved_at", "held", "error", "error_at")
    accounts = (
        {"name": names.get(key, key), **{field: getattr(found.accounts.get(key), field, None) for field in fields}}
        for key in {**names, **found.accounts}
    )
    return [account | {"swept_at": account["swept_at"] or None} for account in accounts]


def _account_rows(account: dict[str, Any]) -> list[tuple[str, str]]:
    said = f"last swept {local_time(account['swept_at'])}" if account["swept_at"] else "no sweep recorded yet"
    if account["moved"]:
        said += f"; moved {account['moved']:,} at {local_time(account['moved_at'])}"
    rows = [("Account", f"{account['name']}: {said}")]
    if account["error"]:
        is_over = (account["swept_at"] or 0) > account["error_at"]
        rows.append(
            ("", f"last error, at {local_time(account['error_at'])}{' and over now' * is_over}: {account['error']}")
        )
    return rows


def _check(target: Target, servers: dict[str, str | tuple[str, int]]) -> NoReturn:
    accounts = []
    with suppress(SpamnbError, OSError):  # a plain 'status' names a mistake in the file
        accounts = [profile.key for profile in saved.load().values()]
    try:
        with target.handle() as handle:
            found = list(health.findings(handle, accounts))
    except SpamnbError as error:
        found = [(health.CRITICAL, describe(error))]
    found += [(health.CRITICAL, f"{what} {name}") for name, at in servers.items() if (what := server.trouble_at(at))]
    worst, said = health.summary(found)
    say(f"SPAMNB {health.NAMES[worst]}: {said}".replace("|", "/"))  # to a monitoring system, a bar starts other data
    raise click.exceptions.Exit(worst)


def cutoffs_as_json(cutoffs: Cutoffs) -> dict[str, float]:
    return {"ham_cutoff": cutoffs.ham, "spam_cutoff": cutoffs.spam}


def describe_cutoffs(cutoffs: Cutoffs) -> str:
    ham_by, spam_by = ("fitted" if each else "set by you" for each in (cutoffs.is_ham_fitted, cutoffs.is_spam_fitted))
    return f"ham below probability {cutoffs.ham:.6g} ({ham_by}), spam from {cutoffs.spam:.6g} ({spam_by})"
