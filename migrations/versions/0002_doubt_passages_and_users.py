"""Doubted labels, and where a message's passages lie."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("messages", sa.Column("is_doubted", sa.Boolean, nullable=False, server_default=sa.false()))
    op.add_column("messages", sa.Column("passages", sa.LargeBinary))
    op.add_column("moves", sa.Column("was_doubted", sa.Boolean, nullable=False, server_default=sa.false()))
    op.create_index("messages_by_tokenizer", "messages", ["label", "tokenizer_version"])
