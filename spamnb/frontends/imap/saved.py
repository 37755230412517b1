"""Accounts as they are kept in accounts.toml, which people may edit. It never holds a secret."""

import os
import re
import shlex
import tomllib
import zlib
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import cache, partial
from pathlib import Path
from typing import Any, NamedTuple

import platformdirs

from spamnb import files, names
from spamnb.errors import InputError, require_extra
from spamnb.filtering.accounts import Account, Interrupted, Settings
from spamnb.filtering.handle import Location, StoreHandle
from spamnb.frontends.imap import oauth, providers, secrets
from spamnb.frontends.imap.login import Login
from spamnb.frontends.imap.session import Session

_SECURITIES = ("tls", "starttls", "none")
_PORT, _TLS_PORT = 143, 993
_KINDS = {"port": int, "log": bool, "trust_sent": bool, "folders": list, "sort": list}
_WORDS = {int: "a whole number", bool: "true or false", list: "a list of names", str: "text in quotation marks"}


class WrongStore(InputError):
    """An account belongs to another store."""


class Profile(NamedTuple):
    """How to reach an account, and what to do there. After ``name``, the fields are the keys of its table."""

    name: str | None
    """None if it is not saved."""
    host: str
    user: str
    port: int | None = None
    security: str = "tls"
    ca_file: str | None = None
    password_command: str | None = None
    token_command: str | None = None
    password_variable: str | None = None
    junk: str | None = None
    folders: tuple[str, ...] = ()
    """To learn as ham, in place of the inbox."""
    layer: str | None = None
    log: bool = True
    trust_sent: bool = True
    remembered_as: str | None = None
    store: str | None = None
    """The only one that may filter it."""
    provider: str | None = None
    """With the next three, as in ``oauth.Client``."""
    client_id: str | None = None
    tenant: str | None = None
    authority: str | None = None
    token_file: str | None = None
    sort: tuple[str, ...] = ()
    """The folders to learn from and file into."""

    @property
    def key(self) -> str:
        """What the store calls it. Without the port, so that a change from STARTTLS to TLS keeps its state."""
        return (self.remembered_as or f"{self.user}@{self.host.rstrip('.')}").lower()

    @property
    def port_in_use(self) -> int:
        return self.port or (_TLS_PORT if self.security == "tls" else _PORT)

    @property
    def oauth_client(self) -> oauth.Client | None:
        """None unless it signs in by OAuth."""
        if not (self.provider and self.client_id) or self.token_command or self.password_command:
            return None
        return oauth.Client(self.provider, self.client_id, self.tenant, self.authority)

    @property
    def vault(self) -> secrets.Vault:
        account = self._replace(remembered_as=None).key
        return secrets.Vault(account, self.token_file and os.path.expanduser(self.token_file))

    def login(self, ask: Callable[[str], str] | None = None) -> Login:
        """``ask`` is the last resort for a password."""
        require_extra("imapclient", "imap", "spamnb imap")
        command = self.token_command or self.password_command
        secret: Callable[[], str]
        if client := self.oauth_client:
            secret = oauth.AccessTokens(client, self.vault, f"spamnb imap login {self.name}")
        else:
            secret = partial(secrets.from_command, command) if command else cache(partial(self._password, ask))
        port, ca_file = self.port_in_use, self.ca_file and os.path.expanduser(self.ca_file)
        return Login(
            self.host, port, self.user, self.security, ca_file, secret, bool(client or self.token_command), self.key
        )

    def _password(self, ask: Callable[[str], str] | None) -> str:
        variable = self.password_variable or secrets.VARIABLE
        saved = secrets.from_keyring(self.key) if self.name and not self.password_variable else None
        if password := saved or os.environ.get(variable) or (ask and ask(f"{self.user} at {self.host}")):
            return password
        if self.name:  # a keyring may yet be unlocked
            remedy = f"unlock the keyring, or set {variable}, or password_command in {path()}"
            raise Interrupted(f"found no password for {self.name}; {remedy}")
        raise InputError(f"there is no terminal to ask for the password; set {variable} or --password-command")

    @contextmanager
    def opened(self, handle: StoreHandle, login: Login) -> Iterator[Account]:
        """Log in, and give the account joined to its layer of the store."""
        self.require_own(handle.location)
        provider = providers.of_host(self.host)
        servers = [provider.server] if provider and provider.server else []
        settings = Settings(self.junk, self.log, self.trust_sent, servers)
        if self.name:
            settings = settings._replace(swept_at=self._swept_at, note_sweep=partial(self._note_sweep, handle.location))
        with Session(login) as session, ExitStack() as stack:
            if self.sort:
                from spamnb.frontends.imap.sorting import FolderSorter
                from spamnb.sorting import Sorter

                sorter = stack.enter_context(Sorter(handle.location.address, user=self.handle_of(handle).user))
                settings = settings._replace(sorter=FolderSorter(sorter, self.sort))
            yield Account(self.handle_of(handle), session, settings)

    def belongs_to(self, location: Location) -> bool:
        return not self.store or Location(self.store).identity == location.identity

    def require_own(self, location: Location) -> None:
        if not self.belongs_to(location):
            name = self.name or (twin.name if (twin := twin_of(self)) else "NAME")
            raise WrongStore(
                f"{name} is filtered with the store {Location(self.store)}, and not with {location}; "
                f"to hand it over, run 'spamnb --db {shlex.quote(location.without_password)} imap adopt {name}'"
            )

    @property
    def sweep_stamp(self) -> Path:
        """Holds the time of the latest sweep, apart from the store, which may be put back to an earlier one."""
        return path().with_name(f"swept-{zlib.crc32(self.key.encode(errors='replace')):08x}")

    def _swept_at(self) -> float:
        with suppress(OSError, ValueError):
            return float(self.sweep_stamp.read_text())
        return 0.0

    def _note_sweep(self, location: Location, time: float) -> None:
        with suppress(OSError):  # some people's configuration is read-only
            self.sweep_stamp.write_text(repr(time))
            if self.name and not self.store and not load().get(self.name, self).store:
                hand_over(self.name, location)

    def handle_of(self, handle: StoreHandle) -> StoreHandle:
        return handle.for_user(self.layer or handle.user)


