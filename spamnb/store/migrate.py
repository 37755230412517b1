"""Bringing a store's tables up to date with Alembic."""

import sqlite3
from collections.abc import Iterable
from contextlib import closing
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, create_engine, inspect

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the migrations inside the package. In a checkout they lie beside it.
FOLDER = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent / "migrations"
_GRANTS = """
    SELECT concat_ws(' ', 'GRANT', privilege_type, 'ON', quote_ident(%s), 'TO',
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END)
    FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) WHERE oid = 'tokens'::regclass
"""


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Run inside the caller's transaction, so that a failure leaves nothing behind."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    earlier = set(inspect(connection).get_table_names())
    command.upgrade(config, revision)
    if connection.dialect.name == "postgresql" and earlier:
        _grant_as_on_tokens(connection, set(inspect(connection).get_table_names()) - earlier)


def _grant_as_on_tokens(connection: Connection, tables: Iterable[str]) -> None:
    """Whoever could use the store must be able to use its new tables, or their mail would pass unfiltered."""
    driver: Any = connection.connection.driver_connection
    for table in tables:
        for (statement,) in driver.execute(_GRANTS, [table]).fetchall():
            driver.execute(statement)


def write_new_store(path: str) -> None:
    """Build the tables in memory, and copy them into an empty SQLite file in one step."""
    engine = create_engine("sqlite://")
    try:
        with engine.connect() as connection, closing(sqlite3.connect(path)) as file:
            upgrade(connection)
            connection.commit()
            driver: Any = connection.connection.driver_connection
            driver.backup(file)
    finally:
        engine.dispose()
