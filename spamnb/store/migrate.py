"""Bringing a store's tables up to date with Alembic."""

import sqlite3
from contextlib import closing
from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, create_engine

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the migrations inside the package. In a checkout they lie beside it.
FOLDER = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent / "migrations"


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Run inside the caller's transaction, so that a failure leaves nothing behind."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    command.upgrade(config, revision)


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
