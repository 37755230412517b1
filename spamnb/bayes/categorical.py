"""Naive Bayes over attributes that each take one of a few values or ranges, with any number of classes."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from spamnb.bayes import numbers
from spamnb.bayes.categories import UNKNOWN, Categories
from spamnb.bayes.kinds import Declarations, Kind, kinds_of
from spamnb.bayes.logspace import checked_alpha, log_ratio, normalise
from spamnb.bayes.ranges import Ranges
from spamnb.errors import InputError

_MOST_NUMBERS, _MOST_DIGITS = 50_000, 12
Evidence = Mapping[str, str]
"""The category of each attribute that is known."""


@dataclass
class Counts:
    """Classes and values are counted as they were spelt, since later rows can change what a spelling means."""

    classes: Counter[str] = field(default_factory=Counter)
    values: dict[str, dict[str, Counter[str]]] = field(default_factory=dict)
    """By attribute, then by class."""
    declared: Declarations = field(default_factory=Declarations, compare=False)
    shortened: dict[str, tuple[int, str]] = field(default_factory=dict, compare=False)
    """The significant digits and the decimal mark of each attribute that has had too many numbers to keep."""

    def add_row(self, label: str, record: Iterable[tuple[str, str]]) -> None:
        self.classes[label] += 1
        for attribute, value in record:
            counts = self._counter(attribute, label)
            if value not in UNKNOWN:
                counts[value] += 1

    def add_rows(self, attributes: Mapping[str, int], label_at: int, rows: Iterable[Sequence[str]]) -> None:
        """Many times faster than one by one. ``attributes`` gives the position of each in a row."""
        by_class = defaultdict(list)
        for row in rows:
            by_class[row[label_at]].append(row)
        for label, members in by_class.items():
            columns = list(zip(*members, strict=True))
            self._add(label, len(members), {name: Counter(columns[at]) for name, at in attributes.items()})

    def _add(self, label: str, rows: int, values: Mapping[str, Mapping[str, int]]) -> None:
        self.classes[label] += rows
        for attribute, counts in values.items():
            known = {value: count for value, count in counts.items() if value not in UNKNOWN}
            self._counter(attribute, label).update(known)

    def _counter(self, attribute: str, label: str) -> Counter[str]:
        by_class = self.values.setdefault(attribute, {})
        return by_class[label] if label in by_class else by_class.setdefault(label, Counter())

    def update(self, other: "Counts") -> None:
        for label, rows in other.classes.items():
            self._add(label, rows, {name: by_class.get(label, {}) for name, by_class in other.values.items()})
        for name, (digits, mark) in (other.shortened | self.shortened).items():
            self._shorten(name, min(digits, other.shortened.get(name, (digits,))[0]), mark)

    def bound(self, is_finished: bool = True) -> None:
        """Keep as many digits of each attribute's numbers as leave it within the limit, which owes nothing to order."""
        for name, by_class in self.values.items():
            is_large = sum(map(len, by_class.values())) > _MOST_NUMBERS * (1 if is_finished else 4)
            if name in self.shortened and (is_large or is_finished):
                self._shorten(name, *self.shortened[name])
            if is_large and len(self.distinct(name)) > _MOST_NUMBERS:
                digits, mark = self.shortened.get(name) or (_MOST_DIGITS + 1, self.kinds()[name].mark)
                while mark and digits > 1 and len(self.distinct(name)) > _MOST_NUMBERS:
                    self._shorten(name, digits := digits - 1, mark)

    def _shorten(self, name: str, digits: int, mark: str) -> None:
        self.shortened[name] = digits, mark
        for label, counts in self.values.get(name, {}).items():
            self.values[name][label] = short = Counter[str]()
            for value, count in counts.items():
                number = None if value in self.declared.missing else numbers.number_in(value, mark)
                short[value if number is None else numbers.shortened(number, digits, mark)] += count

    def kinds(self) -> dict[str, Kind]:
        return kinds_of({name: self.distinct(name) for name in self.values}, self.declared)

    def distinct(self, attribute: str) -> set[str]:
        return set().union(*self.values[attribute].values())


