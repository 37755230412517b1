"""Messages from a table of labels and text."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import chain, islice
from typing import NamedTuple

from spamnb import names
from spamnb.errors import InputError
from spamnb.labels import HAM, SPAM
from spamnb.tables.formats import Row
from spamnb.tables.table import Table

LABEL_NAMES = ("label", "class", "category", "folder", "type", "target", "spam", "is_spam", "spam/ham", "v1")
TEXT_NAMES = ("text", "message", "body", "content", "comment", "sms", "email", "v2")
_LABEL_WORDS = {"ham": HAM, "spam": SPAM, "not spam": HAM, "junk": SPAM}


class Columns(NamedTuple):
    """What the user said about their tables."""

    label: str | None = None
    text: Sequence[str] = ()
    label_values: Mapping[str, str] = {}
    encoding: str | None = None
    fields: Sequence[str] = ()


class TextRow(NamedTuple):
    line: int
    text: str
    label: str | None
    label_cell: str
    fields: Mapping[str, str]


def text_rows(table: Table, columns: Columns, needs_labels: bool) -> Iterator[TextRow]:
    words = {**_LABEL_WORDS, **{_folded(value): label for value, label in columns.label_values.items()}}
    sample = list(islice(table.rest, 50))
    label_at = _label_column(table, sample, columns, words)
    if label_at is None and needs_labels:
        raise InputError(f"{table.name}: cannot tell which column holds the labels; name it with --label-column")
    fields_at = [table.column(name) for name in columns.fields]
    texts_at = _text_columns(table, sample, columns, label_at, fields_at)
    header = [] if _has_header(table, sample, columns, label_at, texts_at, words) else [table.first]
    field_names = {at: str(at + 1) if header else table.first.cells[at] for at in fields_at}
    for row in chain(header, sample, table.rest):
        cell = "" if label_at is None else row.cells[label_at]
        fields = {name: row.cells[at] for at, name in field_names.items()}
        yield TextRow(row.line, "\n".join(row.cells[at] for at in texts_at), words.get(_folded(cell)), cell, fields)


def _folded(cell: str) -> str:
    return names.folded(cell.strip()).removesuffix(".0")


def _named(table: Table, wanted: Sequence[str]) -> list[int]:
    header = [cell.casefold() for cell in table.first.cells]
    return [header.index(name) for name in wanted if name in header]


def _label_column(table: Table, sample: list[Row], columns: Columns, words: Mapping[str, str]) -> int | None:
    if columns.label:
        return table.column(columns.label)
    if table.first.class_at is not None:
        return table.first.class_at
    rows = sample or [table.first]
    by_value = [
        at
        for at in range(len(table.first.cells))
        if sum(_folded(row.cells[at]) in words for row in rows) * 2 > len(rows)
    ]
    by_name = _named(table, LABEL_NAMES)
    if len(by_value) == 1:
        return by_value[0]
    return next((at for at in by_name if at in by_value or not by_value), None)


def _text_columns(
    table: Table, sample: list[Row], columns: Columns, label_at: int | None, fields_at: list[int]
) -> list[int]:
    if columns.text:
        return [table.column(name) for name in columns.text]
    if named := [at for at in _named(table, TEXT_NAMES) if at not in (label_at, *fields_at)]:
        return [*_named(table, ["subject"]), named[0]]
    rows = [table.first, *sample]
    others = [
        at
        for at in range(len(table.first.cells))
        if at not in (label_at, *fields_at) and any(row.cells[at] for row in rows)
    ]
    if len(others) != 1:
        raise InputError(f"{table.name}: cannot tell which column holds the text; name it with --text-column")
    return others


def _has_header(
    table: Table,
    sample: list[Row],
    columns: Columns,
    label_at: int | None,
    texts_at: list[int],
    words: Mapping[str, str],
) -> bool:
    if table.first.class_at is not None or any(
        name and not name.isdecimal() for name in (columns.label, *columns.text, *columns.fields)
    ):
        return True
    if set(texts_at) & set(_named(table, TEXT_NAMES)):
        return True
    if label_at is None:
        return False
    cell = _folded(table.first.cells[label_at])
    below = {_folded(row.cells[label_at]) for row in sample}
    if cell == "spam" and below and not below & set(_LABEL_WORDS):  # the name of a column of 0 and 1
        return True
    return cell not in words and cell not in below
