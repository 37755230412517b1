"""A whole store as JSON Lines, and back. docs/store.md describes the format."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby
from typing import IO, Any

from sqlalchemy import Column, Table, delete, select
from sqlalchemy.exc import DataError, IntegrityError

from spamnb.errors import InputError, StoreError
from spamnb.labels import LABELS
from spamnb.store import bulk, formats, imap, ledger, packing, people, schema
from spamnb.store.ledger import Layer, Ledger
from spamnb.store.reader import SHARED_LAYER
from spamnb.store.state import DamagedSettingsError

FORMAT, VERSION = "spamnb-export", len(formats.FORMATS)
LAYER_MARK = "is_layer"
"""A key in the first line of a layer's export."""
_FORMAT_OF_VERSION = dict(enumerate(formats.FORMATS, 1))
_LONGEST_LINE = 512 << 20
_UNTRANSLATABLE = "22P05"  # PostgreSQL's code for a character that the database's encoding lacks
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def export(store: Ledger, stream: IO[bytes]) -> Counter[str]:
    """Write the whole store or, as a store of its own, one user's layer. Return the number of rows of each table."""
    counts: Counter[str] = Counter()
    stream.write(_line({"format": FORMAT, "version": VERSION, **({} if store.layer is None else {LAYER_MARK: True})}))
    for table, rows in _contents(store):
        stream.write(_line({"table": table.name, "columns": table.c.keys()}))
        packed = [(at, column.name) for at, column in enumerate(table.c) if column.name in _PACKED]
        for row in map(list, rows):
            for at, column in packed:
                row[at] = None if row[at] is None else _PACKED[column][0](row[at])
            stream.write(_line(row))
            counts[table.name] += 1
    stream.write(_line({"end": counts.total()}))
    return counts


def garbled_values(store: Ledger) -> list[str]:
    """Return where an export would have a value that no import takes. PostgreSQL keeps its own values sound."""
    if store.database.location.url:
        return []
    garbled = {
        f"{column} holds an impossible value"
        for table, rows in _contents(store)
        for column, value in chain.from_iterable(zip(table.c, row, strict=True) for row in rows)
        if column.name not in _PACKED and not _fits(column, value)
    }
    return sorted(garbled)


def _contents(store: Ledger) -> Iterator[tuple[Table, Iterable[Sequence[Any]]]]:
    return _whole(store, store.database.format_found) if store.layer is None else _of_user(store)


def _whole(store: Ledger, format: str | None) -> Iterator[tuple[Table, Iterable[Sequence[Any]]]]:
    for table in schema.metadata.tables.values():
        if formats.has(format, table):
            rows = select(*schema.columns(table, format))
            yield (
                table,
                bulk.pages(store.connection, rows, list(table.primary_key), 500 if "digest" in table.c else 10_000),
            )


def _of_user(store: Ledger) -> Iterator[tuple[Table, Iterable[Sequence[Any]]]]:
    for shared, personal in zip(schema.SHARED, schema.PERSONAL, strict=True):
        yield shared, store.scope.pages(personal, 500)
    yield schema.senders, ((SHARED_LAYER, *row) for row in people.all_senders(store.connection, store.layer))
    for table in filter(store.has, schema.SORTER):
        rows = bulk.pages(
            store.connection, select(table).where(table.c.layer == store.layer), list(table.primary_key), 500
        )
        yield table, ((SHARED_LAYER, *row[1:]) for row in rows)


def _line(value: object) -> bytes:
    return _encode(value).encode() + b"\n"


def import_(layer: Layer, stream: IO[bytes], name: str, replace: bool, refit: Callable[[Ledger], None]) -> Counter[str]:
    """Read an export in one transaction, so that a bad one changes nothing. Return the number of rows of each table.

    Weights that move into a user's layer or out of one no longer fit, so then ``refit`` is called.
    """
    counts: Counter[str] = Counter()
    lines = (line for line in enumerate(iter(lambda: stream.readline(_LONGEST_LINE), b""), 1) if line[1].strip())
    format, is_layer = _format_of(next(lines, (0, b""))[1], name)
    with ledger.writing(layer) as store:
        _require_room(store, layer, name, is_layer, replace)
        try:
            _fill(store, groupby(_rows(lines, format, name, counts), key=lambda pair: pair[0]))
            store.save_state(store.state())
            store.site()
            for number in people.all_users(store.connection).values():
                store.of_layer(number).state()
        except (IntegrityError, DataError, OverflowError) as error:
            if getattr(getattr(error, "orig", None), "sqlstate", None) == _UNTRANSLATABLE:
                raise StoreError(f"the database {layer.database.location} is not UTF-8; nothing was imported") from None
            raise InputError(f"{name} has a repeated row or a number out of range; nothing was imported") from error
        except DamagedSettingsError as error:
            raise InputError(f"{name} has an impossible value for {error.name!r}; nothing was imported") from error
        if is_layer or layer.user is not None:
            refit(store)
    return counts


