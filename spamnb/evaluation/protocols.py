"""Ways to divide labelled mail into what is learned and what is tested."""

from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple, TypeVar

from spamnb.errors import InputError
from spamnb.filtering.mail import TokenizedMessage, tokenized
from spamnb.labels import HAM, LABELS, SPAM
from spamnb.message.canonical import Message
from spamnb.sources.items import Item

PROTOCOLS = ("k-fold", "online", "split", "future", "cold")
LEAST_PER_CLASS = 10
_COLD_MESSAGES = 200
_SUBJECT_CHARACTERS = 120
_Each = TypeVar("_Each")


class Sample(NamedTuple):
    message: TokenizedMessage
    subject: str


class Round(NamedTuple):
    training: Sequence[Sample]
    test: Sequence[Sample]


def samples(items: Iterable[Item]) -> list[Sample]:
    return [Sample(tokenized(item), Message(item.data).header("subject")[:_SUBJECT_CHARACTERS]) for item in items]


def distinct(mail: Sequence[Sample]) -> list[Sample]:
    """One copy of each message. As in training, one that has both labels is ham."""
    chosen: dict[str, Sample] = {}
    for sample in mail:
        earlier = chosen.get(sample.message.digest)
        if earlier is None or (earlier.message.label, sample.message.label) == (SPAM, HAM):
            chosen[sample.message.digest] = sample
    return list(chosen.values())


def require_enough(mail: Sequence[Sample], least: int = LEAST_PER_CLASS) -> None:
    found = Counter(sample.message.label for sample in distinct(mail))
    if min(found[label] for label in LABELS) < least:
        counts = " and ".join(f"{found[label]:,} {label}" for label in LABELS)
        raise InputError(f"too few messages: evaluating needs at least {least} of each class, and found {counts}")


def in_arrival_order(mail: Sequence[Sample]) -> tuple[Sequence[Sample], str]:
    """The mail, and a word for how it was ordered. Folders give all of one class first, which no mailbox sees.

    They also overlap, so their copies go. In mail that keeps its order, a copy is a message that came again.
    """
    sizes = Counter(sample.message.label for sample in mail)
    changes = sum(one.message.label != two.message.label for one, two in pairwise(mail))
    if changes > max(1, min(sizes.values()) // 20):
        return mail, "given"
    mail = distinct(mail)
    sizes = Counter(sample.message.label for sample in mail)
    if sum(sample.message.sent_at is None for sample in mail) * 10 <= len(mail):
        times, latest = [], 0
        for sample in mail:
            times.append(latest := sample.message.sent_at or latest)
        return _sorted_by(times, mail), "date"
    seen: Counter[str] = Counter()
    places = []
    for sample in mail:
        places.append(seen[sample.message.label] / sizes[sample.message.label])
        seen[sample.message.label] += 1
    return _sorted_by(places, mail), "interleaved"


def _sorted_by(keys: Sequence[float], mail: Sequence[Sample]) -> list[Sample]:
    return [mail[at] for at in sorted(range(len(mail)), key=keys.__getitem__)]


def evenly_spaced(values: Sequence[_Each], most: int) -> list[_Each]:
    count = min(most, len(values))
    return [values[at * len(values) // count] for at in range(count)]


def rounds(protocol: str, mail: Sequence[Sample], folds: int = 5) -> list[Round]:
    """Of any protocol but ``online``, which has a round for each message."""
    if protocol == "k-fold":
        return _folds(mail, folds)
    half = len(mail) // 2
    only = {
        "split": Round(mail[::2], mail[1::2]),
        "future": Round(mail[:half], mail[half:]),
        "cold": Round(evenly_spaced(mail[::2], _COLD_MESSAGES), mail[1::2]),
    }[protocol]
    for part, use in zip(only, ("train", "test"), strict=True):
        for label in set(LABELS).difference(sample.message.label for sample in part):
            raise InputError(f"the {protocol} protocol leaves no {label} to {use} on; try --protocol k-fold")
    return [only]


def _folds(mail: Sequence[Sample], folds: int) -> list[Round]:
    """Each fold has its share of each class. Copies of a message stay together, or one would give the other away."""
    require_enough(mail, folds)
    labels = {sample.message.digest: sample.message.label for sample in mail}
    fold_of = {digest: at % folds for at, digest in enumerate(sorted(labels, key=lambda key: (labels[key], key)))}
    return [
        Round(
            [sample for sample in mail if fold_of[sample.message.digest] != fold],
            [sample for sample in mail if fold_of[sample.message.digest] == fold],
        )
        for fold in range(folds)
    ]
