"""The commands that look after a store."""

import os
import sys
from collections import Counter
from contextlib import suppress
from typing import IO

import click

from spamnb.cli.inputs import ANY_PATH, json_option
from spamnb.cli.output import counted, local_time, say, say_json, say_table, warn
from spamnb.cli.status import cutoffs_as_json, describe_cutoffs
from spamnb.cli.target import Target, noting_what_is_made
from spamnb.errors import StoreError, printable
from spamnb.filtering import learning, upkeep
from spamnb.filtering.upkeep import Bounds

_yes_option = click.option("--yes", is_flag=True, help="Do not ask.")


@click.command()
@click.option("--ham", type=float, metavar="PROBABILITY", help="Call mail ham below this.")
@click.option("--spam", type=float, metavar="PROBABILITY", help="Call mail spam from this up.")
@click.option("--auto", is_flag=True, help="Go back to the fitted cutoffs.")
@json_option
@click.pass_obj
def cutoffs(target: Target, ham: float | None, spam: float | None, auto: bool, as_json: bool) -> None:
    """Show or set where ham ends and spam begins.

    \b
    Example:
      spamnb cutoffs --spam 0.999
    """
    with noting_what_is_made(target.handle()) as handle:
        if auto or ham is not None or spam is not None:
            upkeep.set_cutoffs(handle, ham, spam, reset=auto)
        found = upkeep.cutoffs(handle)
    if as_json:
        say_json(cutoffs_as_json(found))
    else:
        say(describe_cutoffs(found))


@click.command()
@click.pass_obj
def refit(target: Target) -> None:
    """Fit the weights and cutoffs afresh from all learned mail.

    \b
    Example:
      spamnb refit
    """
    with target.handle() as handle:
        upkeep.refit(handle)
        status = upkeep.status_of(handle)
    say(f"Refitted to {status.ham:,} ham and {status.spam:,} spam.")


@click.command()
@click.option("--last", type=click.IntRange(1), default=50, show_default=True, help="How many runs to list.")
@json_option
@click.pass_obj
def history(target: Target, last: int, as_json: bool) -> None:
    """List the training runs, newest first.

    \b
    Example:
      spamnb history
    """
    with target.handle() as handle:
        runs = learning.history(handle, last)
    if as_json:
        for run in runs:
            say_json(run._asdict())
        return
    rows = (
        (
            run.id,
            local_time(run.started_at),
            run.ham,
            run.spam,
            run.moved,
            "(undone) " * run.is_undone + run.description,
        )
        for run in runs
    )
    say_table([("run", "time", "ham", "spam", "moved", "what"), *rows], "><>>><")


@click.command()
@click.argument("run", type=click.IntRange(1), required=False)
@click.option("--dry-run", is_flag=True, help="Only say which run it is.")
@_yes_option
@click.pass_obj
def undo(target: Target, run: int | None, dry_run: bool, yes: bool) -> None:
    """Take back a training run, by default the latest.

    There is no redo, so on a terminal it asks before it takes back a run of several messages that you did not name.

    \b
    Examples:
      spamnb undo
      spamnb undo 12
    """
    with target.handle() as handle:
        chosen, size = learning.preview_undo(handle, run)
        name = f"run {chosen.id} ({chosen.description})"
        question = f"{name} of {local_time(chosen.started_at)}, which holds {counted(size, 'message')}"
        if dry_run:
            say(f"Would undo {question}.")
            return
        if size > 1 and not (run or yes) and os.isatty(0):
            click.confirm(printable(f"Undo {question}?"), abort=True, err=True)
        _, forgotten, restored = learning.undo(handle, chosen.id)
    say(f"Undid {name}: forgot {counted(forgotten, 'message')}, put back {restored:,}.")


@click.command()
@click.option("--repair", is_flag=True, help="Rebuild the counts and the fit from the learned messages.")
@click.pass_obj
def check(target: Target, repair: bool) -> None:
    """Verify the file, and that its counts add up.

    \b
    Example:
      spamnb check --repair
    """
    from spamnb.sorting import checking

    with target.handle() as handle:
        of_filter, of_sorters = upkeep.check(handle), checking.check(handle.location.address, handle.user)
        if (problems := of_filter + of_sorters) and not repair:
            raise StoreError(f"{'; '.join(problems)}; run 'spamnb check --repair'")
        if problems:
            dropped = upkeep.repair(handle) if of_filter else 0
            if of_sorters:
                checking.check(handle.location.address, handle.user, repairs=True)
            say(f"Repaired: {'; '.join(problems)}." + f" Dropped {dropped:,}; train them again." * bool(dropped))
        say(f"The store {handle.location} is sound.")


