"""The users who have a layer."""

from contextlib import suppress
from typing import NamedTuple

from spamnb import names
from spamnb.errors import StoreError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import queue
from spamnb.store import people, schema
from spamnb.store.log import Log


class User(NamedTuple):
    name: str
    ham: int
    spam: int
    last_learned_at: float | None


def has_layer(handle: StoreHandle) -> bool:
    """Return whether the user has a layer. Nobody has one in a store that cannot be read."""
    with suppress(StoreError), handle.reading() as store:
        return store.layer not in (None, people.NOBODY)
    return False


def all_users(handle: StoreHandle) -> list[User]:
    """Return those who have a layer, in order of name."""
    with handle.for_user(None).reading() as shared:
        if not shared.has(schema.users):
            return []
        found = []
        for name, number in people.all_users(shared.connection).items():
            own = shared.layer_ledger(number)
            found.append(User(name, *own.state(salvage=True).learned, own.last_learned_at()))
        return found


def remove_user(handle: StoreHandle, name: str) -> str:
    """Remove a user's layer, senders, log entries and queued mail. Return their name, or raise InputError."""
    with handle.for_user(None).writing() as shared:
        name, known = shared.site().user_named(name), people.all_users(shared.connection)
        was_logged = Log(handle.location).remove(None, name)
        user_named = shared.site().user_named
        was_queued = queue.remove_moves_of(queue.folder_of(handle.location), lambda each: user_named(each) == name)
        if name in known:
            people.remove_user(shared.connection, known[name])
            handle.note_forgetting()
        elif not (was_logged or was_queued):
            raise names.not_found(name, known, "user")
    return name
