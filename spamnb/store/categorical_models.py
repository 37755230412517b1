"""Categorical models. Each is one JSON document."""

import json
import time
from typing import Any

from sqlalchemy import Connection, delete, select

from spamnb.store import bulk
from spamnb.store.schema import categorical_models


class CategoricalModels:
    def __init__(self, connection: Connection) -> None:
        self._connection = connection

    def names(self) -> list[str]:
        return sorted(self._connection.execute(select(categorical_models.c.name)).scalars())

    def get(self, name: str) -> Any:
        """None if there is no such model."""
        query = select(categorical_models.c.counts).where(categorical_models.c.name == bulk.storable(name))
        return json.loads(self._connection.execute(query).scalar() or "null")

    def put(self, name: str, document: object) -> None:
        row = (bulk.storable(name), time.time(), json.dumps(document))
        bulk.insert(self._connection, categorical_models, [row], replacing=("trained_at", "counts"))

    def delete(self, name: str) -> bool:
        statement = delete(categorical_models).where(categorical_models.c.name == bulk.storable(name))
        return self._connection.execute(statement).rowcount > 0
