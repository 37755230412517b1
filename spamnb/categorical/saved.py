"""A named model as a store holds it."""

import os
from collections import Counter
from dataclasses import asdict, dataclass, field
from typing import NamedTuple

from spamnb import names
from spamnb.bayes.categorical import Counts
from spamnb.bayes.kinds import Declarations
from spamnb.errors import StoreError
from spamnb.store.categorical_models import CategoricalModels
from spamnb.store.database import Database
from spamnb.store.location import Location

Address = str | os.PathLike[str] | None
"""A store's path or URL, or None for the default."""


class Source(NamedTuple):
    """A table that has been learned."""

    path: str
    rows: int
    digest: str


@dataclass
class SavedModel:
    label_column: str
    ignored: list[str] = field(default_factory=list)
    sources: list[Source] = field(default_factory=list)
    counts: Counts = field(default_factory=Counts)

    def save(self, models: CategoricalModels, name: str) -> None:
        counts: dict[str, object] = {"classes": self.counts.classes, "values": self.counts.values}
        counts |= {"declared": asdict(self.counts.declared), "shortened": self.counts.shortened}
        models.put(name, {"label": self.label_column, "ignored": self.ignored, "sources": self.sources, **counts})


def read(models: CategoricalModels, name: str) -> SavedModel | None:
    """Return a model if there is one. Raises StoreError if it is damaged."""
    try:
        if (document := models.get(name)) is None:
            return None
        values = {
            attribute: {label: Counter(counts) for label, counts in by_class.items()}
            for attribute, by_class in document["values"].items()
        }
        sources = [Source(*source) for source in document["sources"]]
        declared = Declarations(**document.get("declared", {"is_literal": True}))
        counts = Counts(Counter(document["classes"]), values, declared, document.get("shortened", {}))
        return SavedModel(document["label"], document["ignored"], sources, counts)
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        raise StoreError(f"the model {name!r} is damaged; train it again with --replace") from error


def load(address: Address, name: str) -> SavedModel:
    """Return a model, or raise InputError if there is none of that name."""
    with Database(Location(address), read_only=True) as database, database.reading() as connection:
        models = CategoricalModels(connection)
        if (model := read(models, name)) is None:
            raise names.not_found(name, models.names(), "model")
        return model


def load_all(address: Address) -> dict[str, SavedModel]:
    """Return every model, in order of name."""
    with Database(Location(address), read_only=True) as database, database.reading() as connection:
        models = CategoricalModels(connection)
        return {name: model for name in models.names() if (model := read(models, name))}


def delete(address: Address, name: str) -> None:
    """Delete a model, or raise InputError if there is none of that name."""
    with Database(Location(address), create=False) as database, database.writing() as connection:
        models = CategoricalModels(connection)
        if not models.delete(name):
            raise names.not_found(name, models.names(), "model")
