"""What an administrator has said about the site. It is kept as one JSON value in the shared settings."""

import json
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from spamnb import names
from spamnb.errors import InputError, printable
from spamnb.store.state import DamagedSettingsError

_LONGEST_PART = 320  # of a name, before or after its @


class Site(NamedTuple):
    default_domain: str = ""
    delimiter: str = "+"
    """Any of these characters ends the part of a mailbox's name that counts."""
    aliases: Mapping[str, str] = {}
    servers: Sequence[str] = ()
    """The names under which the site's own servers write Authentication-Results."""
    log_days: float = 30
    log_megabytes: float = 1000
    confirm_after: float | None = 86400
    """The seconds after which a correction confirms a verdict that has stood. None is never."""

    @classmethod
    def from_json(cls, text: str) -> "Site":
        """Raises DamagedSettingsError for anything that ``_asdict`` would not have given."""
        try:
            site = cls(**json.loads(text))
            texts = [site.default_domain, site.delimiter, *site.aliases, *site.aliases.values(), *site.servers]
            if (
                all(isinstance(each, str) for each in texts)
                and (site.confirm_after or 0) >= 0
                and 0 < site.log_days < 1e6
                and 0 < site.log_megabytes < 1e9
            ):
                return site
        except (ValueError, TypeError, AttributeError, RecursionError):
            pass
        raise DamagedSettingsError("site")

    def user_named(self, name: str) -> str:
        """Return the one name of whoever a front end calls ``name``. Raises InputError if it is empty or too long.

        >>> site = Site("example.org", aliases={"robert@example.org": "bo@example.org"})
        >>> {site.user_named(name) for name in ("bo", "<Bo+shop@Example.org>", "robert")}
        {'bo@example.org'}
        """
        plain = self.plain(name)
        return self.aliases.get(plain, plain)

    def plain(self, name: str) -> str:
        """Like ``user_named``, without the aliases."""
        name = printable(names.folded(name).strip().removeprefix("<").removesuffix(">"))
        mailbox, _, domain = name.rpartition("@") if "@" in name else (name, "", self.default_domain)
        for mark in self.delimiter:
            mailbox = mailbox[:1] + mailbox[1:].partition(mark)[0]
        # Only what is kept counts: a sender chooses the extension, and a name that we return must be taken again.
        if max(len(mailbox), len(domain)) > _LONGEST_PART:
            raise InputError(f"a user's name and its domain may each have at most {_LONGEST_PART} characters")
        plain = f"{mailbox}@{domain.rstrip('.')}" if domain else mailbox
        if not (name and plain.strip("<>@ ")):
            raise InputError("a user's name cannot be empty, nor just an @ or angle brackets")
        return plain


def checked_name(user: str | None) -> str | None:
    """Return a user's name as it is. Raises InputError unless every site would take it, whatever its delimiter."""
    if user is not None:
        Site(delimiter="").plain(user)
    return user
