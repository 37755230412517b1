"""status."""

import os
from typing import Any

import click

from spamnb.cli.inputs import json_option
from spamnb.cli.output import local_time, say, say_json, say_table
from spamnb.filtering import advice
from spamnb.filtering.fitting import is_stale
from spamnb.filtering.scoring import cutoffs
from spamnb.frontends import queue
from spamnb.store.location import Location
from spamnb.store.state import State


@click.command()
@json_option
@click.pass_obj
def status(db: str | None, as_json: bool) -> None:
    """Show the store, what it holds, and what to do next.

    \b
    Example:
      spamnb status
    """
    location = Location(db)
    overview = advice.survey(location)
    totals = overview.state.totals
    waiting = queue.waiting(queue.beside(location.path)) if location.path else []
    facts: dict[str, Any] = {
        "store": str(location),
        "exists": overview.format is not None,
        "format": overview.format,
        "bytes": overview.size,
        "ham": totals.ham,
        "spam": totals.spam,
        "tokens": totals.vocabulary,
        **cutoff_probabilities(overview.state),
        "last_learned_at": overview.last_learned_at,
        "stale": is_stale(overview.state),
        "queued": len(waiting),
        "warnings": overview.warnings,
        "next": _next_step(overview.state),
    }
    if waiting:
        log = os.path.join(queue.beside(location.path), "log")
        facts["warnings"].append(f"{len(waiting):,} moved messages wait to be learned; if they stay, see {log}")
    if as_json:
        say_json(facts)
        return
    last = overview.last_learned_at
    rows = [
        ("Store", f"{location} ({f'{overview.size / 1e6:.1f} MB' if overview.format else 'does not exist yet'})"),
        ("Messages", f"{totals.ham:,} ham, {totals.spam:,} spam"),
        ("Tokens", f"{totals.vocabulary:,}"),
        ("Last learned", local_time(last) if last else "never"),
        *([("Cutoffs", describe_cutoffs(overview.state))] if totals.has_both_classes else []),
        *(("Warning", warning) for warning in facts["warnings"]),
    ]
    say_table(rows, "<<")
    say(f"Next: {facts['next']}")


def cutoff_probabilities(state: State) -> dict[str, float]:
    ham, spam = (round(state.calibration.probability(score), 12) for score in cutoffs(state))
    return {"ham_cutoff": ham, "spam_cutoff": spam}


def describe_cutoffs(state: State) -> str:
    ham, spam = cutoff_probabilities(state).values()
    ham_by, spam_by = ("fitted" if own is None else "set by you" for own in (state.ham_cutoff, state.spam_cutoff))
    return f"ham below probability {ham:.6g} ({ham_by}), spam from {spam:.6g} ({spam_by})"


def _next_step(state: State) -> str:
    if not state.totals.has_both_classes:
        return "teach it both classes with 'spamnb train --ham PATH... --spam PATH...'"
    if is_stale(state):
        return f"run 'spamnb refit', to bring the fit up to date with {state.changes_since_replay:,} changes"
    return "try 'spamnb classify PATH', or filter new mail with 'spamnb setup' or 'spamnb imap'"
