"""classify, explain and tokens."""

import os
import sys
from collections.abc import Iterable
from contextlib import closing
from itertools import islice

import click

from spamnb.cli.inputs import Skips, jobs_option, json_option, table_options
from spamnb.cli.output import result_as_json, say, say_json, say_table, warn
from spamnb.errors import InputError
from spamnb.filtering.spam_filter import SpamFilter
from spamnb.filtering.tokenized import Mail, name_of, tokens_of
from spamnb.labels import SPAM, UNSURE
from spamnb.message import charsets, limits
from spamnb.message.canonical import text_as_message
from spamnb.sources.items import STANDARD_INPUT, Item, Skipped
from spamnb.sources.rows import Columns

# Clear of 1 and 2, which are an error and a wrong command line.
_EXIT_SPAM, _EXIT_UNSURE = 10, 11
_PULL_FIELDS = ("token", "ham", "spam", "evidence", "correction", "pull")  # JSON has its own name for the adjustment

_text_option = click.option(
    "--text",
    is_flag=False,
    flag_value=STANDARD_INPUT,
    help="Take this plain text, or standard input's, in place of mail.",
)


def _found(
    spam_filter: SpamFilter, paths: list[str], text: str | None, columns: Columns | None = None
) -> Iterable[Mail | Skipped]:
    if text is None:
        return spam_filter.read(paths or [STANDARD_INPUT], columns)
    if paths:
        raise click.UsageError("give --text or PATH, not both; put text of several words in quotation marks")
    if text == STANDARD_INPUT:
        text = charsets.decode(sys.stdin.buffer.read(limits.MESSAGE_BYTES))
    elif os.path.isfile(text):
        warn(f"taking {text!r} as the text itself; for the file's text, use: --text < FILE")
    return [Item("text", text_as_message(text))]


@click.command()
@click.argument("paths", nargs=-1, metavar="[PATH]...")
@_text_option
@json_option
@click.option("--plain", is_flag=True, help="Use the textbook posterior from the counts alone.")
@click.option("--exit-code", is_flag=True, help="Exit 10 if any message is spam, else 11 if any is unsure, else 0.")
@table_options
@jobs_option
@click.pass_obj
def classify(
    db: str | None,
    paths: list[str],
    text: str | None,
    as_json: bool,
    plain: bool,
    exit_code: bool,
    columns: Columns,
    jobs: int,
) -> None:
    """Say whether mail is spam.

    Prints a line for each message: the verdict, the probability of spam, the score and the source. With no PATH it
    reads one message from standard input.

    \b
    Examples:
      spamnb classify message.eml
      spamnb classify --json ~/Mail/Inbox
      spamnb classify --text "You have won a prize"
    """
    skips, verdicts, reasons = Skips(), set(), set()
    spam_filter = SpamFilter(db)
    items: Iterable[Mail] = skips.messages(_found(spam_filter, paths, text, columns))
    with spam_filter, closing(spam_filter.classify_items(items, plain, jobs)) as results:
        for source, result in results:
            verdicts.add(result.verdict)
            if result.reason and result.reason not in reasons:
                reasons.add(result.reason)
                warn(result.reason)
            if as_json:
                say_json(result_as_json(source, result))
            else:
                say(f"{result.verdict:<6} {result.probability:.4f} {result.score:7.2f} {source}")
    skips.finish()
    if not verdicts:
        raise InputError(f"found no mail in {', '.join(paths[:3])}")
    if exit_code:
        sys.exit(_EXIT_SPAM if SPAM in verdicts else _EXIT_UNSURE if UNSURE in verdicts else 0)


def _one_message(spam_filter: SpamFilter, path: str | None, text: str | None) -> Mail:
    skips = Skips()
    chosen: list[Mail] = list(islice(skips.messages(_found(spam_filter, [path] if path else [], text)), 2))
    if len(chosen) > 1:
        raise InputError(f"{path} holds more than one message; name one as classify prints it: {chosen[0].source}")
    if not chosen:
        skips.finish()
        raise InputError(f"found no message at {path}")
    return chosen[0]


@click.command()
@click.argument("path", required=False)
@_text_option
@click.option("--top", type=click.IntRange(0), default=15, show_default=True, help="How many tokens to list.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every known token.")
@click.pass_obj
def explain(db: str | None, path: str | None, text: str | None, top: int, as_json: bool) -> None:
    """Show the tokens that decided a verdict.

    Each has the numbers of ham and spam that hold it, and its pull towards spam. The pulls add up to the score.

    \b
    Examples:
      spamnb explain message.eml
      spamnb explain inbox.mbox:12
    """
    with SpamFilter(db) as spam_filter:
        item = _one_message(spam_filter, path, text)
        explanation = spam_filter.explain_item(item)
    result, pulls, unseen = explanation.result, explanation.pulls, explanation.unseen
    if result.reason:
        warn(result.reason)
    if as_json:
        parts = [dict(zip(_PULL_FIELDS, (*part, part.pull), strict=True)) for part in pulls]
        say_json({**result_as_json(name_of(item), result), "tokens": parts, "unseen": unseen})
        return
    say(f"{result.verdict}: probability {result.probability:.4f}, score {result.score:.2f}")
    rest = pulls[top:]
    if result.reason:
        return
    say_table(
        [
            ("pull", "ham", "spam", "token"),
            *((f"{part.pull:+.3f}", part.ham, part.spam, part.token) for part in pulls[:top]),
            (f"{sum(part.pull for part in rest):+.3f}", "", "", f"({len(rest):,} other known tokens)"),
            (f"{0:+.3f}", "", "", f"({unseen:,} tokens never seen)"),
        ],
        ">>><",
    )


@click.command()
@click.argument("path", required=False)
@_text_option
@click.pass_obj
def tokens(db: str | None, path: str | None, text: str | None) -> None:
    """Print a message's tokens. Needs no store.

    \b
    Example:
      spamnb tokens message.eml
    """
    for token in tokens_of(_one_message(SpamFilter(db), path, text)):
        say(token)
