"""The verdicts that a correction confirms.

A correction shows that its user has been looking, so what they left alone was probably right. Without those, the
filter would learn from its mistakes alone, which are mostly missed spam, and no ham would push back. Verdicts that no
correction vouches for are never learned, since that was measured to do harm.
"""

from collections import Counter
from collections.abc import Collection, Iterator, Sequence
from contextlib import suppress
from itertools import islice

from spamnb.batching import batches
from spamnb.errors import StoreError
from spamnb.filtering.mail import TokenizedMessage, named
from spamnb.filtering.verdict_log import Entry, VerdictLog
from spamnb.store import imap
from spamnb.store.ledger import Ledger
from spamnb.store.log import Log

_PER_CORRECTION = 20
_MOST_AT_ONCE = 200
_MOST_SEARCHED = 2000


def confirmed_by(
    corrections: Sequence[TokenizedMessage],
    store: Ledger,
    user: str | None,
    recipient: str | None,
    gone: Collection[str | None],
) -> list[TokenizedMessage]:
    """Return logged mail that is not learned yet, labelled with its verdict.

    ``recipient`` is who made the corrections, as the log names them, if the front end knows. ``gone`` are the copy
    digests of mail that has just left their inbox.
    """
    found: dict[str, TokenizedMessage] = {}
    corrected = {digest for message in corrections for digest in message.digests}
    with suppress(StoreError):  # status reports a log that cannot be used
        log = VerdictLog(Log(store.database.location), store.site(), user)
        whose = Counter(_recipient_of(message, log, recipient) for message in corrections[:_MOST_AT_ONCE])
        for key, count in whose.items():
            entries = log.standing(*key, _MOST_SEARCHED) if key else []
            new = _unlearned(
                [entry for entry in entries if entry.digest not in corrected and entry.copy_digest not in gone], store
            )
            for entry in islice(new, min(count * _PER_CORRECTION, _MOST_AT_ONCE - len(found))):
                if logged := log.find(entry.id):
                    found.setdefault(entry.digest, named.of_entry(*logged))
    return list(found.values())


def _recipient_of(message: TokenizedMessage, log: VerdictLog, known: str | None) -> tuple[str, str] | None:
    """The user and the recipient in the log. None if several got the message, and any could have corrected it."""
    if message.logged:
        return message.logged.user, message.logged.recipient
    if known is not None:
        return log.user or "", known
    keys = log.file.recipients_of(message.digests, log.user) or {(log.user or "", "")}
    return keys.pop() if len(keys) == 1 else None


def _unlearned(entries: list[Entry], store: Ledger) -> Iterator[Entry]:
    """In an IMAP account, mail that was deleted or taken out of Junk has not been left alone."""
    for batch in batches(entries, 100):
        if account := batch[0].account:
            standing = imap.standing_among(
                store.connection, account, {each.copy_digest: each.verdict for each in batch}
            )
            batch = [entry for entry in batch if entry.copy_digest in standing]
        learned = store.learned_among(digest for entry in batch for digest in (entry.digest, entry.copy_digest))
        yield from (entry for entry in batch if learned.isdisjoint((entry.digest, entry.copy_digest)))