def _require_room(store: Ledger, layer: Layer, name: str, is_layer: bool, replace: bool) -> None:
    where, is_misplaced = f"the store {layer.database.location}", is_layer and layer.user is None
    advice = f"{name} is one user's layer, so put --for USER before 'import'"
    if is_misplaced and people.all_users(store.connection):
        raise InputError(f"{advice}; it cannot replace {where}, which has users")
    if not replace and _has_data(store):
        whose = f"{layer.user}'s layer of " * (layer.user is not None)
        raise InputError(
            f"{advice}; " * is_misplaced + f"{whose}{where} already has data; --replace discards it for the import"
        )


def _fill(store: Ledger, tables: Iterable[tuple[Table, Iterable[tuple[Table, list[Any]]]]]) -> None:
    if store.layer is None:
        with imap.keeping_verdicts(store.connection):
            for table in schema.metadata.tables.values():
                store.connection.execute(delete(table))
            for table, rows in tables:
                bulk.insert(store.connection, table, (row for _, row in rows))
        return
    people.empty_layer(store.connection, store.layer)
    for table, rows in tables:
        if table in schema.SHARED:
            store.scope.insert(schema.PERSONAL[schema.SHARED.index(table)], (row for _, row in rows))
        elif table in (schema.senders, *schema.SORTER):
            bulk.insert(store.connection, table, ((store.layer, *row[1:]) for _, row in rows if row[0] == SHARED_LAYER))
        else:
            raise InputError(f"one user's layer cannot hold the table {table.name!r}; nothing was imported")


def _has_data(store: Ledger) -> bool:
    if store.layer is not None:
        has_sorter = store.sorter_summary(store.layer)
        return store.last_learned_at() is not None or bool(
            has_sorter or people.all_senders(store.connection, store.layer)
        )
    tables = (
        store.scope.messages,
        schema.categorical_models,
        schema.imap_verdicts,
        schema.users,
        schema.senders,
        schema.sorters,
    )
    return any(store.connection.execute(select(*table.primary_key).limit(1)).first() for table in tables)


def _rows(
    lines: Iterator[tuple[int, bytes]], format: str, name: str, counts: Counter[str]
) -> Iterator[tuple[Table, list[Any]]]:
    table, columns, defaults = None, [], []
    for number, line in lines:
        try:
            record = json.loads(line)
            if isinstance(record, list) and table is not None:
                counts[table.name] += 1
                yield table, [_value(column, value) for column, value in zip(columns, record, strict=True)] + defaults
            elif "end" not in record:
                table = schema.metadata.tables[record["table"]]
                columns = [column for column in table.c if formats.has(format, column)]
                defaults = [column.info["default"] for column in list(table.c)[len(columns) :]]
                _expect(record["columns"] == [column.name for column in columns])
            else:
                _expect(record["end"] == counts.total() and next(lines, None) is None)
                return
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise InputError(f"{name}, line {number}: cut short or damaged; nothing was imported") from error
    raise InputError(f"{name} is cut short; nothing was imported")


def _format_of(line: bytes, name: str) -> tuple[str, bool]:
    try:
        header = json.loads(line)
        _expect(header["format"] == FORMAT)
        if header["version"] <= VERSION:
            return _FORMAT_OF_VERSION[header["version"]], LAYER_MARK in header
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"{name} is not a spamnb export") from error
    raise InputError(f"{name} was exported by a newer release; upgrade spamnb to import it")


def _value(column: Column[Any], value: Any) -> Any:
    if value is not None and column.name in _PACKED:
        return _PACKED[column.name][1](value)
    _expect(_fits(column, value))
    return value


def _fits(column: Column[Any], value: Any) -> bool:
    kind = column.type.python_type
    if value is None:
        return bool(column.nullable)
    if kind is float:
        return type(value) in (int, float) and math.isfinite(value)
    if type(value) is not kind:
        return False
    if kind is str:
        return value in LABELS if column.name.endswith("label") else value == bulk.storable(value)
    return bool(value >= 0)


def _packed_tokens(tokens: list[str]) -> bytes:
    text = "".join(tokens)
    _expect(isinstance(tokens, list) and bool(text) and text.isprintable() and all(map(str.__lt__, tokens, tokens[1:])))
    return packing.pack(tokens)


def _packed_passages(texts: list[list[list[str]]]) -> bytes:
    packed = packing.pack_passages(texts)
    _expect(packing.unpack_passages(packed) == texts and "".join(chain(*chain(*texts))).isprintable())
    return packed


_PACKED: dict[str, tuple[Callable[[bytes], Any], Callable[[Any], bytes]]] = {
    "tokens": (packing.unpack, _packed_tokens),
    "passages": (packing.unpack_passages, _packed_passages),
    "cells": (packing.unpack_cells, packing.pack_cells),
}
"""The binary columns, with the ways to their JSON and back."""


def _expect(condition: bool) -> None:
    if not condition:
        raise ValueError
