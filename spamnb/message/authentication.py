"""What the receiving server verified about a sender (RFC 8601), as far as its fields can be told from forged ones."""

import re
from collections.abc import Callable, Iterator, Sequence
from functools import lru_cache
from typing import NamedTuple

from spamnb.errors import InputError
from spamnb.message import headers, limits
from spamnb.message.headers import Field

_CLAUSE = re.compile(r'(?>[^;"]++|"(?>[^"\\]|\\.)*+"?)++')
_PAIR = re.compile(
    r'(?<![\w.-])([\w-]++(?>\s*+\.\s*+[\w-]++)?+)(?>\s*+/\s*+\d++)?+\s*+=\s*+((?>[^\s"]++|"(?>[^"\\]|\\.)*+"?)*+)'
)
_BY = re.compile(r"by (?<!\Sby )([\w.-]+)")
_CLIENT = re.compile(r"from (\S+)(?: \((?:\S+@)?([a-z][\w.-]*)(?: |\)))?")
_ADDRESS = re.compile(r"[\[(@ ](?:ipv6:)?(?:::ffff:)?(\d+(?:\.\d+){3}|[23][\da-f]{3}:[\da-f:]+)[\])]")
_PRIVATE = re.compile(r"127\.|10\.|192\.168\.|172\.(?:1[6-9]|2\d|3[01])\.")
MICROSOFT = "outlook.com"
"""Stands for the name that Microsoft's servers leave out."""
PROVIDERS = {
    "gmail": "mx.google.com",
    "outlook": MICROSOFT,
    "fastmail": "messagingengine.com",
    "yahoo": "yahoo.com",
    "icloud": "icloud.com",
}
_MICROSOFT_DOMAINS = ("office365.com", "exchangelabs.com")
_NAMES_OF_DOMAIN = {"dkim": ("header.d", "header.i"), "spf": ("smtp.mailfrom", "smtp.mail"), "dmarc": ("header.from",)}


class Result(NamedTuple):
    """One check, such as ``dkim=pass header.d=example.org``, in lower case."""

    method: str
    outcome: str
    properties: dict[str, str]

    @property
    def domain(self) -> str:
        """The domain that was checked, or an empty string."""
        found = (self.properties.get(name) for name in _NAMES_OF_DOMAIN.get(self.method, ()))
        return next(filter(None, found), "").rpartition("@")[2].strip("<>")


class Client(NamedTuple):
    """The server that handed a message to the receiving site."""

    greeting: str
    """The name that it gave, which it is free to choose."""
    host: str
    """The name that its address has, or an empty string."""


class Verification(NamedTuple):
    """One Authentication-Results field."""

    server: str
    results: list[Result]


def parse(value: bytes) -> Verification:
    """Read a field's value. Comments and quoted strings hold no results.

    >>> parse(b'mx.example/42; spf=fail (dkim=pass; really) smtp.mailfrom="a;b"@x.example;')
    Verification(server='mx.example', results=[Result(method='spf', outcome='fail', properties={'smtp.mailfrom': 'a;b@x.example'})])
    """  # noqa: E501
    clauses = _CLAUSE.findall(headers.without_comments(value[: limits.FIELD_BYTES]).decode("latin-1").lower())
    name = clauses.pop(0).split() if clauses and "=" not in clauses[0] else [MICROSOFT]
    results = []
    for clause in clauses:
        pairs = [("".join(key.split()), text.replace('"', "")) for key, text in _PAIR.findall(clause)]
        if pairs and clause.lstrip().startswith(pairs[0][0]):
            results.append(Result(*pairs[0], dict(reversed(pairs[1:]))))
    return Verification(name[0].strip('"').partition("/")[0] if name else "", results)


def receivers_fields(fields: list[Field], owner_of: Callable[[str], str]) -> Iterator[Field]:
    """Yield the fields above the first Received that the receiving site did not write.

    ``owner_of`` gives a host's registered domain. The last of them can still be the sender's, since servers write
    both above and below their own Received; ``verifications`` looks closer.
    """
    has_entered = False
    for name, value in fields:
        if name == "received":
            if has_entered:
                return
            has_entered = _is_from_outside(value, owner_of)
        yield name, value


