"""Each learned message's sender and subject, and the sorters."""

from typing import Any

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table in ("messages", "user_messages"):
        op.add_column(table, sa.Column("sender", sa.Text))
        op.add_column(table, sa.Column("subject", sa.Text))
    op.add_column("imap_messages", sa.Column("is_sorted", sa.Boolean, nullable=False, server_default=sa.false()))
    byte_ordered = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table("sorters", _layer(), sa.Column("summary", sa.Text, nullable=False))
    op.create_table(
        "sorter_tokens",
        _layer(),
        sa.Column("token", byte_ordered, primary_key=True),
        sa.Column("cells", sa.LargeBinary, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "sorter_messages",
        _layer(),
        sa.Column("digest", byte_ordered, primary_key=True),
        sa.Column("category", sa.Text, nullable=False),
        sa.Column("sent_at", sa.BigInteger),
        sa.Column("step", sa.Integer, nullable=False),
        sa.Column("probability", sa.Double),
        sa.Column("was_right", sa.Boolean, nullable=False),
        sa.Column("tokens", sa.LargeBinary, nullable=False),
    )


def _layer() -> sa.Column[Any]:
    return sa.Column("layer", sa.Integer, primary_key=True, autoincrement=False)
