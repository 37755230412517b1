"""A new SQLite store, built from ``schema``, since importing Alembic takes as long as learning 200 messages."""

import sqlite3
from contextlib import closing
from typing import Any

from sqlalchemy import create_engine

from spamnb.store import schema
from spamnb.store.formats import FORMATS

_ALEMBIC_TABLE = """CREATE TABLE alembic_version (
    version_num VARCHAR(32) NOT NULL, CONSTRAINT alembic_version_pkc PRIMARY KEY (version_num))"""


def write_new_store(path: str) -> None:
    """Build the tables in memory, and copy them into an empty file in one step."""
    engine = create_engine("sqlite://")
    try:
        with engine.connect() as connection, closing(sqlite3.connect(path)) as file:
            schema.metadata.create_all(connection, checkfirst=False)
            connection.exec_driver_sql(_ALEMBIC_TABLE)
            connection.exec_driver_sql("INSERT INTO alembic_version VALUES (?)", (FORMATS[-1],))
            connection.commit()
            driver: Any = connection.connection.driver_connection
            driver.backup(file)
    finally:
        engine.dispose()
