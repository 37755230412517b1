"""The imap commands that filter."""

import shlex
import signal
import sys
import threading
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack
from typing import Any

import click

from spamnb.cli.imap_login import account_options, password_prompt, patient_login, store_of
from spamnb.cli.inputs import Decorated, NumberRange, Skips, jobs_option
from spamnb.cli.learning import say_report, undo_command
from spamnb.cli.output import counted, progress, say, say_table, warn
from spamnb.cli.target import Target
from spamnb.errors import InputError, SpamnbError, StoreError, describe
from spamnb.filtering import accounts, upkeep
from spamnb.filtering.accounts import Account, Interrupted, Learner, Rules, Sweep, Swept
from spamnb.filtering.handle import StoreHandle
from spamnb.frontends.imap import watching
from spamnb.frontends.imap.saved import Profile
from spamnb.labels import HAM, SPAM, UNSURE
from spamnb.sources.items import Skipped


@click.group()
def imap() -> None:
    """Filter a mailbox on an IMAP server.

    Save an account once with 'add'. The other commands then use every saved account, or the one after --account.
    With --host and --user they use that account instead, and no saved one.

    \b
    Example:
      spamnb imap add home
      spamnb imap watch
    """


def _for_each(
    profiles: list[Profile],
    target: Target,
    work: Callable[[Profile, Account], None],
    prepare: Callable[[StoreHandle], object] = lambda _: None,
    sweeps: bool = False,
    read_only: bool = False,
) -> None:
    """One account's trouble stops no other. ``prepare`` sees its store before it logs in."""
    has_failed = False
    for profile in profiles:
        if len(profiles) > 1:
            say(f"{profile.name}:")
        try:
            with store_of(profile, target, read_only) as handle:
                prepare(profile.handle_of(handle))
                try:
                    with profile.opened(handle, patient_login(profile, password_prompt())) as account:
                        work(profile, account)
                        _name_passed_over(account)
                except SpamnbError as error:
                    accounts.note_error(handle, profile.key, describe(error), is_due=sweeps and bool(profile.name))
                    raise
        except SpamnbError as error:
            warn(f"{profile.name}: " * (len(profiles) > 1) + describe(error))
            has_failed = True
    if has_failed:
        raise click.exceptions.Exit(1)


def _name_passed_over(account: Account) -> None:
    for message in sorted(account.mailbox.passed_over)[:10]:
        warn(f"in {account.mailbox.account}, a later run must try again: {message}")


@imap.command()
@click.argument("folders", nargs=-1, metavar="[FOLDER]...")
@account_options
@click.option("--ham", metavar="FOLDER", multiple=True, help="The same as FOLDER.")
@click.option("--all", "with_unjudged", is_flag=True, help="Also learn unread inbox mail, and what the hook junked.")
@click.option("--again", is_flag=True, help="Fetch what was learned before, as after 'spamnb prune'.")
@jobs_option
@click.pass_obj
def train(target: Target, /, folders: list[str], profiles: list[Profile], ham: list[str], **how: Any) -> None:
    """Learn Junk as spam, and the inbox or each FOLDER as ham.

    \b
    Example:
      spamnb imap train --account home INBOX Archive
    """

    def work(profile: Profile, account: Account) -> None:
        train_account(account, [*folders, *ham] or list(profile.folders), **how)

    _for_each(profiles, target, work)


def train_account(
    account: Account,
    folders: list[str],
    jobs: int,
    with_unjudged: bool = False,
    again: bool = False,
) -> None:
    with progress("Learning") as advance:
        learner = Learner(account, jobs, advance)
        report = learner.train(folders, with_unjudged, again)
    if learner.new_correspondents:
        say(f"Learned {counted(learner.new_correspondents, 'address')} that you have written to.")
    if learner.sorted:
        say(f"The sorter learned the folders of {counted(learner.sorted, 'message')}.")
    skips = Skips()
    list(skips.messages(Skipped(account.mailbox.account, why, is_error=False) for why in learner.skipped.elements()))
    say_report(account.handle, report, skips)


