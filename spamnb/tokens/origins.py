"""The tags that say where a token came from. The text's own words have none."""

TEXT, FIELDS, FACTS = range(3)
"""What the message says; its header's words, links and structure; and what spamnb works out about its sender."""

_OF_TAG = {
    **dict.fromkeys(("subject", "lead", "stem", "number", "length"), TEXT),
    **dict.fromkeys(("attachment", "charset", "delivered", "encoding", "field", "header", "html", "limit"), FIELDS),
    **dict.fromkeys(("gram", "shape", "style", "text-field", "type", "url"), FIELDS),
    **dict.fromkeys(("alternatives", "auth", "from-domain", "link", "origin"), FACTS),
}
RESERVED_TAGS = frozenset(_OF_TAG)
"""A header field of one of these names is tagged ``field:NAME``, so that no mail can write what spamnb works out."""


def origin_of(token: str) -> int:
    """Return TEXT, FIELDS or FACTS.

    >>> [origin_of(token) for token in ("note :", ":-)", "subject:hi", "x-mailer:mutt", "auth:spf=pass")]
    [0, 0, 0, 1, 2]
    """
    tag, colon, _ = token.partition(":")
    # Punctuation is a word of its own, so a colon in the text never follows a letter or a digit.
    return _OF_TAG.get(tag, FIELDS) if colon and tag[-1:].isalnum() else TEXT


def is_link(token: str) -> bool:
    """Return whether a token says where a link leads. Such tokens are among the FIELDS."""
    return token[:4] == "url:"
