"""Verdicts on mail of any kind, on every core. A logged message is judged as it was delivered."""

from collections.abc import Generator, Iterable
from dataclasses import replace
from functools import partial
from itertools import groupby

from spamnb.batching import batches
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.mail.tokenizing import Mail, TokenizedMessage, content_of, contents_of, name_of, tokens_of
from spamnb.filtering.scoring import Classification, Explanation, Scorer, gtube
from spamnb.filtering.verdict_log import VerdictLog
from spamnb.parallel import spread
from spamnb.store.location import Location
from spamnb.store.log import Entry

_BATCH = 8  # messages whose tokens are still in the processor's cache when they are scored
_scorers: dict[str, Scorer] = {}  # one in each process, so that its cache outlives a chunk of messages


def classify(
    handle: StoreHandle, items: Iterable[Mail], plain: bool = False, jobs: int = 1, log: bool = False
) -> Generator[tuple[str, Classification], None, None]:
    """Yield each item's name and result, in order, using ``jobs`` processes, or one to keep the ``log`` in order."""
    address = handle.location.address
    work = partial(_classified, address, handle.user, plain, VerdictLog.of(handle) if log else None)
    try:
        yield from spread(work, items, 1 if log else jobs, handle.prepare_to_fork())
    finally:
        if scorer := _scorers.pop(address, None):
            scorer.close()


def explain(handle: StoreHandle, mail: Mail) -> Explanation:
    """Return the verdict on one message, with each token's share of its score."""
    if (entry := _entry(mail)) and entry.rule == gtube.RULE:
        return Explanation(gtube.RESULT, [], len(tokens_of(mail)))
    explanation = handle.scorer.explain(content_of(mail), _recipient(mail) or handle.user)
    return replace(explanation, result=_under_its_rule(mail, explanation.result))


def _classified(
    address: str, user: str | None, plain: bool, log: VerdictLog | None, items: list[Mail]
) -> list[tuple[str, Classification]]:
    if address not in _scorers:
        _scorers[address] = Scorer(Location(address), is_bulk=True)
    results: list[Classification] = []
    for recipient, group in groupby(items, _recipient):
        for batch in batches(contents_of(list(group)), _BATCH):
            judged = _scorers[address].judge(batch, recipient or user, plain)
            results += (each.result for each in judged)
            if log:
                log.record(judged)
    return [(name_of(item), _under_its_rule(item, result)) for item, result in zip(items, results, strict=True)]


def _entry(mail: Mail) -> Entry | None:
    return mail.logged if isinstance(mail, TokenizedMessage) else None


def _recipient(mail: Mail) -> str | None:
    return entry.user if (entry := _entry(mail)) else None


def _under_its_rule(mail: Mail, result: Classification) -> Classification:
    """A rule that gave a logged message its verdict still does, unless a correction has overruled it."""
    entry = _entry(mail)
    if entry and entry.rule == gtube.RULE:
        return gtube.RESULT
    if entry and entry.rule and entry.label in (None, entry.verdict):
        return replace(result, verdict=entry.verdict, rule=entry.rule)
    return result
