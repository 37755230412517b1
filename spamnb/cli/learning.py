"""train, forget and drain."""

import os
from collections.abc import Iterator
from typing import TYPE_CHECKING

import click

from spamnb import labels
from spamnb.cli.inputs import LabelledCommand, LabelledPaths, Skips, jobs_option, labelled_paths, table_options
from spamnb.cli.output import counted, progress, say, warn
from spamnb.errors import InputError
from spamnb.filtering.spam_filter import SpamFilter
from spamnb.sources import folders, reading
from spamnb.sources.rows import Columns

if TYPE_CHECKING:
    from spamnb.filtering.training import Report

_MOST_NAMED = 10


@click.command(cls=LabelledCommand)
@labelled_paths
@click.option("--force", is_flag=True, help="Let this run reverse your earlier corrections.")
@table_options
@jobs_option
@click.pass_obj
def train(db: str | None, paths: LabelledPaths, force: bool, columns: Columns, jobs: int) -> None:
    """Learn from mail.

    A bare PATH takes its labels from folder names, a TREC index, a table or Gmail's labels. --ham and --spam state
    them. One message given alone with its label is a correction, which later bulk runs leave alone.

    \b
    Examples:
      spamnb train corpus/
      spamnb train --ham ~/Mail/Inbox ~/Mail/Archive --spam ~/Mail/Junk
      spamnb train --ham wrongly-junked.eml
      spamnb train sms.csv --label-column target --map 1=spam --map 0=ham
    """
    skips = Skips()
    items = skips.messages(reading.read_labelled(paths, columns))
    (path, stated), *others = paths
    is_alone = bool(stated) and not others and not os.path.isdir(path)
    with SpamFilter(db) as spam_filter:
        with progress("Learning") as advance:
            options = {"force": force, "corrects_if_alone": is_alone}
            report = spam_filter.train(items, _describe(paths), jobs=jobs, advance=advance, **options)
        if not report.given:
            _say_skips(skips)
            skips.finish()
            raise InputError("found no mail to learn")
        say_report(spam_filter, report, skips)
    if report.given > 1 and report.run:
        _warn_of_swapped_flags(paths, report.run)
    skips.finish()


def _warn_of_swapped_flags(paths: LabelledPaths, run: int) -> None:
    for path, stated in paths:
        named = folders.of_folder(os.path.basename(os.path.abspath(path)))
        if stated and named in labels.LABELS and named != stated:
            warn(f"learned {path} as {stated}, though its name says {named}; 'spamnb undo {run}' takes this run back")


def _describe(paths: LabelledPaths) -> str:
    words, current = ["train"], None
    for path, label in paths[:_MOST_NAMED]:
        words += [path] if label == current else [f"--{label}", path]
        current = label
    return " ".join(words) + (f" and {len(paths) - _MOST_NAMED:,} more" if len(paths) > _MOST_NAMED else "")


def say_report(spam_filter: SpamFilter, report: "Report", skips: Skips) -> None:
    skipped = skips.total + len(report.conflicts)
    say(
        f"Learned {report.ham:,} ham and {report.spam:,} spam; moved {report.moved:,} from the other label; "
        f"already knew {report.known:,}; skipped {skipped:,}."
    )
    if report.relearned:
        say(f"Learned {report.relearned:,} afresh, which an older tokenizer had read.")
    _say_skips(skips)
    _warn_of(report.conflicts, "conflict: you corrected it to the other label, which stands; --force reverses that")
    _warn_of(report.contradictions, "conflict: the same message is given as both ham and spam, so it is ham")
    _warn_of(report.unreadable, "could not be read, so it was set aside")
    status = spam_filter.status()
    say(f"The store {spam_filter.location} holds {status.ham:,} ham and {status.spam:,} spam.")
    for warning in status.training_warnings:
        warn(warning)


def _say_skips(skips: Skips) -> None:
    for line in skips.reasons_by_design():
        say(f"  {line}")


def _warn_of(places: list[str], what: str) -> None:
    for source in places[:_MOST_NAMED]:
        warn(f"{source}: {what}")
    if len(places) > _MOST_NAMED:
        warn(f"{len(places) - _MOST_NAMED:,} more like that")


@click.command()
@click.argument("paths", nargs=-1, required=True, metavar="PATH...")
@table_options
@click.pass_obj
def forget(db: str | None, paths: list[str], columns: Columns) -> None:
    """Take learned mail out of the store.

    \b
    Example:
      spamnb forget private.eml
    """
    skips, given = Skips(), 0

    def messages() -> Iterator[bytes]:
        nonlocal given
        for item in skips.messages(reading.read(paths, columns)):
            given += 1
            yield item.data

    with SpamFilter(db) as spam_filter:
        forgotten = spam_filter.forget_many(messages())
    if given:
        say(f"Forgot {counted(forgotten, 'message')}; {given - forgotten:,} had not been learned.")
    skips.finish()


@click.command()
@click.argument("folder")
@click.pass_obj
def drain(db: str | None, folder: str) -> None:
    """Learn, and then delete, the mail in a queue.

    Files named NUMBER-ANYTHING.spam and NUMBER-ANYTHING.ham are learned as corrections, lowest number first. The
    script from 'spamnb setup dovecot' fills the queue and runs this.

    \b
    Example:
      spamnb drain /var/lib/spamnb/queue-spamnb.db
    """
    with SpamFilter(db) as spam_filter:
        say_report(spam_filter, spam_filter.drain(folder), Skips())
