"""What it takes to read the stores and exports of earlier releases.

Each format is an Alembic revision. A store is read as it stands, and migrated only when it is written. ``schema``
marks each table and column with the format that brought it.
"""

from typing import Any

FORMATS = ("0001", "0002", "0003")
"""Oldest first. An export's version is its format's place here, counted from 1."""
FIRST_WITH_USERS, FIRST_WITH_SORTERS = "0002", "0003"
FIRST_RELEASE_TOKENIZER = 2


def has(format: str | None, part: Any) -> bool:
    """Return whether a format has a table or a column of ``schema``. None is today's format."""
    return format is None or bool(part.info.get("since", "") <= format)


def current_settings(stored: dict[str, str]) -> dict[str, str]:
    """Return a layer's settings, with ``legacy`` in place of the two flags that format 0002 had for it."""
    if "legacy" in stored or "is_legacy" not in stored:
        return stored
    return stored | {"legacy": str([stored["is_legacy"], stored.get("is_uneven")].count("true"))}
