"""Each learned message's sender and subject."""

import sqlalchemy as sa
from alembic import op

revision = "0003"
down_revision = "0002"


def upgrade() -> None:
    for table in ("messages", "user_messages"):
        op.add_column(table, sa.Column("sender", sa.Text))
        op.add_column(table, sa.Column("subject", sa.Text))
