"""The forms in which programs give rows: dicts, pandas frames and two-dimensional arrays."""

from collections.abc import Iterable, Mapping, Sequence
from typing import Any, NamedTuple

from spamnb.errors import InputError
from spamnb.tables.formats import cell_text


class Frame(NamedTuple):
    names: list[str]
    rows: list[tuple[str, ...]]
    categorical: Sequence[str] = ()
    """The columns that pandas holds as categories."""


def frame_of(X: Any, names: Sequence[str] = ()) -> Frame | None:
    """Return rows as text, or None if they may be dicts. An array's columns get ``names`` if they fit, or numbers."""
    if hasattr(X, "columns"):
        names, columns = list(map(cell_text, X.columns)), [X.iloc[:, at] for at in range(len(X.columns))]
        if len(set(names)) < len(names):
            raise InputError("the frame has two columns of one name")
        texts = [
            [
                "" if is_missing else cell_text(value)
                for value, is_missing in zip(column.tolist(), column.isna().tolist(), strict=True)
            ]
            for column in columns
        ]
        categorical = [name for name, column in zip(names, columns, strict=True) if column.dtype.name == "category"]
        return Frame(names, list(zip(*texts, strict=True)), categorical)
    if hasattr(X, "toarray"):
        X = X.toarray()
    rows = X.tolist() if hasattr(X, "tolist") else X
    if not (isinstance(rows, list | tuple) and rows and all(map(_is_row, rows))):
        return None
    if any(len(row) != len(rows[0]) for row in rows) or len(names) not in (0, len(rows[0])):
        raise InputError(f"every row must have {len(names) or len(rows[0])} values")
    return Frame(list(names or map(str, range(len(rows[0])))), [tuple(map(cell_text, row)) for row in rows])


def _is_row(row: object) -> bool:
    return isinstance(row, Iterable) and hasattr(row, "__len__") and not isinstance(row, str | bytes | Mapping)
