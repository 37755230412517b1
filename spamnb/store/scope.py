"""The tables of one layer: the shared store's, or one user's rows of the personal tables."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from sqlalchemy import ColumnElement, Connection, Delete, Subquery, Table, Update, delete, select, update

from spamnb.store import bulk, schema


class Scope:
    """Builds statements that cannot reach another layer. ``layer`` is a user's number, or None for the shared store."""

    def __init__(self, connection: Connection, format: str | None, layer: int | None) -> None:
        self.connection, self._format, self.layer = connection, format, layer
        self.settings, self.tokens, self.messages, self.runs, self.moves = (
            schema.SHARED if layer is None else schema.PERSONAL
        )

    def _within(self, table: Table) -> list[ColumnElement[bool]]:
        return [] if self.layer is None else [table.c.layer == self.layer]

    def select(self, table: Table, *columns: Any) -> Any:
        """Select these columns, or else all of today's but ``layer``, even from a store that is not migrated."""
        every = schema.columns(table, self._format)[self.layer is not None :]
        return select(*(columns or every)).select_from(table).where(*self._within(table))

    def rows(self, table: Table) -> Subquery:
        """Like ``select``, for a query about columns that an older format lacks."""
        rows: Subquery = self.select(table).subquery()
        return rows

    def update(self, table: Table) -> Update:
        return update(table).where(*self._within(table))

    def delete(self, table: Table) -> Delete:
        return delete(table).where(*self._within(table))

    def insert(self, table: Table, rows: Iterable[Sequence[Any]], **conflicts: tuple[str, ...]) -> None:
        """As ``bulk.insert``, for rows without ``layer``."""
        layer = self.layer
        bulk.insert(self.connection, table, rows if layer is None else ((layer, *row) for row in rows), **conflicts)

    def pages(self, table: Table, size: int = 10_000) -> Iterator[Sequence[Any]]:
        return bulk.pages(self.connection, self.select(table), list(table.primary_key)[self.layer is not None :], size)
