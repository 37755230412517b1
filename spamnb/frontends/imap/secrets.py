"""Where a password or a token comes from: a command, the environment, or the system's keyring."""

import json
import os
import subprocess
import threading
from concurrent.futures import Future
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

from spamnb import files
from spamnb.filtering.accounts import Interrupted

VARIABLE = "SPAMNB_IMAP_PASSWORD"
_SERVICE = "spamnb"
_COMMAND_SECONDS = 300  # it may be asking someone for a passphrase
_KEYRING_SECONDS = 30  # a locked keyring can wait for ever


def from_command(command: str) -> str:
    """Return the first line that a shell command prints. Raises Interrupted if it fails, since it may not next time."""
    try:
        done = subprocess.run(
            command, shell=True, stdout=subprocess.PIPE, encoding="utf-8", errors="replace", timeout=_COMMAND_SECONDS
        )
    except subprocess.TimeoutExpired:
        raise Interrupted("the command for the password or token did not finish; try it by itself") from None
    secret = done.stdout.partition("\n")[0]
    if done.returncode or not secret:
        what = f"exited with status {done.returncode}" if done.returncode else "printed nothing"
        raise Interrupted(f"the command for the password or token {what}; try it by itself")
    return secret


def from_keyring(account: str) -> str | None:
    """Return an account's password. None if there is none, or no keyring, or it stays locked."""
    password: str | None = _keyring("get_password", account)
    return password


def to_keyring(account: str, password: str) -> bool:
    """Keep an account's password, and return whether that worked. A disabled keyring drops it in silence."""
    _keyring("set_password", account, password)
    return from_keyring(account) == password


def remove_from_keyring(account: str) -> None:
    _keyring("delete_password", account)


def _keyring(action: str, *arguments: str) -> Any:
    answer: Future[Any] = Future()

    def ask() -> None:
        try:
            import keyring

            answer.set_result(getattr(keyring, action)(_SERVICE, *arguments))
        except Exception:  # each of its back ends fails in its own way
            answer.set_result(None)

    threading.Thread(target=ask, daemon=True).start()
    try:
        return answer.result(_KEYRING_SECONDS)
    except TimeoutError:
        return None


class Grant(NamedTuple):
    """What a sign-in leaves, and what it takes to use that."""

    refresh_token: str
    client_secret: str | None = None


class Vault(NamedTuple):
    """Where an account's grant is kept: in a file that only its owner can read, or else in the keyring."""

    account: str
    file: str | None = None

    def __str__(self) -> str:
        return self.file or "the system's keyring"

    @property
    def _entry(self) -> str:
        return f"{self.account} sign-in"

    def read(self) -> Grant | None:
        with suppress(OSError, ValueError, TypeError):
            text = Path(self.file).read_text() if self.file else from_keyring(self._entry)
            return Grant(**json.loads(text or "null"))
        return None

    def write(self, grant: Grant) -> bool:
        """Return whether that worked."""
        text = json.dumps(grant._asdict())
        if not self.file:
            return to_keyring(self._entry, text)
        with suppress(OSError), files.replacing(self.file) as file:
            file.write(text.encode())
        return self.read() == grant

    def is_usable(self) -> bool:
        """Return whether a grant could be kept, without overwriting any other file."""
        if self.file:
            is_free = not os.path.exists(self.file) or not os.path.getsize(self.file) or self.read() is not None
            return is_free and os.access(os.path.dirname(self.file), os.W_OK)
        works = to_keyring(probe := f"{self.account} probe", "probe")
        remove_from_keyring(probe)
        return works

    def erase(self) -> None:
        if not self.file:
            remove_from_keyring(self._entry)
        elif self.read():
            os.remove(self.file)
