"""classify, explain and tokens."""

import sys
from collections.abc import Iterable
from contextlib import closing
from itertools import islice

import click

from spamnb.cli.inputs import ANY_PATH, Skips, jobs_option, json_option, table_options, text_options
from spamnb.cli.output import say, say_json, say_table, warn
from spamnb.cli.target import Target
from spamnb.errors import InputError
from spamnb.filtering import mail
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.mail import Mail, name_of, tokens_of
from spamnb.filtering.scoring import Explanation, explaining
from spamnb.frontends.records import explanation_as_json, result_as_json
from spamnb.labels import SPAM, UNSURE
from spamnb.sources.items import STANDARD_INPUT, Item, Skipped
from spamnb.sources.rows import Columns

# Clear of 1 and 2, which are an error and a wrong command line.
_EXIT_SPAM, _EXIT_UNSURE = 10, 11


def found_in(
    handle: StoreHandle, paths: list[str], text: Item | None, columns: Columns | None = None
) -> Iterable[Mail | Skipped]:
    return [text] if text else mail.read(handle, paths or [STANDARD_INPUT], columns)


@click.command()
@click.argument("paths", type=ANY_PATH, nargs=-1, metavar="[PATH]...")
@text_options
@json_option
@click.option("--plain", is_flag=True, help="Use the textbook posterior from the counts alone.")
@click.option("--exit-code", is_flag=True, help="Exit 10 if any message is spam, else 11 if any is unsure, else 0.")
@click.option("--log", is_flag=True, help="Record each verdict in the log, for later corrections to confirm.")
@table_options
@jobs_option
@click.pass_obj
def classify(
    target: Target,
    paths: list[str],
    text: Item | None,
    as_json: bool,
    plain: bool,
    exit_code: bool,
    log: bool,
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
    handle = target.handle()
    items: Iterable[Mail] = skips.messages(found_in(handle, paths, text, columns))
    with handle, closing(mail.classify(handle, items, plain, jobs, log)) as results:
        for source, result in results:
            verdicts.add(result.verdict)
            if result.is_error:
                skips.errors += 1
                warn(f"{source}: {result.reason}")
            elif result.reason and result.reason not in reasons:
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


def one_message(handle: StoreHandle, path: str | None, text: Item | None) -> Mail:
    skips = Skips()
    chosen: list[Mail] = list(islice(skips.messages(found_in(handle, [path] if path else [], text)), 2))
    if len(chosen) > 1:
        raise InputError(f"{path} holds more than one message; name one as classify prints it: {chosen[0].source}")
    if not chosen:
        skips.finish()
        raise InputError(f"found no message at {path}")
    return chosen[0]


@click.command()
@click.argument("path", type=ANY_PATH, required=False)
@text_options
@click.option("--top", type=click.IntRange(0), default=8, show_default=True, help="How many tokens to list each way.")
@click.option("--json", "as_json", is_flag=True, help="Print JSON, with every known token.")
@click.pass_obj
def explain(target: Target, path: str | None, text: Item | None, top: int, as_json: bool) -> None:
    """Show what decided a verdict.

    First comes the pull of each origin towards spam, and these add up to the score. Then come the strongest tokens
    each way, with the numbers of learned ham and spam that hold them.

    \b
    Examples:
      spamnb explain message.eml
      spamnb explain inbox.mbox:12
    """
    with target.handle() as handle:
        item = one_message(handle, path, text)
        explanation = mail.explain(handle, item)
    result, pulls = explanation.result, explanation.pulls
    if result.reason:
        warn(result.reason)
    if as_json:
        say_json(explanation_as_json(name_of(item), explanation))
        return
    say(f"{result.verdict}: probability {result.probability:.4f}, score {result.score:.2f}")
    if result.rule:
        say(f"The rule {result.rule} gave this verdict, whatever the score: {explaining.RULES[result.rule]}.")
    if explanation.stand_in:
        say(f"In place of the whole text, it scored {explaining.STAND_INS[explanation.stand_in]}.")
    if pulls:
        _say_pulls(explanation, top)


def _say_pulls(explanation: Explanation, top: int) -> None:
    width = 2 if explanation.shared_pulls is None else 4
    origins = [
        (f"{pull:+.3f}", origin, f"{shared:+.3f}", f"{own:+.3f}")
        for origin, pull, shared, own in explaining.by_origin(explanation)
    ]
    say()
    say_table([row[:width] for row in [("pull", "origin", "shared", "personal"), *origins]], "<<>>"[:width])
    for side, pulls in zip(("spam", "ham"), explaining.strongest(explanation, top), strict=True):
        if pulls:
            say()
            rows = [
                ("", f"{each.pull:+.3f}", each.ham, each.spam, explaining.described(each.token)[1]) for each in pulls
            ]
            say_table([("", "pull", "ham", "spam", f"strongest towards {side}"), *rows], "<>>><")


@click.command()
@click.argument("path", type=ANY_PATH, required=False)
@text_options
@click.pass_obj
def tokens(target: Target, path: str | None, text: Item | None) -> None:
    """Print a message's tokens. Needs no store.

    \b
    Example:
      spamnb tokens message.eml
    """
    for token in tokens_of(one_message(target.handle(), path, text)):
        say(token)
