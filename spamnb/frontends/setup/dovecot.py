"""What Dovecot's recipe needs, quoted for the shell and for Sieve."""

import re
import shlex

from spamnb.frontends.setup.choices import Choices
from spamnb.frontends.setup.templates import quoted
from spamnb.sources import folders


def values(choices: Choices) -> dict[str, str]:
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
        "sieve_junk": quoted(junk),
        "sieve_not_ham": ", ".join(map(quoted, not_ham)),
        "sieve_junk_and_trash": ", ".join(map(quoted, known)),
    }
