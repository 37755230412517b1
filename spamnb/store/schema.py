"""The tables as they are today. migrations/ builds them, and a test holds the two together."""

from typing import Any

from sqlalchemy import (
    BigInteger,
    Boolean,
    Column,
    ColumnElement,
    Double,
    Index,
    Integer,
    LargeBinary,
    MetaData,
    Table,
    Text,
    cast,
)

from spamnb.store import formats

metadata = MetaData()

# Byte order on both databases: it is faster than a language's, and puts the tokens of one origin side by side.
_BYTE_ORDERED = Text().with_variant(Text(collation="C"), "postgresql")


def _added_in(format: str, name: str, kind: Any, default: object) -> Column[Any]:
    """A column that older formats lack. Their rows are read as having the default."""
    return Column(name, kind, nullable=default is None, info={"since": format, "default": default})


def columns(table: Table, format: str | None) -> list[ColumnElement[Any]]:
    """Return what to select for all of today's columns of a table, from a store that may not have been migrated."""
    return [
        column if formats.has(format, column) else cast(column.info["default"], column.type).label(column.name)
        for column in table.c
    ]


def _layer_tables(prefix: str) -> tuple[Table, Table, Table, Table, Table]:
    """The shared store and the users' layers have the same tables. The users' have the layer in front of each key."""
    layer = ["layer"] if prefix else []

    def table(name: str, *parts: Any, **options: Any) -> Table:
        key = [Column(each, Integer, primary_key=True, autoincrement=False) for each in layer]
        return Table(prefix + name, metadata, *key, *parts, info={"since": "0002" if prefix else ""}, **options)

    def index(name: str, *names: str) -> Index:
        return Index(prefix + name, *layer, *names)

    settings = table(
        "settings",
        Column("name", Text, primary_key=True),
        Column("value", Text, nullable=False),  # JSON
    )

    tokens = table(
        "tokens",
        Column("token", _BYTE_ORDERED, primary_key=True),
        Column("ham", Integer, nullable=False),
        Column("spam", Integer, nullable=False),
        Column("weight", Double, nullable=False),
        sqlite_with_rowid=False,
    )

    # Times are seconds since 1970.
    messages = table(
        "messages",
        Column("digest", _BYTE_ORDERED, primary_key=True),
        Column("label", Text, nullable=False),
        Column("is_correction", Boolean, nullable=False),
        Column("source", Text, nullable=False),
        Column("sent_at", BigInteger),
        Column("learned_at", Double, nullable=False),
        Column("run", Integer, nullable=False),
        Column("first_score", Double),  # the score before its first step, which no replay changes
        Column("score", Double),  # the score before its latest step; null if a class was untrained
        Column("step", Double, nullable=False),
        Column("tokenizer_version", Integer, nullable=False),
        Column("tokens", LargeBinary, nullable=False),  # see packing.py
        _added_in("0002", "is_doubted", Boolean, False),  # and so left out of the tokens table
        _added_in("0002", "passages", LargeBinary, None),
        _added_in("0003", "sender", Text, None),
        _added_in("0003", "subject", Text, None),
        index("messages_by_recency", "label", "learned_at", "digest", "score"),
        index("messages_by_run", "run"),
        index("messages_by_tokenizer", "label", "tokenizer_version"),
    )

    runs = table(
        "runs",
        Column("id", Integer, primary_key=True, autoincrement=False),
        Column("started_at", Double, nullable=False),
        Column("description", Text, nullable=False),
        Column("ham", Integer, nullable=False),
        Column("spam", Integer, nullable=False),
        Column("moved", Integer, nullable=False),
        Column("is_undone", Boolean, nullable=False),
    )

    # What a message was before a run changed it, so that the run can be undone.
    moves = table(
        "moves",
        Column("digest", _BYTE_ORDERED, primary_key=True),
        Column("run", Integer, primary_key=True, autoincrement=False),
        Column("earlier_run", Integer, nullable=False),
        Column("earlier_label", Text, nullable=False),
        Column("was_correction", Boolean, nullable=False),
        _added_in("0002", "was_doubted", Boolean, False),
    )
    return settings, tokens, messages, runs, moves


SHARED, PERSONAL = _layer_tables(""), _layer_tables("user_")

users = Table(
    "users",
    metadata,
    Column("id", Integer, primary_key=True, autoincrement=False),  # the number of their layer
    Column("name", _BYTE_ORDERED, nullable=False, unique=True),
    info={"since": "0002"},
)

senders = Table(
    "senders",
    metadata,
    Column("layer", Integer, primary_key=True, autoincrement=False),  # 0 is the shared store
    Column("entry", _BYTE_ORDERED, primary_key=True),
    Column("kind", Text, primary_key=True),
    sqlite_with_rowid=False,
    info={"since": "0002"},
)


def _sorter_table(name: str, *columns: Column[Any], **options: Any) -> Table:
    layer = Column("layer", Integer, primary_key=True, autoincrement=False)  # 0 is the shared store
    return Table(name, metadata, layer, *columns, info={"since": "0003"}, **options)


sorters = _sorter_table("sorters", Column("summary", Text, nullable=False))  # JSON
sorter_tokens = _sorter_table(
    "sorter_tokens",
    Column("token", _BYTE_ORDERED, primary_key=True),
    Column("cells", LargeBinary, nullable=False),  # see model/categories.py
    sqlite_with_rowid=False,
)
sorter_messages = _sorter_table(
    "sorter_messages",
    Column("digest", _BYTE_ORDERED, primary_key=True),
    Column("category", Text, nullable=False),
    Column("sent_at", BigInteger),
    Column("step", Integer, nullable=False),  # its place in the order of learning
    Column("probability", Double),  # of the guess just before that step
    Column("was_right", Boolean, nullable=False),
    Column("tokens", LargeBinary, nullable=False),
)
SORTER = sorters, sorter_tokens, sorter_messages

categorical_models = Table(
    "categorical_models",
    metadata,
    Column("name", Text, primary_key=True),
    Column("trained_at", Double, nullable=False),
    Column("counts", Text, nullable=False),  # JSON; a model is always read whole
)

imap_messages = Table(
    "imap_messages",
    metadata,
    Column("account", Text, primary_key=True),
    Column("folder", Text, primary_key=True),
    Column("uid", BigInteger, primary_key=True, autoincrement=False),
    Column("uidvalidity", BigInteger, nullable=False),
    Column("digest", Text),  # null until it is fetched
    Column("is_learned", Boolean, nullable=False),
    Column("stage", Text, nullable=False),
    _added_in("0003", "is_sorted", Boolean, False),  # whether the sorter has had it
)

imap_verdicts = Table(
    "imap_verdicts",
    metadata,
    Column("account", Text, primary_key=True),
    Column("digest", Text, primary_key=True),
    Column("state", Text, nullable=False),
    Column("sweep", Integer),
    Column("least_uid", BigInteger),  # that a copy made by the latest move can have
    Column("destination", Text, nullable=False),
    _added_in("0002", "decided_at", Double, None),
)

imap_accounts = Table(
    "imap_accounts",
    metadata,
    Column("account", Text, primary_key=True),
    Column("swept_at", Double),
    Column("moved", Integer, nullable=False),
    Column("moved_at", Double),
    Column("held", Integer, nullable=False),
    Column("error", Text),
    Column("error_at", Double),
    Column("fingerprint", Text, nullable=False),
    info={"since": "0002"},
)