def path() -> Path:
    return platformdirs.user_config_path("spamnb", appauthor=False) / "accounts.toml"


def _text() -> str:
    try:
        return path().read_text("utf-8-sig") if path().exists() else ""
    except UnicodeError as error:
        raise InputError(f"{path()} is not UTF-8 text; save it as that") from error


def load() -> dict[str, Profile]:
    """Return the saved accounts. Raises InputError, with the line or the key, for a mistake in the file."""
    try:
        return {name: _checked(name, table) for name, table in tomllib.loads(_text()).items()}
    except tomllib.TOMLDecodeError as error:
        hint = 'text goes in quotation marks, as does a name like ["me@example.org"]; true and false are in lower case'
        raise InputError(f"{path()}: {error}; {hint}") from error


def twin_of(profile: Profile) -> Profile | None:
    """Return the saved account that has this one's key, or that logs in as it does but is remembered otherwise."""
    for other in load().values():
        ports = {other.port_in_use, profile.port_in_use}
        is_same_server = len(ports) == 1 or ports == {_PORT, _TLS_PORT}  # others may be tunnels to two servers
        if other.key == profile.key or (is_same_server and other._replace(remembered_as=None).key == profile.key):
            return other
    return None


def _checked(name: str, table: Any) -> Profile:
    def mistake(text: str) -> InputError:
        return InputError(f"{path()}, in [{name}]: {text}")

    if not isinstance(table, dict):
        raise InputError(f"{path()}: {name!r} stands outside any account; put it below a line such as [home]")
    for key, value in table.items():
        if isinstance(value, dict):
            raise mistake(f'a name with a dot needs quotation marks, as in ["{name}.{key}"]')
        if key in ("password", "token"):
            raise mistake(f"{key!r} is never read from this file; remove it, and use {key}_command or the keyring")
        if key not in Profile._fields[1:]:
            raise mistake(str(names.not_found(key, Profile._fields[1:], "key")))
        kind = _KINDS.get(key, str)
        if (
            type(value) is not kind
            or value == ""
            or (isinstance(value, list) and not all(isinstance(each, str) for each in value))
        ):
            raise mistake(f"{key!r} must be {_WORDS[kind]}")
    for key in {"host", "user"} - set(table):
        raise mistake(f"{key!r} is missing")
    profile = Profile(name, **{**table, **{key: tuple(table.get(key, ())) for key in ("folders", "sort")}})
    if profile.security not in _SECURITIES:
        raise mistake(f"'security' must be one of {', '.join(_SECURITIES)}")
    if (profile.provider or profile.client_id) and not (profile.provider in oauth.ISSUERS and profile.client_id):
        raise mistake(f"'client_id' goes with a 'provider', which is one of {', '.join(oauth.ISSUERS)}")
    if profile.port is not None and not 0 < profile.port < 65536:
        raise mistake("'port' must be from 1 to 65535")
    if not (profile.password_variable or "unset").isidentifier():
        raise mistake("'password_variable' must be the name of an environment variable, and not the password")
    return profile


def require_new(name: str) -> None:
    """Raise InputError unless an account could be saved under this name."""
    require_extra("tomlkit", "imap", "spamnb imap add")
    if not re.fullmatch(r"\w[\w@.+-]{0,99}", name):
        raise InputError("an account's name is one word, such as home or work")
    if names.find(name, load()):
        raise InputError(f"there is already an account {name!r}; edit {path()}, or run 'spamnb imap remove {name}'")


def save(name: str, profile: Profile) -> None:
    values = profile._asdict().items()
    with _editing() as document:
        document[name] = {
            key: value for key, value in values if key != "name" and value != Profile._field_defaults.get(key)
        }


def hand_over(name: str, location: Location) -> None:
    """Make this the account's one store."""
    with _editing() as document:
        document[name]["store"] = location.without_password


def remove(profile: Profile) -> None:
    """Remove an account, with its secrets."""
    with _editing() as document:
        del document[profile.name]
    profile.sweep_stamp.unlink(missing_ok=True)
    secrets.remove_from_keyring(profile.key)
    if profile.oauth_client:
        profile.vault.erase()


@contextmanager
def _editing() -> Iterator[Any]:
    """The rest of the file, comments and all, stays as it is."""
    import tomlkit

    yield (document := tomlkit.parse(_text()))
    path().resolve().parent.mkdir(0o700, parents=True, exist_ok=True)
    with files.replacing(path()) as file:
        file.write(tomlkit.dumps(document).encode())
