"""An account's folders, with what the store remembers of them kept up to date."""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from spamnb.batching import batches
from spamnb.errors import InputError
from spamnb.filtering.accounts.mailbox import INBOX, Mailbox
from spamnb.filtering.scoring import Scorer
from spamnb.filtering.verdict_log import VerdictLog
from spamnb.labels import HAM
from spamnb.message.canonical import Message
from spamnb.store import ledger
from spamnb.store.imap import Disposition, ImapState, Seen, Stage, source_of
from spamnb.store.ledger import Layer

MOVED_BY_SWEEP = (Disposition.JUNKED, Disposition.SET_ASIDE, Disposition.UNDOING)


class Folder(NamedTuple):
    name: str
    messages: list[Seen]
    """In order of UID, less those that are flagged for deletion."""
    unread: set[int]


class Account:
    def __init__(self, mailbox: Mailbox, layer: Layer, scorer: Scorer, junk: str | None) -> None:
        self.mailbox, self.layer, self.scorer = mailbox, layer, scorer
        self.log: VerdictLog | None = None
        self.servers: Sequence[str] = ()
        """Those of the provider that write Authentication-Results."""
        self.state = ImapState(layer.database, mailbox.account)
        self.junk = mailbox.folder(junk) if junk else mailbox.junk_folder()
        if self.junk == INBOX:
            raise InputError("the inbox cannot be the Junk folder")

    def look(self, folder: str, remember: bool = True) -> Folder:
        listing, known = self.mailbox.listing(folder), self.state.seen(folder)
        renumbered = [row for row in known.values() if row.uidvalidity != listing.uidvalidity]
        for row in renumbered:
            del known[row.uid]
        # Until something has been in Junk, nothing can have come out of it.
        stage = Stage.ARRIVED if folder == self.junk or self.state.has_verdicts() else Stage.WAITING
        live = sorted(listing.uids - listing.deleted)
        new = {uid: Seen(folder, uid, listing.uidvalidity, None, False, stage) for uid in live if uid not in known}
        if remember:
            self._give_up_moves([row for row in renumbered if row.stage == Stage.MOVING])
            # Undeleting a message is a way to move it back, so it must then look new.
            kept = {*live, *(uid for uid in listing.uids & known.keys() if known[uid].stage == Stage.MOVING)}
            self.state.record(new.values(), gone=[*renumbered, *(known[uid] for uid in known.keys() - kept)])
        return Folder(folder, [known.get(uid) or new[uid] for uid in live], listing.unread)

    def _give_up_moves(self, rows: list[Seen]) -> None:
        """Nobody can now tell a move that never happened from one that was reversed, so it is neither."""
        verdicts = self.state.verdicts({row.digest for row in rows} - self.digests_in_junk()) if rows else {}
        self.state.record(verdicts=[verdict._replace(state=Disposition.UNDONE) for verdict in verdicts.values()])

    def with_digests(self, folder: str, rows: Iterable[Seen]) -> list[Seen]:
        by_uid = {row.uid: row for row in rows}
        fetched = self.mailbox.fetch(folder, [uid for uid, row in by_uid.items() if row.digest is None])
        for batch in batches(by_uid[each.uid]._replace(digest=Message(each.data).copy_digest) for each in fetched):
            self.state.record(batch)
            by_uid.update((row.uid, row) for row in batch)
        return [row for row in by_uid.values() if row.digest]

    def digests_in_junk(self) -> set[str | None]:
        """As of the last look."""
        return {row.digest for row in self.state.seen(self.junk).values() if row.digest}

    def is_learned_as_ham(self, digests: Iterable[str]) -> bool:
        with ledger.reading(self.layer) as store:
            return any(message.label == HAM for message in store.find(digests).values())

    def source(self, folder: str, uid: int) -> str:
        return source_of(self.mailbox.account, folder, uid)
