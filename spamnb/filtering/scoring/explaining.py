"""An explanation in a user's words: the pull of each origin, and what a token means."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from spamnb.filtering.scoring import gtube, scorer, sender_rules, verdicts
from spamnb.filtering.scoring.verdicts import Explanation
from spamnb.model import formulas
from spamnb.model.classifier import Pull
from spamnb.tokens.texts import HAS_SPELLING

ORIGINS = ("text", "subject", "sender", "links", "route", "structure")
RULES = {
    sender_rules.RULES[sender_rules.ALLOW]: "its sender is allowed",
    sender_rules.RULES[sender_rules.BLOCK]: "its sender is blocked",
    sender_rules.RULES[sender_rules.SENT]: "you have written to its sender, and your server verified them",
    scorer.CORRECTED: "you corrected this very message",
    gtube.RULE: gtube.MEANING,
}
STAND_INS = {
    formulas.PASSAGE: "one passage, which may take in a preview line",
    formulas.UNSHOWN: "a part that you may not see, such as an attachment or hidden HTML",
}
# By tag: the origin, and the words for a token, in which {} is the rest of it and {words} the same without hyphens.
_TAGS = {
    "lead": ("text", '"{}" near the start'),
    "stem": ("text", 'a word starting "{}"'),
    "number": ("text", "a number shaped like {}"),
    "length": ("text", "a text of under {} words"),
    "gram": ("text", 'the characters "{}"'),
    "style": ("text", "characters of the kind {}"),
    "text-field": ("sender", "the field {}"),
    "subject": ("subject", '"{}" in the subject'),
    "from": ("sender", '"{}" in From'),
    "reply-to": ("sender", '"{}" in Reply-To'),
    "sender": ("sender", '"{}" in Sender'),
    "return-path": ("sender", '"{}" in Return-Path'),
    "from-domain": ("sender", "beside the sender's domain: {words}"),
    "origin": ("sender", "about the sender: {words}"),
    "auth": ("sender", "your server's check: {}"),
    "url": ("links", "a link with {}"),
    "link": ("links", "a link: {words}"),
    "delivered": ("route", "delivered {}"),
    "header": ("structure", "the header has {}"),
    "shape": ("structure", "a Message-ID shaped like {}"),
    "html": ("structure", "the HTML has {}"),
    "type": ("structure", "a part of type {}"),
    "charset": ("structure", "a character set: {}"),
    "encoding": ("structure", "an encoding: {}"),
    "attachment": ("structure", "an attachment with {}"),
    "alternatives": ("structure", "its plain and HTML versions: {}"),
    "limit": ("structure", "it reaches the limit on {}"),
}

# What is worked out about the sender, where the token's own words would not do.
_FACTS = {
    r"origin:(domain|mailbox)-shape-(.*)": r"a sender's \1 shaped like \2 (a is letters, and 9 is digits)",
    r"text-field:([^=]*)=like (.*)": r"the field \1 is shaped like \2 (a is letters, and 9 is digits)",
    r"origin:domain-length-(\d+)": r"a sender's domain of about \1 letters",
    r"origin:mailbox-length-(\d+)": r"a sender's mailbox of under \1 letters",
    r"origin:suffix-(.*)": r"a sender's domain ending in .\1",
    r"origin:named-in-text-0": "the text never names the sender's domain",
    r"origin:named-in-text-\d": "the text names the sender's domain",
    r"origin:client-(?:of-no-name|nameless)": "the server that sent it has no name",
    r"origin:client-named": "the server that sent it has a name",
    r"origin:client-of-(.*)": r"the server that sent it belongs to \1",
    r"origin:client-agrees": "the server that sent it is in the sender's own domain",
    r"origin:client-differs": "the server that sent it is outside the sender's domain",
    r"origin:greeting-agrees": "the server that sent it gave its real name",
    r"origin:greeting-differs": "the server that sent it gave a name that is not its own",
    r"origin:subdomains-0": "the sender's address has no subdomain",
    r"origin:subdomains-\d": "the sender's address is in a subdomain",
    r"from-domain:no-name": "the sender gives an address, but no name",
    r"from-domain:name-is-another-domain": "the sender's name poses as another domain",
    r"from-domain:links-partly-agree": "only some links lead to the sender's domain",
    r"from-domain:dkim-agrees": "it is signed by the sender's own domain",
    r"from-domain:dkim-differs": "it is signed only by other domains than the sender's",
    r"from-domain:(.*)-same-address": r"the sender's own address is in the \1 field",
    r"origin:(\w+=\w+)-aligned": r"\1 for the sender's own domain",
    r"origin:(\w+=\w+)-unaligned": r"\1 for another domain than the sender's",
    r"from-domain:(.*)-(?<!partly-)agrees?": r"the sender's domain is the same as in its \1",
    r"from-domain:(.*)-differs?": r"the sender's domain is not the one in its \1",
}


class OriginPull(NamedTuple):
    origin: str
    pull: float
    shared: float
    personal: float
    """What the user's layer changes. With ``shared`` it makes up ``pull``."""


def described(token: str) -> tuple[str, str]:
    """Return a token's origin, and words for it.

    >>> described("free money"), described("x-mailer:mutt")
    (('text', '"free money" in the text'), ('route', '"mutt" in X-Mailer'))
    >>> described("charset:")
    ('structure', 'a character set: none given')
    """
    tag, colon, rest = token.partition(":")
    if token == verdicts.DISCOUNT:
        return "text", "the discount for scoring a part in place of the whole text"
    if token == verdicts.CAUTION:
        return "sender", "caution, because the sender or the route is unlike the mail that was learned"
    if token == HAS_SPELLING:
        return "text", "it is a plain text, and not mail"
    if not (colon and tag[-1:].isalnum()):
        return "text", f'"{token}" in the text'
    for pattern, words in _FACTS.items():
        if fact := re.fullmatch(pattern, token):
            return "sender", re.sub(
                r"(?<=in its )(?!links|name)([\w-]+)$", lambda field: f"{field[1].title()} field", fact.expand(words)
            )
    if tag in _TAGS:
        return _TAGS[tag][0], _TAGS[tag][1].format(rest or "none given", words=rest.replace("-", " "))
    tag, _, rest = rest.rpartition(":") if tag == "field" else (tag, "", rest)
    return "route", f'"{rest}" in {tag.title()}'


def by_origin(explanation: Explanation) -> list[OriginPull]:
    """Return the pull of each origin. They add up to the score."""
    whole = _sums(explanation.pulls)
    shared = whole if explanation.shared_pulls is None else _sums(explanation.shared_pulls)
    return [OriginPull(origin, whole[origin], shared[origin], whole[origin] - shared[origin]) for origin in ORIGINS]


def strongest(explanation: Explanation, most: int) -> tuple[list[Pull], list[Pull]]:
    """Return the tokens that pull hardest towards spam, and those towards ham."""
    pulls = sorted(explanation.pulls, key=lambda each: -abs(each.pull))  # a discount is not yet in its place
    return [each for each in pulls if each.pull > 0][:most], [each for each in pulls if each.pull < 0][:most]


def _sums(pulls: Iterable[Pull]) -> dict[str, float]:
    sums = dict.fromkeys(ORIGINS, 0.0)
    for each in pulls:
        sums[described(each.token)[0]] += each.pull
    return sums
