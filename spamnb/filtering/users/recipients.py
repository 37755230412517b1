"""Deciding on a message while it is being received, when it may have several recipients and can still be refused."""

from collections.abc import Sequence

from spamnb.errors import InputError
from spamnb.filtering import verdict_log
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.scoring import Judged, Read
from spamnb.labels import SPAM

_MOST_LOGGED_RECIPIENTS = 50
_SEVERAL = "(several)"


def judge_for(
    handle: StoreHandle,
    raw: bytes,
    recipients: Sequence[str],
    per_user: bool,
    reject_above: float | None,
    is_logged: bool,
) -> tuple[Judged, bool]:
    """Return the verdict to tag a message with, and whether to refuse it.

    Mail to one user is judged by their layer. Mail to several is judged by the shared store, and refused only if it
    would be for each. Unless ``per_user``, the shared store alone decides.
    """
    users = [handle.for_user(name) for name in _users(handle, recipients if per_user else [])] or [handle]
    judged = (users[0] if len(users) == 1 else handle).judge(raw)
    read = Read(judged.message, judged.reading) if judged.message and judged.reading else raw
    each_users = (user.judge(read) if len(users) > 1 else judged for user in users)
    is_rejected = reject_above is not None and all(
        each.is_rejectable and each.result.verdict == SPAM and each.result.probability > reject_above
        for each in each_users
    )
    for user in users[:_MOST_LOGGED_RECIPIENTS] if is_logged else ():
        verdict_log.record(user, judged, recipients[0] if len(recipients) == 1 else _SEVERAL, is_rejected)
    return judged, is_rejected


def _users(handle: StoreHandle, recipients: Sequence[str]) -> list[str | None]:
    """A name that no layer could have is served by the shared store."""
    site, found = handle.site() if recipients else None, dict[str | None, None]()
    for recipient in recipients:
        try:
            found[site and site.user_named(recipient)] = None
        except InputError:
            found[None] = None
    return list(found)
