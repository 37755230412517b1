"""The two labels that mail is learned under, the third verdict, and the header field that carries one."""

from spamnb.errors import InputError

HAM, SPAM, UNSURE = "ham", "spam", "unsure"
LABELS = (HAM, SPAM)
VERDICT_HEADER = "X-Spamnb"


def checked(label: str | None) -> str:
    """Return ``label``, or raise InputError if it is neither ham nor spam."""
    if label is None or label not in LABELS:
        raise InputError(f'a label must be "spam" or "ham", not {label!r:.40}')
    return label