def _days(text: str) -> float:
    with suppress(ValueError):
        if float(text) >= 0:
            return float(text)
    raise click.BadParameter("give a number of days, such as 730")


@click.command()
@click.option("--older-than", type=_days, metavar="DAYS", help="Forget mail sent longer ago than this.")
@click.option("--keep", type=click.IntRange(0), metavar="N", help="Forget the oldest mail until N messages are left.")
@click.option(
    "--min-per-class", type=click.IntRange(0), default=100, show_default=True, help="Never leave a class with fewer."
)
@click.option("--corrections-too", is_flag=True, help="Forget old corrections like any other mail.")
@click.option("--dry-run", is_flag=True, help="Only say what would go.")
@click.pass_obj
def prune(
    target: Target, older_than: float | None, keep: int | None, min_per_class: int, corrections_too: bool, dry_run: bool
) -> None:
    """Forget old mail, and give its space back.

    \b
    Examples:
      spamnb prune --older-than 730 --dry-run
      spamnb prune --keep 20000
    """
    if older_than is None and keep is None:
        raise click.UsageError("give --older-than DAYS or --keep N")
    with target.handle() as handle:
        gone = upkeep.prune(handle, Bounds(older_than, keep, min_per_class, corrections_too), dry_run)
    say(f"{'Would forget' if dry_run else 'Forgot'} {gone.ham:,} ham and {gone.spam:,} spam.")
    say(f"At least {min_per_class:,} of each class stay{', and every correction' * (not corrections_too)}.")
    if gone.trouble:
        warn(f"the mail is forgotten, but its space was not given back, since {gone.trouble}; prune again for that")
    elif not dry_run:
        say(f"The store went from {gone.bytes_before / 1e6:.1f} MB to {gone.bytes_after / 1e6:.1f} MB.")


@click.command()
@click.pass_obj
def migrate(target: Target) -> None:
    """Bring the store to this release's format, creating it if need be.

    Any command that writes does this too, and classifying works without it.

    \b
    Example:
      spamnb migrate
    """
    with target.handle() as handle:
        handle.migrate()
        say(f"The store {handle.location} is in the latest format, {upkeep.status_of(handle).format}.")


@click.command()
@click.argument("file", type=ANY_PATH)
@_yes_option
@click.pass_obj
def export(target: Target, file: str, yes: bool) -> None:
    """Write the whole store to FILE.

    It is gzipped if its name ends in .gz, and '-' is standard output. It holds words from your mail.

    \b
    Example:
      spamnb export backup.jsonl.gz
    """
    with target.handle() as handle:
        counts = upkeep.export(handle, sys.stdout.buffer if file == "-" else file, warn if yes else _caution)
    (warn if file == "-" else say)(f"Exported {_contents(counts)}.")


def _caution(risk: str) -> None:
    warn(risk)
    if os.isatty(0) and os.isatty(2):
        click.confirm("Go on?", abort=True, err=True)


@click.command(name="import")
@click.argument("file", type=click.File("rb"))
@click.option("--replace", is_flag=True, help="Discard what the store holds, but for what IMAP sweeps moved.")
@click.pass_obj
def import_file(target: Target, file: IO[bytes], replace: bool) -> None:
    """Fill a store from an export. A damaged FILE imports nothing.

    \b
    Example:
      spamnb --db postgresql://db.example/spamnb import backup.jsonl.gz
    """
    with target.handle() as handle:
        counts = upkeep.restore(handle, file, getattr(file, "name", "standard input"), replace)
    say(f"Imported {_contents(counts)}.")


def _contents(counts: Counter[str]) -> str:
    messages = counts["messages"] + counts["user_messages"]
    return f"{counted(messages, 'message')} and {counted(counts['categorical_models'], 'categorical model')}"
