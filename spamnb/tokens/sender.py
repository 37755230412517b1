"""Tokens for whether a message is from whom it claims.

Bills, newsletters and phishing go out through the same platforms, in the same templates. What differs is whether
their domains agree with one another, and whether the receiving server could verify them.
"""

import re
from collections.abc import Iterator

from spamnb.message import addresses, authentication, headers, limits
from spamnb.message.canonical import Message
from spamnb.text import disguises, domains, words

_SIGNING_DOMAIN = re.compile(r";\s*+d\s*=\s*([\w.-]+)")
_METHODS = {"spf", "dkim", "dmarc", "arc", "compauth", "iprev"}
_LINK = re.compile(r"(?:https?://|www\.)\S+")
_NAME_WORD = re.compile(r"[a-z0-9]{3,}")
_COMPARED_WITH_FROM = ("return-path", "reply-to", "sender", "message-id", "to", "list-unsubscribe")


def sender_tokens(message: Message, link_domains: set[str], text: str) -> Iterator[str]:
    """Yield what the receiving server verified, and how From compares with the rest of the message."""
    top = dict(reversed(message.fields))
    mailbox, host = _address(top.get("from", b""))
    home = domains.registered(host)
    yield from _route_tokens(message, home)
    if not home:
        return
    yield from _address_tokens(mailbox, host, home)
    # A firm's mail names the firm, and a phisher's names another.
    mentions = _mentions(home.partition(".")[0].replace("-", "") or home, text[:20_000])
    yield f"origin:named-in-text-{min(mentions, 2)}"
    if link_domains:
        share = "agree" if link_domains == {home} else "partly-agree" if home in link_domains else "differ"
        yield f"from-domain:links-{share}"
    for name in _COMPARED_WITH_FROM:
        other_mailbox, other_host = _address(top.get(name, b""))
        if other := domains.registered(other_host):
            agreement = "differs" if other != home else "same-address" if other_mailbox == mailbox else "agrees"
            yield f"from-domain:{name}-{agreement}"
    if "dkim-signature" in top:
        signatures = b"".join([b";" + raw for name, raw in message.fields if name == "dkim-signature"])
        signers = map(domains.registered, _SIGNING_DOMAIN.findall(signatures.decode("latin-1").lower()))
        yield f"from-domain:dkim-{'agrees' if home in signers else 'differs'}"
    yield f"from-domain:{_display_name_agreement(disguises.undisguised(message.header('from')).lower(), home)}"


def _mentions(name: str, text: str) -> int:
    """Outside links, and however it is spaced or punctuated."""

    def count(within: str) -> int:
        return within.encode("utf-8", "replace").translate(None, b" \t\r\n.&'-").count(name.encode("utf-8", "replace"))

    return count(text) and count(_LINK.sub("", text))


def _route_tokens(message: Message, home: str) -> Iterator[str]:
    ours = list(authentication.receivers_fields(message.fields, domains.registered))
    results = authentication.believed_results(ours, domains.registered)
    for result in results:
        if result.method in _METHODS:
            yield f"auth:{result.method}={result.outcome}"
        if result.method in ("spf", "dkim") and (result.domain or result.outcome != "pass"):  # some name no domain
            alignment = "aligned" if domains.registered(result.domain) == home else "unaligned"
            yield f"origin:{result.method}={result.outcome}-{alignment}"
    has_spf = any(result.method == "spf" for result in results)
    if not has_spf and (spf := _text(headers.first(ours, "received-spf")).partition(" ")[0]):
        yield f"auth:spf={spf}"
    if client := authentication.entry(ours, domains.registered):
        if client.host is not None:
            yield f"origin:client-of-{domains.registered(client.host) or 'no-name'}"
            yield f"origin:client-{'named' if client.host else 'nameless'}"
            yield f"origin:greeting-{'agrees' if client.greeting == client.host else 'differs'}"
        yield f"origin:client-{'agrees' if domains.registered(client.host or client.greeting) == home else 'differs'}"


def _address_tokens(mailbox: str, host: str, home: str) -> Iterator[str]:
    """Throwaway addresses are made by the thousand, and look it. These say so of one that was never seen."""
    name, _, suffix = home.partition(".")
    yield from (f"origin:suffix-{suffix}", f"origin:subdomains-{min(host.count('.') - home.count('.'), 2)}")
    yield from (f"origin:domain-shape-{words.shape(name)}", f"origin:domain-length-{len(name) // 4 * 4}")
    yield f"origin:mailbox-shape-{words.shape(mailbox)[:6]}"
    yield f"origin:mailbox-length-{1 << len(mailbox).bit_length()}"


def _text(value: bytes) -> str:
    return value[: limits.FIELD_BYTES].decode("latin-1").lower()


def _display_name_agreement(author: str, home: str) -> str:
    name = author.rpartition("<")[0].strip('" ')
    if not name:
        return "no-name"
    if named := domains.named_in(name):
        return "name-agrees" if named == home else "name-is-another-domain"
    return "name-agrees" if any(word in home for word in _NAME_WORD.findall(name)) else "name-differs"


def _address(value: bytes) -> tuple[str, str]:
    """The mailbox and host of a field's last address, since a name may hold a false one before it."""
    found = addresses.parse(value) if value else None
    return found[-1] if found else ("", "")
