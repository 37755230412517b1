"""What a store remembers of an IMAP account: its messages by UID, and where they were sent by digest."""

import json
import time
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from enum import StrEnum
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Connection, delete, func, select, tuple_, update

from spamnb.batching import batches
from spamnb.labels import SPAM
from spamnb.store import bulk, formats, locks, schema
from spamnb.store.database import Database
from spamnb.store.schema import imap_accounts, imap_messages, imap_verdicts

_SETTINGS = schema.metadata.tables["settings"]
_JUNK_OF = "junk of "  # and an account's name, as the name of a setting


class Stage(StrEnum):
    """How far sweeping has got with a message."""

    ARRIVED = "arrived"  # its owner may have moved it here
    WAITING = "waiting"
    MOVING = "moving"  # written before the move, so that a crash can be tidied up
    DONE = "done"
    SUSPECT = "suspect"  # left in the inbox, though not taken for ham
    HELD = "held"  # would have moved, in a sweep that was past its limit
    MARKED_JUNK = "marked junk"
    MARKED_NOT_JUNK = "marked not junk"


class Disposition(StrEnum):
    """What last became of a message."""

    LEFT = "left"  # in the inbox, though not taken for ham
    JUNKED = "junked"  # by a sweep
    SET_ASIDE = "set aside"  # by a sweep, as unsure
    SORTED = "sorted"  # by a sweep, into one of its owner's folders
    FILED = "filed"  # in Junk, by anyone else
    RESCUED = "rescued"
    UNDOING = "undoing"
    UNDONE = "undone"


class KnownFolder(NamedTuple):
    """A folder, with the number by which it may be known after a rename."""

    name: str
    uidvalidity: int


class Seen(NamedTuple):
    folder: str
    uid: int
    uidvalidity: int
    digest: str | None
    is_learned: bool
    stage: str
    is_sorted: bool = False
    """Whether the sorter has been given it, or has no use for it."""


class Verdict(NamedTuple):
    digest: str
    state: str
    sweep: int | None
    least_uid: int | None
    """That a copy made by the latest move can have. One with a lower UID is a twin, and proves no move."""
    destination: str


class Activity(NamedTuple):
    """How an account has fared. Times are None for never."""

    swept_at: float | None = None
    """0 if it is meant to be swept, but no sweep has finished."""
    moved: int = 0
    moved_at: float | None = None
    """Of the latest sweep that moved anything."""
    held: int = 0
    error: str | None = None
    error_at: float | None = None
    fingerprint: str = ""
    """Of its folders, at the start of the last sweep that left nothing to do."""

    @property
    def is_failing(self) -> bool:
        """Whether it is meant to be swept, but has not been since its last error."""
        return bool(self.error) and self.swept_at is not None and (self.error_at or 0) > self.swept_at


def activities(connection: Connection, format: str | None) -> dict[str, Activity]:
    """Return every account's."""
    rows = connection.execute(select(imap_accounts)) if formats.has(format, imap_accounts) else ()
    return {row.account: Activity(*row[1:]) for row in rows}


def trim_verdicts(connection: Connection, before: float) -> None:
    """Forget the verdicts from before a time on mail that a later sweep found in none of its account's folders."""
    verdict = imap_verdicts.c
    looked_at = select(imap_accounts.c.swept_at).where(imap_accounts.c.account == verdict.account).scalar_subquery()
    present = select(imap_messages.c.account, imap_messages.c.digest).where(imap_messages.c.digest.is_not(None))
    is_gone = tuple_(verdict.account, verdict.digest).not_in(present)
    connection.execute(
        delete(imap_verdicts).where(verdict.decided_at < before, verdict.decided_at < looked_at, is_gone)
    )
    # Format 0001 kept no time, so its verdicts begin to age now.
    connection.execute(update(imap_verdicts).where(verdict.decided_at.is_(None)).values(decided_at=time.time()))


@contextmanager
def keeping_verdicts(connection: Connection) -> Iterator[None]:
    """Put back, after the store's contents are replaced, what sweeps have moved and what was taken back from them.

    The server is not restored with the store, so our own verdicts would look like its owner's. What others filed in
    Junk is not kept, so that it is learned again. Which folder is Junk is kept.
    """
    kept = connection.execute(select(imap_verdicts).where(imap_verdicts.c.state != Disposition.FILED.value)).all()
    junk_folders = connection.execute(select(_SETTINGS).where(_SETTINGS.c.name.startswith(_JUNK_OF))).all()
    yield
    _put_verdicts(connection, kept)
    _put_settings(connection, junk_folders)


