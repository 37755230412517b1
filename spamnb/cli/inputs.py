"""The options and arguments that name mail, shared by the commands that read it."""

import functools
import math
import os
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any, TypeVar

import click

from spamnb.cli.output import warn
from spamnb.labels import HAM, LABELS, SPAM
from spamnb.message import charsets, limits
from spamnb.message.texts import text_as_message
from spamnb.parallel import default_jobs
from spamnb.sources import mbox
from spamnb.sources.items import STANDARD_INPUT, Item, Skipped
from spamnb.sources.rows import Columns

Decorated = Callable[..., Any]
LabelledPaths = list[tuple[str, str | None]]
_Mail = TypeVar("_Mail")
_LABEL_FLAGS = ("--ham", "--spam", "--sent")

ANY_PATH = click.Path(readable=False)
"""Lets a shell complete the name, and checks nothing: it may be a URL, or a message inside a file."""

json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
encoding_option = click.option("--encoding", help="A table's text encoding. [default: UTF-8, UTF-16 or Windows-1252]")
jobs_option = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, 61),
    default=default_jobs,
    help="Processes to use. [default: one a core, up to 8]",
)


class NumberRange(click.FloatRange):
    """Also refuses "nan", which passes every comparison with a bound."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if math.isnan(number := super().convert(value, param, ctx)):
            self.fail(f"{value!r} is not a number.", param, ctx)
        return number


def table_options(command: Decorated) -> Decorated:
    """Gives the command ``columns``."""

    @click.option("--label-column", metavar="COLUMN", help="A table's column of labels, by name or number.")
    @click.option("--text-column", metavar="COLUMN", multiple=True, help="A table's column of text. Repeat to join.")
    @click.option(
        "--field-column", metavar="COLUMN", multiple=True, help="A column such as the author. May be repeated."
    )
    @click.option("--map", "mapped", metavar="VALUE=LABEL", multiple=True, help="What a table's label means: 1=spam.")
    @encoding_option
    @functools.wraps(command)
    def with_columns(
        *args: Any,
        label_column: str | None,
        text_column: list[str],
        field_column: list[str],
        mapped: list[str],
        encoding: str | None,
        **rest: Any,
    ) -> Any:
        values = {value: label.strip().lower() for value, _, label in (pair.rpartition("=") for pair in mapped)}
        if "" in values or not set(values.values()) <= set(LABELS):
            raise click.BadParameter("write it like --map 1=spam --map 0=ham", param_hint="--map")
        return command(*args, columns=Columns(label_column, text_column, values, encoding, field_column), **rest)

    return with_columns


def text_options(command: Decorated) -> Decorated:
    """Gives the command ``text``: the text that takes the place of mail, or None."""

    @click.option(
        "--text",
        is_flag=False,
        flag_value=STANDARD_INPUT,
        help="Take this plain text, or standard input's, in place of mail.",
    )
    @click.option("--field", "pairs", metavar="NAME=VALUE", multiple=True, help="With --text: its author, for example.")
    @functools.wraps(command)
    def with_text(*args: Any, text: str | None, pairs: list[str], **rest: Any) -> Any:
        if not all("=" in pair for pair in pairs) or (pairs and text is None):
            raise click.BadParameter("write it like --text TEXT --field author=Ann", param_hint="--field")
        if text is None:
            return command(*args, text=None, **rest)
        if rest.get("paths") or rest.get("path"):
            raise click.UsageError("give --text or PATH, not both; put text of several words in quotation marks")
        if text == STANDARD_INPUT:
            text = charsets.decode(sys.stdin.buffer.read(limits.MESSAGE_BYTES))
        elif os.path.isfile(text):
            warn(f"taking {text!r} as the text itself; for the file's text, use: --text < FILE")
        fields = {name: value for name, _, value in (pair.partition("=") for pair in pairs)}
        return command(*args, text=Item("text", text_as_message(text, fields)), **rest)

    return with_text


def labelled_paths(command: Decorated) -> Decorated:
    """Gives the command ``paths``, each with its stated label or None. It needs ``cls=LabelledCommand``."""

    @click.argument("paths", type=ANY_PATH, nargs=-1, metavar="[PATH]...")
    @click.option(
        "--ham", type=ANY_PATH, metavar="PATH...", multiple=True, help="Mail that is ham. '-' is standard input."
    )
    @click.option("--spam", type=ANY_PATH, metavar="PATH...", multiple=True, help="Mail that is spam.")
    @functools.wraps(command)
    def with_paths(*args: Any, paths: list[str], ham: list[str], spam: list[str], **rest: Any) -> Any:
        labelled = [(path, label) for group, label in ((paths, None), (ham, HAM), (spam, SPAM)) for path in group]
        labelled += [(path, "sent") for path in rest.pop("sent", ())]
        if not labelled:
            raise click.UsageError("name some mail: PATH..., or --ham PATH... --spam PATH...")
        return command(*args, paths=labelled, **rest)

    return with_paths


class LabelledCommand(click.Command):
    """Lets --ham and --spam take every path up to the next of them, as a shell glob gives them."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        takes_value = {
            name
            for option in self.params
            if isinstance(option, click.Option) and not option.is_flag
            for name in option.opts
        }
        rewritten: list[str] = []
        flag, is_waiting, are_options_over = None, False, False
        remaining = iter(args)
        for word in remaining:
            if are_options_over or word == "-" or not word.startswith("-"):
                rewritten.append(f"{flag}={word}" if flag else word)
                is_waiting = False
            elif word == "--":
                are_options_over = True
                rewritten += [] if flag else [word]
            elif word.partition("=")[0] in _LABEL_FLAGS:
                if is_waiting:
                    break
                flag, is_waiting = word.partition("=")[0], word in _LABEL_FLAGS
                rewritten += [] if is_waiting else [word]
            else:
                value = next(remaining, None) if word in takes_value else None
                rewritten += [word] if value is None else [word, value]
        if is_waiting and "--help" not in args and not ctx.resilient_parsing:
            raise click.UsageError(f"{flag} needs a path, or '-' for standard input", ctx)
        return super().parse_args(ctx, rewritten)


