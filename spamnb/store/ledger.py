"""The learned messages of one layer and their counts, within one transaction."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy import Connection, Table, bindparam, func, select

from spamnb.batching import batches
from spamnb.errors import StoreError
from spamnb.model.counts import TokenRow
from spamnb.model.example import Fit
from spamnb.store import drivers, formats, people, permissions, schema
from spamnb.store.database import Database, driver_of
from spamnb.store.reader import Snapshot
from spamnb.store.scope import Scope
from spamnb.store.state import State


class Layer(NamedTuple):
    """The shared part of a store, or what one user has added to it."""

    database: Database
    user: str | None = None
    """By any of their names."""


class StoredMessage(NamedTuple):
    """A row of the messages table."""

    digest: str
    label: str
    is_correction: bool
    source: str
    sent_at: int | None
    learned_at: float
    run: int
    first_score: float | None
    score: float | None
    step: float
    tokenizer_version: int
    tokens: bytes
    is_doubted: bool = False
    passages: bytes | None = None
    sender: str | None = None
    subject: str | None = None


class Age(NamedTuple):
    """What pruning needs to know of a message."""

    digest: str
    label: str
    is_correction: bool
    sent_at: int | None
    learned_at: float


class Ledger(Snapshot):
    """A snapshot that can also read the messages and, in a writer's transaction, change anything."""

    def __init__(self, connection: Connection, database: Database, layer: int | None) -> None:
        super().__init__(driver_of(connection), database.location, layer)
        self.database, self.connection, self._execute = database, connection, connection.execute
        self.scope = scope = Scope(connection, database.format_found, layer)
        self._tokens, self._messages = scope.tokens, scope.messages

    def has(self, table: Table) -> bool:
        """Return whether the store's format has a table."""
        return formats.has(self.database.format_found, table)

    def layer_ledger(self, layer: int | None) -> "Ledger":
        """Return another layer, within the same transaction."""
        return Ledger(self.connection, self.database, layer)

    def size(self) -> int:
        """Return the whole store's size in bytes."""
        if path := self._location.path:
            return sum(map(os.path.getsize, [path, *permissions.side_files(path)[:1]]))
        return int(self._fetch("SELECT pg_database_size(current_database())")[0][0])

    def refuses_writes(self) -> bool:
        """Return whether a PostgreSQL server gives only read-only sessions."""
        return drivers.refuses_writes(self._connection, self._location)

    def damage(self, is_quick: bool = False) -> list[str]:
        """Return what SQLite finds wrong with the file itself. PostgreSQL looks after its own."""
        found = self._fetch(f"PRAGMA {'quick' if is_quick else 'integrity'}_check(5)") if self._location.path else []
        return [line for (line,) in found if line != "ok"]

    def save_state(self, state: State) -> None:
        self.save_settings(state.to_settings())

    def save_settings(self, values: Mapping[str, object]) -> None:
        rows = ((name, json.dumps(value)) for name, value in {**values, "generation": os.urandom(8).hex()}.items())
        self.scope.insert(self.scope.settings, rows, replacing=("value",))

    def find(self, digests: Iterable[str]) -> dict[str, StoredMessage]:
        query = self.scope.select(self._messages)
        found = (self._execute(query.where(self._messages.c.digest.in_(batch))) for batch in batches(digests))
        return {row.digest: StoredMessage(*row) for rows in found for row in rows}

    def learned_among(self, digests: Iterable[str]) -> set[str]:
        query = self.scope.select(self._messages, digest := self._messages.c.digest)
        return {each for batch in batches(digests) for each in self._execute(query.where(digest.in_(batch))).scalars()}

    def all_messages(self) -> Iterator[StoredMessage]:
        """In order of digest, which owes nothing to the order of learning."""
        return (StoredMessage(*row) for row in self.scope.pages(self._messages, size=500))

    def ages(self) -> list[Age]:
        columns = [self._messages.c[name] for name in Age._fields]
        return [Age(*row) for row in self._execute(self.scope.select(self._messages, *columns))]

    def doubted(self) -> list[StoredMessage]:
        rows = self.scope.rows(self._messages)
        return [StoredMessage(*row) for row in self._execute(rows.select().where(rows.c.is_doubted))]

    def put_messages(self, rows: Iterable[StoredMessage]) -> None:
        self.scope.insert(self._messages, rows, replacing=StoredMessage._fields[1:])

    def delete_messages(self, digests: Iterable[str]) -> None:
        for batch in batches(digests):
            for table in (self._messages, self.scope.moves):
                self._execute(self.scope.delete(table).where(table.c.digest.in_(batch)))

    def rename(self, digest: str, new_digest: str) -> None:
        for table in (self._messages, self.scope.moves):
            self._execute(self.scope.update(table).where(table.c.digest == digest).values(digest=new_digest))

    def set_fits(self, fits: Mapping[str, Fit]) -> None:
        """Record what a replay made of each digest."""
        columns = self._messages.c
        score = bindparam("new_score", type_=columns.score.type)
        statement = (
            self.scope.update(self._messages)
            .where(columns.digest == bindparam("key"))
            .values(score=score, step=bindparam("new_step"), is_doubted=bindparam("new_doubt"))
            .values(first_score=func.coalesce(columns.first_score, score))
        )
        names = ("key", "new_score", "new_step", "new_doubt")
        for batch in batches(fits.items(), 5000):
            self._execute(statement, [dict(zip(names, (key, *fit), strict=True)) for key, fit in batch])

    def recent_scores(
        self, label: str, most: int | None, with_corrections: bool = True, with_doubted: bool = False
    ) -> list[float]:
        """Return the out-of-sample scores of the latest messages."""
        columns = self.scope.rows(self._messages).c
        query = select(columns.score).where(columns.label == label, columns.score.is_not(None))
        query = query if with_doubted else query.where(~columns.is_doubted)
        query = query if with_corrections else query.where(~columns.is_correction)
        return list(
            self._execute(query.order_by(columns.learned_at.desc(), columns.digest.desc()).limit(most)).scalars()
        )

    def older_than(self, tokenizer_version: int) -> Counter[str]:
        """Count by label the messages that an older tokenizer read."""
        columns = self._messages.c
        query = self.scope.select(self._messages, columns.label, func.count()).group_by(columns.label)
        return Counter(
            {row[0]: row[1] for row in self._execute(query.where(columns.tokenizer_version < tokenizer_version))}
        )

    def names_older_than(self, tokenizer_version: int) -> set[str]:
        """Return the digests and the sources of the messages that an older tokenizer read."""
        columns = self._messages.c
        query = self.scope.select(self._messages, columns.digest, columns.source)
        rows = self._execute(query.where(columns.tokenizer_version < tokenizer_version))
        return {name for row in rows for name in row}

    def last_learned_at(self) -> float | None:
        latest = self.scope.select(self._messages, func.max(self._messages.c.learned_at))
        times = [self._execute(latest.where(self._messages.c.label == label)).scalar() for label in ("ham", "spam")]
        return max(filter(None, times), default=None)

    def all_rows(self) -> Iterator[TokenRow]:
        """In order of token."""
        return ((token, ham, spam, weight) for token, ham, spam, weight in self.scope.pages(self._tokens))

    def tokens_from(self, prefix: str) -> list[TokenRow]:
        beyond, token = prefix[:-1] + chr(ord(prefix[-1]) + 1), self._tokens.c.token
        rows = self._execute(self.scope.select(self._tokens).where(token >= prefix, token < beyond))
        return [(row.token, row.ham, row.spam, row.weight) for row in rows]

    def add(self, changes: Iterable[TokenRow]) -> None:
        lowered, columns = [], self._tokens.c

        def noted() -> Iterator[TokenRow]:
            for row in changes:
                if row[1] < 0 or row[2] < 0:
                    lowered.append(row[0])
                yield row

        self.scope.insert(self._tokens, noted(), adding=("ham", "spam", "weight"))
        for batch in batches(lowered):
            self._execute(
                self.scope.delete(self._tokens).where(columns.ham <= 0, columns.spam <= 0, columns.token.in_(batch))
            )

    def count_tokens(self) -> int:
        return int(self._execute(self.scope.select(self._tokens, func.count())).scalar_one())

    def replace(self, rows: Iterable[TokenRow]) -> None:
        """Sorted rows go into an empty table faster than a full one can be updated."""
        self._execute(self.scope.delete(self._tokens))
        self.scope.insert(self._tokens, rows)


@contextmanager
def reading(layer: Layer) -> Iterator[Ledger]:
    """One consistent view of a layer. A user who has none has an empty one."""
    with layer.database.reading() as connection:
        if layer.user is not None and not formats.has(layer.database.format_found, schema.users):
            raise StoreError(f"the store {layer.database.location} has no users until you run 'spamnb migrate'")
        yield _ledger(connection, layer, create=False)


@contextmanager
def writing(layer: Layer, create: bool = True) -> Iterator[Ledger]:
    """A transaction on a layer, with no other writer beside it. Without ``create``, it must add nothing."""
    with layer.database.writing() as connection:
        yield _ledger(connection, layer, create)


def _ledger(connection: Connection, layer: Layer, create: bool) -> Ledger:
    shared = Ledger(connection, layer.database, None)
    if layer.user is None:
        return shared
    name = shared.site().user_named(layer.user)
    number = shared.layer_of(name) or (people.add_user(connection, name) if create else people.NOBODY)
    return Ledger(connection, layer.database, number)
