"""Doubted labels, passages, personal layers, lists of senders, and how IMAP accounts have fared."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("messages", sa.Column("is_doubted", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("messages", sa.Column("passages", sa.LargeBinary))
    op.add_column("moves", sa.Column("was_doubted", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_index("messages_by_tokenizer", "messages", ["label", "tokenizer_version"])
    op.add_column("imap_verdicts", sa.Column("decided_at", sa.Double))
    op.create_table(
        "imap_accounts",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("swept_at", sa.Double),
        sa.Column("moved", sa.Integer, nullable=False),
        sa.Column("moved_at", sa.Double),
        sa.Column("held", sa.Integer, nullable=False),
        sa.Column("error", sa.Text),
        sa.Column("error_at", sa.Double),
        sa.Column("fingerprint", sa.Text, nullable=False),
    )

    byte_ordered = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "users",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("name", byte_ordered, nullable=False, unique=True),
    )
    op.create_table(
        "senders",
        sa.Column("layer", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("entry", byte_ordered, primary_key=True),
        sa.Column("kind", sa.Text, primary_key=True),
        sqlite_with_rowid=False,
    )
    # A user's tables are the shared ones as they now stand, with the layer in front of each key and index.
    for name in ("settings", "tokens", "messages", "runs", "moves"):
        shared = sa.Table(name, sa.MetaData(), autoload_with=op.get_bind())
        columns = [
            sa.Column(each.name, each.type, primary_key=each.primary_key, nullable=each.nullable, autoincrement=False)
            for each in shared.c
        ]
        layer = sa.Column("layer", sa.Integer, primary_key=True, autoincrement=False)
        op.create_table(f"user_{name}", layer, *columns, sqlite_with_rowid=name != "tokens")
        for index in shared.indexes:
            op.create_index(f"user_{index.name}", f"user_{name}", ["layer", *index.columns.keys()])
