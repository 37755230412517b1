"""The imap commands."""

import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import Any

import click

from spamnb.cli.imap_login import login_options
from spamnb.cli.inputs import Decorated, Skips, jobs_option
from spamnb.cli.learning import say_report
from spamnb.cli.output import counted, progress, say, say_table, warn
from spamnb.cli.target import Target
from spamnb.errors import InputError
from spamnb.filtering.accounts import sweeping
from spamnb.filtering.accounts.account import Account
from spamnb.filtering.accounts.learning import Learner
from spamnb.filtering.accounts.sweeping import Judged, Rules
from spamnb.filtering.spam_filter import SpamFilter
from spamnb.frontends.imap import watching
from spamnb.frontends.imap.login import Login, connected
from spamnb.frontends.imap.session import Session
from spamnb.labels import HAM, SPAM, UNSURE
from spamnb.sources.items import Skipped


@click.group()
def imap() -> None:
    """Filter a mailbox on an IMAP server.

    The password comes from SPAMNB_IMAP_PASSWORD, --password-command or a prompt.

    \b
    Example:
      spamnb imap train --host imap.example.com --user me
      spamnb imap sweep --host imap.example.com --user me --dry-run
      spamnb imap watch --host imap.example.com --user me
    """


@contextmanager
def _account(spam_filter: SpamFilter, login: Login, junk: str | None) -> Iterator[Account]:
    with connected(login) as client:
        yield spam_filter.account(Session(client, login), junk)


@imap.command()
@click.argument("folders", nargs=-1, metavar="[FOLDER]...")
@login_options
@click.option("--ham", metavar="FOLDER", multiple=True, help="The same as FOLDER.")
@click.option("--all", "with_unjudged", is_flag=True, help="Also learn unread inbox mail, and what the hook junked.")
@click.option("--again", is_flag=True, help="Fetch what was learned before, as after 'spamnb prune'.")
@jobs_option
@click.pass_obj
def train(
    target: Target,
    folders: list[str],
    login: Login,
    junk: str | None,
    ham: list[str],
    with_unjudged: bool,
    again: bool,
    jobs: int,
) -> None:
    """Learn Junk as spam, and the inbox or each FOLDER as ham.

    \b
    Example:
      spamnb imap train --host imap.example.com --user me INBOX Archive
    """
    with target.filter() as spam_filter, _account(spam_filter, login, junk) as account:
        with progress("Learning") as advance:
            learner = Learner(account, jobs, advance)
            report = learner.train([*folders, *ham], with_unjudged, again)
        skips = Skips()
        list(skips.messages(Skipped(login.account, reason, is_error=False) for reason in learner.skipped.elements()))
        say_report(spam_filter, report, skips)


def _rule_options(command: Decorated) -> Decorated:
    for option in (
        click.option("--yes", is_flag=True, help="Move any number without asking."),
        click.option("--limit", type=click.IntRange(0), default=200, show_default=True, help="Ask before moving more."),
        click.option("--flag-unsure", is_flag=True, help="Flag unsure mail."),
        click.option("--unsure-folder", metavar="FOLDER", help="Move unsure mail here, creating it if need be."),
    ):
        command = option(command)
    return command


def _trained(target: Target, read_only: bool = False) -> SpamFilter:
    spam_filter = target.filter(read_only)
    if not spam_filter.status().is_trained:
        raise InputError(
            f"the store {spam_filter.location} needs to be trained on both ham and spam; run 'spamnb imap train' first"
        )
    return spam_filter


@imap.command()
@login_options
@click.option("--all", "everything", is_flag=True, help="Classify the whole inbox, read or not.")
@click.option("--dry-run", is_flag=True, help="List what would move, and change nothing.")
@_rule_options
@click.pass_obj
def sweep(
    target: Target, /, login: Login, junk: str | None, everything: bool, dry_run: bool, yes: bool, **rules: Any
) -> None:
    """Learn from your moves, then move new spam to Junk.

    \b
    Example:
      spamnb imap sweep --host imap.example.com --user me --dry-run
    """
    with _trained(target, read_only=dry_run) as spam_filter, _account(spam_filter, login, junk) as account:
        if not dry_run:
            _sweep(account, Rules(**rules), yes, everything)
            return
        with progress("Classifying") as advance:
            judged = list(sweeping.judge(account, everything, advance))
        going = list(filter(Rules(**rules).moves, judged))
        if going:
            rows = [(each.verdict, f"{each.probability:.4f}", each.sender[:60], each.subject) for each in going]
            say_table([("verdict", "probability", "from", "subject"), *rows], "<><<")
        say(f"{_tally(judged)} Would move {len(going):,}; nothing was changed.")


def _tally(judged: list[Judged]) -> str:
    counts = Counter(each.verdict for each in judged)
    return f"Looked at {len(judged):,}: {counts[HAM]:,} ham, {counts[UNSURE]:,} unsure, {counts[SPAM]:,} spam."


def _sweep(account: Account, rules: Rules, yes: bool, everything: bool = False, is_quiet: bool = False) -> None:
    with ExitStack() as display:

        def confirm(count: int) -> bool:
            display.close()
            question = f"Providers purge Junk. Move {count:,} messages?"
            return yes or (sys.stdin.isatty() and click.confirm(question, err=True))

        done = sweeping.sweep(account, rules, everything, confirm, display.enter_context(progress("Reading")))
    learned = done.learned
    if learned.ham or learned.spam or learned.moved:
        say(f"Learned from your moves: {learned.ham:,} ham, {learned.spam:,} spam, {learned.moved:,} relabelled.")
    if done.held:
        raise InputError(
            f"moved nothing, since {done.held:,} messages is more than the limit of {rules.limit:,}; "
            "look at them with 'sweep --dry-run', then give --yes"
        )
    if done.judged or not is_quiet:
        moved = " and ".join(f"{count:,} to {name}" for name, count in done.moved.items())
        say(_tally(done.judged) + f" Moved {moved}; 'spamnb imap undo {done.number}' moves them back." * bool(moved))
    sys.stdout.flush()


@imap.command()
@login_options
@click.option(
    "--interval", type=click.FloatRange(0.1, 1500), default=60, show_default=True, help="Most seconds between sweeps."
)
@_rule_options
@click.pass_obj
def watch(target: Target, /, login: Login, junk: str | None, interval: float, yes: bool, **rules: Any) -> None:
    """Sweep whenever the inbox changes, until stopped.

    \b
    Example:
      spamnb imap watch --host imap.example.com --user me --password-command 'pass show mail'
    """
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    sweep_once = partial(_sweep, rules=Rules(**rules), yes=yes, is_quiet=True)
    with _trained(target) as spam_filter:
        watching.watch(partial(_account, spam_filter, login, junk), sweep_once, interval, warn)


@imap.command()
@click.argument("run", type=click.IntRange(1), required=False)
@login_options
@click.pass_obj
def undo(target: Target, run: int | None, login: Login, junk: str | None) -> None:
    """Move a sweep's mail back, by default the latest's.

    It is not learned, and no sweep moves it again.

    \b
    Example:
      spamnb imap undo --host imap.example.com --user me
    """
    SpamFilter.open(target.db, read_only=True).close()  # undoing never creates a store
    with target.filter() as spam_filter, _account(spam_filter, login, junk) as account:
        number, count, missing = sweeping.undo(account, run)
    say(f"Undid sweep {number}: moved {counted(count, 'message')} back to the inbox.")
    if missing:
        say(f"{missing:,} had been moved or deleted since.")
