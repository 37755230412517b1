"""log."""

import re
import time
from datetime import datetime

import click

from spamnb.cli.inputs import NumberRange, json_option
from spamnb.cli.output import local_time, say, say_json, say_table
from spamnb.cli.target import Target
from spamnb.filtering import users
from spamnb.filtering.verdict_log import LOGGED, Entry, Query, VerdictLog
from spamnb.labels import HAM, SPAM, UNSURE

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "": 86400, "w": 7 * 86400}


def _seconds(text: str) -> float | None:
    span = re.fullmatch(r"(\d{1,5}(?:\.\d+)?) ?(?:([smhdw])[a-z]*)?", text.lower())
    return float(span[1]) * _SECONDS[span[2] or ""] if span else None


def _delay(text: str) -> float | None:
    if (seconds := _seconds(text)) is None and text.lower() != "never":
        raise click.BadParameter("give a time such as 12h or 2d, or 0, or never", param_hint="--confirm-after")
    return seconds


def _moment(text: str) -> float:
    if (seconds := _seconds(text)) is not None:
        return time.time() - seconds
    try:
        return datetime.fromisoformat(text).timestamp()
    except (ValueError, OverflowError):
        raise click.BadParameter("give a date such as 2026-03-01, or a time ago such as 2h or 7d") from None


@click.command()
@click.option("--verdict", type=click.Choice([HAM, UNSURE, SPAM], case_sensitive=False), help="Only this verdict.")
@click.option("--from", "sender", metavar="TEXT", default="", help="Only senders that hold this text.")
@click.option("--since", type=_moment, metavar="WHEN", help="Only from a date, or from a time ago such as 2h or 7d.")
@click.option("--last", type=click.IntRange(1, 10**9), help="How many to list. [default: 50; with --json, all]")
@json_option
@click.option("--prepare", is_flag=True, help="Make the log, and let whoever may read the store write it.")
@click.option("--keep-days", type=NumberRange(0, 100_000, min_open=True), help="Set the expiry. [at first: 30]")
@click.option("--keep-megabytes", type=NumberRange(1, 10**8), help="Set the size bound. [at first: 1000]")
@click.option(
    "--confirm-after",
    metavar="DURATION",
    help="Set when corrections may confirm a verdict: 12h, 0 or never. [at first: 1d]",
)
@click.pass_obj
def log(
    target: Target,
    verdict: str | None,
    sender: str,
    since: float | None,
    last: int | None,
    as_json: bool,
    prepare: bool,
    keep_days: float | None,
    keep_megabytes: float | None,
    confirm_after: str | None,
) -> None:
    """List the verdicts that were logged, newest first.

    Saved IMAP accounts log, and so do classify, the hook and the servers with --log.
    Give an entry's name to explain or train.

    \b
    Examples:
      spamnb log --verdict spam --since 2d
      spamnb train --ham log:42
    """
    limits = {"log_days": keep_days, "log_megabytes": keep_megabytes}
    settings: dict[str, float | None] = {name: value for name, value in limits.items() if value}
    if confirm_after is not None:
        settings["confirm_after"] = _delay(confirm_after)
    with target.handle() as handle:
        site = users.configure(handle, **settings) if settings else handle.site()
        verdicts = VerdictLog.of(handle)
        verdicts.expire()
        if prepare:
            verdicts.file.prepare()
        if prepare or settings:
            say(
                f"The log in {verdicts.file.folder} keeps {site.log_days:g} days, in at most {site.log_megabytes:g} MB."
            )
            if site.confirm_after is None:
                say("Corrections confirm no verdicts.")
            else:
                say(f"A correction confirms recent verdicts that have stood for {site.confirm_after / 3600:g} hours.")
            return
        entries = verdicts.entries(
            Query(verdict=verdict, sender=sender, since=since or 0), last or (-1 if as_json else 50)
        )
    if as_json:
        for entry in entries:
            say_json(_as_json(entry))
    elif entries:
        rows = [
            (
                f"{LOGGED}{each.id}",
                local_time(each.time),
                _outcome(each),
                f"{each.probability:.4f}",
                each.user,
                each.sender[:40],
                each.subject[:70],
            )
            for each in entries
        ]
        has_users = any(each.user for each in entries)
        say_table([("name", "time", "verdict", "probability", "user" * has_users, "from", "subject"), *rows], "<<<><<<")
    else:
        say("No logged verdict matches. Saved IMAP accounts log their sweeps, and the hook and servers log with --log.")


def _outcome(entry: Entry) -> str:
    label = entry.label and f"marked as {entry.label}"
    notes = ", ".join(filter(None, [entry.rule, "rejected" * entry.is_rejected, label]))
    return entry.verdict + f" ({notes})" * bool(notes)


def _as_json(entry: Entry) -> dict[str, object]:
    return {
        "id": entry.id,
        "time": entry.time,
        "from": entry.sender,
        "subject": entry.subject,
        "verdict": entry.verdict,
        "probability": entry.probability,
        "score": entry.score,
        "rule": entry.rule,
        "user": entry.user or None,
        "message_id": entry.message_id,
        "rejected": bool(entry.is_rejected),
    }
