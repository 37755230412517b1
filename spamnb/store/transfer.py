"""A whole store as JSON Lines, and back. docs/store.md describes the format."""

import json
import math
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import chain, groupby
from typing import IO, Any

from sqlalchemy import Column, Connection, Table, delete, select
from sqlalchemy.exc import DataError, IntegrityError

from spamnb.errors import InputError
from spamnb.labels import LABELS
from spamnb.store import bulk, ledger, packing, schema
from spamnb.store.database import Database
from spamnb.store.state import DamagedSettingsError

FORMAT, VERSION = "spamnb-export", 2
_FORMAT_OF_VERSION = {1: "0001", 2: "0002"}
_LONGEST_LINE = 512 << 20
_encode = json.JSONEncoder(separators=(",", ":"), allow_nan=False).encode


def export(database: Database, stream: IO[bytes]) -> Counter[str]:
    """Returns the number of rows of each table."""
    counts: Counter[str] = Counter()
    stream.write(_line({"format": FORMAT, "version": VERSION}))
    with database.reading() as connection:
        for name, table in schema.metadata.tables.items():
            stream.write(_line({"table": name, "columns": table.c.keys()}))
            packed = [(at, column.name) for at, column in enumerate(table.c) if column.name in _PACKED]
            for row in map(list, bulk.pages(connection, table, database.format_found, 500 if packed else 10_000)):
                for at, column in packed:
                    row[at] = row[at] and _PACKED[column][0](row[at])
                stream.write(_line(row))
                counts[name] += 1
    stream.write(_line({"end": counts.total()}))
    return counts


def _line(value: object) -> bytes:
    return _encode(value).encode() + b"\n"


def import_(database: Database, stream: IO[bytes], name: str, replace: bool) -> Counter[str]:
    """Read an export in one transaction, so that a bad one changes nothing."""
    counts: Counter[str] = Counter()
    with ledger.writing(database) as store:
        if not replace and _has_data(store.connection):
            raise InputError(f"the store {database.location} already has data; --replace discards it for the import")
        for table in schema.metadata.tables.values():
            store.connection.execute(delete(table))
        try:
            for table, rows in groupby(_rows(stream, name, counts), key=lambda pair: pair[0]):
                bulk.insert(store.connection, table, (row for _, row in rows))
        except (IntegrityError, DataError, OverflowError) as error:
            raise InputError(f"{name} has a repeated row or a number out of range; nothing was imported") from error
        try:
            store.save_state(store.state())
        except DamagedSettingsError as error:
            raise InputError(f"{name} has an impossible value for {error.name!r}; nothing was imported") from error
    return counts


def _has_data(connection: Connection) -> bool:
    tables = (schema.messages, schema.categorical_models, schema.imap_verdicts)
    return any(connection.execute(select(*table.primary_key).limit(1)).first() for table in tables)


def _rows(stream: IO[bytes], name: str, counts: Counter[str]) -> Iterator[tuple[Table, list[Any]]]:
    lines = (line for line in enumerate(iter(lambda: stream.readline(_LONGEST_LINE), b""), 1) if line[1].strip())
    format = _format_of(next(lines, (0, b""))[1], name)
    table, columns, defaults = None, [], []
    for number, line in lines:
        try:
            record = json.loads(line)
            if isinstance(record, list) and table is not None:
                counts[table.name] += 1
                yield table, [_value(column, value) for column, value in zip(columns, record, strict=True)] + defaults
            elif "end" not in record:
                table = schema.metadata.tables[record["table"]]
                columns = [column for column in table.c if schema.is_in(column, format)]
                defaults = [column.info["default"] for column in list(table.c)[len(columns) :]]
                _expect(record["columns"] == [column.name for column in columns])
            else:
                _expect(record["end"] == counts.total() and next(lines, None) is None)
                return
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise InputError(f"{name}, line {number}: cut short or damaged; nothing was imported") from error
    raise InputError(f"{name} is cut short; nothing was imported")


def _format_of(line: bytes, name: str) -> str:
    try:
        header = json.loads(line)
        _expect(header["format"] == FORMAT)
        if header["version"] <= VERSION:
            return _FORMAT_OF_VERSION[header["version"]]
    except (ValueError, TypeError, KeyError, RecursionError) as error:
        raise InputError(f"{name} is not a spamnb export") from error
    raise InputError(f"{name} was exported by a newer release; upgrade spamnb to import it")


def _value(column: Column[Any], value: Any) -> Any:
    kind = column.type.python_type
    if value is None:
        _expect(bool(column.nullable))
    elif kind is bytes:
        return _PACKED[column.name][1](value)
    elif kind is float:
        _expect(type(value) in (int, float) and math.isfinite(value))
    else:
        _expect(type(value) is kind and (kind is not str or value == bulk.storable(value)))
        _expect((kind is not int or value >= 0) and (not column.name.endswith("label") or value in LABELS))
    return value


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
}
"""The binary columns, with the ways to their JSON and back."""


def _expect(condition: bool) -> None:
    if not condition:
        raise ValueError