class Skips:
    """Sets aside what gave no message, so that one bad file never stops a batch."""

    def __init__(self) -> None:
        self.errors = 0
        self._failed: Counter[Skipped] = Counter()
        self._passed_over: dict[str, list[str]] = {}

    def messages(self, found: Iterable[_Mail | Skipped]) -> Iterator[_Mail]:
        for each in found:
            if not isinstance(each, Skipped):
                if isinstance(each, Item) and each.source == STANDARD_INPUT and mbox.holds_several(each.data):
                    warn(
                        "standard input is taken as one message, but it looks like an mbox; give a mailbox by its path"
                    )
                yield each
            elif each.is_error:
                self.errors += 1
                self._failed[each] += 1
            else:
                self._passed_over.setdefault(each.reason, []).append(each.source)

    @property
    def total(self) -> int:
        return self.errors + sum(map(len, self._passed_over.values()))

    def reasons_by_design(self) -> Iterator[str]:
        for reason, sources in self._passed_over.items():
            places = list(dict.fromkeys(sources))
            yield f"skipped {len(sources):,}: {reason} ({', '.join(places[:3])}{', ...' * (len(places) > 3)})"

    def finish(self) -> None:
        """Name each failure, and show in the exit status that there was one."""
        rows_named: Counter[tuple[str, str]] = Counter()
        for (source, reason, *_), count in self._failed.items():
            # A table with a thousand rows of one unknown label is one mistake.
            file, _, line = source.rpartition(":")
            kind = (file if line.isdecimal() else source, reason)
            rows_named[kind] += 1
            if rows_named[kind] == 1:
                warn(f"{source}{f' ({count:,} messages)' * (count > 1)}: {reason}")
        for (file, reason), count in rows_named.items():
            if count > 1:
                warn(f"{file}: {count - 1:,} more like that ({reason.partition(';')[0]})")
        if self.errors:
            raise click.exceptions.Exit(1)
