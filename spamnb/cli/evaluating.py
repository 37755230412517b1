"""evaluate."""

import os
from collections import Counter
from collections.abc import Sequence

import click

from spamnb.cli.inputs import (
    LabelledCommand,
    LabelledPaths,
    Skips,
    jobs_option,
    json_option,
    labelled_paths,
    table_options,
)
from spamnb.cli.output import counting, progress, say, say_json, say_table, warn
from spamnb.errors import InputError, require_extra
from spamnb.evaluation import metrics, protocols, trials
from spamnb.evaluation.metrics import Outcome, Share, Summary
from spamnb.frontends.records import result_as_json
from spamnb.parallel import spread
from spamnb.sources import reading
from spamnb.sources.rows import Columns

_ORDERS = {"given": "in the order given", "date": "in order of date", "interleaved": "with the classes interleaved"}


@click.command(cls=LabelledCommand)
@labelled_paths
@click.option("--protocol", type=click.Choice(protocols.PROTOCOLS), default="k-fold", show_default=True)
@click.option("--folds", type=click.IntRange(2, 100), default=5, show_default=True, help="For k-fold.")
@click.option("--mistakes", "most", type=click.IntRange(0), default=10, show_default=True, help="How many to list.")
@click.option("--report", type=click.Path(dir_okay=False), metavar="FILE.html", help="Also write a page with plots.")
@json_option
@table_options
@jobs_option
def evaluate(
    paths: LabelledPaths,
    protocol: str,
    folds: int,
    most: int,
    report: str | None,
    as_json: bool,
    columns: Columns,
    jobs: int,
) -> None:
    """Measure the filter on labelled mail, leaving your store alone.

    \b
    Protocols:
      k-fold  test each fifth after training on the rest
      online  test each message, then learn it
      split   train on every other message, and test on the rest
      future  train on the first half, and test on the second
      cold    as split, but train on only 200

    \b
    Examples:
      spamnb evaluate --ham ~/Mail/Inbox --spam ~/Mail/Junk
      spamnb evaluate corpus/ --protocol future --report report.html
    """
    if report:
        require_extra("matplotlib", "report", "--report")
        if not os.access(report if os.path.exists(report) else os.path.dirname(report) or ".", os.W_OK):
            raise InputError(f"cannot write {report}: its folder is missing, or is not yours to write in")
        if os.path.isfile(report) and not report.lower().endswith((".html", ".htm")):
            raise InputError(f"{report} exists and is no web page, so it is left alone; name a FILE.html to write")
    skips = Skips()
    with progress("Reading") as advance:
        items = skips.messages(reading.read_labelled(paths, columns))
        found = list(counting(spread(protocols.samples, items, jobs), advance))
    for line in skips.reasons_by_design():
        warn(line)
    given = [sample for sample in found if not sample.message.refusal]
    for reason, count in Counter(sample.message.refusal for sample in found if sample.message.refusal).items():
        warn(f"left out {count:,}: {reason}")
    if not given:
        skips.finish()
    protocols.require_enough(given)
    mail, order = protocols.in_arrival_order(given)
    if copies := len(given) - len(protocols.distinct(given)):
        treatment = "kept, as mail that came again" if order == "given" else "left out; one under both labels is ham"
        warn(f"copies of earlier messages: {copies:,}, {treatment}")
    with progress("Testing") as advance:
        trial = trials.run(protocol, mail, folds, advance)
    if trial.bias:
        warn(f"these figures may be too good: {trial.bias}; take both classes from the same mailbox")
    summary, mistakes = metrics.summarise(trial.outcomes), metrics.worst_mistakes(trial.outcomes, most)
    how = f"in {folds} folds" if protocol == "k-fold" else _ORDERS[order]
    headline = (
        f"Protocol {protocol}, {how}: tested {summary.ham_junked.total:,} ham and {summary.spam_caught.total:,} spam."
    )
    if as_json:
        say_json({"protocol": protocol, "order": order, **_as_json(summary, mistakes)})
    else:
        _say(headline, summary, mistakes)
    if report:
        from spamnb.evaluation.report import page

        text = page(headline, trial, trials.learning_curve(mail), mistakes)
        with open(report, "w", encoding="utf-8") as file:
            file.write(text)
    skips.finish()


def _as_json(summary: Summary, mistakes: Sequence[Outcome]) -> dict[str, object]:
    figures = {
        name: {"count": value.some, "total": value.total, "rate": value.rate, "interval": value.interval}
        if isinstance(value, Share)
        else value
        for name, value in summary._asdict().items()
    }
    listed = [
        {"label": label, "subject": subject, **result_as_json(source, result)}
        for label, result, source, subject in mistakes
    ]
    return {**figures, "mistakes": listed}


def _say(headline: str, summary: Summary, mistakes: Sequence[Outcome]) -> None:
    say(headline)
    say_table(summary.described(), "<<")
    if mistakes:
        say()
        say("The worst mistakes, which are often mail in the wrong folder:")
        rows = [
            (label, f"{result.probability:.4f}", source, subject[:60]) for label, result, source, subject in mistakes
        ]
        say_table([("label", "probability", "source", "subject"), *rows], "<><<")
