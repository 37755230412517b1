"""Learning mail, and forgetting it."""

from collections.abc import Collection, Iterable
from contextlib import closing, suppress
from importlib import import_module
from itertools import chain, islice

from spamnb.errors import StoreError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import fitting
from spamnb.filtering.learning.fitting import Change
from spamnb.filtering.learning.report import Report
from spamnb.filtering.learning.training import Training
from spamnb.filtering.mail import Mail, TokenizedMessage, all_tokenized, digests_of, tokenized
from spamnb.filtering.verdict_log import VerdictLog
from spamnb.parallel import spread
from spamnb.sources.items import Item
from spamnb.store import ledger, people, schema
from spamnb.store.history import History

_BATCH = 10_000  # messages to a transaction


def train(
    handle: StoreHandle,
    items: Iterable[Mail],
    description: str,
    *,
    force: bool = False,
    corrects: bool = False,
    corrects_if_alone: bool = False,
    jobs: int = 1,
) -> Report:
    """Learn labelled items as one run, which the history shows under ``description``.

    They are corrections with ``corrects``, and with ``corrects_if_alone`` where there is just one. ``force`` reverses
    earlier corrections. With no items at all, no store is created.
    """
    with closing(spread(all_tokenized, items, jobs, handle.prepare_to_fork())) as messages:
        if not (first := list(islice(messages, 2))):
            return Report()
        if len(first) > 1:
            import_module("spamnb.model.replay")  # NumPy loads while the workers read
        are_corrections = corrects or (corrects_if_alone and len(first) == 1)
        with handle.writable_layer(create=True) as layer:
            training, batch = Training(layer, description, force=force), list[TokenizedMessage]()
            for message in chain(first, messages):
                if len(batch) == _BATCH:
                    training.learn(batch)
                    batch = []
                batch.append(message._replace(is_correction=True) if are_corrections else message)
            training.learn(batch, is_last=True)
    return training.report


def correct(handle: StoreHandle, item: Item) -> str:
    """Learn one message as a correction. Return ``learned``, ``moved``, ``known`` or ``refused``."""
    report = train(handle, [item], f"{item.label} from {item.source}", corrects=True)
    if not report.given:
        return "refused"
    return "moved" if report.moved else "known" if report.known else "learned"


def learn_own_verdict(handle: StoreHandle, item: Item, description: str) -> None:
    """Learn a message under the label that the filter gave it, which must never move what a person has labelled."""
    message = tokenized(item)
    with handle.writable_layer(create=True) as layer:
        with ledger.reading(layer) as store:
            is_known = bool(store.find(message.digests))
        if not is_known:
            Training(layer, description, is_urgent=True).learn([message], is_last=True)


def forget(handle: StoreHandle, items: Iterable[Mail], label: str | None = None) -> int:
    """Take messages out of the layer and the log. Return how many had been learned, under ``label`` if given."""
    own = {digest: digests[0] for digests in map(digests_of, items) for digest in digests}
    with handle.writing() as store:
        known = [message for message in store.find(sorted(own)).values() if label in (None, message.label)]
        if known:
            History(store.scope).erase_names(known)
            fitting.take_back(store, Change(removed=known))
            handle.note_forgetting()
    forgotten = {own[message.digest] for message in known}
    with suppress(StoreError):  # status reports a log that cannot be used
        log = VerdictLog.of(handle)
        log.file.remove([digest for digest in own if label is None or own[digest] in forgotten], log.user)
    return len(forgotten)


def holders(handle: StoreHandle, digests: Collection[str]) -> list[str]:
    """Return the users whose layers have learned any of these."""
    with handle.for_user(None).reading() as store:
        found = people.labels_of(store.connection, digests) if store.has(schema.users) else []
    return sorted({name for name, *_ in found})
