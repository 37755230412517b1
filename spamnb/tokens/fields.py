"""Tokens for a message's header fields."""

import re
from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from spamnb.message import headers
from spamnb.message.canonical import Message
from spamnb.text import disguises, domains, words
from spamnb.tokens import origins

DELIVERED = "delivered:"
"""Starts the tokens that say where a message was delivered."""

_WITH_HOSTS = {"from", "to", "cc", "reply-to", "sender", "return-path", "received"}
_NAME_SAYS_ALL = re.compile(
    # New in every message.
    r"date|time|signature|^arc-|message-state|encrypted|smtp-source|^x-gm-gg"
    # Read elsewhere.
    r"|^subject$|^content-(?:type|transfer)|received-spf|authentication-results"
    # These repeat List-Id, and would let one fact outvote the whole text.
    r"|^list-(?!id|unsubscribe$)|^x-beenthere|^x-mailman|^errors-to"
)
# The names of fields in which another filter gives its verdict. ``learning.stamps`` finds those that this misses.
_OF_A_FILTER = re.compile(
    r"spam|junk|bulk|filter|phish|virus|malware|verdict|score|quarantine|barracuda|proofpoint|^x-.*(?:disposition|-scl$)"
)
_TAG = re.compile(r".{0,59}[a-z0-9]")
_FIELD_WORD = re.compile(r"[a-z0-9$\w][a-z0-9$.+\w-]{0,39}+")  # \w alone is looked up more slowly
_DATE = re.compile(r"(?<!\S)(?:[a-z]{3},? )?\d\d? [a-z]{3} \d{2,4} \d\d?:\d\d.{0,20}")
_RECEIVED_BY = re.compile(rb"by (?<!\wby )((?:[\w-]{1,63}\.){1,8}(?!local)[a-z]{2,24})(?![\w.-])")
_RECIPIENT_HOST = re.compile(rb"@((?:[\w-]{1,63}\.){1,8}[a-z]{2,24})")
_WORDS_PER_FIELD = 40
_WORDS_PER_HOP = 10  # these name the client and the server, and the rest are mostly ciphers and queue numbers
_LONGEST_WHOLE_NAME = 50  # with a longer one, a token may have to be cut
_FIELDS_PER_FAMILY = 2  # a platform writes dozens of fields such as X-MS-..., and they are all one fact


def field_tokens(message: Message) -> list[str]:
    """Return storable tokens for the fields' names and words, and for where the message was delivered."""
    tokens: list[str] = []
    families: defaultdict[str, set[str]] = defaultdict(set)
    for name, value in message.fields:
        if _is_of_a_filter(name):
            continue
        if name.startswith("x-"):
            family = families[name[2:].partition("-")[0]]
            if len(family) == _FIELDS_PER_FAMILY and name not in family:
                continue
            family.add(name)
        tokens += _tokens_of(
            name, value[: _WORDS_PER_FIELD * 20] if _has_telling_value(name) else b"", message.root.charset
        )
    others = list(_delivery_tokens(message))
    if identifier := message.header("message-id"):
        others.append("shape:" + words.shape(identifier.partition("@")[0]))
    return [*tokens, *words.storable(others)]


def name_in(token: str) -> str | None:
    """Return the name of the field that a token comes from, if it is one of a field's words or its name.

    >>> [name_in(token) for token in ("x-mailer:mutt", "header:x-mailer", "url:example.org", "mutt")]
    ['x-mailer', 'x-mailer', None, None]
    """
    tag, _, rest = token.partition(":")
    if tag in ("header", "field"):
        return rest.partition(":")[0]
    return tag if tag not in origins.RESERVED_TAGS and origins.origin_of(token) == origins.FIELDS else None


def subject_tokens(subject: str) -> list[str]:
    cased = words.split(subject)
    lower = [word.lower() for word in cased]
    return words.tagged("subject", [*cased, *lower, *words.pairs(lower)])


@lru_cache(maxsize=2048)
def _is_of_a_filter(name: str) -> bool:
    return _OF_A_FILTER.search(name) is not None


@lru_cache(maxsize=2048)
def _has_telling_value(name: str) -> bool:
    return not _NAME_SAYS_ALL.search(name)


@lru_cache(maxsize=1024)
def _tokens_of(name: str, raw: bytes, charset: str) -> tuple[str, ...]:
    value = disguises.undisguised(headers.decode_value(raw, charset)).lower()
    if name.endswith("received"):
        value = value.rpartition(";")[0] or _DATE.sub("", value)
    found = _FIELD_WORD.findall(value)[: _WORDS_PER_HOP if name == "received" else _WORDS_PER_FIELD]
    if name in _WITH_HOSTS:  # one level wider: an address's network, a host's parent domain
        found += [w.rpartition(".")[0] if w[-1].isdigit() else w.partition(".")[2] for w in found if "." in w]
    tokens = ["header:" + name, *words.tagged(_tag_of(name), found)]
    return tuple(tokens if len(name) <= _LONGEST_WHOLE_NAME else words.storable(tokens))  # such words are printable


@lru_cache(maxsize=2048)
def _tag_of(name: str) -> str:
    return f"field:{name}" if name in origins.RESERVED_TAGS or not _TAG.fullmatch(name) else name


def _delivery_tokens(message: Message) -> Iterator[str]:
    for name, value in message.fields:
        if name == "received" and (host := _RECEIVED_BY.search(value[:1000].lower())):
            yield f"{DELIVERED}by {domains.registered(host[1].decode())}"
            break
    if host := _RECIPIENT_HOST.search(headers.first(message.fields, "delivered-to")[:300].lower()):
        yield f"{DELIVERED}to {domains.registered(host[1].decode())}"
