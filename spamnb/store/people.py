"""The users who have layers, and the senders that each layer allows or blocks."""

from collections.abc import Iterable

from sqlalchemy import Connection, delete, func, select, update

from spamnb.batching import batches
from spamnb.store import bulk, schema
from spamnb.store.reader import SHARED_LAYER
from spamnb.store.schema import senders, users

NOBODY = -1
"""The number of a layer that does not exist, and so is empty."""


def add_user(connection: Connection, name: str) -> int:
    number = (connection.execute(select(func.max(users.c.id))).scalar() or SHARED_LAYER) + 1
    bulk.insert(connection, users, [(number, name)])
    return number


def all_users(connection: Connection) -> dict[str, int]:
    """Return each user's layer, in order of name."""
    return {name: number for number, name in connection.execute(select(users).order_by(users.c.name))}


def rename_user(connection: Connection, layer: int, name: str) -> None:
    connection.execute(update(users).where(users.c.id == layer).values(name=name))


def empty_layer(connection: Connection, layer: int) -> None:
    for table in (*schema.PERSONAL, *schema.SORTER, senders):
        connection.execute(delete(table).where(table.c.layer == layer))


def remove_user(connection: Connection, layer: int) -> None:
    empty_layer(connection, layer)
    connection.execute(delete(users).where(users.c.id == layer))


def all_senders(connection: Connection, layer: int | None) -> list[tuple[str, str]]:
    """Return a layer's entries and their kinds, in order."""
    query = select(senders.c.entry, senders.c.kind).where(senders.c.layer == (layer or SHARED_LAYER))
    return [(entry, kind) for entry, kind in connection.execute(query.order_by(senders.c.entry, senders.c.kind))]


def has_kind(connection: Connection, layer: int | None, kind: str) -> bool:
    """Return whether a layer or the shared store has an entry of this kind."""
    query = select(senders.c.entry).where(
        senders.c.layer.in_([SHARED_LAYER, layer or SHARED_LAYER]), senders.c.kind == kind
    )
    return connection.execute(query.limit(1)).first() is not None


def add_senders(connection: Connection, layer: int | None, entries: Iterable[str], kind: str) -> None:
    bulk.insert(connection, senders, ((layer or SHARED_LAYER, entry, kind) for entry in entries), replacing=("kind",))


def remove_sender(connection: Connection, layer: int | None, entry: str, kinds: Iterable[str]) -> bool:
    where = senders.c.layer == (layer or SHARED_LAYER), senders.c.entry == entry, senders.c.kind.in_(kinds)
    return connection.execute(delete(senders).where(*where)).rowcount > 0


def labels_of(connection: Connection, digests: Iterable[str]) -> list[tuple[str, str, str, bool]]:
    """Return the user, the digest, the label and whether it is a correction, of these messages in every layer."""
    message = schema.metadata.tables["user_messages"].c
    query = select(users.c.name, message.digest, message.label, message.is_correction).where(
        users.c.id == message.layer
    )
    found = (connection.execute(query.where(message.digest.in_(batch))) for batch in batches(digests))
    return [(name, digest, label, is_correction) for rows in found for name, digest, label, is_correction in rows]