def _put_settings(connection: Connection, rows: Iterable[Sequence[Any]]) -> None:
    bulk.insert(connection, _SETTINGS, rows, replacing=("value",))


def _put_verdicts(connection: Connection, rows: Iterable[Sequence[Any]]) -> None:
    bulk.insert(connection, imap_verdicts, rows, replacing=(*Verdict._fields[1:], "decided_at"))


def source_of(account: str, folder: str, uid: int) -> str:
    """Return the source under which a message is learned."""
    return f"imap:{account}/{folder}:{uid}"


def standing_among(connection: Connection, account: str, verdicts: Mapping[str, str]) -> set[str]:
    """Return the copy digests of the mail that still lies where its verdict left it, as of the last look."""
    row, sent = imap_messages.c, imap_verdicts.c
    places = select(row.digest, row.folder).where(row.account == account, row.digest.in_(verdicts))
    junked = select(sent.digest, sent.destination).where(
        sent.account == account, sent.digest.in_(verdicts), sent.state == Disposition.JUNKED.value
    )
    in_junk = {tuple(each) for each in connection.execute(junked)}
    return {
        digest
        for digest, folder in connection.execute(places)
        if verdicts[digest] != SPAM or (digest, folder) in in_junk
    }


def copies_of(connection: Connection, digests: Collection[str], source: str) -> list[tuple[str, str, bool]]:
    """Return the account and the copy digest of each copy of a message, and whether it was last seen in Junk."""
    row, verdict = imap_messages.c, imap_verdicts.c
    uid = source.rpartition(":")[2]
    places = select(row.account, row.folder, row.uid, row.digest).where(
        row.digest.in_(digests) | (row.uid == (int(uid) if uid.isdecimal() and len(uid) < 11 else 0))
    )
    found = {
        (account, digest): False
        for account, folder, number, digest in connection.execute(places)
        if digest and (digest in digests or source_of(account, folder, number) == source)
    }
    wanted = {*digests, *(digest for _, digest in found)}
    for account, digest, state in connection.execute(
        select(verdict.account, verdict.digest, verdict.state).where(verdict.digest.in_(wanted))
    ):
        found[account, digest] = state in (Disposition.JUNKED, Disposition.FILED)
    return [(*key, is_junk) for key, is_junk in found.items()]


def mark_unlearned(connection: Connection, digests: Collection[str], sources: Collection[str]) -> None:
    """Make the next ``imap train`` fetch again the messages with these digests or sources."""
    row = imap_messages.c
    learned = connection.execute(select(row.account, row.folder, row.uid, row.digest).where(row.is_learned)).all()
    places = [tuple(place) for *place, digest in learned if digest in digests or source_of(*place) in sources]
    for batch in batches(places):
        statement = update(imap_messages).where(tuple_(row.account, row.folder, row.uid).in_(batch))
        connection.execute(statement.values(is_learned=False))


