"""The headers that carry a verdict, and adding them in a way that cannot lose the message.

The hook relies on this when the install is broken, so at the top it imports only what needs no dependency.
"""

import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING

from spamnb.errors import describe
from spamnb.labels import VERDICT_HEADER
from spamnb.message import splice

if TYPE_CHECKING:
    from spamnb.filtering.verdicts import Classification

REQUIRED_POINTS = 5.0
_MOST_POINTS = 7.5  # sites that reject mail do so from 10 or 15 points, and one opinion must never be enough
Fields = dict[str, str]


def points(result: "Classification") -> float:
    """The result on SpamAssassin's scale. Only spam reaches the required points, even once they are rounded."""
    if result.verdict == "spam":
        return round(REQUIRED_POINTS + (_MOST_POINTS - REQUIRED_POINTS) * result.probability, 1)
    return round((REQUIRED_POINTS - 0.1) * result.probability, 1)


def fields(result: "Classification", spam_headers: bool = False) -> Fields:
    found = {VERDICT_HEADER: f"{result.verdict}; probability={result.probability:.4f}; score={result.score:.2f}"}
    if spam_headers:
        answer = "Yes" if result.verdict == "spam" else "No"
        found["X-Spam-Flag"] = answer.upper()
        found["X-Spam-Status"] = f"{answer}, score={points(result):.1f} required={REQUIRED_POINTS:.1f}"
    return found


def classify(db: str | None, raw: bytes, spam_headers: bool) -> Fields:
    """Return the fields that carry the store's verdict on a message."""
    from spamnb.filtering.spam_filter import SpamFilter

    with SpamFilter(db, read_only=True) as spam_filter:
        result = spam_filter.classify(raw)
    if result.reason:
        complain(result.reason)
    return fields(result, spam_headers)


def tagged_or_whole(raw: bytes, get_fields: Callable[[], Fields]) -> Sequence[bytes | memoryview]:
    """The pieces of the tagged message or, if anything at all goes wrong, the message as it came."""
    if not raw:
        complain("the message is empty")
        return []
    try:
        return splice.with_fields(raw, get_fields())
    except BaseException as error:
        complain(f"passing the message through untagged: {describe(error)}")
        return [raw]


def complain(reason: str) -> None:
    # With standard error closed, print() would fall back on standard output, which is the message.
    with suppress(Exception):
        sys.stderr.write(f"spamnb: {reason}\n")
        sys.stderr.flush()
