"""Senders that a user allows, blocks or writes to, and when a message is believed to be from one."""

import re
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress

from spamnb import names
from spamnb.errors import InputError, as_typed
from spamnb.labels import HAM, SPAM
from spamnb.message import addresses, authentication
from spamnb.message.authentication import Result
from spamnb.message.canonical import Message
from spamnb.store.site import Site
from spamnb.text import domains

ALLOW, BLOCK, SENT, OWN = KINDS = "allow", "block", "sent", "own"
"""The kinds of entry: set by hand, written to, and written from."""
RULES = {ALLOW: "allowed-sender", BLOCK: "blocked-sender", SENT: "known-correspondent"}
VERDICT_OF_RULE = {RULES[ALLOW]: HAM, RULES[BLOCK]: SPAM, RULES[SENT]: HAM}

_ENTRY = r"(?:[^\s@<>,;*]+@)?[\w-]+(?:\.[\w-]+)*"
_MOST_ADDRESSES = 100
_MOST_LABELS = 10

Entries = Callable[[Sequence[str]], Iterable[tuple[bool, str, str]]]
"""Looks entries up. For each that there is, it gives whether it is the user's own, the entry and its kind."""


def entry_for(text: str) -> str:
    """Return an address or a domain as it is stored. Raises InputError for anything else.

    >>> [entry_for(text) for text in ("Ann <Ann@Example.org>", "@example.org", "*.münchen.example")]
    ['ann@example.org', 'example.org', 'xn--mnchen-3ya.example']
    """
    inner = re.fullmatch(r"(?s)[^<]*<(.*)>\s*", text)
    plain = _plain(inner[1] if inner else text)
    if top_level := re.fullmatch(r"\*?\.([\w-]{1,63})", plain):
        return f"*.{top_level[1]}"
    entry = re.sub(r"^(?:mailto:|\*?[@.])", "", plain)
    if not (entry.isprintable() and len(entry) <= 320 and re.fullmatch(_ENTRY, entry) and re.search("[@.]", entry)):
        raise InputError(f"{text!r:.80} is neither an address nor a domain, such as ann@example.org or example.org")
    return entry


def _plain(address: str) -> str:
    mailbox, at, domain = as_typed(address).strip().rstrip(".").rpartition("@")
    return names.folded(mailbox) + at + ".".join(map(_ascii, domain.lower().split(".")))


def _ascii(label: str) -> str:
    if not label.isascii():
        import idna  # Python's own codec would turn ß into ss, which is somebody else's domain

        with suppress(UnicodeError):
            return idna.encode(label, uts46=True).decode()
    return label


def addresses_in(message: Message, *fields: str) -> list[str]:
    """Return the addresses in these fields, as entries are stored."""
    found = []
    for address in (each for name, value in message.fields if name in fields for each in addresses.parse(value)):
        with suppress(InputError):
            found.append(entry_for(str(address)))
    return found[:_MOST_ADDRESSES]


def entries_for(address: str) -> list[str]:
    """Return the entries that would take in an address, the most specific first."""
    labels = address.rpartition("@")[2].split(".")[-_MOST_LABELS:]
    return [address, *(".".join(labels[at:]) for at in range(len(labels))), f"*.{labels[-1]}"]


def rule_for(message: Message, entries: Entries, site: Site, user: str | None) -> str | None:
    """Return the rule that decides the verdict on a user's message, if one does."""
    authors = addresses_in(message, "from")
    if not authors:
        return None
    domain = authors[0].rpartition("@")[2]
    candidates = entries_for(authors[0])
    author = site.user_named(authors[0])
    found = list(entries([*candidates, author]))
    deciding = sorted(
        (candidates.index(entry), not is_personal, KINDS.index(kind))
        for is_personal, entry, kind in found
        if kind != OWN and entry in candidates
    )
    if not deciding:
        return _list_rule(message, domain, entries, site)
    results, doubtful = authentication.results_by(site.servers, message.fields, domains.registered)
    if not _passes(doubtful, domain):  # forwarded mail has a pass beside its failure
        results += [result for result in doubtful if result.outcome in authentication.FAILURES]
    has_passed = len(authors) == 1 and _passes(results, domain)
    is_allowed_by_name = any((entry, kind) == (authors[0], ALLOW) for _, entry, kind in found)
    # Mail that seems to come from its own recipient is the commonest forgery of all.
    needs_pass = (
        len(authors) > 1
        or any(kind == OWN for _, _, kind in found)
        or author in (user, *map(site.user_named, _recipients(message, is_allowed_by_name)))
        or any(
            result.method in ("spf", "dkim", "dmarc") and result.outcome in authentication.FAILURES
            for result in results
        )
    )
    for kind in (KINDS[at] for _, _, at in deciding):
        if kind == BLOCK or has_passed or (kind == ALLOW and not needs_pass):
            return RULES[kind]
    return _list_rule(message, domain, entries, site)


def _list_rule(message: Message, authors_domain: str, entries: Entries, site: Site) -> str | None:
    """A post is allowed with its list's address, if the list's domain is verified to have sent it."""
    posted_to = site.servers and re.search(r"(?i)<mailto:([^?>]+)", message.header("list-post"))
    address = _plain(posted_to[1]) if posted_to else ""
    if not address or ALLOW not in (kind for _, _, kind in entries([address])):
        return None
    name, at, domain = address.rpartition("@")
    results, _ = authentication.results_by(site.servers, message.fields, domains.registered)
    if not (at and _passes([result for result in results if result.method != "dmarc"], domain)):
        return None
    # Otherwise anyone with an address at a large provider could claim to be a list that is named after your friend.
    is_from_list = any(name in each.partition("@")[0] for each in addresses_in(message, "return-path")[:1])
    return RULES[ALLOW] if is_from_list or domains.registered(authors_domain) != domains.registered(domain) else None


def _recipients(message: Message, is_allowed_by_name: bool) -> list[str]:
    """A newsletter is often addressed to its own author, so To does not count against an allowed address."""
    delivered_to = addresses_in(message, "delivered-to", "x-original-to")
    return delivered_to if is_allowed_by_name else [*delivered_to, *addresses_in(message, "to")]


def _passes(results: list[Result], domain: str) -> bool:
    if any((result.method, result.outcome) == ("dmarc", "fail") for result in results):
        return False
    return any(
        result.outcome == "pass"
        and domains.registered(result.domain or domain * (result.method == "dmarc")) == domains.registered(domain)
        for result in results
        if result.method in ("spf", "dkim", "dmarc")
    )
