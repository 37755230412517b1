"""The categorical commands."""

import functools
import math
import os
import sys
from collections import defaultdict
from collections.abc import Callable
from typing import Any

import click

from spamnb import names
from spamnb.bayes.categorical import Evidence, Tables, winner
from spamnb.bayes.kinds import CATEGORICAL, NUMERIC, Declarations
from spamnb.bayes.numbers import MARKS
from spamnb.categorical import saved, training, validation
from spamnb.categorical.classifying import Classifier
from spamnb.categorical.columns import Columns, positions
from spamnb.categorical.estimator import DEFAULT_MODEL
from spamnb.cli.inputs import ANY_PATH, Decorated, encoding_option, json_option
from spamnb.cli.output import counted, say, say_json, say_table, warn
from spamnb.cli.target import Target
from spamnb.errors import InputError
from spamnb.tables.table import Table, open_table
from spamnb.tables.writing import row_writer

_model_option = click.option("--model", metavar="NAME", default=DEFAULT_MODEL, show_default=True, help="Which model.")
_alpha_option = click.option("--alpha", default=1.0, show_default=True, help="Smoothing; 0 is none.")
_label_option = click.option(
    "--label", metavar="COLUMN", help="The column of classes. [default: the first; in ARFF the last]"
)
_ignore_option = click.option("--ignore", metavar="COLUMN", multiple=True, help="Leave a column out. May be repeated.")
_attributes_argument = click.argument("attributes", nargs=-1, metavar="[NAME[=VALUE]]...")
_MOST_CLASSES_IN_A_MATRIX = _MOST_NAMED = 100


def _column_options(command: Decorated) -> Decorated:
    """Gives the command ``declared``."""

    @click.option("--numeric", metavar="COLUMN", multiple=True, help="Cut this column's numbers into ranges.")
    @click.option(
        "--categorical", "named", metavar="COLUMN", multiple=True, help="Take each value as it is, as for postal codes."
    )
    @click.option("--missing", metavar="TEXT", multiple=True, help="A value that means unknown, in any column.")
    @click.option("--decimal", type=click.Choice(MARKS), help="The decimal mark, where the numbers do not show it.")
    @functools.wraps(command)
    def with_declarations(
        *args: Any, numeric: list[str], named: list[str], missing: list[str], decimal: str | None, **rest: Any
    ) -> Any:
        if both := set(numeric) & set(named):
            raise click.UsageError(f"{min(both)!r} cannot be both --numeric and --categorical")
        kinds = dict.fromkeys(numeric, NUMERIC) | dict.fromkeys(named, CATEGORICAL)
        return command(*args, declared=Declarations(kinds, list(missing), decimal), **rest)

    return with_declarations


@click.group()
def categorical() -> None:
    """Classify records whose columns are attributes.

    \b
    Example:
      spamnb categorical train corpora/detective.txt
      spamnb categorical classify Tall Slim Smart=false
    """


@categorical.command()
@click.argument("file", type=ANY_PATH)
@_model_option
@_label_option
@_ignore_option
@_column_options
@click.option("--replace", is_flag=True, help="Discard what the model has learned, and learn FILE alone.")
@click.option("--add", is_flag=True, help="Add FILE's rows even though other rows were learned under its name.")
@encoding_option
@click.pass_obj
def train(
    target: Target,
    file: str,
    model: str,
    label: str | None,
    ignore: list[str],
    declared: Declarations,
    replace: bool,
    add: bool,
    encoding: str,
) -> None:
    """Add a table's rows to a model, or replace the model.

    By default the rows are added. A file that is already learned adds nothing, and one that has grown since adds
    only its new rows. --replace starts the model afresh.

    \b
    Examples:
      spamnb categorical train car.csv --model cars --label class
      spamnb categorical train people.xlsx --ignore id --replace
    """
    if replace and add:
        raise click.UsageError("give --replace or --add, not both")
    with open_table(file, encoding) as table:
        trained, new_rows, known_rows = training.train(
            target.whole_store, model, table, label, ignore, declared, warn, replace, add
        )
    say(f"Learned {counted(new_rows, 'row')}" + f"; already knew {known_rows:,}" * bool(known_rows) + ".")
    classes = (tables := Tables(trained.counts, 1)).classes
    say(
        f"The model {model!r} holds {counted(trained.counts.classes.total(), 'row')}, with "
        f"{counted(len(trained.counts.values), 'attribute')} and {counted(len(classes), 'class')} "
        f"in {trained.label_column!r}: {names.listed(classes)}."
    )
    by_kind = defaultdict(list)
    for name, each in tables.attributes.items():
        by_kind["Numeric" if each.kind.mark else "Boolean" if each.categories.is_boolean else "Categorical"].append(
            name
        )
    for kind, columns in by_kind.items():
        say(f"{kind}: {', '.join(columns[:_MOST_NAMED])}{', ...' * (len(columns) > _MOST_NAMED)}")


