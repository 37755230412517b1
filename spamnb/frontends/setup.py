"""Configurations for mail systems. The texts are in recipes/, and this fills them in with each system's quoting."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from collections.abc import Iterator, Mapping
from contextlib import suppress
from importlib.resources import files
from string import Template
from typing import NamedTuple

from spamnb.errors import InputError, SpamnbError
from spamnb.filtering import queue
from spamnb.filtering.parallel import default_jobs
from spamnb.filtering.spam_filter import SpamFilter
from spamnb.sources import folders

_DELIVERY_AGENTS = ("procmail", "maildrop")
SYSTEMS = (*_DELIVERY_AGENTS, "dovecot", "postfix", "exim", "systemd")
_MAILDIR_JUNK = "~/Maildir/.Junk/"
_SERVE_SOCKET, _MILTER_SOCKET = "/run/spamnb/spamd.sock", "/var/spool/postfix/spamnb/milter.sock"
_FIRST_UNPRIVILEGED_PORT = 1024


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
    imap: bool
    socket: str | None
    port: int | None
    sendmail: str


class _Recipe(Template):
    pattern = r"@\{(?P<braced>\w+)\}|(?P<named>(?!))|(?P<escaped>(?!))|(?P<invalid>(?!))"  # type: ignore[assignment]


def configuration(system: str, spam_filter: SpamFilter, choices: Choices) -> str:
    """Return a system's recipe for this install and store. Raises InputError for what cannot be printed safely."""
    _require_sense(system, spam_filter, choices)
    location, folder = spam_filter.location, os.path.abspath(choices.config_dir or f"/etc/{system}")
    store = ["--db", location.address, *(["--for", spam_filter.user] if spam_filter.user else [])]
    environment = ["/usr/bin/env", f"SPAMNB_LOG={log}"] if (log := _named_log_folder()) else []
    spamnb = [*environment, _program("spamnb"), *store]
    hook = shlex.join([*environment, _program("spamnb-hook"), *store, *["--log"] * choices.log])
    serve_socket = os.path.abspath(choices.socket or _SERVE_SOCKET)
    milter_socket = os.path.abspath(choices.socket or _MILTER_SOCKET)
    flags = ["--workers", str(default_jobs()), *["--per-user"] * choices.per_user, *["--log"] * choices.log]
    port = ["--port", str(choices.port)] if choices.port else []
    serves_on_port = port and not (choices.socket or choices.milter) and (choices.serve or system == "exim")
    commands = {
        "serve": [*spamnb, "serve", *(port if serves_on_port else ["--socket", serve_socket]), *flags],
        "milter": [*spamnb, "milter", *(port or ["--socket", milter_socket]), *flags],
    }
    values = {
        "action": "remove" if choices.remove else "add",
        "hook": hook,
        "spamnb": shlex.join(spamnb),
        "serve_command": shlex.join(commands["serve"]),
        "milter_command": shlex.join(commands["milter"]),
        "config_dir": shlex.quote(folder),
        "store_folder": shlex.quote(_store_folder(spam_filter)),
        "queue": shlex.quote(queue.folder_of(location)),
        "user": shlex.quote(choices.user or "spamnb"),
        "sendmail": shlex.quote(choices.sendmail),
        "spamd_address": f"127.0.0.1 {choices.port}" if serves_on_port else serve_socket,
        "milter_socket": f"inet:127.0.0.1:{choices.port}" if choices.port else shlex.quote(milter_socket),
        "maildrop_hook": _maildrop_literal(hook),
        **_junk_values(_junk_path(choices)),
        **_dovecot_values(choices),
    }
    if not all(value.isprintable() for value in values.values()):
        raise InputError("a path or name holds a line break or a control character, which no configuration can quote")
    if system == "exim" and re.search(r"[\s:$\\]", serve_socket):
        raise InputError("Exim cannot use a socket whose path holds a space, a colon, a dollar sign or a backslash")
    if system == "postfix" and re.search(r"[\s${},]", milter_socket if choices.milter else folder):
        raise InputError("Postfix cannot use a path that holds a space, a comma, a brace or a dollar sign")
    if system == "systemd":
        return _units(spamnb, commands, spam_filter, choices)
    prepare_log = f"as_user {values['spamnb']} log --prepare > /dev/null\n" * choices.log
    values |= {"checks": _filled("checks", values), "prepare_log": prepare_log}
    return _filled(f"{system}-milter" if choices.milter else system, values)


def advice(system: str, spam_filter: SpamFilter, choices: Choices) -> Iterator[str]:
    """Yield what else has to be done for a recipe to work."""
    if system in _DELIVERY_AGENTS and not _junk_path(choices).endswith("/"):
        yield f"{choices.junk} is no Maildir, and would be made as an mbox file; for a Maildir, end it with a slash"
    if spam_filter.location.is_absent:
        yield f"there is no store at {spam_filter.location} yet; mail passes untagged until you run 'spamnb train'"
    elif choices.per_user:
        with suppress(SpamnbError):
            if not spam_filter.site().default_domain:
                yield "mail systems may name a user with and without a domain; see 'spamnb users names --help'"


