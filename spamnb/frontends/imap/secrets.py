"""Where a password or a token comes from: a command, the environment, or the system's keyring."""

import subprocess
import threading
from concurrent.futures import Future
from typing import Any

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
    password: str | None = _keyring("get_password", account)[1]
    return password


def to_keyring(account: str, password: str) -> bool:
    """Keep an account's password, and return whether that could be done."""
    return _keyring("set_password", account, password)[0]


def remove_from_keyring(account: str) -> None:
    _keyring("delete_password", account)


def _keyring(action: str, *arguments: str) -> tuple[bool, Any]:
    answer: Future[tuple[bool, Any]] = Future()

    def ask() -> None:
        try:
            import keyring

            answer.set_result((True, getattr(keyring, action)(_SERVICE, *arguments)))
        except Exception:  # each of its back ends fails in its own way
            answer.set_result((False, None))

    threading.Thread(target=ask, daemon=True).start()
    try:
        return answer.result(_KEYRING_SECONDS)
    except TimeoutError:
        return False, None
