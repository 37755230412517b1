"""Who owns a host name, by the Public Suffix List."""

import os
import re
from functools import cache, lru_cache
from importlib.util import find_spec

_HOST_IN_TEXT = re.compile(r"(?<![\w.-])(?:[a-z0-9-]{1,63}\.){1,8}[a-z]{2,24}(?![\w-])")
_MAILBOX = re.compile(r"(?<![\w.+/-])[\w.+-]++@")  # after a slash it is a link's user name, which poses as a host
_INITIAL_AND_SURNAME = re.compile(r"(?:[a-z]\.)+[a-z]{4,}")  # many surnames are top-level domains too
_RESERVED_SUFFIXES = ("example", "invalid", "test")  # RFC 2606's, which the list leaves out
_DEEPEST_RULE = 7  # labels


@cache
def _rules() -> frozenset[bytes]:
    """The lines of the list that the publicsuffixlist package carries. Its own loader would double the hook's time."""
    package = find_spec("publicsuffixlist")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("No module named 'publicsuffixlist'; install spamnb again")
    with open(os.path.join(os.path.dirname(package.origin), "public_suffix_list.dat"), "rb") as file:
        return frozenset(file.read().splitlines())


def is_address(host: str) -> bool:
    """Return whether a host is an IP address."""
    return host.startswith("[") or host.replace(".", "").isdigit()


@lru_cache(maxsize=4096)
def registered(host: str) -> str:
    """Return the part of a host name, in lower case, that one owner registers. An IP address is its own owner.

    >>> [registered(host) for host in ("a.b.example.co.uk", "a.ann.github.io", "www.sat.gob.mx", "192.0.2.1")]
    ['example.co.uk', 'ann.github.io', 'sat.gob.mx', '192.0.2.1']
    """
    labels = host.strip(".").split(".")[-_DEEPEST_RULE - 1 :]
    if len(labels) <= 2 or is_address(host):
        return host.strip(".")
    rules, spelt = _rules(), list(map(_as_listed, labels))
    for start in range(len(labels) - 1):
        suffix = b".".join(spelt[start:])
        if b"!" + suffix in rules:
            return ".".join(labels[start:])
        if suffix in rules or b"*." + suffix.partition(b".")[2] in rules:
            return ".".join(labels[max(start - 1, 0) :])
    return ".".join(labels[-2:])


def _as_listed(label: str) -> bytes:
    try:
        text = label[4:].encode().decode("punycode") if label.startswith("xn--") and len(label) < 64 else label
        return text.encode()
    except UnicodeError:
        return b"?"


def named_in(text: str) -> str:
    """Return the first domain that ``text`` spells out, or an empty string.

    >>> named_in("J.Green's notes.docx, from first.last@Mail.Example.org")
    'example.org'
    """
    return registered(host) if (host := host_in(text)) else ""


def host_in(text: str) -> str:
    """Like ``named_in``, for the whole host name."""
    hosts = _HOST_IN_TEXT.findall(_MAILBOX.sub(" ", text.lower())) if "." in text else []
    return next(filter(_could_exist, hosts), "")


def _could_exist(host: str) -> bool:
    *_, second, top = host.split(".")
    is_listed = not _rules().isdisjoint(rule.encode() for rule in (top, f"*.{top}", f"{second}.{top}"))
    return (is_listed or top in _RESERVED_SUFFIXES) and not _INITIAL_AND_SURNAME.fullmatch(host)
