"""What the receiving server verified about a sender (RFC 8601), as far as its fields can be told from forged ones."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from spamnb.errors import InputError
from spamnb.message import headers, limits
from spamnb.message.headers import Field
from spamnb.message.received import Hop, hop

_CLAUSE = re.compile(r'(?>[^;"]++|"(?>[^"\\]|\\.)*+"?)++')
_PAIR = re.compile(
    r'(?<![\w.-])([\w-]++(?>\s*+\.\s*+[\w-]++)?+)(?>\s*+/\s*+\d++)?+\s*+=\s*+((?>[^\s"]++|"(?>[^"\\]|\\.)*+"?)*+)'
)
MICROSOFT = "outlook.com"
"""Stands for the name that Microsoft's servers leave out."""
_MICROSOFTS_NAME = "mx.microsoft.com"  # where they do not
_MICROSOFTS_FIELD = re.compile(rb"(?i)\s*(?:mx\.microsoft\.com\b|[\w-]+=)")
_APPLE = "icloud.com"
PROVIDERS = {
    "gmail": "mx.google.com",
    "outlook": MICROSOFT,
    "fastmail": "messagingengine.com",
    "yahoo": "yahoo.com",
    "icloud": _APPLE,
}
FAILURES = ("fail", "softfail")
_MICROSOFT_DOMAINS = ("office365.com", "exchangelabs.com")
# iCloud gives each check a field below its Received, where only the first is believed. These come before DMARC's.
_PRELIMINARY = (b"bimi.icloud.com;", b"arc.icloud.com;")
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

    @property
    def is_good_signature(self) -> bool:
        return (self.method, self.outcome) == ("dkim", "pass")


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
    server = name[0].strip('"').partition("/")[0] if name else ""
    return Verification(MICROSOFT if server == _MICROSOFTS_NAME else server, results)


def receivers_fields(fields: list[Field], owner_of: Callable[[str], str]) -> Iterator[Field]:
    """Yield the fields above the first Received that the receiving site did not write, less iCloud's preliminary ones.

    ``owner_of`` gives a host's registered domain. The last of them can still be the sender's, since servers write
    both above and below their own Received; ``believed_results`` looks closer.
    """
    has_entered = has_microsofts = False
    for name, value in fields:
        if name == "received":
            if has_entered:
                return
            has_entered = _is_from_outside(hop(value), owner_of)
        if name == "authentication-results" and _MICROSOFTS_FIELD.match(value):
            if has_microsofts:  # it writes one, in either of two forms, so any other is the sender's
                continue
            has_microsofts = True
        if name != "authentication-results" or not value.startswith(_PRELIMINARY):
            yield name, value


def believed_results(fields: list[Field], owner_of: Callable[[str], str]) -> list[Result]:
    """Return the receiving site's own results, topmost first, with each method's from one field alone.

    Where no sender can write, a server may give each DKIM signature a field of its own.
    """
    found: list[Result] = []
    methods: set[str] = set()
    for (_, results), is_continued in _own_verifications(fields, owner_of):
        settled = methods - {"dkim"} if is_continued else methods
        found += [result for result in results if result.method not in settled]
        methods.update(result.method for result in results)
    return found


def _own_verifications(fields: list[Field], owner_of: Callable[[str], str]) -> Iterator[tuple[Verification, bool]]:
    """Each comes with whether it follows one of the same server, above the Received with which the message came in.

    A server strips only the forgeries that bear its exact name. So below that Received, a site that has written results
    can report only a failure under a name that it has not used.
    """
    relaying: set[str] = set()  # sites that wrote the Received fields so far
    verifying: set[str] = set()  # and those that wrote results
    names: set[str] = set()
    is_below_entry, last = False, None
    for name, value in receivers_fields(fields, owner_of):
        if name == "received":
            is_below_entry, last = _is_from_outside(step := hop(value), owner_of), None
            if step.server:
                relaying.add(_site(step.server, owner_of))
                if _is_apples(step.server):
                    relaying.add(_APPLE)
                names.add(step.server)
        elif name == "authentication-results":
            server, results = verification = parse(value)
            if (site := _site(server, owner_of)) in verifying:
                is_ours = server in names or not is_below_entry
            else:
                is_ours = site in relaying or not (verifying or is_below_entry)
            if is_ours:
                yield verification, server == last and not is_below_entry
                verifying.add(site)
                names.add(last := server)
            elif site in verifying:
                yield Verification(server, [each for each in results if each.outcome in FAILURES]), False


