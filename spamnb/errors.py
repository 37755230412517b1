"""The errors that spamnb raises on purpose. Each message is one line, fit to show to a user."""

import re
from importlib import import_module


class SpamnbError(Exception):
    """Something that the user can put right. The message names the cause."""


class InputError(SpamnbError, ValueError):
    """A file, row, label or argument that cannot be used."""


class StoreError(SpamnbError):
    """The store is missing, damaged, locked, full or out of reach."""


class EmptyStoreError(StoreError):
    """The database is there, but nothing has made a store in it yet."""


def require_extra(module: str, extra: str, purpose: str) -> None:
    """Say how to install an optional dependency if it is missing."""
    try:
        import_module(module)
    except ImportError as error:
        raise SpamnbError(
            f"{purpose} needs the {extra} extra: in spamnb's source folder, run pip install '.[{extra}]'"
        ) from error


def describe(error: BaseException) -> str:
    """The cause of any failure, on one line."""
    if isinstance(error, SpamnbError):
        text = str(error)
    elif isinstance(error, OSError) and error.strerror:
        text = f"{error.filename}: {error.strerror}" if error.filename else error.strerror
    else:
        text = f"{type(error).__name__}: {error}"
    return printable(" ".join(text.split()))


def where_raised(error: BaseException) -> str:
    """An error's type and place, without its text, which could quote mail."""
    from traceback import extract_tb

    frames = extract_tb(error.__traceback__)
    place = f" in {frames[-1].name}, line {frames[-1].lineno}" if frames else ""
    return type(error).__name__ + place


# Spaces, emoji that are newer than this Python, and the joiners that Persian, Indic scripts and emoji need.
_HARMLESS = (
    "([\xa0\u2002-\u2009\u202f\u3000\U0001f000-\U0001faff]"
    "|(?<=[\u0600-\u0dff\u2600-\u27bf\ufe0f\U0001f000-\U0001faff])[\u200c\u200d]"
    "|(?<=\U0001f3f4)[\U000e0061-\U000e007a]{5}\U000e007f)"
)


def printable(text: str) -> str:
    """Spell out control characters, so that text from mail cannot drive a terminal or forge a line of a log."""
    if text.isprintable():
        return text
    pieces = re.split(_HARMLESS, text)
    pieces[::2] = map(spelled_out, pieces[::2])
    return "".join(pieces)


def spelled_out(text: str) -> str:
    """Return text with an escape for each character that Python does not call printable."""
    return "".join(each if each.isprintable() else ascii(each)[1:-1] for each in text)


def as_typed(text: str) -> str:
    """Read as UTF-8 the bytes of an argument or a file name that an ASCII locale could not."""
    try:
        return text.encode("utf-8", "surrogateescape").decode("utf-8", "surrogateescape")
    except UnicodeError:
        return text
