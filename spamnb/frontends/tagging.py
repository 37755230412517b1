"""The headers that carry a verdict, and adding them in a way that cannot lose the message.

The hook relies on this when the install is broken, so at the top it imports only what needs no dependency.
"""

import re
import sys
from collections.abc import Callable, Sequence
from contextlib import suppress
from typing import TYPE_CHECKING, NamedTuple

from spamnb.errors import describe
from spamnb.labels import VERDICT_HEADER
from spamnb.message import splice

if TYPE_CHECKING:
    from spamnb.filtering.scoring import Classification

CATEGORY_HEADER = "X-Spamnb-Category"
SPAM_HEADERS = ("X-Spam-Flag", "X-Spam-Status", "X-Spam-Score", "X-Spam-Level", "X-Spam")
"""Rules that were written for SpamAssassin or rspamd test these. We write all but the last."""
REQUIRED_POINTS = 5.0
_MOST_POINTS = 7.5  # sites that reject mail do so from 10 or 15 points, and one opinion must never be enough
_WEAKEST_SPAM, _STRONGEST_SPAM = 3, 18  # scores, since all spam has a probability near 1
# As we write them, and as our recipe for Exim does. Few messages need these, so they are not compiled at start-up.
_OUR_FIELDS = (
    rb"(?m)^X-Spamnb: .*\nX-Spam-Flag: .*\nX-Spam-Status: \w+, score=\d\.\d required=5\.0\r?\n(?![ \t])"
    rb"|^X-Spam-Flag: .*\nX-Spamnb: "
)
_SPAM_HEADER = rb"(?im)^X-Spam-(?:Flag|Status)[ \t]*:"
Fields = dict[str, str]


def points(result: "Classification") -> float:
    """The result on SpamAssassin's scale. Only spam reaches the required points, even once they are rounded."""
    if result.verdict == "spam":
        share = min(max((result.score - _WEAKEST_SPAM) / (_STRONGEST_SPAM - _WEAKEST_SPAM), 0), 1)
        return round(REQUIRED_POINTS + (_MOST_POINTS - REQUIRED_POINTS) * share, 1)
    return round((REQUIRED_POINTS - 0.1) * result.probability, 1)


def fields(result: "Classification", spam_headers: bool = False) -> Fields:
    found = {VERDICT_HEADER: f"{result.verdict}; probability={result.probability:.4f}; score={result.score:.2f}"}
    found[VERDICT_HEADER] += f"; rule={result.rule}" if result.rule else ""
    if spam_headers:
        answer = "Yes" if result.verdict == "spam" else "No"
        found["X-Spam-Flag"] = answer.upper()
        found["X-Spam-Status"] = f"{answer}, score={points(result):.1f} required={REQUIRED_POINTS:.1f}"
        found["X-Spam-Score"] = f"{points(result):.1f}"
        found["X-Spam-Level"] = "*" * int(points(result))
    return found


def forgeable(spam_headers: bool) -> tuple[str, ...]:
    """Return the names of the fields that a sender must not be able to supply."""
    return (VERDICT_HEADER, CATEGORY_HEADER, *(SPAM_HEADERS if spam_headers else ()))


def tagged(raw: bytes, added: Fields) -> list[bytes | memoryview]:
    """Return the pieces of a message with these fields, and no forged ones."""
    return splice.with_fields(raw, added, forgeable(SPAM_HEADERS[0] in added))


class Options(NamedTuple):
    db: str | None
    user: str | None = None
    spam_headers: bool = False
    log: bool = False
    recipient: str = ""


def classify(raw: bytes, options: Options, answer: Callable[[Fields], object]) -> None:
    """Give ``answer`` the fields that carry the verdict on a message.

    The store is closed by then, and logging comes after. So a slow log neither harms the fields nor holds a connection.
    """
    from spamnb.filtering.handle import StoreHandle
    from spamnb.frontends import categories

    with StoreHandle(options.db, user=options.user, read_only=True) as handle:
        judged = handle.judge(raw)
    if judged.result.reason:
        complain(judged.result.reason)
        if judged.result.is_error:
            to_syslog(judged.result.reason)
    category = categories.fields(handle, judged)
    answer(fields(judged.result, options.spam_headers or _has_our_spam_headers(raw)) | category)
    if options.log:
        from spamnb.filtering import verdict_log

        verdict_log.record(handle, judged, options.recipient)


def _has_our_spam_headers(raw: bytes) -> bool:
    """Those of an earlier pass, such as the milter's, must not contradict a new verdict. Another filter's stay."""
    header = raw[slice(*splice.header_span(raw))]
    ours = re.search(_OUR_FIELDS, header) if b"X-Spam-Flag: " in header else None
    return ours is not None and re.findall(_SPAM_HEADER, header) == re.findall(_SPAM_HEADER, ours[0])


def fields_for(raw: bytes, options: Options) -> Fields:
    """Like ``classify``, in one step."""
    found: Fields = {}
    classify(raw, options, found.update)
    return found


def tagged_or_whole(raw: bytes, get_fields: Callable[[], Fields]) -> Sequence[bytes | memoryview]:
    """The pieces of the tagged message or, if anything at all goes wrong, the message less any forged verdict."""
    if not raw:
        complain("the message is empty")
        return []
    try:
        return tagged(raw, get_fields())
    except BaseException as error:
        complain(f"passing the message through untagged: {describe(error)}")
        to_syslog(f"passing a message through untagged: {describe(error)}")
        return tagged(raw, {})


def complain(reason: str) -> None:
    # With standard error closed, print() would fall back on standard output, which is the message.
    with suppress(Exception):
        sys.stderr.write(f"spamnb: {reason}\n")
        sys.stderr.flush()


def to_syslog(reason: str) -> None:
    """Report a failure where an administrator will look, since a mail system often discards standard error."""
    with suppress(Exception):
        import syslog

        syslog.openlog("spamnb", syslog.LOG_PID, syslog.LOG_MAIL)
        syslog.syslog(syslog.LOG_ERR, reason)
