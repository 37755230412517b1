"""Counting a table into a stored model, without counting any of it twice."""

import hashlib
import os
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from spamnb import names
from spamnb.bayes.categorical import Counts
from spamnb.bayes.kinds import Declarations
from spamnb.categorical import saved
from spamnb.categorical.columns import Columns, Warn, positions
from spamnb.categorical.doubts import doubts
from spamnb.categorical.saved import SavedModel, Source
from spamnb.errors import InputError
from spamnb.store.categorical_models import CategoricalModels
from spamnb.store.database import Database
from spamnb.store.location import Location
from spamnb.tables.table import Table

_CELLS_PER_BATCH = 100_000


class Trained(NamedTuple):
    model: SavedModel
    new_rows: int
    known_rows: int


def train(
    address: saved.Address,
    name: str,
    table: Table,
    label: str | None,
    ignore: Sequence[str],
    declared: Declarations,
    warn: Warn,
    replace: bool = False,
    add: bool = False,
) -> Trained:
    """Add a table's new rows to a stored model, or ``replace`` the model. A failure stores nothing.

    A file that has changed since it was learned raises InputError, unless ``add`` says that all its rows are new.
    """
    with Database(Location(address)) as database, database.writing() as connection:
        models = CategoricalModels(connection)
        model = None if replace else saved.read(models, name)
        columns = _columns_for(model, table, label, ignore, warn) if model else Columns.of(table, label, ignore)
        model = model or SavedModel(columns.label)
        declared = model.counts.declared = columns.declarations(table, model.counts.declared, declared)
        counts, source = _count_new(table, columns, declared, model.sources, warn)
        new_rows = counts.classes.total()
        if new_rows == source.rows and not add and source.path in {known.path for known in model.sources} - {""}:
            raise InputError(
                f"{table.name} has changed since the model {name!r} learned it; "
                "use --replace to start the model afresh, or --add if all its rows are new"
            )
        if new_rows and counts == model.counts and not add:
            warn(f"{table.name} has just the counts that the model had; if it is the same data, use --replace")
        model.counts.update(counts)
        model.ignored = columns.ignored
        dropped = [ignored for ignored in model.ignored if model.counts.values.pop(ignored, None) is not None]
        columns.require_within_limits(model.counts)
        model.sources += [source] * (source not in model.sources)
        model.save(models, name)
    if dropped:
        warn(f"dropped all that the model had learned of {names.listed(dropped)}; only --replace learns it again")
    for doubt in doubts(columns, model.counts):
        warn(doubt)
    return Trained(model, new_rows, source.rows - new_rows)


def _columns_for(model: SavedModel, table: Table, label: str | None, ignore: Sequence[str], warn: Warn) -> Columns:
    """The table's columns under the model's names for them."""
    known = [model.label_column, *model.counts.values, *model.ignored]
    header = [names.find(cell, known) or cell for cell in table.first.cells]
    table = table._replace(first=table.first._replace(cells=header))
    is_there = model.label_column in positions(table)
    columns = Columns.of(table, label or (model.label_column if is_there else None), ignore, model.ignored)
    added = [name for name in columns.attributes if name not in known]
    missing = [name for name in model.counts.values if name not in header and name not in columns.ignored]
    remedy = "use --model for another model, or --replace to start this one afresh"
    if columns.label != model.label_column:
        raise InputError(f"the model's class column is {model.label_column!r}, not {columns.label!r}; {remedy}")
    if added and missing:
        raise InputError(
            f"{table.name} has {names.listed(added)} where the model has {names.listed(missing)}; {remedy}"
        )
    if added:
        warn(f"{table.name} adds columns that the model did not have: {names.listed(added)}")
    return columns


def _count_new(
    table: Table, columns: Columns, declared: Declarations, known: Sequence[Source], warn: Warn
) -> tuple[Counts, Source]:
    """Whenever the rows so far are those of a known source, counting starts again. So a file may grow."""
    counts, rows = Counts(declared=declared), 0
    digest = hashlib.sha256(_hashed([table.first.cells]))
    for batch in _batches(columns.labelled_rows(table, warn), len(table.first.cells), {each.rows for each in known}):
        counts.add_rows(columns.attributes, columns.label_at, batch)
        columns.require_within_limits(counts, is_finished=False)
        digest.update(_hashed(batch))
        rows += len(batch)
        if any(source.digest == digest.hexdigest() for source in known):
            counts = Counts(declared=declared)
    return counts, Source(os.path.realpath(table.name) if os.path.isfile(table.name) else "", rows, digest.hexdigest())


def _batches(rows: Iterator[list[str]], width: int, stops: set[int]) -> Iterator[list[list[str]]]:
    """A batch ends at each of ``stops``, which are numbers of rows."""
    done, size = 0, _CELLS_PER_BATCH // width + 1
    while batch := list(islice(rows, min([size, *(stop - done for stop in stops if stop > done)]))):
        done += len(batch)
        yield batch


def _hashed(rows: list[list[str]]) -> bytes:
    return ("\x1e".join(map("\x1f".join, rows)) + "\x1e").encode("utf-8", "surrogatepass")
