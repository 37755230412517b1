"""Looking after a store's users, their lists of senders, and the settings of the site."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import TYPE_CHECKING, Any, NamedTuple

from spamnb import names
from spamnb.errors import InputError, StoreError
from spamnb.filtering import senders
from spamnb.filtering.senders import ALLOW, BLOCK, KINDS, OWN, SENT
from spamnb.message import authentication
from spamnb.message.canonical import Message
from spamnb.store import ledger, people, schema
from spamnb.store.ledger import Ledger
from spamnb.store.site import Site

if TYPE_CHECKING:
    from spamnb.filtering.opening import OpenStore


class User(NamedTuple):
    name: str
    ham: int
    spam: int
    last_learned_at: float | None


class Sender(NamedTuple):
    entry: str
    """An address or a domain."""
    kind: str
    """``allow``, ``block``, ``sent`` (written to) or ``own`` (written from)."""


class SentReport(NamedTuple):
    messages: int
    left_out: int
    new_addresses: int


class People:
    """Whatever concerns senders is about ``user``'s layer, or the shared store's."""

    def __init__(self, store: "OpenStore", user: str | None) -> None:
        self._store, self._user = store, user

    def senders(self) -> list[Sender]:
        """Return the entries, in order."""
        with self._store.reading(self._user) as layer, ledger.reading(layer) as store:
            if not schema.is_in(schema.senders, layer.database.format_found):
                return []
            return [Sender(*row) for row in people.all_senders(store.connection, store.layer)]

    def set_senders(self, texts: Iterable[str], kind: str) -> list[str]:
        """Store addresses or domains, of which ALLOW and BLOCK replace one another. Return them as they are stored."""
        entries = list(dict.fromkeys(map(senders.entry_for, texts)))
        with self._store.writing(self._user, create=True) as layer, ledger.writing(layer) as store:
            for entry in entries if kind in (ALLOW, BLOCK) else ():
                people.remove_sender(store.connection, store.layer, entry, (ALLOW, BLOCK))
            people.add_senders(store.connection, store.layer, entries, kind)
        return entries

    def remove_senders(self, texts: Iterable[str]) -> None:
        """Remove entries of every kind. Raises InputError, and removes none, if one is not there."""
        with self._store.writing(self._user) as layer, ledger.writing(layer, create=False) as store:
            for entry in dict.fromkeys(map(senders.entry_for, texts)):
                if not people.remove_sender(store.connection, store.layer, entry, KINDS):
                    known = [name for name, _ in people.all_senders(store.connection, store.layer)]
                    raise names.not_found(entry, known, "sender")

    def learn_sent(self, messages: Iterable[bytes], recipients: Iterable[str] = ()) -> SentReport:
        """Trust those whom sent mail was written to, and learn none of its text. ``recipients`` adds an envelope's."""
        written_to, written_from, count, left_out = set[str](), set[str](), 0, 0
        for message in map(Message, messages):
            count += 1
            if (found := senders.correspondents(message)) is None:
                left_out += 1
                continue
            written_to.update(found)
            written_from.update(senders.addresses(message, "from"))
            for recipient in recipients:
                with suppress(InputError):
                    written_to.add(senders.entry_for(recipient))
        if count == left_out:
            return SentReport(count, left_out, 0)
        with self._store.writing(self._user, create=True) as layer, ledger.writing(layer) as store:
            known = {entry for entry, kind in people.all_senders(store.connection, store.layer) if kind == SENT}
            new = sorted(entry for entry in written_to - written_from - known if "@" in entry)
            people.add_senders(store.connection, store.layer, new, SENT)
            people.add_senders(store.connection, store.layer, sorted(written_from), OWN)
        return SentReport(count, left_out, len(new))

    def has_layer(self) -> bool:
        """Return whether ``user`` has a layer. Nobody has one in a store that cannot be read."""
        with suppress(StoreError), self._store.reading(self._user) as layer, ledger.reading(layer) as store:
            return store.layer not in (None, people.NOBODY)
        return False

    def users(self) -> list[User]:
        """Return those who have a layer, in order of name."""
        with self._store.reading(None) as layer, ledger.reading(layer) as shared:
            if not schema.is_in(schema.users, layer.database.format_found):
                return []
            found = []
            for name, number in people.all_users(shared.connection).items():
                own = Ledger(shared.connection, layer.database, number)
                found.append(User(name, *own.state(salvage=True).learned, own.last_learned_at()))
            return found

    def stranded_by(self, default_domain: str) -> list[str]:
        """Return the users whom a bare name reaches now, and would not under this default domain."""
        with suppress(StoreError), self._store.reading(None) as layer, ledger.reading(layer) as shared:
            site = shared.site()
            if site.default_domain not in ("", _changed(site, {"default_domain": default_domain}).default_domain):
                ending = f"@{site.default_domain}"
                return [name for name in people.all_users(shared.connection) if name.endswith(ending)]
        return []

    def renamed_by(self, **changes: Any) -> dict[str, str]:
        """Return the new name of each layer and alias that ``configure`` would rename, which it cannot undo."""
        with suppress(StoreError), self._store.reading(None) as layer, ledger.reading(layer) as shared:
            site = _changed(shared.site(), changes)
            found = {name: _layer_name(site, name) for name in people.all_users(shared.connection)}
            found |= {alias: site.plain(alias) for alias in _kept_aliases(shared.site(), site, _removed(changes))}
            return {name: new_name for name, new_name in found.items() if new_name != name}
        return {}

    def unknown_aliases(self, **changes: Any) -> list[str]:
        """Return the names that ``configure`` is asked to remove, but that would match no alias."""
        with suppress(StoreError), self._store.reading(None) as layer, ledger.reading(layer) as shared:
            site = shared.site()
            kept = partial(_kept_aliases, site, _changed(site, changes))
            unlisted = (name for name in _removed(changes) if site.plain(name) not in site.aliases)
            return [name for name in unlisted if kept([name]) == kept([])]
        return []

    def remove_user(self, name: str) -> str:
        """Remove a user's layer, senders and log entries, words and all. Return their name, or raise InputError."""
        with self._store.writing(None) as layer, ledger.writing(layer) as shared:
            name, known = _layer_name(shared.site(), name), people.all_users(shared.connection)
            was_logged = name and self._store.log.remove(None, name)  # in the log, no name is the shared store's
            if name in known:
                people.remove_user(shared.connection, known[name])
                self._store.has_forgotten = True
            elif not was_logged:
                raise names.not_found(name, known, "user")
        return name

    def configure(self, **changes: Any) -> Site:
        """Change fields of the ``Site``, and rename the layers to match. An alias that maps to None is removed.

        Raises InputError, and changes nothing, if two layers would become one person's.
        """
        with self._store.writing(None, create=True) as layer, ledger.writing(layer) as shared:
            site = _changed(shared.site(), changes)
            owners: dict[str, tuple[str, int]] = {}
            for name, number in people.all_users(shared.connection).items():
                if (other := owners.setdefault(_layer_name(site, name), (name, number))[0]) != name:
                    raise InputError(f"{other} and {name} would be one user, but each has a layer; remove one first")
            for new_name, (name, number) in owners.items():
                if new_name != name:
                    people.rename_user(shared.connection, number, new_name)
            shared.save_settings({"site": site._asdict()})
        log = self._store.log
        log.rename_users([(name, _layer_name(site, name)) for name in log.distinct("user")])
        return site


