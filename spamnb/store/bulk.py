"""Reading and writing many rows fast, and the same way on both databases."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import cache
from itertools import chain
from typing import Any

from sqlalchemy import Column, Connection, Dialect, Select, Table, bindparam, tuple_
from sqlalchemy.dialects import postgresql, sqlite

from spamnb.batching import batches

_ROWS_PER_STATEMENT = 100
_POSTGRESQL: Callable[..., Dialect] = postgresql.psycopg.dialect


def insert(
    connection: Connection,
    table: Table,
    rows: Iterable[Sequence[Any]],
    adding: tuple[str, ...] = (),
    replacing: tuple[str, ...] = (),
) -> None:
    """Insert rows given in the table's column order. Where the key exists, add to or replace the columns named.

    Core builds the statement once and the driver gets plain tuples, many rows to a statement. That is several
    times faster than Core's own handling of each row.
    """
    for batch in batches(rows, 20 * _ROWS_PER_STATEMENT):
        if len(batch) < 20 * _ROWS_PER_STATEMENT:
            height, parameters = 1, [tuple(row) for row in batch]
        else:
            height = _ROWS_PER_STATEMENT
            parameters = [tuple(chain.from_iterable(group)) for group in batches(batch, height)]
        connection.exec_driver_sql(_statement(connection.dialect.name, table, height, adding, replacing), parameters)


@cache
def _statement(database: str, table: Table, height: int, adding: tuple[str, ...], replacing: tuple[str, ...]) -> str:
    statement: Any = (sqlite.insert if database == "sqlite" else postgresql.insert)(table)
    names = table.c.keys()
    statement = statement.values([{name: bindparam(f"{name}_{row}") for name in names} for row in range(height)])
    updates = {name: table.c[name] + statement.excluded[name] for name in adding}
    updates |= {name: statement.excluded[name] for name in replacing}
    if updates:
        statement = statement.on_conflict_do_update(index_elements=table.primary_key, set_=updates)
    dialect = sqlite.dialect() if database == "sqlite" else _POSTGRESQL(paramstyle="format")
    return str(statement.compile(dialect=dialect))


def storable(text: str) -> str:
    """``text`` with NUL and lone surrogates spelt out, since one database or the other refuses each."""
    return text.encode("utf-8", "backslashreplace").decode().replace("\0", "\\x00")


def pages(connection: Connection, rows: Select[Any], key: Sequence[Column[Any]], size: int) -> Iterator[Sequence[Any]]:
    """Yield a query's rows in order of a key, fetched a page at a time so that no driver holds them all."""
    query = rows.order_by(*key).limit(size)
    page = connection.execute(query).all()
    while page:
        yield from page
        last = [page[-1]._mapping[column] for column in key]
        page = connection.execute(query.where(tuple_(*key) > tuple_(*last))).all()
