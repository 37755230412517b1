"""Reading mail by path, or by a name under which spamnb itself holds it: ``stored:DIGEST`` or ``log:ID``."""

import os
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby

from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.mail.tokenizing import STORED, Mail, TokenizedMessage
from spamnb.filtering.scoring import gtube
from spamnb.filtering.verdict_log import LOGGED, VerdictLog
from spamnb.message.canonical import seconds_in
from spamnb.sources import reading
from spamnb.sources.items import Found, Skipped
from spamnb.sources.rows import Columns
from spamnb.store.log import Content, Entry

Paths = Sequence[tuple[str, str | None]]
"""Each with its stated label."""


def read(handle: StoreHandle, paths: Iterable[str], columns: Columns | None = None) -> Iterator[Mail | Skipped]:
    """Yield the mail in each path or under each name, in order, with no regard to labels."""
    for are_names, group in groupby(paths, is_name):
        given = list(group)
        yield from (_named(handle, name) for name in given) if are_names else reading.read(given, columns)


def read_labelled(
    handle: StoreHandle, paths: Paths, files: Callable[[Paths], Iterator[Found]]
) -> Iterator[Mail | Skipped]:
    """Like ``read``, for mail to learn. ``files`` reads the paths that are no names."""
    for are_names, group in groupby(paths, key=lambda pair: is_name(pair[0])):
        given = list(group)
        yield from (_labelled(handle, *pair) for pair in given) if are_names else files(given)


def _labelled(handle: StoreHandle, name: str, label: str | None) -> TokenizedMessage | Skipped:
    if isinstance(found := _named(handle, name), Skipped):
        return found
    # Whoever names one message has looked at it, so its label is a correction however many are named.
    return found._replace(label=label, is_correction=True) if label else Skipped(name, reading.UNLABELLED)


def _named(handle: StoreHandle, name: str) -> TokenizedMessage | Skipped:
    return _stored(handle, name) if name.startswith(STORED) else _logged(handle, name)


def is_name(path: str) -> bool:
    """Return whether this is a name. A file that is so called is a file."""
    return path.startswith((STORED, LOGGED)) and not os.path.lexists(path)


def _stored(handle: StoreHandle, name: str) -> TokenizedMessage | Skipped:
    digest = name.removeprefix(STORED).lower()
    for whose in dict.fromkeys([handle.user, None]) if digest.isalnum() else ():
        with handle.for_user(whose).reading() as store:
            if message := store.find([digest]).get(digest):
                return TokenizedMessage.of_stored(message)._replace(name=name)
    return Skipped(name, "the store holds no such message; 'misfiled' prints such names, and takes the same --for")


def _logged(handle: StoreHandle, name: str) -> TokenizedMessage | Skipped:
    number, log = name.removeprefix(LOGGED), VerdictLog.of(handle)
    handle.prepare_to_fork()
    if not (found := log.find(int(number)) if number.isdecimal() and len(number) < 19 else None):
        return Skipped(name, "the log holds no such entry; 'spamnb log' lists them, and takes the same --for")
    return of_entry(*found)


def of_entry(entry: Entry, content: Content) -> TokenizedMessage:
    """Return a logged message, labelled with its verdict."""
    name = f"{LOGGED}{entry.id}"
    return TokenizedMessage(
        digests=tuple(dict.fromkeys([entry.digest, entry.copy_digest])),
        label=entry.verdict,
        source=name,
        sent_at=seconds_in(content.date),
        tokens=content.tokens,
        passages=content.passages,
        tokenizer_version=content.tokenizer_version,
        sender=entry.sender,
        subject=entry.subject,
        logged=entry,
        refusal=gtube.REFUSAL if entry.rule == gtube.RULE else "",
    )