def verifications(fields: list[Field], owner_of: Callable[[str], str]) -> list[Verification]:
    """Return the receiving site's own Authentication-Results, topmost first, with each method's first results alone."""
    found: list[Verification] = []
    sites: set[str] = set()  # that wrote the Received fields so far
    methods: set[str] = set()
    is_below_entry = False
    for name, value in receivers_fields(fields, owner_of):
        if name == "received":
            sites.update(_site(host, owner_of) for host in _BY.findall(_text(value))[:1])
            is_below_entry = _is_from_outside(value, owner_of)
        elif name == "authentication-results":
            server, results = parse(value)
            site = _site(server, owner_of)
            is_ours = site in sites or (site == _site(found[0].server, owner_of) if found else not is_below_entry)
            if is_ours:
                found.append(Verification(server, [result for result in results if result.method not in methods]))
                methods.update(result.method for result in results)
    return found


def server_named(name: str) -> str:
    """Return the name under which a server writes its results, given that or the name of a big provider."""
    name = name.strip().lower().rstrip(".;")
    if not re.fullmatch(r"[\w.-]{1,253}", name):
        raise InputError(f"{name!r:.80} is not a server's name, such as mx.example.org")
    return PROVIDERS.get(name, name)


def results_by(servers: Sequence[str], fields: list[Field], owner_of: Callable[[str], str]) -> list[Result]:
    """Return what these servers, or their subdomains, surely wrote. This is stricter than ``verifications``.

    A forged field can bear a server's name, and lie just below its own. Only above the Received with which the message
    came in can no sender write, so below that only one field is believed, and only if there was none above.

    A server strips only the forgeries that bear its exact name. So once a named host is seen to have received the
    message or written results, a field under a subdomain of it can report a failure, but no pass. A registered domain
    is not taken for a host.
    """
    results: list[Result] = []
    methods: set[str] = set()
    hosts: set[str] = set()
    is_below_entry = has_spoken = False
    for name, value in receivers_fields(fields, owner_of):
        if name == "received":
            is_below_entry |= _is_from_outside(value, owner_of)
            hosts.update(_BY.findall(_text(value))[:1])
        elif name == "authentication-results" and not (is_below_entry and has_spoken):
            server, found = parse(value)
            if named := [each for each in servers if f".{server}".endswith(f".{each}")]:
                may_pass = any(each == server or each not in hosts or each == owner_of(each) for each in named)
                new = [result for result in found if result.method not in methods]
                results += [result for result in new if may_pass or result.outcome != "pass"]
                methods.update(result.method for result in new)
                hosts.add(server)
                has_spoken = True
    return results


def entering_client(fields: list[Field], owner_of: Callable[[str], str]) -> Client | None:
    """Return the client in the topmost Received that came from outside."""
    received = (value for name, value in fields if name == "received")
    client = next((_CLIENT.match(_text(value)) for value in received if _is_from_outside(value, owner_of)), None)
    return client and Client(client[1], "" if client[2] in (None, "unknown") else client[2].rstrip("."))


def _text(value: bytes) -> str:
    return value[: limits.FIELD_BYTES].decode("latin-1").lower()


def _site(host: str, owner_of: Callable[[str], str]) -> str:
    if host.startswith("inbound-smtp.") and host.endswith(".amazonaws.com"):
        return "amazonses.com"  # the name on its results
    return MICROSOFT if (owner := owner_of(host)) in _MICROSOFT_DOMAINS else owner


@lru_cache(maxsize=8)  # several readers ask about each field
def _is_from_outside(value: bytes, owner_of: Callable[[str], str]) -> bool:
    received = _text(value)
    client, by = _CLIENT.match(received), _BY.search(received)
    addresses = _ADDRESS.findall(received, 0, by.start() if by else len(received))
    if not client or all(map(_PRIVATE.match, addresses)):
        return False
    # A client chooses the name that it greets with. The one in brackets is what the server looked up.
    is_nameless = received.startswith(" ([", client.end(1))
    return not by or is_nameless or _site(client[2] or client[1], owner_of) != _site(by[1], owner_of)
