"""The imap commands."""

import signal
import sys
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from typing import Any, NamedTuple

import click

from spamnb.cli.imap_login import login_options
from spamnb.cli.inputs import Decorated, Skips, jobs_option
from spamnb.cli.learning import say_report
from spamnb.cli.output import counted, progress, say, say_table, warn
from spamnb.errors import InputError
from spamnb.filtering.scoring import UNSURE, Scorer
from spamnb.frontends.imap import sweeping, watching
from spamnb.frontends.imap.account import Account
from spamnb.frontends.imap.learning import Learner
from spamnb.frontends.imap.login import Login, connected
from spamnb.frontends.imap.session import INBOX, Session
from spamnb.frontends.imap.sweeping import Judged
from spamnb.labels import HAM, SPAM
from spamnb.sources.reading import Skipped
from spamnb.store import permissions
from spamnb.store.database import Database
from spamnb.store.location import Location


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
def _account(db: str | None, login: Login, junk: str | None, read_only: bool = False) -> Iterator[Account]:
    with connected(login) as client, Database(Location(db), read_only) as database:
        yield Account(Session(client, login), database, junk)


@imap.command()
@click.argument("folders", nargs=-1, metavar="[FOLDER]...")
@login_options
@click.option("--ham", metavar="FOLDER", multiple=True, help="The same as FOLDER.")
@click.option("--all", "with_unjudged", is_flag=True, help="Also learn unread inbox mail, and what the hook junked.")
@click.option("--again", is_flag=True, help="Fetch what was learned before, as after 'spamnb prune'.")
@jobs_option
@click.pass_obj
def train(
    db: str | None,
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
    with _account(db, login, junk) as account:
        ham_folders = [account.session.folder(name) for name in [*folders, *ham] or [INBOX]]
        with progress("Learning") as advance:
            learner = Learner(account, jobs, advance)
            report = learner.train(ham_folders, with_unjudged, again)
        skips = Skips()
        list(skips.messages(Skipped(login.account, reason, is_error=False) for reason in learner.skipped.elements()))
        say_report(account.database, report, skips)


class _Rules(NamedTuple):
    unsure_folder: str | None
    flag_unsure: bool
    limit: int
    yes: bool

    def moves(self, each: Judged) -> bool:
        return each.verdict == SPAM or (each.verdict == UNSURE and bool(self.unsure_folder))


def _rule_options(command: Decorated) -> Decorated:
    for option in (
        click.option("--yes", is_flag=True, help="Move any number without asking."),
        click.option("--limit", type=click.IntRange(0), default=200, show_default=True, help="Ask before moving more."),
        click.option("--flag-unsure", is_flag=True, help="Flag unsure mail."),
        click.option("--unsure-folder", metavar="FOLDER", help="Move unsure mail here, creating it if need be."),
    ):
        command = option(command)
    return command


def _require_trained(db: str | None) -> None:
    location = Location(db)
    if not (location.path and permissions.is_absent(location.path)):
        with Scorer(location) as scorer:
            if scorer.state().totals.has_both_classes:
                return
    raise InputError(f"the store {location} needs to be trained on both ham and spam; run 'spamnb imap train' first")


@imap.command()
@login_options
@click.option("--all", "everything", is_flag=True, help="Classify the whole inbox, read or not.")
@click.option("--dry-run", is_flag=True, help="List what would move, and change nothing.")
@_rule_options
@click.pass_obj
def sweep(db: str | None, /, login: Login, junk: str | None, everything: bool, dry_run: bool, **rules: Any) -> None:
    """Learn from your moves, then move new spam to Junk.

    \b
    Example:
      spamnb imap sweep --host imap.example.com --user me --dry-run
    """
    _require_trained(db)
    with _account(db, login, junk, read_only=dry_run) as account:
        if not dry_run:
            _sweep(account, _Rules(**rules), everything)
            return
        judged = _judge(account, everything)
        going = list(filter(_Rules(**rules).moves, judged))
        if going:
            rows = [(each.verdict, f"{each.probability:.4f}", each.sender[:60], each.subject) for each in going]
            say_table([("verdict", "probability", "from", "subject"), *rows], "<><<")
        say(f"{_tally(judged)} Would move {len(going):,}; nothing was changed.")


def _judge(account: Account, everything: bool) -> list[Judged]:
    with Scorer(account.database.location) as scorer, progress("Classifying") as advance:
        return list(sweeping.judge(account, scorer, everything, advance))


def _tally(judged: list[Judged]) -> str:
    counts = Counter(each.verdict for each in judged)
    return f"Looked at {len(judged):,}: {counts[HAM]:,} ham, {counts[UNSURE]:,} unsure, {counts[SPAM]:,} spam."


def _sweep(account: Account, rules: _Rules, everything: bool = False, is_quiet: bool = False) -> None:
    destinations = {SPAM: account.junk}
    if rules.unsure_folder:
        destinations[UNSURE] = account.session.folder(rules.unsure_folder, create=True)
        if destinations[UNSURE] in (INBOX, account.junk):
            raise InputError("--unsure-folder must be neither the inbox nor Junk")
    with progress("Learning") as advance:
        learned = Learner(account, advance=advance).learn_moves()
    if learned.ham or learned.spam or learned.moved:
        say(f"Learned from your moves: {learned.ham:,} ham, {learned.spam:,} spam, {learned.moved:,} relabelled.")
    sweeping.settle(account)

    judged = _judge(account, everything)
    going = {name: [each for each in judged if each.verdict == verdict] for verdict, name in destinations.items()}
    _confirm(sum(map(len, going.values())), rules)
    if rules.flag_unsure:
        account.session.flag(INBOX, [each.row.uid for each in judged if each.verdict == UNSURE])
    sweeping.leave(account, [each for each in judged if not rules.moves(each)])
    number = sweeping.move(account, going)
    if judged or not is_quiet:
        moved = " and ".join(f"{len(messages):,} to {name}" for name, messages in going.items() if messages)
        say(_tally(judged) + f" Moved {moved}; 'spamnb imap undo {number}' moves them back." * bool(moved))
    sys.stdout.flush()


def _confirm(count: int, rules: _Rules) -> None:
    if count <= rules.limit or rules.yes:
        return
    question = f"Providers purge Junk. Move {count:,} messages?"
    if not (sys.stdin.isatty() and click.confirm(question, err=True)):
        raise InputError(
            f"moved nothing, since {count:,} messages is more than the limit of {rules.limit:,}; "
            "look at them with 'sweep --dry-run', then give --yes"
        )


@imap.command()
@login_options
@click.option(
    "--interval", type=click.FloatRange(0.1, 1500), default=60, show_default=True, help="Most seconds between sweeps."
)
@_rule_options
@click.pass_obj
def watch(db: str | None, /, login: Login, junk: str | None, interval: float, **rules: Any) -> None:
    """Sweep whenever the inbox changes, until stopped.

    \b
    Example:
      spamnb imap watch --host imap.example.com --user me --password-command 'pass show mail'
    """
    _require_trained(db)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    sweep_once = partial(_sweep, rules=_Rules(**rules), is_quiet=True)
    watching.watch(partial(_account, db, login, junk), sweep_once, interval, warn)


@imap.command()
@click.argument("run", type=click.IntRange(1), required=False)
@login_options
@click.pass_obj
def undo(db: str | None, run: int | None, login: Login, junk: str | None) -> None:
    """Move a sweep's mail back, by default the latest's.

    It is not learned, and no sweep moves it again.

    \b
    Example:
      spamnb imap undo --host imap.example.com --user me
    """
    Database(Location(db), read_only=True).close()  # undoing never creates a store
    with _account(db, login, junk) as account:
        number, count, missing = sweeping.undo(account, run)
    say(f"Undid sweep {number}: moved {counted(count, 'message')} back to the inbox.")
    if missing:
        say(f"{missing:,} had been moved or deleted since.")