def _require_sense(system: str, spam_filter: SpamFilter, choices: Choices) -> None:
    if spam_filter.location.has_password:
        raise InputError(
            "the store's URL holds a password, which is never printed; put it in a file, and use ?passfile="
        )
    systems_of_flag = {
        "per_user": ("dovecot", "systemd", "postfix --milter"),
        "remove": ("dovecot", "postfix"),
        "milter": ("postfix", "systemd"),
        "serve": ("systemd",),
        "imap": ("systemd",),
    }
    names = {system, f"{system} --milter"} if choices.milter else {system}
    for flag, systems in systems_of_flag.items():
        if getattr(choices, flag) and names.isdisjoint(systems):
            raise InputError(f"--{flag.replace('_', '-')} is for {' or '.join(systems)}, and not for this recipe")
    if system in _DELIVERY_AGENTS and re.match(r"\$|~[^/]", _junk_path(choices)):
        raise InputError(f"--junk {choices.junk} would be taken letter for letter; start it with / or ~/")
    if choices.per_user and spam_filter.user:
        raise InputError("give --for or --per-user, not both")
    if system == "systemd" and choices.socket and choices.serve == choices.milter:
        raise InputError("with --socket, say which unit it is for: --serve or --milter")


def _filled(name: str, values: Mapping[str, str]) -> str:
    return _Recipe(files("spamnb.frontends").joinpath("recipes", f"{name}.txt").read_text("utf-8")).substitute(values)


def _units(spamnb: list[str], commands: dict[str, list[str]], spam_filter: SpamFilter, choices: Choices) -> str:
    def words(*texts: str) -> str:
        escaped = (text.replace("%", "%%") for text in texts)
        return " ".join(text if re.fullmatch(r"[\w/.:@=-]+", text) else _quoted(text) for text in escaped)

    if choices.imap:
        return _filled("systemd-imap", {"unit_command": words(*spamnb, "imap", "watch").replace("$", "$$")})
    units = []
    for service in [name for name in commands if getattr(choices, name)] or commands:
        command = commands[service]
        written, runtime = _written_folders(command, spam_filter), os.path.dirname(_SERVE_SOCKET)
        folder_lines = ["RuntimeDirectory=spamnb"] * (runtime in written)
        folder_lines.append(f"ReadWritePaths={words(*sorted(written - {runtime}))}")
        is_privileged = "--port" in command and (choices.port or 0) < _FIRST_UNPRIVILEGED_PORT
        values = {
            "service": service,
            "unit_user": choices.user or "spamnb",
            "unit_command": words(*command).replace("$", "$$"),
            "unit_folders": "\n".join(folder_lines),
            "unit_capabilities": "CAP_NET_BIND_SERVICE" * is_privileged,
        }
        units.append(_filled("systemd", values))
    return "\n".join(units)


def _written_folders(command: list[str], spam_filter: SpamFilter) -> set[str]:
    """A unit fails to start for want of one of these, unless it begins with a minus sign."""
    written = {("" if spam_filter.location.path else "-") + _store_folder(spam_filter)}
    if log := _named_log_folder():
        written.add(f"-{log}")
    if "--socket" in command:
        written.add(os.path.dirname(command[command.index("--socket") + 1]))
    return written


def _store_folder(spam_filter: SpamFilter) -> str:
    """With PostgreSQL, this holds only the queue and the log."""
    return os.path.dirname(queue.folder_of(spam_filter.location))


def _named_log_folder() -> str | None:
    return os.path.abspath(folder) if (folder := os.environ.get("SPAMNB_LOG")) else None


def _junk_path(choices: Choices) -> str:
    """Return where a delivery agent files spam, with ``~/`` for the home folder and a final slash for a Maildir."""
    path = re.sub(r"^\$(?:HOME|\{HOME\})/", "~/", choices.junk or _MAILDIR_JUNK)
    is_maildir = os.path.isdir(os.path.join(os.path.expanduser("~"), os.path.expanduser(path), "new"))
    path = path if path.startswith("~/") else os.path.expanduser(path)
    return os.path.join(path, "") if is_maildir else path


def _junk_values(path: str) -> dict[str, str]:
    home, rest = ('"$HOME"', path[1:]) if path.startswith("~/") else ("", path)
    return {"procmail_junk": home + _quoted(rest, "$`"), "maildrop_junk": home + _maildrop_literal(rest)}


def _dovecot_values(choices: Choices) -> dict[str, str]:
    junk = choices.junk or "Junk"
    known = [name for role in (folders.JUNK, folders.TRASH) for name in folders.names_by_role()[role]]
    literal = (re.sub(r"[*?\\]", r"\\\g<0>", name) for name in (junk, *choices.trash))
    not_ham = [f"{name}{below}" for name in literal for below in ("", ".*", "/*")]
    return {
        "dovecot_user": shlex.quote(choices.user or ""),
        "dovecot_for": ' --for "$USER"' * choices.per_user,
        "dovecot_name_user": r"""printf '%s\n' "$USER"; """ * choices.per_user,
        "dovecot_suffix": ".user" * choices.per_user,
        "dovecot_junk": shlex.quote(junk),
        "sieve_junk": _quoted(junk),
        "sieve_not_ham": ", ".join(map(_quoted, not_ham)),
        "sieve_junk_and_trash": ", ".join(map(_quoted, known)),
    }


def _quoted(text: str, also_escaped: str = "") -> str:
    return '"' + re.sub(rf'[\\"{also_escaped}]', r"\\\g<0>", text) + '"'


def _maildrop_literal(text: str) -> str:
    """In double quotes, maildrop would keep the backslash that protects a dollar sign."""
    return "'" + re.sub(r"[\\']", r"\\\g<0>", text) + "'"


def _program(name: str) -> str:
    """The script of this install, and not another's that happens to be on the PATH."""
    beside_us = os.path.dirname(os.path.realpath(sys.argv[0]))
    found = shutil.which(name, path=os.pathsep.join([beside_us, sysconfig.get_path("scripts")]))
    if found is None:
        raise InputError(f"cannot find this install's {name}; install spamnb with pip")
    return found
