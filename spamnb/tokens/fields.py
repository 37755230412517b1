"""Tokens for a message's header fields."""

import re
from collections.abc import Iterator
from functools import lru_cache

from spamnb.message import headers
from spamnb.message.canonical import Message
from spamnb.tokens import domains, origins, words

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
_TAG = re.compile(r".{0,59}[a-z0-9]")
_FIELD_WORD = re.compile(r"[\w$][\w$.+-]{0,39}")
_DATE = re.compile(r"(?<!\S)(?:[a-z]{3},? )?\d\d? [a-z]{3} \d{2,4} \d\d?:\d\d.{0,20}")
_RECEIVED_BY = re.compile(rb"\bby ((?:[\w-]{1,63}\.){1,8}(?!local)[a-z]{2,24})(?![\w.-])")
_RECIPIENT_HOST = re.compile(rb"@((?:[\w-]{1,63}\.){1,8}[a-z]{2,24})")
_WORDS_PER_FIELD = 40


def field_tokens(message: Message) -> list[str]:
    tokens = list(_name_tokens(tuple([name for name, _ in message.fields])))
    for name, value in message.fields:
        if _has_telling_value(name):
            tokens += _value_tokens(name, value[: _WORDS_PER_FIELD * 20], message.root.charset)
    if identifier := message.header("message-id"):
        tokens.append("shape:" + words.shape(identifier.partition("@")[0]))
    return [*tokens, *_delivery_tokens(message)]


def subject_tokens(subject: str) -> list[str]:
    cased = words.split(subject)
    lower = [word.lower() for word in cased]
    return words.tagged("subject", [*cased, *lower, *words.pairs(lower)])


@lru_cache(maxsize=256)
def _name_tokens(names: tuple[str, ...]) -> tuple[str, ...]:
    """Which fields there are, and in what order, is the fingerprint of the program that sent the message."""
    return tuple(words.tagged("header", [*names, *words.pairs(names)]))


@lru_cache(maxsize=2048)
def _has_telling_value(name: str) -> bool:
    return not _NAME_SAYS_ALL.search(name)


@lru_cache(maxsize=4096)
def _value_tokens(name: str, raw: bytes, charset: str) -> tuple[str, ...]:
    value = words.undisguised(headers.decode_value(raw, charset)).lower()
    if name.endswith("received"):
        value = value.rpartition(";")[0] or _DATE.sub("", value)
    found = _FIELD_WORD.findall(value)[:_WORDS_PER_FIELD]
    if name in _WITH_HOSTS:  # one level wider: an address's network, a host's parent domain
        found += [w.rpartition(".")[0] if w[-1].isdigit() else w.partition(".")[2] for w in found if "." in w]
    return tuple(
        words.tagged(f"field:{name}" if name in origins.RESERVED_TAGS or not _TAG.fullmatch(name) else name, found)
    )


def _delivery_tokens(message: Message) -> Iterator[str]:
    for name, value in message.fields:
        if name == "received" and (host := _RECEIVED_BY.search(value[:1000].lower())):
            yield f"{DELIVERED}by {domains.registered(host[1].decode())}"
            break
    if host := _RECIPIENT_HOST.search(headers.first(message.fields, "delivered-to")[:300].lower()):
        yield f"{DELIVERED}to {domains.registered(host[1].decode())}"
