"""Tokens for whether a message is from whom it claims.

Bills, newsletters and phishing go out through the same platforms, in the same templates. What differs is whether
their domains agree with one another, and whether the receiving server could verify them.
"""

import re
from collections.abc import Iterator

from spamnb.message import limits
from spamnb.message.canonical import Message
from spamnb.tokens import links, words

_HOST = re.compile(r"[\w.-]{1,253}")
_SIGNING_DOMAIN = re.compile(r"(?:^|;)\s*d\s*=\s*([\w.-]+)")
_RESULT = re.compile(r"\b(spf|dkim|dmarc|arc|compauth|iprev)\s*=\s*([a-z]+)")
_NAME_WORD = re.compile(r"[a-z0-9]{3,}")
_COMPARED_WITH_FROM = ("return-path", "reply-to", "sender", "message-id", "to", "list-unsubscribe")


def sender_tokens(message: Message, link_domains: set[str]) -> Iterator[str]:
    # The topmost of each name. The first Authentication-Results is the receiving server's; others may be forged.
    top = dict(reversed(message.fields))

    def value(name: str) -> str:
        return top[name][: limits.FIELD_BYTES].decode("latin-1").lower() if name in top else ""

    for method, result in _RESULT.findall(value("authentication-results")):
        yield f"auth:{method}={result}"
    if spf := value("received-spf").partition(" ")[0]:
        yield f"auth:spf={spf}"

    mailbox, home = _address(value("from"))
    if not home:
        return
    for name in _COMPARED_WITH_FROM:
        other_mailbox, other = _address(value(name))
        if other:
            agreement = "differs" if other != home else "same-address" if other_mailbox == mailbox else "agrees"
            yield f"from-domain:{name}-{agreement}"
    if "dkim-signature" in top:
        signatures = b";".join(raw for name, raw in message.fields if name == "dkim-signature").decode("latin-1")
        signers = map(links.domain, _SIGNING_DOMAIN.findall(signatures.lower()))
        yield f"from-domain:dkim-{'agrees' if home in signers else 'differs'}"
    if link_domains:
        share = "agree" if link_domains == {home} else "partly-agree" if home in link_domains else "differ"
        yield f"from-domain:links-{share}"
    yield f"from-domain:{_display_name_agreement(words.undisguised(message.header('from')).lower(), home)}"


def _display_name_agreement(author: str, home: str) -> str:
    name = author.rpartition("<")[0].strip('" ')
    if not name:
        return "no-name"
    if named := links.domain_named_in(name):
        return "name-agrees" if named == home else "name-is-another-domain"
    return "name-agrees" if any(word in home for word in _NAME_WORD.findall(name)) else "name-differs"


def _address(value: str) -> tuple[str, str]:
    """The mailbox and domain of the real address, which is the last: a display name may hold a false one."""
    before, at, after = value.rpartition("@")
    host = _HOST.match(after) if at else None
    return (before.rpartition("<")[2].rpartition(" ")[2], links.domain(host[0])) if host else ("", "")
