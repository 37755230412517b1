"""Bringing a store's tables up to date with Alembic."""

from pathlib import Path
from typing import Any

from alembic import command
from alembic.config import Config
from sqlalchemy import Connection, inspect

_PACKAGE = Path(__file__).resolve().parent.parent
# A wheel carries the migrations inside the package. In a checkout they lie beside it.
FOLDER = _PACKAGE / "migrations" if (_PACKAGE / "migrations").is_dir() else _PACKAGE.parent / "migrations"
# The statements that give a new table the owner and the grants of its model. A superuser may be the one who migrates.
_LIKE_MODEL = """
    SELECT concat_ws(' ', 'ALTER TABLE', quote_ident(%(table)s), 'OWNER TO', relowner::regrole)
    FROM pg_class WHERE oid = %(model)s::regclass AND has_schema_privilege(relowner, relnamespace, 'CREATE')
    UNION ALL
    SELECT concat_ws(' ', 'GRANT', privilege_type, 'ON', quote_ident(%(table)s), 'TO',
        CASE grantee WHEN 0 THEN 'PUBLIC' ELSE grantee::regrole::text END,
        CASE WHEN is_grantable THEN 'WITH GRANT OPTION' END)
    FROM pg_class, aclexplode(coalesce(relacl, acldefault('r', relowner))) WHERE oid = %(model)s::regclass
"""


def upgrade(connection: Connection, revision: str = "head") -> None:
    """Run inside the caller's transaction, so that a failure leaves nothing behind."""
    config = Config(attributes={"connection": connection})
    config.set_main_option("script_location", str(FOLDER).replace("%", "%%"))
    earlier = set(inspect(connection).get_table_names())
    command.upgrade(config, revision)
    if connection.dialect.name == "postgresql" and earlier:
        _share_new_tables(connection, earlier)


def _share_new_tables(connection: Connection, earlier: set[str]) -> None:
    """Whoever could use the store must be able to use its new tables, or their mail would pass unfiltered."""
    driver: Any = connection.connection.driver_connection
    for table in set(inspect(connection).get_table_names()) - earlier:
        model = shared if (shared := table.removeprefix("user_").removeprefix("sorter_")) in earlier else "tokens"
        for (statement,) in driver.execute(_LIKE_MODEL, {"table": table, "model": model}).fetchall():
            driver.execute(statement)
