"""Classifying a stream of messages on every core."""

from collections.abc import Generator, Iterable
from functools import partial
from itertools import groupby

from spamnb.batching import batches
from spamnb.filtering import naming
from spamnb.filtering.parallel import spread
from spamnb.filtering.scoring import Scorer
from spamnb.filtering.tokenized import Mail, contents_of, name_of
from spamnb.filtering.verdicts import Classification
from spamnb.store.location import Location

_BATCH = 8  # messages whose tokens are still in the processor's cache when they are scored
_scorers: dict[str, Scorer] = {}  # one in each process, so that its cache outlives a chunk of messages


def classify(
    location: Location, user: str | None, items: Iterable[Mail], plain: bool, jobs: int, may_fork: bool
) -> Generator[tuple[str, Classification], None, None]:
    """Yield each item's source and result, in order. A logged message is judged as it was delivered."""
    try:
        yield from spread(partial(_classified, location.address, user, plain), items, jobs, may_fork)
    finally:
        if scorer := _scorers.pop(location.address, None):
            scorer.close()


def _classified(address: str, user: str | None, plain: bool, items: list[Mail]) -> list[tuple[str, Classification]]:
    if address not in _scorers:
        _scorers[address] = Scorer(Location(address), is_bulk=True)
    results: list[Classification] = []
    for recipient, group in groupby(items, naming.recipient):
        for batch in batches(contents_of(list(group)), _BATCH):
            results += (each.result for each in _scorers[address].judge(batch, recipient or user, plain))
    return [(name_of(item), naming.under_its_rule(item, result)) for item, result in zip(items, results, strict=True)]
