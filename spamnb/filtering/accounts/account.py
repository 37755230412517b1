"""An account's folders, with what the store remembers of them kept up to date."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from contextlib import contextmanager, suppress
from typing import NamedTuple, Protocol

from spamnb.batching import batches
from spamnb.errors import InputError, StoreError
from spamnb.filtering.accounts import junk_folder
from spamnb.filtering.accounts.mailbox import ARCHIVE, INBOX, Fetched, Interrupted, Mailbox, Renumbered
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.scoring import Judged
from spamnb.filtering.verdict_log import VerdictLog
from spamnb.labels import HAM
from spamnb.message.canonical import Message
from spamnb.sources.items import Item
from spamnb.store import ledger, locks
from spamnb.store.imap import Disposition, ImapState, KnownFolder, Seen, Stage, source_of

MOVED_BY_SWEEP = (Disposition.JUNKED, Disposition.SET_ASIDE, Disposition.SORTED, Disposition.UNDOING)
_PATIENCE_SECONDS = 10
_FETCHED_PER_LOCK_CHECK = 16
_COMPARED = 3  # messages of each folder, to tell one mailbox from another


class Sorter(Protocol):
    """What filing asks of a sorter."""

    folders: Sequence[str]

    def learn(self, items: Iterable[Item]) -> int:
        """Learn messages labelled with their folders, and return how many were new or moved."""

    def folder_for(self, judged: Judged, folders: Sequence[str]) -> str | None:
        """Return the one of these that a message surely belongs in, unless its owner has filed it before."""


class Settings(NamedTuple):
    junk: str | None = None
    """In place of the folder that the server has for spam."""
    is_logged: bool = False
    trusts_sent: bool = False
    servers: Sequence[str] = ()
    """Those of the provider that write Authentication-Results."""
    swept_at: Callable[[], float] = lambda: 0.0
    """Gives when this machine last swept the account, with whichever store."""
    note_sweep: Callable[[float], None] = lambda _: None
    sorter: Sorter | None = None


class Folder(NamedTuple):
    name: str
    messages: list[Seen]
    """In order of UID, less those that are flagged for deletion."""
    unread: set[int]
    marked_junk: set[int]
    marked_not_junk: set[int]
    valued: set[int]
    """Answered or flagged."""
    moved: set[int]
    """As in ``Listing``."""
    departed: list[Seen]
    """What was there at the last look, and has gone."""


class Account:
    """A mailbox, joined to one layer of a store. Raises MailboxError if it is not clear which folder is Junk."""

    def __init__(self, handle: StoreHandle, mailbox: Mailbox, settings: Settings) -> None:
        self.handle, self.mailbox, self.settings = handle, mailbox, settings
        self.layer = handle.layer(create=True)
        self.log = VerdictLog.of(handle) if settings.is_logged else None
        self.state = ImapState(self.layer.database, mailbox.account)
        self.junk, self._former_junk = junk_folder.find(mailbox, settings.junk, self.state.junk())
        self.junk_folders = [self.junk, *([] if settings.junk else junk_folder.others(mailbox, self.junk))]
        """All hold spam, and sweeps move it to the first."""
        self.missing_folders: list[str] = []
        self.sorted_folders = self._sorted_folders(settings.sorter.folders if settings.sorter else ())
        self._junk_at_first_run: KnownFolder | None = None

    def _sorted_folders(self, wanted: Sequence[str]) -> list[str]:
        """A folder that has gone must not stop the filtering of spam."""
        found = []
        for name in wanted:
            try:
                found.append(self.mailbox.folder(name))
            except InputError:
                self.missing_folders.append(name)
        found = [name for name in dict.fromkeys(found) if name != INBOX]
        special = {name for role, name in self.mailbox.special_folders().items() if role != ARCHIVE} if found else set()
        for name in special.union(self.junk_folders).intersection(found):
            raise InputError(f"mail cannot be sorted into {name}, which the server keeps for another use")
        return found

    @contextmanager
    def alone(self) -> Iterator[None]:
        """Keep every other run off this account. Raises Interrupted if one is at work, and stays so."""
        try:
            with self.state.locked(_PATIENCE_SECONDS):
                self._remember_junk()  # not earlier, since a dry run writes nothing
                yield
        except locks.BusyError:
            raise Interrupted(f"another run is at work on {self.mailbox.account}", "try again later") from None

    def fetch(self, folder: str, uids: Iterable[int]) -> Iterator[Fetched]:
        """Yield messages, and keep the account's lock in use meanwhile. Raises StoreError if it is lost."""
        for number, fetched in enumerate(self.mailbox.fetch(folder, uids)):
            if number % _FETCHED_PER_LOCK_CHECK == 0:
                self.state.keep_lock()
            yield fetched

    def _remember_junk(self) -> None:
        if self.settings.junk:  # it may be named for this run only
            return
        found = KnownFolder(self.junk, self.mailbox.uidvalidity(self.junk))
        # It may be a new folder in the place of a renamed one, and only a new connection lists the folders again.
        if self._junk_at_first_run not in (None, found):
            raise Renumbered(self.junk)
        if found != self.state.junk():
            self.state.remember_junk(found, self._former_junk)
        self._former_junk, self._junk_at_first_run = None, found

    def take_earlier_name(self, taken: Collection[str]) -> str | None:
        """If the store knows this mailbox better by another name, which is not ``taken``, go by that and return it.

        Under a new name, our own verdicts would be learned, and rescued mail junked again.
        """
        if self.state.last_sweep():
            return None
        own = self.mailbox.account
        states = {name: ImapState(self.layer.database, name) for name in self.state.all_accounts() if name not in taken}
        use = {name: (state.last_sweep(), bool(state.activity().swept_at)) for name, state in states.items()}
        for name in sorted(states, key=lambda name: (use[name], name == own), reverse=True):
            if name == own:
                break
            if self._is_described_by(states[name]):
                self.mailbox.account, self.state = name, states[name]
                self.junk, self._former_junk = junk_folder.find(self.mailbox, self.settings.junk, self.state.junk())
                self.junk_folders = list(dict.fromkeys([self.junk, *self.junk_folders]))
                return name
        return None

    def _is_described_by(self, state: ImapState) -> bool:
        """Whether the same messages have the same UIDs. UIDVALIDITY alone is alike for all of some servers' users."""
        agreements = []
        for folder in (INBOX, self.junk):
            listing, seen = self.mailbox.listing(folder), state.seen(folder)
            rows = (seen[uid] for uid in sorted(listing.uids & seen.keys()))
            uids = [row.uid for row in rows if row.digest and row.uidvalidity == listing.uidvalidity][-_COMPARED:]
            agreements += [
                Message(data).copy_digest == seen[uid].digest for uid, data in self.mailbox.fetch(folder, uids)
            ]
        return bool(agreements) and all(agreements)

    def look(self, folder: str, remember: bool = True) -> Folder:
        """Return what a folder holds now."""
        listing, known = self.mailbox.listing(folder), self.state.seen(folder)
        renumbered = [row for row in known.values() if row.uidvalidity != listing.uidvalidity]
        for row in renumbered:
            del known[row.uid]
        # Until something has been in Junk, nothing can have come out of it.
        stage = Stage.ARRIVED if folder in self.junk_folders or self.state.has_been_in_junk() else Stage.WAITING
        live = sorted(listing.uids - listing.deleted)
        new = {uid: Seen(folder, uid, listing.uidvalidity, None, False, stage) for uid in live if uid not in known}
        if remember:
            self._give_up_moves([row for row in renumbered if row.stage == Stage.MOVING])
            # Undeleting a message is a way to move it back, so it must then look new.
            kept = {*live, *(uid for uid in listing.uids & known.keys() if known[uid].stage == Stage.MOVING)}
            self.state.record(new.values(), gone=[*renumbered, *(known[uid] for uid in known.keys() - kept)])
        rows = [known.get(uid) or new[uid] for uid in live]
        # Both marks together count as neither (RFC 9051).
        marks = listing.junk - listing.not_junk, listing.not_junk - listing.junk
        departed = [known[uid] for uid in known.keys() - live]
        return Folder(folder, rows, listing.unread, *marks, listing.valued, listing.moved, departed)

    def _give_up_moves(self, rows: list[Seen]) -> None:
        """Nobody can now tell a move that never happened from one that was reversed, so it is neither."""
        verdicts = self.state.verdicts({row.digest for row in rows} - self.digests_in_junk()) if rows else {}
        self.state.record(verdicts=[verdict._replace(state=Disposition.UNDONE) for verdict in verdicts.values()])

    def with_digests(self, folder: str, rows: Iterable[Seen]) -> list[Seen]:
        """Return these rows with their digests, less any message that has gone or cannot be fetched."""
        by_uid = {row.uid: row for row in rows}
        fetched = self.fetch(folder, [uid for uid, row in by_uid.items() if row.digest is None])
        for batch in batches(by_uid[uid]._replace(digest=Message(data).copy_digest) for uid, data in fetched):
            self.state.record(batch)
            by_uid.update((row.uid, row) for row in batch)
        return [row for row in by_uid.values() if row.digest]

    def contents(self, folder: str) -> list[Seen]:
        """Return a folder's messages with their digests, or none if its owner has deleted it."""
        try:
            return self.with_digests(folder, self.look(self.mailbox.folder(folder)).messages)
        except InputError:
            return []

    def digests_in_junk(self) -> set[str | None]:
        """As of the last look."""
        return {row.digest for name in self.junk_folders for row in self.state.seen(name).values() if row.digest}

    def is_learned_as_ham(self, digests: Iterable[str]) -> bool:
        with ledger.reading(self.layer) as store:
            return any(message.label == HAM for message in store.find(digests).values())

    def source(self, folder: str, uid: int) -> str:
        return source_of(self.mailbox.account, folder, uid)


def note_error(handle: StoreHandle, account: str, error: str, is_due: bool = False) -> None:
    """Keep an account's trouble for ``status`` to show, if there is a store that can be written."""
    with suppress(StoreError), handle.writable_layer() as layer:
        ImapState(layer.database, account).note_error(error, is_due)


def drop_activity(handle: StoreHandle, account: str) -> None:
    """Take an account out of ``status``. What was moved stays on record, in case the account comes back."""
    with suppress(StoreError), handle.writable_layer() as layer:
        ImapState(layer.database, account).drop_activity()
