"""The first format: tokens, messages, training runs, categorical models and IMAP state."""

import sqlalchemy as sa
from alembic import op

revision = "0001"
down_revision = None


def upgrade() -> None:
    byte_ordered = sa.Text().with_variant(sa.Text(collation="C"), "postgresql")
    op.create_table(
        "settings",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("value", sa.Text, nullable=False),
    )
    op.create_table(
        "tokens",
        sa.Column("token", byte_ordered, primary_key=True),
        sa.Column("ham", sa.Integer, nullable=False),
        sa.Column("spam", sa.Integer, nullable=False),
        sa.Column("weight", sa.Double, nullable=False),
        sqlite_with_rowid=False,
    )
    op.create_table(
        "messages",
        sa.Column("digest", byte_ordered, primary_key=True),
        sa.Column("label", sa.Text, nullable=False),
        sa.Column("is_correction", sa.Boolean, nullable=False),
        sa.Column("source", sa.Text, nullable=False),
        sa.Column("sent_at", sa.BigInteger),
        sa.Column("learned_at", sa.Double, nullable=False),
        sa.Column("run", sa.Integer, nullable=False),
        sa.Column("first_score", sa.Double),
        sa.Column("score", sa.Double),
        sa.Column("step", sa.Double, nullable=False),
        sa.Column("tokenizer_version", sa.Integer, nullable=False),
        sa.Column("tokens", sa.LargeBinary, nullable=False),
    )
    op.create_index("messages_by_recency", "messages", ["label", "learned_at", "digest", "score"])
    op.create_index("messages_by_run", "messages", ["run"])
    op.create_table(
        "runs",
        sa.Column("id", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("started_at", sa.Double, nullable=False),
        sa.Column("description", sa.Text, nullable=False),
        sa.Column("ham", sa.Integer, nullable=False),
        sa.Column("spam", sa.Integer, nullable=False),
        sa.Column("moved", sa.Integer, nullable=False),
        sa.Column("is_undone", sa.Boolean, nullable=False),
    )
    op.create_table(
        "moves",
        sa.Column("digest", byte_ordered, primary_key=True),
        sa.Column("run", sa.Integer, primary_key=True, autoincrement=False),
        sa.Column("earlier_run", sa.Integer, nullable=False),
        sa.Column("earlier_label", sa.Text, nullable=False),
        sa.Column("was_correction", sa.Boolean, nullable=False),
    )
    op.create_table(
        "categorical_models",
        sa.Column("name", sa.Text, primary_key=True),
        sa.Column("trained_at", sa.Double, nullable=False),
        sa.Column("counts", sa.Text, nullable=False),
    )
    op.create_table(
        "imap_messages",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("folder", sa.Text, primary_key=True),
        sa.Column("uid", sa.BigInteger, primary_key=True, autoincrement=False),
        sa.Column("uidvalidity", sa.BigInteger, nullable=False),
        sa.Column("digest", sa.Text),
        sa.Column("is_learned", sa.Boolean, nullable=False),
        sa.Column("stage", sa.Text, nullable=False),
    )
    op.create_table(
        "imap_verdicts",
        sa.Column("account", sa.Text, primary_key=True),
        sa.Column("digest", sa.Text, primary_key=True),
        sa.Column("state", sa.Text, nullable=False),
        sa.Column("sweep", sa.Integer),
        sa.Column("least_uid", sa.BigInteger),
        sa.Column("destination", sa.Text, nullable=False),
    )