def _classifier(target: Target, model: str, alpha: float) -> tuple[Classifier, str]:
    stored = saved.load(target.whole_store, model)
    return Classifier(stored.counts, alpha, warn, [stored.label_column, *stored.ignored]), stored.label_column


def _answer(probabilities: dict[str, float]) -> dict[str, object]:
    return {"label": winner(probabilities), "probabilities": probabilities}


def _say_winner(probabilities: dict[str, float]) -> None:
    say(f"{winner(probabilities)} {max(probabilities.values()):.12g}")


@categorical.command()
@_attributes_argument
@click.option("--file", type=ANY_PATH, help="Classify every row of this table, and write CSV.")
@_model_option
@_alpha_option
@click.option("--unnormalized", is_flag=True, help="Divide by the product of each P(attribute), as tutorials do.")
@json_option
@encoding_option
@click.pass_obj
def classify(
    target: Target,
    attributes: list[str],
    file: str | None,
    model: str,
    alpha: float,
    unnormalized: bool,
    as_json: bool,
    encoding: str | None,
) -> None:
    """Print a record's likeliest class and its probability.

    A bare NAME means true. An attribute that is not given is unknown, which is not the same as false.

    \b
    Examples:
      spamnb categorical classify Tall Smart=false
      spamnb categorical classify --model cars --file new-cars.csv
    """
    if file and attributes:
        raise click.UsageError("give attributes or --file, not both")
    classifier, label_column = _classifier(target, model, alpha)
    if len(attributes) == 1 and "." in attributes[0] and os.path.isfile(attributes[0]):
        raise click.UsageError("to classify the rows of a table, give it after --file")
    weigh = classifier.tables.unnormalized if unnormalized else classifier.tables.posterior
    if file:
        with open_table(file, encoding) as table:
            _classify_table(classifier, weigh, table, label_column, as_json)
    elif as_json:
        say_json(_answer(weigh(classifier.evidence_of_words(attributes))))
    else:
        _say_winner(weigh(classifier.evidence_of_words(attributes)))


def _classify_table(
    classifier: Classifier,
    weigh: Callable[[Evidence], dict[str, float]],
    table: Table,
    label_column: str,
    as_json: bool,
) -> None:
    attributes, write, status = classifier.columns_in(table), row_writer(sys.stdout), 0
    echoed = {name: at for name, at in positions(table).items() if not names.find(name, [label_column])}
    if not as_json:
        write([*(f"predicted {name}" if name in echoed else name for name in ("label", "probability")), *echoed])
    for line, cells, *_ in table.rest:
        try:
            probabilities = weigh(classifier.evidence_in(cells, attributes))
        except InputError as error:  # the row keeps its place, so that the output lines up with the input
            warn(f"{table.name}, line {line}: {error}")
            probabilities, status = {}, 1
        if as_json:
            say_json(_answer(probabilities) if probabilities else {"label": None, "probabilities": {}})
        else:
            best = [winner(probabilities), f"{max(probabilities.values()):.12g}"] if probabilities else ["", ""]
            write([*best, *(cells[at] for at in echoed.values())])
    if status:
        raise click.exceptions.Exit(status)


@categorical.command()
@_attributes_argument
@_model_option
@_alpha_option
@json_option
@click.pass_obj
def explain(target: Target, attributes: list[str], model: str, alpha: float, as_json: bool) -> None:
    """Show each attribute's pull.

    A pull is the log of how much likelier the value is in the winning class than in the runner-up. With the prior's,
    the pulls add up to the log odds between those two.

    \b
    Example:
      spamnb categorical explain Tall Slim
    """
    classifier, _ = _classifier(target, model, alpha)
    evidence = classifier.evidence_of_words(attributes)
    probabilities = classifier.tables.posterior(evidence)
    joint = dict(zip(classifier.tables.classes, classifier.tables.log_joint(evidence), strict=True))
    first = winner(probabilities)
    second = winner({label: log for label, log in joint.items() if label != first} or joint)
    pulls = list(classifier.pulls(evidence, first, second))
    if as_json:
        # JSON has no infinity, which is the pull of a value that the runner-up never had when alpha is 0.
        parts = [{**part._asdict(), "pull": part.pull if math.isfinite(part.pull) else None} for part in pulls]
        say_json({**_answer(probabilities), "runner_up": second, "pulls": parts})
        return
    _say_winner(probabilities)
    rows = [(f"{pull:+.3f}", f"{given[first]:.4f}", f"{given[second]:.4f}", name, v) for name, v, given, pull in pulls]
    say_table([("pull", first, second, "attribute", "value"), *rows], ">>><<")