def _layer_name(site: Site, name: str) -> str:
    """A store can hold a name that a new layer could not have. It stays as it is, and can still be removed."""
    with suppress(InputError):
        return site.user_named(name)
    return name


def _changed(earlier: Site, changes: Mapping[str, Any]) -> Site:
    site = earlier._replace(**changes)
    site = site._replace(
        default_domain=site.default_domain and senders.entry_for(f"x@{site.default_domain.lstrip('@')}")[2:],
        servers=[authentication.server_named(name) for name in site.servers],
    )
    kept = _kept_aliases(earlier, site, _removed(changes))
    site = site._replace(aliases=kept | {alias: user for alias, user in changes.get("aliases", {}).items() if user})
    _require_apart(site, kept)
    targets = {site.plain(alias): site.plain(user) for alias, user in site.aliases.items()}
    aliases = {alias: user for alias, user in targets.items() if user != alias}
    for alias, user in aliases.items():
        if user in aliases:
            raise InputError(f"{alias} cannot be an alias of {user}, which is itself an alias of {aliases[user]}")
    return site._replace(aliases=aliases)


def _removed(changes: Mapping[str, Any]) -> list[str]:
    return [name for name, user in changes.get("aliases", {}).items() if not user]


def _kept_aliases(earlier: Site, later: Site, removed: list[str]) -> dict[str, str]:
    """A name to remove means the alias that had it, if any did, since a new delimiter can give it to others too.

    An alias of or for a name that no user can have is dropped, since nothing could name it to remove it.
    """
    old_names = {earlier.plain(name) for name in removed}
    new_names = {later.plain(name) for name in removed if earlier.plain(name) not in earlier.aliases}
    return {
        alias: user
        for alias, user in earlier.aliases.items()
        if _are_names(earlier, alias, user) and alias not in old_names and later.plain(alias) not in new_names
    }


def _are_names(site: Site, *texts: str) -> bool:
    with suppress(InputError):
        return all(map(site.plain, texts))
    return False


def _require_apart(site: Site, aliases: Iterable[str]) -> None:
    first_named: dict[str, str] = {}
    for alias in aliases:
        other = first_named.setdefault(site.plain(alias), alias)
        if site.plain(site.aliases[other]) != site.plain(site.aliases[alias]):
            raise InputError(f"{other} and {alias} would be one alias, but of different users; remove one first")
