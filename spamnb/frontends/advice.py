"""What to tell a person about a store's status, on the command line and on the review page."""

import os
import shlex
from collections.abc import Iterator

from spamnb.filtering.upkeep import Status
from spamnb.labels import HAM, SPAM

_FEW = 50
_LOPSIDED = 10


def command_for(user: str | None, *words: str) -> str:
    """Return a command to suggest. Without its --for, following it would change everyone's store."""
    return shlex.join(["spamnb", *(["--for", user] if user else []), *words])


def next_step(status: Status) -> str:
    if not status.is_trained:
        return "teach it both classes with 'spamnb train --ham PATH... --spam PATH...', or with 'spamnb imap add NAME'"
    if any(activity.is_failing for activity in status.accounts.values()):
        return "mend the account's last error, and see that 'spamnb imap watch' is running"
    spamnb = command_for(status.user)
    if status.is_stale:
        return f"run '{spamnb} refit', to bring the fit up to date with what has been learned since the last"
    if status.state.doubted:
        return f"run '{spamnb} misfiled', and settle the labels that look wrong"
    if status.accounts:
        return "keep 'spamnb imap watch' running, and look over its verdicts with 'spamnb review'"
    return "try 'spamnb classify PATH', or filter new mail with 'spamnb setup' or 'spamnb imap'"


def warnings(status: Status) -> list[str]:
    return [*training_warnings(status), *upkeep_warnings(status)]


def training_warnings(status: Status) -> Iterator[str]:
    if status.older_tokenizer:
        until = "; until half of each class is renewed, mail is scored the older way" if status.in_force.legacy else ""
        yield (
            f"{status.older_tokenizer:,} of {status.ham + status.spam:,} messages were learned by an older tokenizer; "
            f"training on the same folders renews them{until}"
        )
    if status.has_become_uneven:
        yield f"older and newer mail are mixed, which can junk real mail; run '{command_for(status.user, 'refit')}'"
    if label := status.lagging_class:
        yield f"the {label} lags behind, which costs accuracy; renew it, or if it is gone, learn newer {label}"
    if not status.is_trained:
        if status.format:
            yield f"every verdict is unsure: {status.why_untrained}"
        return
    (fewer, scarce), (more, other) = sorted([(status.in_force.totals.ham, HAM), (status.in_force.totals.spam, SPAM)])
    if fewer * _LOPSIDED <= more or (fewer * 2 <= more and fewer < _FEW):
        how = f"spamnb train --{scarce} PATH"
        if status.accounts:
            how = "spamnb imap train FOLDER" if scarce == HAM else "spamnb imap train"
        yield (
            f"{scarce} is scarce ({fewer:,} against {more:,} {other}), so more mail is left unsure; "
            f"add some with '{how}'"
        )
    elif fewer < _FEW:
        yield f"the filter is cautious while it knows so little; it does well from about {2 * _FEW} of each class"
    if status.delivery_bias:
        yield (
            f"{status.delivery_bias}, so the filter may learn the provider and not the mail; "
            "train both classes from the same mailbox"
        )


def upkeep_warnings(status: Status) -> Iterator[str]:
    if status.lacks_trusted_server:
        yield (
            "trust in the people you have written to is off, except in accounts at a known provider, because no "
            "server is named to verify them; see 'spamnb senders servers --help'"
        )
    yield from status.file_troubles
    for account, activity in status.accounts.items():
        if activity.held:
            yield (
                f"{activity.held:,} messages in {account} look like spam, and are held because that is past the limit; "
                "look at them with 'spamnb imap sweep --dry-run', then run 'spamnb imap sweep --yes'"
            )
    if status.queued:
        yield (
            f"{status.queued:,} moved messages wait to be learned; if they stay, mend what "
            f"{os.path.join(status.queue_folder, 'log')} says, and run 'spamnb drain' on its folder as the mail user"
        )
    if status.set_aside:
        yield (
            f"{status.set_aside:,} queued file(s) could not be read, and were set aside as *.unreadable in "
            f"{status.queue_folder}; delete them, or mend them and take that ending off"
        )
