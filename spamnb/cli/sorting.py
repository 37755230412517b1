"""The sort commands."""

from collections import Counter
from collections.abc import Iterator
from itertools import islice

import click

from spamnb.cli.inputs import ANY_PATH, NumberRange, Skips, jobs_option, json_option, table_options, text_options
from spamnb.cli.output import counted, counting, progress, say, say_json, say_table, warn
from spamnb.cli.target import Target
from spamnb.errors import InputError
from spamnb.evaluation import filing
from spamnb.filtering.scoring import explaining
from spamnb.message.canonical import Message
from spamnb.sorting import Sorter
from spamnb.sources import categories, reading
from spamnb.sources.items import STANDARD_INPUT, Item
from spamnb.sources.rows import Columns

_paths_argument = click.argument("paths", type=ANY_PATH, nargs=-1, metavar="[PATH]...")
_PRECISION = NumberRange(0.9, 1, max_open=True)
_UNTRAINED = "the sorter needs mail of two categories; run 'spamnb sort train PATH'"
_MOST_CONFUSIONS = 10


@click.group()
def sort() -> None:
    """Sort real mail into your own folders.

    \b
    Example:
      spamnb sort train ~/Mail
      spamnb sort classify message.eml
    """


def _sorter(target: Target) -> Sorter:
    return Sorter(target.db, user=target.user)


def _mail(paths: list[str], text: Item | None, columns: Columns, skips: Skips) -> Iterator[Item]:
    listed = (each for path in paths or [STANDARD_INPUT] for each in reading.read_listed(path, columns, False))
    return skips.messages([text] if text else listed)


@sort.command()
@_paths_argument
@text_options
@click.option("--as", "stated", metavar="NAME", help="The category of all of it.")
@click.option("--dry-run", is_flag=True, help="List the categories that it would learn, and learn nothing.")
@table_options
@jobs_option
@click.pass_obj
def train(
    target: Target, paths: list[str], text: Item | None, stated: str | None, dry_run: bool, columns: Columns, jobs: int
) -> None:
    """Learn which mail belongs where.

    A message's category is its folder's name, its Gmail label, or what an index or a table says. Junk, Trash, Sent and
    Drafts are left out.

    \b
    Examples:
      spamnb sort train --dry-run ~/Mail
      spamnb sort train --as Receipts order.eml
    """
    if not paths and not (text and stated):
        raise click.UsageError("name some mail: PATH..., or --text TEXT --as NAME")
    skips = Skips()
    items = skips.messages([text._replace(label=stated)] if text else categories.read(paths, columns, stated))
    if dry_run:
        _say_sizes(dict(sorted(Counter(str(item.label) for item in items).items())))
        say("This was a dry run, so nothing was learned.")
    else:
        with _sorter(target) as sorter, progress("Reading") as advance:
            report = sorter.learn_items(counting(items, advance), jobs, may_fork=True)
            sizes = sorter.summary().sizes if any(report) else {}
        say(f"Learned {report.learned:,}; moved {report.moved:,} from another category; already knew {report.known:,}.")
        if sizes:
            say(f"The sorter holds {counted(sum(sizes.values()), 'message')}; 'spamnb sort list' has the categories.")
    for line in skips.reasons_by_design():
        say(f"  {line}")
    skips.finish()
    if not dry_run and not sizes:
        raise InputError("found no mail to learn")


def _say_sizes(sizes: dict[str, int]) -> None:
    say_table([("messages", "category"), *((f"{size:,}", name) for name, size in sizes.items())], "><")


@sort.command()
@_paths_argument
@text_options
@json_option
@table_options
@jobs_option
@click.pass_obj
def classify(target: Target, paths: list[str], text: Item | None, as_json: bool, columns: Columns, jobs: int) -> None:
    """Say where mail belongs, and whether that is sure.

    \b
    Example:
      spamnb sort classify message.eml
    """
    skips = Skips()
    with _sorter(target) as sorter:
        if len(sorter.summary().sizes) < 2:
            raise InputError(_UNTRAINED)
        for source, result in sorter.classify_items(_mail(paths, text, columns, skips), jobs):
            if as_json:
                say_json({"source": source, **result._asdict()})
            else:
                say(f"{'sure' if result.is_sure else 'unsure':<6} {result.probability:.4f} {result.category}  {source}")
    skips.finish()


