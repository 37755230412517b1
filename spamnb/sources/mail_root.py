"""Finding the accounts in a mail server's folder, such as /var/vmail."""

import os
from collections.abc import Iterator
from typing import NamedTuple

from spamnb.labels import HAM
from spamnb.sources import trees


class Home(NamedTuple):
    user: str
    path: str
    label: str | None
    """Ham for a Maildir that has nothing but its inbox, which would get no label by itself."""


def homes(root: str) -> Iterator[Home | str]:
    """Yield the accounts in ``ROOT/USER`` and ``ROOT/DOMAIN/USER``, and the path of any folder that is neither."""
    for name, path in _subfolders(root):
        if (home := _home(name, path)) or "." not in name:
            yield home or path
        else:
            yield from (_home(f"{user}@{name}", inner) or inner for user, inner in _subfolders(path))


def _subfolders(path: str) -> list[tuple[str, str]]:
    with os.scandir(path) as entries:
        return sorted((each.name, each.path) for each in entries if each.is_dir() and not each.name.startswith("."))


def _home(user: str, path: str) -> Home | None:
    for place in (os.path.join(path, "Maildir"), path):
        if trees.maildir_folders(place):
            has_folders = any(os.path.isdir(os.path.join(place, name, "cur")) for name in os.listdir(place))
            return Home(user, place, None if has_folders else HAM)
    mail = os.path.join(path, "mail")
    if trees.maildir_folders(mail) and "." in user and "@" not in user:  # a domain, with an account called mail
        return None
    return Home(user, mail, None) if os.path.isdir(mail) else None
