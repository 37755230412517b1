"""Writing one layer's sorter. ``reader.Snapshot`` has what sorting needs to read."""

from collections.abc import Iterable

from sqlalchemy import Table, delete, select, update

from spamnb.batching import batches
from spamnb.store import bulk
from spamnb.store.ledger import Ledger
from spamnb.store.packing import SortedMessage
from spamnb.store.reader import SHARED_LAYER
from spamnb.store.schema import sorter_messages, sorter_tokens, sorters


class SorterTables:
    def __init__(self, store: Ledger) -> None:
        self.store, self.layer, self._execute = store, store.layer or SHARED_LAYER, store.connection.execute
        self._ours = sorter_messages.c.layer == self.layer
        self._select = select(*list(sorter_messages.c)[1:]).where(self._ours)

    def messages(self) -> list[SortedMessage]:
        return [SortedMessage(*row) for row in self._execute(self._select)]

    def find(self, digests: Iterable[str]) -> dict[str, SortedMessage]:
        found = (self._execute(self._select.where(sorter_messages.c.digest.in_(batch))) for batch in batches(digests))
        return {row.digest: SortedMessage(*row) for rows in found for row in rows}

    def latest_guesses(self, most: int) -> list[tuple[float, bool]]:
        """Return the probability of each, and whether it was right."""
        row = sorter_messages.c
        query = select(row.probability, row.was_right).where(self._ours, row.probability.is_not(None))
        return [
            (probability, was_right)
            for probability, was_right in self._execute(query.order_by(row.step.desc()).limit(most))
        ]

    def rows(self) -> dict[str, bytes]:
        query = select(sorter_tokens.c.token, sorter_tokens.c.cells).where(sorter_tokens.c.layer == self.layer)
        return {row.token: row.cells for row in self._execute(query)}

    def put(self, messages: Iterable[SortedMessage], rows: Iterable[tuple[str, bytes]]) -> None:
        self._put(sorter_messages, messages)
        self._put(sorter_tokens, sorted(rows))

    def _put(self, table: Table, rows: Iterable[tuple[object, ...]]) -> None:
        values = tuple(column.name for column in table.c if not column.primary_key)
        bulk.insert(self.store.connection, table, ((self.layer, *row) for row in rows), replacing=values)

    def clear(self) -> None:
        for table in (sorter_messages, sorter_tokens):
            self._execute(delete(table).where(table.c.layer == self.layer))

    def rename(self, category: str, new_name: str) -> None:
        self._execute(
            update(sorter_messages).where(self._ours, sorter_messages.c.category == category).values(category=new_name)
        )

    def save_summary(self, summary: str) -> None:
        if not self.store.has_sorter():  # running servers look for one only when the shared store changes
            self.store.layer_ledger(None).save_settings({})
        self._put(sorters, [(summary,)])
