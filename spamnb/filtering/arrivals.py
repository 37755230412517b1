"""Deciding on a message while it is being received, when it may have several recipients and can still be refused."""

from collections.abc import Sequence

from spamnb.errors import InputError
from spamnb.filtering.scoring import Read
from spamnb.filtering.spam_filter import SpamFilter
from spamnb.filtering.verdicts import Judged
from spamnb.labels import SPAM

_MOST_LOGGED_RECIPIENTS = 50


def decide(
    spam_filter: SpamFilter, raw: bytes, recipients: Sequence[str], reject_above: float | None, is_logged: bool
) -> tuple[Judged, bool]:
    """Return the verdict to tag a message with, and whether to refuse it.

    Mail to one user is judged by their layer. Mail to several is judged by the shared store, and refused only if it
    would be for each. With no recipients, the shared store alone decides.
    """
    users = [spam_filter.for_user(name) for name in _users(spam_filter, recipients)] or [spam_filter]
    judged = (users[0] if len(users) == 1 else spam_filter).judge(raw)
    each_users = (user.judge(Read(judged.message, judged.reading)) if len(users) > 1 else judged for user in users)
    is_rejected = reject_above is not None and all(
        each.is_rejectable and each.result.verdict == SPAM and each.result.probability > reject_above
        for each in each_users
    )
    for user in users[:_MOST_LOGGED_RECIPIENTS] if is_logged else ():
        user.record(judged, is_rejected)
    return judged, is_rejected


def _users(spam_filter: SpamFilter, recipients: Sequence[str]) -> list[str | None]:
    """A name that no layer could have is served by the shared store."""
    site, found = spam_filter.site() if recipients else None, dict[str | None, None]()
    for recipient in recipients:
        try:
            found[site and site.user_named(recipient)] = None
        except InputError:
            found[None] = None
    return list(found)