class Attribute:
    """One attribute's probability table."""

    def __init__(self, by_class: Sequence[Counter[str]], alpha: float, kind: Kind) -> None:
        by_class = [
            Counter({value: n for value, n in counts.items() if not kind.is_missing(value)}) for counts in by_class
        ]
        self.kind = kind
        self.categories = Ranges(by_class, kind.mark) if kind.mark else Categories(set().union(*by_class))
        self._alpha = alpha
        self._counts = [_by_category(self.categories, counts) for counts in by_class]
        self._totals = [counts.total() - counts[None] for counts in self._counts]
        self._log_likelihoods: dict[str, list[float]] = {}

    def log_likelihoods(self, category: str) -> list[float]:
        """``log P(category | class)`` for each class. A class that never had a value favours no category."""
        if category not in self._log_likelihoods:
            size, alpha = len(self.categories.names), self._alpha
            self._log_likelihoods[category] = [
                log_ratio(counts[category] + alpha, total + alpha * size) if total else -math.log(size)
                for counts, total in zip(self._counts, self._totals, strict=True)
            ]
        return self._log_likelihoods[category]


class Tables:
    """The probabilities that some counts give. Every list is in the order of ``classes``."""

    def __init__(self, counts: Counts, alpha: float) -> None:
        if not counts.classes:
            raise InputError("the model has not been trained")
        checked_alpha(alpha)
        self._class_categories = Categories(counts.classes)
        spellings = defaultdict(list)
        for label in sorted(counts.classes, key=lambda label: (-counts.classes[label], label)):
            spellings[self._class_categories.of(label)].append(label)
        groups = sorted(spellings.values())
        self._spellings, kinds = spellings, counts.kinds()
        self.classes = [commonest for commonest, *_ in groups]
        self.sizes = [sum(counts.classes[label] for label in group) for group in groups]
        self.attributes = {
            name: Attribute(
                [sum((by_class.get(label, Counter()) for label in group), Counter()) for group in groups],
                alpha,
                kinds[name],
            )
            for name, by_class in counts.values.items()
        }

    def class_of(self, label: str) -> str:
        """The name in ``classes`` for any spelling of a class."""
        return self._spellings.get(self._class_categories.of(label), [label])[0]

    @cached_property
    def log_priors(self) -> list[float]:
        total = sum(self.sizes)
        return [log_ratio(size, total) for size in self.sizes]

    def log_likelihoods(self, evidence: Evidence) -> list[list[float]]:
        return [self.attributes[name].log_likelihoods(category) for name, category in evidence.items()]

    def log_joint(self, evidence: Evidence) -> list[float]:
        return [math.fsum(terms) for terms in zip(self.log_priors, *self.log_likelihoods(evidence), strict=True)]

    def posterior(self, evidence: Evidence) -> dict[str, float]:
        return dict(zip(self.classes, map(math.exp, normalise(self.log_joint(evidence))), strict=True))

    def unnormalized(self, evidence: Evidence) -> dict[str, float]:
        """The tutorials' form, which takes the attributes to be independent in the denominator too."""
        joint = self.log_joint(evidence)
        normalise(joint)  # refuses evidence that is impossible
        denominator = sum(
            math.log(sum(math.exp(prior + given) for prior, given in zip(self.log_priors, terms, strict=True)))
            for terms in self.log_likelihoods(evidence)
        )
        try:
            return {label: math.exp(each - denominator) for label, each in zip(self.classes, joint, strict=True)}
        except OverflowError:
            raise InputError("the unnormalized form is too large a number for this many attributes") from None


def winner(probabilities: Mapping[str, float]) -> str:
    """A tie goes to the class that sorts first."""
    return max(probabilities, key=probabilities.__getitem__)


def _by_category(categories: Categories | Ranges, counts: Counter[str]) -> Counter[str | None]:
    folded: Counter[str | None] = Counter()
    for value, count in counts.items():
        folded[categories.of(value)] += count
    return folded