def _rule_options(command: Decorated) -> Decorated:
    for option in (
        click.option("--yes", is_flag=True, help="Move any number without asking."),
        click.option("--limit", type=click.IntRange(0), default=200, show_default=True, help="Ask before moving more."),
        click.option("--flag-unsure", is_flag=True, help="Flag unsure mail."),
        click.option("--unsure-folder", metavar="FOLDER", help="Move unsure mail here, creating it if need be."),
    ):
        command = option(command)
    return command


def _require_trained(handle: StoreHandle) -> None:
    if not upkeep.status_of(handle).is_trained:
        raise InputError(
            f"the store {handle.location} needs to be trained on both ham and spam; run 'spamnb imap train' first"
        )


def _may_be_trained(profile: Profile, target: Target) -> bool:
    with store_of(profile, target) as handle:
        try:
            return upkeep.status_of(profile.handle_of(handle)).is_trained
        except StoreError:
            if handle.location.path:
                raise
            return True  # a database server may yet come up


@imap.command()
@account_options
@click.option("--all", "everything", is_flag=True, help="Classify the whole inbox, read or not.")
@click.option("--dry-run", is_flag=True, help="List what would move, and change nothing.")
@_rule_options
@click.pass_obj
def sweep(target: Target, /, profiles: list[Profile], dry_run: bool, yes: bool, **chosen: Any) -> None:
    """Learn from your moves, then move new spam to Junk.

    \b
    Example:
      spamnb imap sweep --dry-run
    """
    rules = Rules(**chosen)

    def work(profile: Profile, account: Account) -> None:
        if dry_run:
            preview(account, rules)
            return
        with ExitStack() as display:

            def confirm(count: int) -> bool:
                display.close()
                question = f"Providers purge Junk. Move {count:,} messages?"
                return yes or (sys.stdin.isatty() and click.confirm(question, err=True))

            done = accounts.sweep(account, rules, confirm, display.enter_context(progress("Reading")))
        for line in _lines(profile, account, done, is_quiet=bool(done.held)):
            say(line)
        if done.held:
            raise InputError(_held(done, rules))

    _for_each(profiles, target, work, _require_trained, sweeps=True, read_only=dry_run)


def preview(account: Account, rules: Rules) -> None:
    with progress("Classifying") as advance:
        judged = list(accounts.judge(account, rules, advance))
    if going := list(filter(rules.moves, judged)):
        rows = [
            (
                f"to {each.folder}" if each.folder else each.verdict,
                f"{each.probability:.4f}",
                each.sender[:60],
                each.subject,
            )
            for each in going
        ]
        say_table([("verdict", "probability", "from", "subject"), *rows], "<><<")
    say(f"{_tally(judged)} Would move {len(going):,}; nothing was changed.")


def _tally(judged: list[Swept]) -> str:
    counts = Counter(each.result and each.verdict for each in judged)
    parts = [f"{counts[verdict]:,} {verdict}" for verdict in (HAM, UNSURE, SPAM)]
    parts += [f"{counts[None]:,} left alone without a verdict"] * bool(counts[None])
    return f"Looked at {len(judged):,}: {', '.join(parts)}."


def _held(done: Sweep, rules: Rules) -> str:
    return (
        f"moved nothing, since {done.held:,} messages is more than the limit of {rules.limit:,}; "
        "look at them with 'sweep --dry-run', then run 'sweep --yes'"
    )


def _lines(profile: Profile, account: Account, done: Sweep, is_quiet: bool) -> Iterator[str]:
    if done.was_behind:
        yield (
            "This store has no record of the account's latest sweeps, so it left the inbox as it was, and took nothing "
            "in Junk for your correction. It filters what comes from now on."
        )
    learned = done.learned
    if run := learned.undoable_run:
        yield (
            f"Learned from your moves: {learned.ham:,} ham, {learned.spam:,} spam, {learned.moved:,} relabelled, "
            f"and {learned.confirmed:,} verdicts that you let stand; "
            f"'{undo_command(account.layer.user, run)}' takes that back."
        )
    if done.moved:
        moved = " and ".join(f"{count:,} to {name}" for name, count in done.moved.items())
        which = f"--account {shlex.quote(profile.name)}" if profile.name else "with the same options"
        undo = (
            f"'spamnb imap undo {done.number} {which}'" if profile.name else f"'spamnb imap undo {done.number}' {which}"
        )
        yield f"{_tally(done.judged)} Moved {moved}; {undo} moves them back."
    elif not done.held and (done.judged or not is_quiet):
        yield _tally(done.judged)


