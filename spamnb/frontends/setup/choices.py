"""What an administrator can ask of a recipe."""

from typing import NamedTuple

from spamnb.errors import InputError
from spamnb.filtering.handle import StoreHandle

DELIVERY_AGENTS = ("procmail", "maildrop")
SYSTEMS = (*DELIVERY_AGENTS, "dovecot", "postfix", "exim", "systemd")


class Choices(NamedTuple):
    junk: str | None
    log: bool
    per_user: bool
    remove: bool
    trash: tuple[str, ...]
    config_dir: str | None
    user: str | None
    milter: bool
    serve: bool
    http: bool
    imap: bool
    spam_headers: bool
    socket: str | None
    port: int | None
    sendmail: str
    more: tuple[str, ...]
    """Options for the command that a unit runs."""

    @property
    def services(self) -> list[str]:
        """The servers whose units are wanted."""
        return [name for name in ("serve", "milter", "http") if getattr(self, name)] or ["serve", "milter"]


def require_sense(system: str, handle: StoreHandle, choices: Choices) -> None:
    """Raise InputError for choices that do not go with this system, this store or each other."""
    if handle.location.has_password:
        raise InputError(
            "the store's URL holds a password, which is never printed; put it in a file, and use ?passfile="
        )
    systems_of_flag = {
        "per_user": ("dovecot", "systemd", "postfix --milter"),
        "remove": ("dovecot", "postfix"),
        "milter": ("postfix", "systemd"),
        "serve": ("systemd",),
        "http": ("systemd",),
        "imap": ("systemd",),
        "spam_headers": (*DELIVERY_AGENTS, "dovecot", "postfix"),
    }
    names = {system, f"{system} --milter"} if choices.milter else {system}
    for flag, systems in systems_of_flag.items():
        if getattr(choices, flag) and names.isdisjoint(systems):
            raise InputError(f"--{flag.replace('_', '-')} is for {' or '.join(systems)}, and not for this recipe")
    if choices.per_user and handle.user:
        raise InputError("give --for or --per-user, not both")
    if system == "systemd" and choices.socket and len(choices.services) > 1:
        raise InputError("with --socket, say which unit it is for: --serve, --milter or --http")
