"""Which names mean the same user, and the other settings of the site."""

from collections.abc import Iterable, Mapping
from contextlib import suppress
from functools import partial
from typing import Any

from spamnb.errors import InputError, StoreError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.scoring.sender_rules import entry_for
from spamnb.message import authentication
from spamnb.store import people
from spamnb.store.log import Log
from spamnb.store.site import Site


def stranded_by(handle: StoreHandle, default_domain: str) -> list[str]:
    """Return the users whom a bare name reaches now, and would not under this default domain."""
    with suppress(StoreError), handle.for_user(None).reading() as shared:
        site = shared.site()
        if site.default_domain not in ("", _changed(site, {"default_domain": default_domain}).default_domain):
            ending = f"@{site.default_domain}"
            return [name for name in people.all_users(shared.connection) if name.endswith(ending)]
    return []


def renamed_by(handle: StoreHandle, **changes: Any) -> dict[str, str]:
    """Return the new name of each layer and alias that ``configure`` would rename, which it cannot undo."""
    with suppress(StoreError), handle.for_user(None).reading() as shared:
        site = _changed(shared.site(), changes)
        found = {name: site.user_named(name) for name in people.all_users(shared.connection)}
        found |= {alias: site.plain(alias) for alias in _kept_aliases(shared.site(), site, _removed(changes))}
        return {name: new_name for name, new_name in found.items() if new_name != name}
    return {}


def unknown_aliases(handle: StoreHandle, **changes: Any) -> list[str]:
    """Return the names that ``configure`` is asked to remove, but that would match no alias."""
    with suppress(StoreError), handle.for_user(None).reading() as shared:
        site = shared.site()
        kept = partial(_kept_aliases, site, _changed(site, changes))
        unlisted = (name for name in _removed(changes) if site.plain(name) not in site.aliases)
        return [name for name in unlisted if kept([name]) == kept([])]
    return []


def configure(handle: StoreHandle, **changes: Any) -> Site:
    """Change fields of the ``Site``, and rename the layers to match. An alias that maps to None is removed.

    Raises InputError, and changes nothing, if two layers would become one person's.
    """
    with handle.for_user(None).writing(create=True) as shared:
        site = _changed(shared.site(), changes)
        owners: dict[str, tuple[str, int]] = {}
        for name, number in people.all_users(shared.connection).items():
            if (other := owners.setdefault(site.user_named(name), (name, number))[0]) != name:
                raise InputError(f"{other} and {name} would be one user, but each has a layer; remove one first")
        for new_name, (name, number) in owners.items():
            if new_name != name:
                people.rename_user(shared.connection, number, new_name)
        shared.save_settings({"site": site._asdict()})
    log = Log(handle.location)
    log.rename_users([(name, site.user_named(name)) for name in log.distinct("user")])
    return site


def _changed(earlier: Site, changes: Mapping[str, Any]) -> Site:
    site = earlier._replace(**changes)
    site = site._replace(
        default_domain=site.default_domain and entry_for(f"x@{site.default_domain.lstrip('@')}")[2:],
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
    """A name to remove means the alias that had it, if any did, since a new delimiter can give it to others too."""
    old_names = {earlier.plain(name) for name in removed}
    new_names = {later.plain(name) for name in removed if earlier.plain(name) not in earlier.aliases}
    return {
        alias: user
        for alias, user in earlier.aliases.items()
        if alias not in old_names and later.plain(alias) not in new_names
    }


def _require_apart(site: Site, aliases: Iterable[str]) -> None:
    first_named: dict[str, str] = {}
    for alias in aliases:
        other = first_named.setdefault(site.plain(alias), alias)
        if site.plain(site.aliases[other]) != site.plain(site.aliases[alias]):
            raise InputError(f"{other} and {alias} would be one alias, but of different users; remove one first")
