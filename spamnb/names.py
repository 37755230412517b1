"""Finding the attribute, column, model, folder or command that a user means."""

import unicodedata
from collections.abc import Collection
from difflib import get_close_matches

from spamnb.errors import InputError, as_typed

_MOST_LISTED = 25


def folded(name: str) -> str:
    """Return a name without its letter case or its Unicode normal form."""
    return unicodedata.normalize("NFC", as_typed(name)).casefold()


def find(wanted: str, names: Collection[str]) -> str | None:
    """Letter case counts only where it tells two names apart."""
    if wanted in names:
        return wanted
    alike = [name for name in names if folded(name) == folded(wanted)]
    return alike[0] if len(alike) == 1 else None


def nearest(wanted: str, names: Collection[str]) -> str | None:
    by_form = {folded(name): name for name in names}
    return next((by_form[name] for name in get_close_matches(folded(wanted), by_form, 1)), None)


def require(wanted: str, names: Collection[str], kind: str) -> str:
    found = find(wanted, names)
    if found is None:
        raise not_found(wanted, names, kind)
    return found


def not_found(wanted: str, names: Collection[str], kind: str) -> InputError:
    near = nearest(wanted, names)
    hint = f"did you mean {near!r}?" if near else f"choose from: {listed(names)}" if names else "there are none yet"
    return InputError(f"there is no {kind} {wanted!r}; {hint}")


def listed(names: Collection[str]) -> str:
    return ", ".join(list(names)[:_MOST_LISTED]) + ", ..." * (len(names) > _MOST_LISTED)
