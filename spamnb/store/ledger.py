"""The learned messages and their counts, within one transaction."""

import json
import os
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from typing import NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select, update

from spamnb.batching import batches
from spamnb.model.classifier import Fit
from spamnb.model.counts import TokenRow
from spamnb.store import bulk, schema
from spamnb.store.database import Database, driver_of
from spamnb.store.reader import Snapshot
from spamnb.store.schema import messages, moves, settings, tokens
from spamnb.store.state import State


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


class Age(NamedTuple):
    """What pruning needs to know of a message."""

    digest: str
    label: str
    is_correction: bool
    sent_at: int | None
    learned_at: float


class Ledger(Snapshot):
    """A snapshot that can also read the messages and, in a writer's transaction, change anything."""

    def __init__(self, connection: Connection, database: Database) -> None:
        super().__init__(driver_of(connection), database.location)
        self.connection, self._format = connection, database.format_found
        self._messages = select(*schema.columns(messages, self._format)).subquery()

    def save_state(self, state: State) -> None:
        values = {**state.to_settings(), "generation": os.urandom(8).hex()}
        bulk.insert(self.connection, settings, ((k, json.dumps(v)) for k, v in values.items()), replacing=("value",))

    def find(self, digests: Iterable[str]) -> dict[str, StoredMessage]:
        return {
            row.digest: StoredMessage(*row)
            for batch in batches(digests)
            for row in self.connection.execute(select(self._messages).where(self._messages.c.digest.in_(batch)))
        }

    def all_messages(self) -> Iterator[StoredMessage]:
        """In order of digest, which owes nothing to the order of learning."""
        return (StoredMessage(*row) for row in bulk.pages(self.connection, messages, self._format, size=500))

    def ages(self) -> list[Age]:
        columns = [messages.c[name] for name in Age._fields]
        return [Age(*row) for row in self.connection.execute(select(*columns))]

    def all_rows(self) -> Iterator[TokenRow]:
        """In order of token."""
        return (
            (token, ham, spam, weight) for token, ham, spam, weight in bulk.pages(self.connection, tokens, self._format)
        )

    def tokens_from(self, prefix: str) -> list[TokenRow]:
        beyond = prefix[:-1] + chr(ord(prefix[-1]) + 1)
        rows = self.connection.execute(select(tokens).where(tokens.c.token >= prefix, tokens.c.token < beyond))
        return [(token, ham, spam, weight) for token, ham, spam, weight in rows]

    def put_messages(self, rows: Iterable[StoredMessage]) -> None:
        bulk.insert(self.connection, messages, rows, replacing=StoredMessage._fields[1:])

    def delete_messages(self, digests: Iterable[str]) -> None:
        for batch in batches(digests):
            for table in (messages, moves):
                self.connection.execute(delete(table).where(table.c.digest.in_(batch)))

    def rename(self, digest: str, new_digest: str) -> None:
        for table in (messages, moves):
            self.connection.execute(update(table).where(table.c.digest == digest).values(digest=new_digest))

    def add(self, changes: Iterable[TokenRow]) -> None:
        lowered = []

        def noted() -> Iterator[TokenRow]:
            for row in changes:
                if row[1] < 0 or row[2] < 0:
                    lowered.append(row[0])
                yield row

        bulk.insert(self.connection, tokens, noted(), adding=("ham", "spam", "weight"))
        unused = delete(tokens).where(tokens.c.ham <= 0, tokens.c.spam <= 0)
        for batch in batches(lowered):
            self.connection.execute(unused.where(tokens.c.token.in_(batch)))

    def count_tokens(self) -> int:
        return self.connection.execute(select(func.count()).select_from(tokens)).scalar_one()

    def replace(self, rows: Iterable[TokenRow]) -> None:
        """Sorted rows go into an empty table faster than a full one can be updated."""
        self.connection.execute(delete(tokens))
        bulk.insert(self.connection, tokens, rows)

    def set_fits(self, fits: Mapping[str, Fit]) -> None:
        """Record what a replay made of each digest."""
        score = bindparam("new_score", type_=messages.c.score.type)
        statement = (
            update(messages)
            .where(messages.c.digest == bindparam("key"))
            .values(score=score, step=bindparam("new_step"), is_doubted=bindparam("new_doubt"))
            .values(first_score=func.coalesce(messages.c.first_score, score))
        )
        for batch in batches(fits.items(), 5000):
            names = ("key", "new_score", "new_step", "new_doubt")
            self.connection.execute(statement, [dict(zip(names, (key, *fit), strict=True)) for key, fit in batch])

    def recent_scores(self, label: str, most: int | None) -> list[float]:
        """The out-of-sample scores of the latest messages that are not doubted."""
        query = select(messages.c.score).where(messages.c.label == label, messages.c.score.is_not(None))
        query = query.where(~messages.c.is_doubted)
        newest_first = query.order_by(messages.c.learned_at.desc(), messages.c.digest.desc())
        return list(self.connection.execute(newest_first.limit(most)).scalars())

    def doubted(self) -> list[StoredMessage]:
        query = select(self._messages).where(self._messages.c.is_doubted)
        return [StoredMessage(*row) for row in self.connection.execute(query)]

    def older_than(self, tokenizer_version: int) -> tuple[Counter[str], Counter[str]]:
        """Count by label the messages that an older tokenizer read, and all the messages."""
        is_older = messages.c.tokenizer_version < tokenizer_version
        rows = self.connection.execute(
            select(messages.c.label, func.count().filter(is_older), func.count()).group_by(messages.c.label)
        ).all()
        return Counter({label: older for label, older, _ in rows}), Counter({label: total for label, _, total in rows})

    def last_learned_at(self) -> float | None:
        latest = select(func.max(messages.c.learned_at))
        times = [self.connection.execute(latest.where(messages.c.label == label)).scalar() for label in ("ham", "spam")]
        return max(filter(None, times), default=None)


@contextmanager
def reading(database: Database) -> Iterator[Ledger]:
    with database.reading() as connection:
        yield Ledger(connection, database)


@contextmanager
def writing(database: Database) -> Iterator[Ledger]:
    with database.writing() as connection:
        yield Ledger(connection, database)