@categorical.command()
@click.argument("file", type=ANY_PATH)
@_label_option
@_ignore_option
@_column_options
@click.option("--folds", type=click.IntRange(2, 1000), default=10, show_default=True, help="How many parts to test.")
@click.option("--seed", default=0, show_default=True, help="Decides which rows go in which fold.")
@_alpha_option
@json_option
@encoding_option
def evaluate(
    file: str,
    label: str | None,
    ignore: list[str],
    declared: Declarations,
    folds: int,
    seed: int,
    alpha: float,
    as_json: bool,
    encoding: str,
) -> None:
    """Cross-validate on a table. Needs no store.

    \b
    Example:
      spamnb categorical evaluate car.csv --label class
    """
    with open_table(file, encoding) as table:
        result = validation.cross_validate(table, Columns.of(table, label, ignore), declared, folds, seed, alpha, warn)
    classes, confusion, rows = result.classes, result.confusion, result.confusion.total()
    if undecided := sum(confusion[truth, None] for truth in classes):
        warn(f"{counted(undecided, 'row')} fitted no class with alpha 0, and count as wrong")
    matrix = {}
    if len(classes) <= _MOST_CLASSES_IN_A_MATRIX:
        matrix = {truth: {predicted: confusion[truth, predicted] for predicted in classes} for truth in classes}
    if as_json:
        say_json({"accuracy": result.right / rows, "rows": rows, "folds": folds, "seed": seed, "confusion": matrix})
        return
    say(f"Accuracy {result.right / rows:.2%} ({result.right:,} of {rows:,} rows, in {folds} folds with seed {seed})")
    if matrix:
        lines = [(truth, *counts.values()) for truth, counts in matrix.items()]
        say_table([("true \\ predicted", *classes), *lines], "<" + ">" * len(classes))


@categorical.command(name="list")
@json_option
@click.pass_obj
def list_models(target: Target, as_json: bool) -> None:
    """List the models in the store.

    \b
    Example:
      spamnb categorical list
    """
    rows = [
        (
            name,
            model.counts.classes.total(),
            len(model.counts.values),
            model.label_column,
            Tables(model.counts, 1).classes,
        )
        for name, model in saved.load_all(target.whole_store).items()
    ]
    header = ("model", "rows", "attributes", "label_column", "classes")
    if as_json:
        for row in rows:
            say_json(dict(zip(header, row, strict=True)))
    else:
        say_table([header, *((*row[:-1], names.listed(row[-1])) for row in rows)], "<>><<")


@categorical.command()
@click.argument("name", required=False)
@_model_option
@_alpha_option
@json_option
@click.pass_obj
def show(target: Target, name: str | None, model: str, alpha: float, as_json: bool) -> None:
    """Print a model's priors, and P(value | class) for each value.

    \b
    Example:
      spamnb categorical show cars --alpha 0
    """
    tables = Tables(saved.load(target.whole_store, name or model).counts, alpha)

    def by_class(logs: list[float]) -> dict[str, float]:
        return dict(zip(tables.classes, map(math.exp, logs), strict=True))

    priors = by_class(tables.log_priors)
    likelihoods = {
        attribute: {value: by_class(table.log_likelihoods(value)) for value in table.categories.ordered}
        for attribute, table in tables.attributes.items()
    }
    if as_json:
        say_json({"priors": priors, "likelihoods": likelihoods})
        return
    rows = [
        (attribute, value, *(f"{probability:.4f}" for probability in given.values()))
        for attribute, values in [("(prior)", {"": priors}), *likelihoods.items()]
        for value, given in values.items()
    ]
    say_table([("attribute", "value", *priors), *rows], "<<" + ">" * len(priors))


@categorical.command()
@click.argument("name", required=False)
@click.option("--model", metavar="NAME", help="The same as NAME.")
@click.pass_obj
def delete(target: Target, name: str | None, model: str | None) -> None:
    """Delete a model.

    \b
    Example:
      spamnb categorical delete cars
    """
    if not (name := name or model):
        raise click.UsageError("name the model to delete; 'spamnb categorical list' shows them")
    saved.delete(target.whole_store, name)
    say(f"Deleted the model {name!r}.")
