"""Reading mail by path, or by a name under which spamnb itself holds it: ``stored:DIGEST`` or ``log:ID``."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TYPE_CHECKING

from spamnb.filtering.scoring import Scorer
from spamnb.filtering.tokenized import STORED, TEST, Mail, TokenizedMessage, content_of, tokens_of
from spamnb.filtering.verdict_log import LOGGED, Entry, VerdictLog, is_test
from spamnb.filtering.verdicts import TEST_SPAM, Classification, Explanation
from spamnb.message.canonical import seconds_in
from spamnb.sources import reading
from spamnb.sources.items import Found, Skipped

if TYPE_CHECKING:
    from spamnb.filtering.opening import OpenStore

Paths = Sequence[tuple[str, str | None]]
"""Each with its stated label."""


def read(
    store: "OpenStore", user: str | None, paths: Paths, files: Callable[[Paths], Iterator[Found]], needs_labels: bool
) -> Iterator[Mail | Skipped]:
    """Yield the mail in each path, in order. ``files`` reads those that are no names."""
    for are_names, group in groupby(paths, key=lambda pair: is_name(pair[0])):
        if not are_names:
            yield from files(list(group))
            continue
        for name, label in group:
            found = (_stored if name.startswith(STORED) else _logged)(store, user, name)
            if isinstance(found, Skipped):
                yield found
            elif needs_labels and not label:
                yield Skipped(name, reading.UNLABELLED)
            elif needs_labels and is_test(found.logged):
                yield found._replace(tokens=b"", name=TEST)
            else:  # whoever names one message has looked at it, so its label is a correction however many are named
                yield found._replace(label=label or found.label, is_correction=True, name=name)


def explain(scorer: Scorer, user: str | None, mail: Mail) -> Explanation:
    """Explain mail, and a logged message as it was delivered."""
    if is_test(_entry(mail)):
        return Explanation(TEST_SPAM, [], len(tokens_of(mail)))
    explanation = scorer.explain(content_of(mail), recipient(mail) or user)
    return replace(explanation, result=under_its_rule(mail, explanation.result))


def recipient(mail: Mail) -> str | None:
    """Return the user to whom a logged message was delivered, whose layer still judges it."""
    entry = _entry(mail)
    return entry.user if entry and entry.user else None


def under_its_rule(mail: Mail, result: Classification) -> Classification:
    """Return a result with the rule that gave a logged message its verdict, unless a correction has overruled it."""
    entry = _entry(mail)
    if is_test(entry):
        return TEST_SPAM
    if entry and entry.rule and entry.label in (None, entry.verdict):
        return replace(result, verdict=entry.verdict, rule=entry.rule)
    return result


def _entry(mail: Mail) -> Entry | None:
    return mail.logged if isinstance(mail, TokenizedMessage) else None


def is_name(path: str) -> bool:
    """Return whether this is a name. A file that is so called is a file."""
    return path.startswith((STORED, LOGGED)) and not os.path.lexists(path)


def _stored(store: "OpenStore", user: str | None, name: str) -> TokenizedMessage | Skipped:
    from spamnb.store import bulk, ledger

    for whose in dict.fromkeys([user, None]):
        with store.reading(whose) as layer, ledger.reading(layer) as messages:
            for message in messages.find([bulk.storable(name.removeprefix(STORED).lower())]).values():
                return TokenizedMessage.of_stored(message)
    return Skipped(name, "the store holds no such message; 'misfiled' prints such names, and takes the same --for")


def _logged(store: "OpenStore", user: str | None, name: str) -> TokenizedMessage | Skipped:
    number = name.removeprefix(LOGGED)
    log = VerdictLog(store.log, store.scorer.site(), user)
    store.prepare_to_fork()
    if not (found := log.find(int(number)) if number.isdecimal() and len(number) < 19 else None):
        return Skipped(name, "the log holds no such entry; 'spamnb log' lists them, and takes the same --for")
    entry, content = found
    digests = tuple(dict.fromkeys([entry.digest, entry.copy_digest]))
    return TokenizedMessage(
        digests,
        entry.verdict,
        name,
        seconds_in(content.date),
        content.tokens,
        content.passages,
        True,
        content.tokenizer_version,
        logged=entry,
    )
