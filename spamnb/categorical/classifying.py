"""Records as they are given, to the evidence that a model can weigh."""

import math
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from typing import NamedTuple

from spamnb import names
from spamnb.bayes.categorical import Counts, Evidence, Tables
from spamnb.bayes.categories import TRUE, UNKNOWN
from spamnb.categorical.columns import Warn, positions
from spamnb.errors import InputError, as_typed
from spamnb.tables.table import Table

_MOST_WARNINGS = 20
_MOST_REMEMBERED = 50_000


class Pull(NamedTuple):
    attribute: str
    value: str
    likelihoods: dict[str, float]
    pull: float
    """The log of how much likelier this is in the winner than in the runner-up."""


class Classifier:
    """``passed_over`` names the columns that are no attributes: the class, and those left out of training."""

    def __init__(self, counts: Counts, alpha: float, warn: Warn, passed_over: Collection[str] = ()) -> None:
        self.tables = Tables(counts, alpha)
        self._warn, self._passed_over = warn, passed_over
        self._categories: dict[str, dict[str, str | None]] = {name: {} for name in self.tables.attributes}
        self._warnings = 0

    def evidence(self, record: Iterable[tuple[str, str]]) -> Evidence:
        found = {}
        for given, value in record:
            if (name := self.attribute(given)) is not None and (category := self._category(name, value)) is not None:
                found[name] = category
        return found

    def evidence_in(self, row: Sequence[str], columns: Mapping[str, int]) -> Evidence:
        """Like ``evidence``, and quicker, where the place of each attribute is known."""
        known = self._categories
        found = ((name, known[name].get(row[at]) or self._category(name, row[at])) for name, at in columns.items())
        return {name: category for name, category in found if category is not None}

    def attribute(self, given: str) -> str | None:
        """Return the model's name for a column, or None if it is passed over. Raises InputError for any other."""
        if given not in self.tables.attributes and names.find(given, self._passed_over):
            return None
        return names.require(given, self.tables.attributes, "attribute")

    def _category(self, name: str, value: str) -> str | None:
        attribute, known = self.tables.attributes[name], self._categories[name]
        if value in known:
            return known[value]
        if value in UNKNOWN or attribute.kind.is_missing(value):
            return None
        category = attribute.categories.of(value)
        if len(known) < _MOST_REMEMBERED:
            known[value] = category
        if category is None:
            self._warnings += 1
            if self._warnings <= _MOST_WARNINGS:
                last = "; any more like this go unreported" * (self._warnings == _MOST_WARNINGS)
                cause = "is no number" if attribute.kind.mark else "was never seen"
                self._warn(f"the value {value!r} {cause} for {name!r}, so it is treated as unknown{last}")
        return category

    def evidence_of_words(self, words: Iterable[str]) -> Evidence:
        """Each word is ``NAME=VALUE``, or a bare name, which means true."""
        record: dict[str, str] = {}
        for word in map(as_typed, words):
            given, is_pair, value = self._split(word)
            if (name := self.attribute(given)) is None:
                self._warn(f"{given!r} is not one of the model's attributes, so it is left out")
                continue
            categories = self.tables.attributes[name].categories
            if not is_pair and not categories.is_boolean and categories.of(TRUE) is None:
                raise InputError(f"{name!r} needs a value, as {name}=VALUE: {names.listed(categories.ordered)}")
            value = value if is_pair else TRUE
            if name in record and categories.of(record[name]) != categories.of(value):
                raise InputError(f"{name!r} is given twice, with different values")
            record[name] = value
        return self.evidence(record.items())

    def _split(self, word: str) -> tuple[str, bool, str]:
        """A name may hold an equals sign, as in ``age>=18``, so the longest name that fits is taken."""
        ends = [len(word), *(at for at in range(len(word) - 1, 0, -1) if word[at] == "=")]
        end = next((end for end in ends if names.find(word[:end].strip(), self.tables.attributes)), ends[-1])
        return word[:end].strip(), end < len(word), word[end + 1 :].strip()

    def columns_in(self, table: Table) -> dict[str, int]:
        """The position of each attribute that the table has."""
        found, others = {}, []
        for given, at in positions(table).items():
            if name := names.find(given, self.tables.attributes):
                found[name] = at
            elif not names.find(given, self._passed_over):
                others.append(given)
        missing = [name for name in self.tables.attributes if name not in found]
        for given in others:
            if not found or names.nearest(given, missing):
                raise names.not_found(given, missing, "attribute")
        if not found:
            raise InputError(f"{table.name} has none of the model's attributes: {names.listed(missing)}")
        if others:
            self._warn(f"{table.name}: leaving out columns that the model does not have: {names.listed(others)}")
        return found

    def pulls(self, evidence: Evidence, first: str, second: str) -> Iterator[Pull]:
        """The prior's, then each attribute's. They add up to the log odds of ``first`` against ``second``."""
        tables = self.tables
        terms = [tables.log_priors, *tables.log_likelihoods(evidence)]
        for (name, value), logs in zip([("(prior)", ""), *evidence.items()], terms, strict=True):
            by_class = dict(zip(tables.classes, logs, strict=True))
            likelihoods = {label: math.exp(log) for label, log in by_class.items()}
            yield Pull(name, value, likelihoods, by_class[first] - by_class[second])