class ImapState:
    """Each method is a transaction of its own, so that none stays open while a server is slow."""

    def __init__(self, database: Database, account: str) -> None:
        self._database, self._account = database, bulk.storable(account)
        self._our_messages = imap_messages.c.account == self._account
        self._our_verdicts = imap_verdicts.c.account == self._account
        self._lock_name = f"imap {account}"
        self._require_held: Callable[[], None] | None = None

    @contextmanager
    def locked(self, patience: float) -> Iterator[None]:
        """Hold the account's lock, or raise BusyError."""
        try:
            with locks.holding(self._database.location, self._lock_name, patience) as self._require_held:
                yield
        finally:
            self._require_held = None

    def keep_lock(self) -> None:
        """Show a proxy that the lock's connection is in use, if there is one. Raises StoreError if the lock is lost."""
        if self._require_held:
            self._require_held()

    def seen(self, folder: str) -> dict[int, Seen]:
        columns = schema.columns(imap_messages, self._database.format_found)
        query = select(*columns).where(self._our_messages, imap_messages.c.folder == folder)
        with self._database.reading() as connection:
            return {row.uid: Seen(*row[1:]) for row in connection.execute(query)}

    def all_accounts(self) -> list[str]:
        """Return the names of the accounts whose mail has been seen, in order."""
        with self._database.reading() as connection:
            return sorted(connection.execute(select(imap_messages.c.account).distinct()).scalars())

    def digests_outside(self, folders: Collection[str]) -> set[str]:
        query = select(imap_messages.c.digest).where(self._our_messages, imap_messages.c.folder.not_in(folders))
        with self._database.reading() as connection:
            return set(connection.execute(query).scalars()) - {None}

    def verdicts(self, digests: Iterable[str | None]) -> dict[str | None, Verdict]:
        groups = batches(filter(None, digests))
        return {each.digest: each for batch in groups for each in self._verdicts(imap_verdicts.c.digest.in_(batch))}

    def verdicts_of(self, sweep: int) -> list[Verdict]:
        return self._verdicts(imap_verdicts.c.sweep == sweep)

    def has_been_in_junk(self) -> bool:
        return bool(self._verdicts(imap_verdicts.c.state != Disposition.LEFT.value, most=1))

    def junk(self) -> KnownFolder | None:
        """Return the folder that the server had for spam, when a run last went by that."""
        query = select(_SETTINGS.c.value).where(_SETTINGS.c.name == _JUNK_OF + self._account)
        with self._database.reading() as connection, suppress(ValueError, TypeError):
            return KnownFolder(**json.loads(connection.execute(query).scalar() or "null"))
        return None

    def remember_junk(self, folder: KnownFolder, former_name: str | None) -> None:
        """What is known of its messages under a former name moves to the new one."""
        with self._database.writing() as connection:
            _put_settings(connection, [(_JUNK_OF + self._account, json.dumps(folder._asdict()))])
            if former_name:
                before = self._our_messages & (imap_messages.c.folder == former_name)
                now = self._our_messages & (imap_messages.c.folder == folder.name)
                uids = select(imap_messages.c.uid).where(before).correlate(None)
                connection.execute(delete(imap_messages).where(now, imap_messages.c.uid.in_(uids)))
                connection.execute(update(imap_messages).where(before).values(folder=folder.name))
                sent = update(imap_verdicts).where(self._our_verdicts, imap_verdicts.c.destination == former_name)
                connection.execute(sent.values(destination=folder.name))

    def activity(self) -> Activity:
        with self._database.reading() as connection:
            return activities(connection, self._database.format_found).get(self._account, Activity())

    def update_activity(self, **changes: Any) -> None:
        values = (bulk.storable(each) if isinstance(each, str) else each for each in Activity(**changes))
        with self._database.writing() as connection:
            bulk.insert(connection, imap_accounts, [(self._account, *values)], replacing=tuple(changes))

    def drop_activity(self) -> None:
        with self._database.writing() as connection:
            connection.execute(delete(imap_accounts).where(imap_accounts.c.account == self._account))

    def note_error(self, error: str, is_due: bool) -> None:
        """``is_due`` says that the account is meant to be swept, even if it never has been."""
        # One whose mail was never seen may be mistyped, and no later sweep would then clear the warning.
        is_first_sweep = is_due and self.activity().swept_at is None and self._account in self.all_accounts()
        self.update_activity(error=error, error_at=time.time(), **({"swept_at": 0} if is_first_sweep else {}))

    def _verdicts(self, *conditions: ColumnElement[bool], most: int | None = None) -> list[Verdict]:
        query = select(*list(imap_verdicts.c)[1:-1]).where(self._our_verdicts, *conditions).limit(most)
        with self._database.reading() as connection:
            return [Verdict(*row) for row in connection.execute(query)]

    def last_sweep(self, dispositions: Collection[Disposition] = tuple(Disposition)) -> int:
        """The number of the latest sweep with a message that has met one of these dispositions, or 0."""
        query = select(func.max(imap_verdicts.c.sweep)).where(
            self._our_verdicts, imap_verdicts.c.state.in_(dispositions)
        )
        with self._database.reading() as connection:
            return connection.execute(query).scalar() or 0

    def record(
        self,
        seen: Collection[Seen] = (),
        verdicts: Collection[Verdict] = (),
        gone: Collection[Seen] = (),
        withdrawn: Collection[Verdict] = (),
    ) -> None:
        if not (seen or verdicts or gone or withdrawn):
            return
        with self._database.writing() as connection:
            for folder in {row.folder for row in gone}:
                in_folder = delete(imap_messages).where(self._our_messages, imap_messages.c.folder == folder)
                for uids in batches(row.uid for row in gone if row.folder == folder):
                    connection.execute(in_folder.where(imap_messages.c.uid.in_(uids)))
            for digests in batches(verdict.digest for verdict in withdrawn):
                connection.execute(delete(imap_verdicts).where(self._our_verdicts, imap_verdicts.c.digest.in_(digests)))
            rows = ((self._account, *row._replace(stage=str(row.stage))) for row in seen)
            bulk.insert(connection, imap_messages, rows, replacing=Seen._fields[2:])
            distinct = {
                each.digest: (self._account, each.digest, str(each.state), *each[2:], time.time()) for each in verdicts
            }
            _put_verdicts(connection, distinct.values())
