"""train, forget and drain."""

import os
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

import click

from spamnb.cli.inputs import (
    ANY_PATH,
    LabelledCommand,
    LabelledPaths,
    Skips,
    jobs_option,
    labelled_paths,
    table_options,
)
from spamnb.cli.output import counted, counting, progress, say, say_table, warn
from spamnb.cli.target import Target, noting_what_is_made
from spamnb.errors import InputError, SpamnbError, describe, printable
from spamnb.filtering import learning, mail, upkeep, users
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import Report, queue
from spamnb.filtering.mail import Mail, Paths
from spamnb.filtering.scoring import SENT
from spamnb.frontends import advice
from spamnb.frontends.advice import command_for
from spamnb.frontends.tagging import to_syslog
from spamnb.sources import attached, mail_root, misnamed, reading
from spamnb.sources.items import Found, Item, Skipped
from spamnb.sources.rows import Columns

_MOST_NAMED = 10


@click.command(cls=LabelledCommand)
@labelled_paths
@click.option(
    "--sent",
    type=ANY_PATH,
    metavar="PATH...",
    multiple=True,
    help="Mail that you sent. Only its addresses are learned.",
)
@click.option(
    "--attached", "are_attached", is_flag=True, help="Learn the messages attached to these, as in spam reports."
)
@click.option("--dry-run", is_flag=True, help="List each folder with the label that it would get, and learn nothing.")
@click.option("--per-user", is_flag=True, help="Take PATH for a mail root, and teach each account's own layer.")
@click.option("--force", is_flag=True, help="Let this run reverse your earlier corrections.")
@table_options
@jobs_option
@click.pass_obj
def train(target: Target, /, paths: LabelledPaths, per_user: bool, **how: Any) -> None:
    """Learn from mail.

    A bare PATH takes its labels from folder names, a TREC index, a table or Gmail's labels. --ham and --spam state
    them. One message given alone with its label is a correction, which later bulk runs leave alone.

    \b
    Examples:
      spamnb train corpus/
      spamnb train --ham ~/Mail/Inbox ~/Mail/Archive --spam ~/Mail/Junk
      spamnb train --ham wrongly-junked.eml
      spamnb train --attached --spam ~/Mail/Reported
      spamnb train sms.csv --label-column target --map 1=spam --map 0=ham
    """
    if not per_user:
        return _train(target, paths, **how)
    if target.user or any(stated for _, stated in paths):
        raise click.UsageError("--per-user takes a mail root, with no --for, --ham, --spam or --sent")
    found = [each for root, _ in paths for each in mail_root.homes(root)]
    _warn_of([each for each in found if isinstance(each, str)], "passed over, since it has no Maildir or folder 'mail'")
    if not (homes := [each for each in found if not isinstance(each, str)]):
        raise InputError(
            "found no account; each must be a folder, USER or DOMAIN/USER, with a Maildir or a folder 'mail'"
        )
    has_failed = False
    for home in homes:
        say(f"{home.user}:")
        try:
            _train(target._replace(user=home.user), [(home.path, home.label)], **how)
        except InputError as error:  # such as an account with no mail yet
            warn(f"{home.user}: {error}")
        except click.exceptions.Exit:
            has_failed = True
    raise click.exceptions.Exit(int(has_failed))


def _train(
    target: Target, paths: LabelledPaths, are_attached: bool, dry_run: bool, force: bool, columns: Columns, jobs: int
) -> None:
    skips, reports = Skips(), attached.ReportWatch()
    if sent := [path for path, stated in paths if stated == SENT]:
        _learn_sent(target, sent, dry_run)
        if not (paths := [pair for pair in paths if pair[1] != SENT]):
            return None
    (path, stated), *others = paths
    is_alone, names = bool(stated) and not others and not os.path.isdir(path), misnamed.NameWatch(paths)

    def files(given: Paths) -> Iterator[Found]:
        found = reading.read_labelled(given, columns)
        return names.watch(attached.unwrapped(found) if are_attached else reports.watch(found))

    with target.handle() as handle:
        found = mail.read_labelled(handle, paths, files)
        if dry_run:
            _preview(found, skips)
            _suggest_attached(reports, "give --attached")
            _warn_of_names(names, "would learn", "")
            return skips.finish()
        with progress("Learning") as advance:
            options = {"force": force, "corrects_if_alone": is_alone}
            report = learning.train(
                handle, counting(skips.messages(found), advance), _describe(paths), jobs=jobs, **options
            )
        if not (report.given or report.refused):
            _say_skips(skips)
            skips.finish()
            raise InputError("found no mail to learn")
        say_report(handle, report, skips)
    if run := report.undoable_run:
        _suggest_attached(reports, f"run '{undo_command(target.user, run)}', and train again with --attached")
        _warn_of_names(names, "learned", f"; '{undo_command(target.user, run)}' takes this run back")
    return skips.finish()


def _learn_sent(target: Target, paths: list[str], dry_run: bool) -> None:
    skips = Skips()
    messages = (item.data for item in skips.messages(reading.read(paths)))
    if dry_run:
        say(f"Would take the addresses in {counted(sum(1 for _ in messages), 'sent message')}.")
    else:
        with noting_what_is_made(target.handle()) as handle:
            read, left_out, new = users.learn_sent(handle, messages)
            say(f"Learned {counted(new, 'new address')} from {counted(read, 'sent message')}, and none of their text.")
            if left_out:
                say(f"  left out {left_out:,}: automatic replies, or mail that forwards or redirects another message")
            for warning in advice.upkeep_warnings(upkeep.status_of(handle)):
                warn(warning)
    skips.finish()