@imap.command()
@account_options
@click.option(
    "--interval", type=NumberRange(0.1, 1500), default=60, show_default=True, help="Most seconds between sweeps."
)
@_rule_options
@click.pass_obj
def watch(target: Target, /, profiles: list[Profile], interval: float, yes: bool, **chosen: Any) -> None:
    """Sweep whenever an inbox changes, until stopped.

    It waits out whatever time can mend. A backlog past --limit is held for 'sweep --yes', and later mail is still
    filtered.

    \b
    Example:
      spamnb imap watch
    """
    if not any([_may_be_trained(profile, target) for profile in profiles]):  # noqa: C419 - each may name a wrong store
        with store_of(profiles[0], target) as handle:
            _require_trained(profiles[0].handle_of(handle))
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    rules, printing = Rules(**chosen, takes_backlog=yes), threading.Lock()

    def ask(whose: str) -> str:
        with printing:
            return prompt(whose) if (prompt := password_prompt()) else ""

    def follow(profile: Profile) -> None:
        name, login, named = f"{profile.name}: " * bool(profile.name), patient_login(profile, ask), set[str]()

        def sweep_once(account: Account) -> None:
            if not upkeep.status_of(profile.handle_of(own_handle)).is_trained:
                raise Interrupted("this account's layer lacks ham or spam; run 'spamnb imap train'")
            done = accounts.sweep(account, rules, lambda _: yes, lambda _: None)
            with printing:
                for line in _lines(profile, account, done, is_quiet=True):
                    say(name + line)
                sys.stdout.flush()
                if done.held:
                    warn(name + _held(done, rules))
                if account.mailbox.passed_over - named:
                    named.update(account.mailbox.passed_over)
                    _name_passed_over(account)

        def report(trouble: str) -> None:
            with printing:
                warn(name + trouble)
            accounts.note_error(own_handle, profile.key, trouble, is_due=bool(profile.name))

        with store_of(profile, target) as own_handle:  # a connection to the store is for one thread
            watching.watch(
                lambda: profile.opened(own_handle, login),
                sweep_once,
                interval,
                report,
                bool(profile.name),
                login.seconds_left,
            )

    for profile in profiles:
        profile.login()  # a missing extra is one error
    threads = [threading.Thread(target=follow, args=(profile,), daemon=True) for profile in profiles]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    raise click.exceptions.Exit(1)


@imap.command()
@click.argument("number", metavar="[SWEEP]", type=click.IntRange(1), required=False)
@account_options
@click.pass_obj
def undo(target: Target, number: int | None, profiles: list[Profile]) -> None:
    """Move a sweep's mail back, by default the latest's.

    It is not learned, and no sweep moves it again. Sweeps are numbered for each account, and apart from the training
    runs that 'spamnb undo' takes back.

    \b
    Example:
      spamnb imap undo --account home
    """
    if len(by_name := {str(profile.name): profile for profile in profiles}) > 1:
        if not sys.stdin.isatty():
            raise InputError(f"say which account with --account: {', '.join(by_name)}")
        profiles = [by_name[click.prompt("Which account", type=click.Choice(list(by_name)), err=True)]]

    def work(_: Profile, account: Account) -> None:
        undone, count, missing = accounts.undo(account, number)
        say(f"Undid sweep {undone}: moved {counted(count, 'message')} back to the inbox.")
        if missing:
            say(f"{missing:,} had been moved or deleted since.")

    _for_each(profiles, target, work, StoreHandle.site)  # undoing never creates a store
