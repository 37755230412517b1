"""status."""

import click

from spamnb.cli.inputs import json_option
from spamnb.cli.output import local_time, say, say_json, say_table
from spamnb.cli.target import Target
from spamnb.filtering.verdicts import Cutoffs


@click.command()
@json_option
@click.pass_obj
def status(target: Target, as_json: bool) -> None:
    """Show the store, what it holds, and what to do next.

    \b
    Example:
      spamnb status
    """
    with target.filter() as spam_filter:
        found = spam_filter.status()
    if as_json:
        say_json(
            {
                "store": str(spam_filter.location),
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
                "stale": found.is_stale,
                "queued": found.queued,
                "warnings": found.warnings,
                "next": found.next_step,
            }
        )
        return
    size = f"{found.size / 1e6:.1f} MB" if found.format else "does not exist yet"
    rows = [
        ("Store", f"{spam_filter.location} ({size})"),
        *([("User", found.user)] if found.user else []),
        (
            "Messages",
            f"{found.ham:,} ham, {found.spam:,} spam"
            + f"; {found.state.doubted:,} look misfiled" * bool(found.state.doubted),
        ),
        ("Tokens", f"{found.state.totals.vocabulary:,}"),
        ("Last learned", local_time(found.last_learned_at) if found.last_learned_at else "never"),
        *([("Cutoffs", describe_cutoffs(found.cutoffs))] if found.is_trained else []),
        *(("Warning", warning) for warning in found.warnings),
    ]
    say_table(rows, "<<")
    say(f"Next: {found.next_step}")


def cutoffs_as_json(cutoffs: Cutoffs) -> dict[str, float]:
    return {"ham_cutoff": cutoffs.ham, "spam_cutoff": cutoffs.spam}


def describe_cutoffs(cutoffs: Cutoffs) -> str:
    ham_by, spam_by = ("fitted" if each else "set by you" for each in (cutoffs.is_ham_fitted, cutoffs.is_spam_fitted))
    return f"ham below probability {cutoffs.ham:.6g} ({ham_by}), spam from {cutoffs.spam:.6g} ({spam_by})"