def _preview(found: Iterable[Mail | Skipped], skips: Skips) -> None:
    tally: Counter[tuple[str, str]] = Counter()
    for each in found:
        if not isinstance(each, Skipped):
            tally[each.folder if isinstance(each, Item) else each.name, str(each.label)] += 1
        elif each.outcome:
            tally[each.source, each.outcome] += 1
        list(skips.messages([each]))
    rows = [(label, f"{count:,}", folder) for (folder, label), count in tally.items()]
    say_table([("label", "messages", "folder"), *rows], "<><")
    _say_skips(skips)
    say("This was a dry run, so nothing was learned.")


def _suggest_attached(reports: attached.ReportWatch, remedy: str) -> None:
    for folder in reports.folders[:_MOST_NAMED]:
        warn(f"the spam in {folder} looks forwarded; to learn what is attached, and not who sent it on, {remedy}")


def _warn_of_names(names: misnamed.NameWatch, verb: str, remedy: str) -> None:
    for folder, label, hint in names.misnamed[:_MOST_NAMED]:
        warn(f"{verb} {folder} as {label}, though its name says {hint}{remedy}")


def _describe(paths: LabelledPaths) -> str:
    words, current = ["train"], None
    for path, label in paths[:_MOST_NAMED]:
        words += [path] if label == current else [f"--{label}", path]
        current = label
    return " ".join(words) + (f" and {len(paths) - _MOST_NAMED:,} more" if len(paths) > _MOST_NAMED else "")


def undo_command(user: str | None, run: int) -> str:
    return command_for(user, "undo", str(run))


def say_report(handle: StoreHandle, report: Report, skips: Skips) -> None:
    skipped = skips.total + len(report.conflicts) + len(report.refused)
    say(
        f"Learned {report.ham:,} ham and {report.spam:,} spam; moved {report.moved:,} from the other label; "
        f"already knew {report.known:,}; skipped {skipped:,}."
    )
    if report.confirmed:
        say(f"Also learned {counted(report.confirmed, 'logged verdict')} that you let stand.")
    if report.relearned:
        say(f"Learned {report.relearned:,} afresh, which an older tokenizer had read.")
    _say_skips(skips)
    _warn_of(report.conflicts, "conflict: you corrected it to the other label, which stands; --force reverses that")
    _warn_of(report.contradictions, "conflict: the same message is given as both ham and spam, so it is ham")
    for reason in dict.fromkeys(reason for _, reason in report.refused):
        _warn_of([source for source, each in report.refused if each == reason], reason)
    skips.errors += report.errors
    status = upkeep.status_of(handle)
    whose = f"{status.user}'s layer of the" if status.user else "The"
    say(f"{whose} store {handle.location} holds {status.ham:,} ham and {status.spam:,} spam.")
    if run := report.undoable_run:
        say(f"'{undo_command(status.user, run)}' takes this run back.")
    for warning in advice.training_warnings(status):
        warn(warning)
    if doubted := status.state.doubted:
        look = "1 message looks" if doubted == 1 else f"{doubted:,} messages look"
        listing = command_for(status.user, "misfiled")
        say(f"{look} misfiled, and will teach nothing until you settle that; '{listing}' has the list.")


def _say_skips(skips: Skips) -> None:
    for line in skips.reasons_by_design():
        say(f"  {line}")


def _warn_of(places: list[str], what: str) -> None:
    for source in places[:_MOST_NAMED]:
        warn(f"{source}: {what}")
    if len(places) > _MOST_NAMED:
        warn(f"{len(places) - _MOST_NAMED:,} more like that")


@click.command()
@click.argument("paths", type=ANY_PATH, nargs=-1, required=True, metavar="PATH...")
@table_options
@click.pass_obj
def forget(target: Target, paths: list[str], columns: Columns) -> None:
    """Take learned mail out of the store.

    \b
    Example:
      spamnb forget private.eml
    """
    skips, given, digests = Skips(), 0, set[str]()

    def messages() -> Iterator[Mail]:
        nonlocal given
        for item in skips.messages(mail.read(handle, paths, columns)):
            given += 1
            digests.update(mail.digests_of(item))
            yield item

    with target.handle() as handle:
        forgotten = learning.forget(handle, messages())
        holders = [] if handle.user else learning.holders(handle, digests)
    if holders:
        say(f"Forgot {counted(forgotten, 'message')} in the shared store.")
        for user in holders:
            say(
                f"The layer of {user} still holds some of this mail; '{command_for(user, 'forget')} PATH' takes it out."
            )
    elif given:
        say(f"Forgot {counted(forgotten, 'message')}; {given - forgotten:,} had not been learned.")
    elif not skips.errors:
        say("Found no mail, so nothing was forgotten.")
    _say_skips(skips)
    skips.finish()


@click.command()
@click.argument("folder", type=ANY_PATH)
@click.pass_obj
def drain(target: Target, folder: str) -> None:
    """Learn, and then delete, the mail in a queue.

    Files named NUMBER-ANYTHING.spam and NUMBER-ANYTHING.ham are learned as corrections, lowest number first. The
    script from 'spamnb setup dovecot' fills the queue and runs this.

    \b
    Example:
      spamnb drain /var/lib/spamnb/queue-spamnb.db
    """
    try:
        with target.handle() as handle:
            report = queue.drain(handle, folder)
            say_report(handle, report, Skips())
    except (SpamnbError, OSError, MemoryError) as error:
        to_syslog(f"cannot learn the queue: {describe(error)}")
        raise
    for path, reason in report.refused:
        if reason == queue.SET_ASIDE:
            to_syslog(f"{printable(path)} {reason}")
