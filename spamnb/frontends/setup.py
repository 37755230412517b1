"""Configurations for mail systems. The texts are in recipes/, and this fills them in with each system's quoting."""

import os
import re
import shlex
import shutil
import sys
import sysconfig
from importlib.resources import files
from string import Template
from typing import NamedTuple

from spamnb.errors import InputError
from spamnb.filtering import queue
from spamnb.filtering.spam_filter import SpamFilter
from spamnb.sources import folders

SYSTEMS = ("procmail", "maildrop", "dovecot", "postfix", "exim")
_MAILDIR_JUNK = "$HOME/Maildir/.Junk/"


class Choices(NamedTuple):
    junk: str | None
    trash: tuple[str, ...]
    config_dir: str | None
    user: str
    sendmail: str
    socket: str


class _Recipe(Template):
    pattern = r"@\{(?P<braced>\w+)\}|(?P<named>(?!))|(?P<escaped>(?!))|(?P<invalid>(?!))"  # type: ignore[assignment]


def configuration(system: str, spam_filter: SpamFilter, choices: Choices) -> str:
    """Return a system's recipe for this install and this store. Raises InputError for what cannot be printed safely."""
    location = spam_filter.location
    if location.has_password:
        raise InputError(
            "the store's URL holds a password, which is never printed; put it in a file, and use ?passfile="
        )
    folder = os.path.abspath(choices.config_dir or f"/etc/{system}")
    hook = shlex.join([_program("spamnb-hook"), "--db", location.address])
    values = {
        "hook": hook,
        "spamnb": shlex.join([_program("spamnb"), "--db", location.address]),
        "config_dir": shlex.quote(folder),
        "queue": shlex.quote(queue.folder_of(location)),
        "user": shlex.quote(choices.user),
        "sendmail": shlex.quote(choices.sendmail),
        "socket": shlex.quote(os.path.abspath(choices.socket)),
        "exim_socket": os.path.abspath(choices.socket),
        "procmail_junk": _quoted(choices.junk, "$`") if choices.junk else f'"{_MAILDIR_JUNK}"',
        "maildrop_junk": _maildrop_literal(choices.junk) if choices.junk else f'"{_MAILDIR_JUNK}"',
        "maildrop_hook": _maildrop_literal(hook),
        **_dovecot_values(folder, choices.junk or "Junk", choices.trash),
    }
    if not all(value.isprintable() for value in values.values()):
        raise InputError("a path or name holds a line break or a control character, which no configuration can quote")
    if system == "exim" and re.search(r"[\s:$\\]", values["exim_socket"]):
        raise InputError("Exim cannot use a socket whose path holds a space, a colon, a dollar sign or a backslash")
    if system == "postfix" and re.search(r"[\s${}]", folder):
        raise InputError("Postfix cannot run a filter whose path holds a space, a brace or a dollar sign")
    recipe = files("spamnb.frontends").joinpath("recipes", f"{system}.txt").read_text("utf-8")
    return _Recipe(recipe).substitute(values)


def _dovecot_values(folder: str, junk: str, trash: tuple[str, ...]) -> dict[str, str]:
    known = [name for role in (folders.JUNK, folders.TRASH) for name in folders.names_by_role()[role]]
    literal = (re.sub(r"[*?\\]", r"\\\g<0>", name) for name in (junk, *trash))
    not_ham = [f"{name}{below}" for name in literal for below in ("", ".*", "/*")]
    return {
        "dovecot_bin": _quoted(f"{folder}/spamnb/bin"),
        "dovecot_classify": _quoted(f"file:{folder}/spamnb/classify.sieve"),
        "dovecot_spam": _quoted(f"file:{folder}/spamnb/learn-spam.sieve"),
        "dovecot_ham": _quoted(f"file:{folder}/spamnb/learn-ham.sieve"),
        "dovecot_junk": _quoted(junk),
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