@sort.command()
@_paths_argument
@text_options
@click.option("--top", type=click.IntRange(0), default=8, show_default=True, help="How many tokens to list each way.")
@json_option
@click.pass_obj
def explain(target: Target, paths: list[str], text: Item | None, top: int, as_json: bool) -> None:
    """Show what put one message's category ahead of the next.

    \b
    Example:
      spamnb sort explain message.eml
    """
    items = list(islice(_mail(paths, text, Columns(), skips := Skips()), 2))
    skips.finish()
    if len(items) != 1:
        raise InputError("name one message, as 'sort classify' prints it")
    with _sorter(target) as sorter:
        result, runner_up, pulls = sorter.explain(items[0].data)
    if runner_up is None:
        raise InputError(_UNTRAINED)
    if as_json:
        tokens = [each._asdict() for each in pulls]
        say_json({"source": items[0].source, **result._asdict(), "runner_up": runner_up, "tokens": tokens})
        return
    say(f"{result.category}: probability {result.probability:.4f}, {'sure' if result.is_sure else 'not sure'}")
    sides = [each for each in pulls[:top] if each.pull > 0], [each for each in pulls[::-1][:top] if each.pull < 0]
    for name, side in zip((result.category, runner_up), sides, strict=True):
        rows = [(f"{each.pull:+.3f}", explaining.described(each.token)[1]) for each in side]
        if rows:
            say()
            say_table([("pull", f"towards {name}"), *rows], "><")


@sort.command()
@_paths_argument
@text_options
@table_options
@click.pass_obj
def forget(target: Target, paths: list[str], text: Item | None, columns: Columns) -> None:
    """Take mail out of the sorter.

    \b
    Example:
      spamnb sort forget private.eml
    """
    skips = Skips()
    with _sorter(target) as sorter:
        forgotten = sorter.forget_many(item.data for item in _mail(paths, text, columns, skips))
    say(f"Forgot {counted(forgotten, 'message')}.")
    skips.finish()


@sort.command(name="list")
@click.option("--precision", type=_PRECISION, help="Set the share of sure guesses that must be right. [at first: 0.9]")
@json_option
@click.pass_obj
def list_categories(target: Target, precision: float | None, as_json: bool) -> None:
    """List the categories, and say when a guess is sure.

    \b
    Example:
      spamnb sort list --precision 0.97
    """
    with _sorter(target) as sorter:
        if precision:
            sorter.set_precision(precision)
        summary = sorter.summary()
    if as_json:
        for name, size in summary.sizes.items():
            say_json({"category": name, "messages": size})
    elif not summary.sizes:
        warn(_UNTRAINED)
    else:
        _say_sizes(summary.sizes)
        share = f"{100 * summary.precision:g}% right"
        if summary.sure_from is None:
            say(f"No guess is sure yet, since too few have been {share}.")
        else:
            say(f"A guess is sure from probability {summary.sure_from:.4f}, where they have been at least {share}.")


@sort.command()
@click.argument("name")
@click.argument("new_name")
@click.pass_obj
def rename(target: Target, name: str, new_name: str) -> None:
    """Rename a category, or merge it into another.

    \b
    Example:
      spamnb sort rename Bills Receipts
    """
    with _sorter(target) as sorter:
        sorter.rename(name, new_name)
    say(f"{name} is now {new_name}.")


@sort.command()
@click.argument("paths", type=ANY_PATH, nargs=-1, required=True, metavar="PATH...")
@click.option("--precision", type=_PRECISION, help="The share of sure guesses that must be right. [default: 0.9]")
@json_option
@table_options
def evaluate(paths: list[str], precision: float | None, as_json: bool, columns: Columns) -> None:
    """Measure how well this mail would have been sorted. It touches no store.

    The mail is taken by date, in ten or more batches. Each is sorted, and then learned.

    \b
    Example:
      spamnb sort evaluate ~/Mail
    """
    skips = Skips()
    items = list(skips.messages(categories.read(paths, columns)))
    if len({item.label for item in items}) < 2:
        skips.finish()
        raise InputError("measuring needs mail of two categories")
    items.sort(key=lambda item: ((message := Message(item.data)).date or 0, message.digest))
    found = filing.run(items, min(max(len(items) // 10, 1), 200), precision)
    confusions = found.confusions.most_common(None if as_json else _MOST_CONFUSIONS)
    if as_json:
        rows = [{"category": truth, "guess": guess, "messages": count} for (truth, guess), count in confusions]
        say_json({**found._asdict(), "confusions": rows})
    else:
        say(f"Its guess was right for {found.right:,} of {found.tested:,} messages ({found.right / found.tested:.1%}).")
        rightly = f", {found.sure_and_right / found.sure:.1%} of them rightly" if found.sure else ""
        say(f"It was sure, and would have filed, {found.sure:,} ({found.sure / found.tested:.1%}){rightly}.")
        if confusions:
            say_table([("messages", "in", "taken for"), *((count, *pair) for pair, count in confusions)], "><<")
    skips.finish()
