"""Verifying that a store's counts add up, and rebuilding them."""

from collections import Counter
from collections.abc import Iterator
from itertools import zip_longest

from spamnb.errors import StoreError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import fitting
from spamnb.labels import HAM, SPAM
from spamnb.store import drivers, people, schema, transfer
from spamnb.store.ledger import Ledger, StoredMessage
from spamnb.store.packing import unpack
from spamnb.store.state import DamagedSettingsError


def check(handle: StoreHandle) -> list[str]:
    """Return what is wrong with a user's layer, or with the whole store. A damaged file raises StoreError."""
    require_sound(handle)
    with handle.reading() as store:
        found = [whose + problem for whose, each in _layers(store) for problem in _problems(each)]
        return found + _check_site(store) + transfer.garbled_values(store)


def require_sound(handle: StoreHandle, is_quick: bool = False) -> None:
    """Raise StoreError if the file itself is damaged."""
    with handle.reading() as store:
        if damage := store.damage(is_quick):
            raise StoreError(_past_repair(handle, damage))


def _past_repair(handle: StoreHandle, damage: list[str]) -> str:
    return f"the store {handle.location} is damaged ({damage[0]}); {drivers.START_AGAIN}"


def _layers(store: Ledger) -> Iterator[tuple[str, Ledger]]:
    yield "", store
    if store.layer is None and store.has(schema.users):
        for name, number in people.all_users(store.connection).items():
            yield f"for {name}, ", store.layer_ledger(number)


def _problems(store: Ledger) -> list[str]:
    from spamnb.model.corpus import Corpus

    unreadable: list[str] = []
    corpus = Corpus(fitting.examples(each for each in _readable_messages(store, unreadable) if not each.is_doubted))
    problems = [f"{len(unreadable)} learned message(s) cannot be read"] if unreadable else []
    for stored, expected in zip_longest(store.all_rows(), corpus.rows()):
        if stored is None or expected is None or stored[:3] != expected[:3]:
            problems.append("the token counts are not the sum of the learned messages")
            break
    try:
        state, doubted = store.state(), Counter(message.label for message in store.doubted())
        if (state.totals, state.doubted_ham, state.doubted_spam) != (corpus.totals, doubted[HAM], doubted[SPAM]):
            problems.append("the totals are not those of the learned messages")
    except DamagedSettingsError as error:
        problems.append(f"the setting {error.name!r} is damaged")
    return problems


def _check_site(store: Ledger) -> list[str]:
    try:
        store.site()
    except DamagedSettingsError:
        return ["the settings of the site are damaged"]
    return []


def repair(handle: StoreHandle) -> int:
    """Rebuild each unsound layer from its messages. Return how many of those could not be read, and so were dropped.

    If a garbled value is left, which would spoil every backup, it then raises a StoreError that says what was mended.
    """
    with handle.writing() as store:
        dropped, is_garbled = 0, bool(transfer.garbled_values(store))
        if mended := _check_site(store):
            store.save_settings({"site": {}})
        for whose, each in _layers(store):
            problems = _problems(each)
            if (problems or is_garbled) and (count := _rebuild(each)) is not None:
                dropped += count
                mended += (whose + problem for problem in problems)
        damage = transfer.garbled_values(store) if is_garbled else []
    if damage:
        done = f"mended what it could ({'; '.join(mended)}) and dropped {dropped:,} message(s), but " if mended else ""
        raise StoreError(done + _past_repair(handle, damage))
    return dropped


def _rebuild(store: Ledger) -> int | None:
    """Replay a layer without the messages that cannot be read, and return their number, or None if it cannot be."""
    unreadable: list[str] = []
    # A replay sorts by digest, and SQLite lets a text column hold a blob.
    if not all(isinstance(message.digest, str) for message in _readable_messages(store, unreadable)):
        return None
    store.delete_messages(unreadable)
    fitting.replay(store, state=store.state(salvage=True))
    return len(unreadable)


def _readable_messages(store: Ledger, unreadable: list[str]) -> Iterator[StoredMessage]:
    for message in store.all_messages():
        try:
            unpack(message.tokens), message.passages is None or unpack(message.passages)
        except StoreError:
            unreadable.append(message.digest)
        else:
            yield message
