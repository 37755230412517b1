"""What the recipes for procmail and maildrop need, quoted for each."""

import os
import re

from spamnb.errors import InputError
from spamnb.frontends.setup.choices import Choices
from spamnb.frontends.setup.templates import quoted

_MAILDIR_JUNK = "~/Maildir/.Junk/"


def values(hook: str, choices: Choices) -> dict[str, str]:
    """Raises InputError if the Junk folder starts with a variable or a user that cannot be filled in."""
    if re.match(r"\$|~[^/]", path := junk_path(choices)):
        raise InputError(f"--junk {choices.junk} would be taken letter for letter; start it with / or ~/")
    home, rest = ('"$HOME"', path[1:]) if path.startswith("~/") else ("", path)
    return {
        "procmail_junk": home + quoted(rest, "$`"),
        "maildrop_junk": home + _maildrop_literal(rest),
        "maildrop_hook": _maildrop_literal(hook),
    }


def junk_path(choices: Choices) -> str:
    """Return where a delivery agent files spam, with ``~/`` for the home folder and a final slash for a Maildir."""
    path = re.sub(r"^\$(?:HOME|\{HOME\})/", "~/", choices.junk or _MAILDIR_JUNK)
    is_maildir = os.path.isdir(os.path.join(os.path.expanduser("~"), os.path.expanduser(path), "new"))
    path = path if path.startswith("~/") else os.path.expanduser(path)
    return os.path.join(path, "") if is_maildir else path


def _maildrop_literal(text: str) -> str:
    """In double quotes, maildrop would keep the backslash that protects a dollar sign."""
    return "'" + re.sub(r"[\\']", r"\\\g<0>", text) + "'"