def server_named(name: str) -> str:
    """Return the name under which a server writes its results, given that or the name of a big provider."""
    name = name.strip().lower().rstrip(".;")
    if not re.fullmatch(r"[\w.-]{1,253}", name):
        raise InputError(f"{name!r:.80} is not a server's name, such as mx.example.org")
    return PROVIDERS.get(name, name)


def results_by(
    servers: Sequence[str], fields: list[Field], owner_of: Callable[[str], str]
) -> tuple[list[Result], list[Result]]:
    """Return the results that these servers or their subdomains surely wrote, and those that a sender could have.

    A forged field can bear a server's name, and lie just below its own. Only above the Received with which the message
    came in can no sender write, so below that only one field is sure, and only if there was none above. Each method's
    results come from its topmost field alone, except for doubtful DKIM passes, since iCloud gives each signature a
    field. Those end at SPF's result, below which a sender could add a pass to excuse it.

    A server strips only the forgeries that bear its exact name. So once a named host is seen to have received the
    message or written results, a field under a subdomain of it can report a failure, but no pass. A registered domain
    is not taken for a host.
    """
    servers = [MICROSOFT if f".{_MICROSOFTS_NAME}".endswith(f".{each}") else each for each in servers]
    sure: list[Result] = []
    doubtful: list[Result] = []
    methods: set[str] = set()
    hosts: set[str] = set()
    is_below_entry = has_spoken = False
    for name, value in receivers_fields(fields, owner_of):
        if name == "received":
            has_spoken |= is_below_entry  # its place to do so is past
            is_below_entry |= _is_from_outside(hop(value), owner_of, strictly=True)
            hosts.add(hop(value).server)
        elif name == "authentication-results":
            server, found = parse(value)
            if named := [each for each in servers if f".{server}".endswith(f".{each}")]:
                may_pass = any(each == server or each not in hosts or each == owner_of(each) for each in named)
                results = doubtful if is_below_entry and has_spoken else sure
                may_excuse = results is doubtful and "spf" not in methods
                new = [each for each in found if each.method not in methods or (may_excuse and each.is_good_signature)]
                results += [result for result in new if may_pass or result.outcome != "pass"]
                methods.update(result.method for result in new)
                hosts.add(server)
                has_spoken = True
    return sure, doubtful


def entry(fields: list[Field], owner_of: Callable[[str], str]) -> Hop | None:
    """Return the topmost hop that came from outside."""
    hops = (hop(value) for name, value in fields if name == "received")
    return next((each for each in hops if _is_from_outside(each, owner_of)), None)


def _site(host: str, owner_of: Callable[[str], str]) -> str:
    if host.startswith("inbound-smtp.") and host.endswith(".amazonaws.com"):
        return "amazonses.com"  # the name on its results
    return MICROSOFT if (owner := owner_of(host)) in _MICROSOFT_DOMAINS else owner


def _is_apples(server: str) -> bool:
    """Their results may bear iCloud's name. If ``_site`` gave it, a client at me.com would pass for a relay."""
    return server.endswith(".me.com") or "-icloudmta-" in server


def _is_from_outside(step: Hop, owner_of: Callable[[str], str], strictly: bool = False) -> bool:
    """A relay is the site's own if its address is private, or has a confirmed name in the site's domain.

    A rented relay often has an unconfirmed name. Unless ``strictly``, such a client is taken at its word, which lets a
    sender forge facts about the route, but not gain trust. Exchange records only a greeting, and under Exim no public
    relay counts.
    """
    names = (step.greeting, step.host) if step.is_unconfirmed and not strictly else (step.relay,)
    return step.is_public and _site(step.server, owner_of) not in [_site(name, owner_of) for name in names if name]
