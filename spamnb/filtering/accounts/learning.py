"""Learning from an account's folders, and from what its owner has moved or marked. Never from our own moves."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from typing import NamedTuple

from spamnb.batching import batches
from spamnb.errors import InputError
from spamnb.filtering import users
from spamnb.filtering.accounts import filing
from spamnb.filtering.accounts.account import MOVED_BY_SWEEP, Account, Folder
from spamnb.filtering.accounts.catching_up import catch_up
from spamnb.filtering.accounts.mailbox import ALL, ARCHIVE, INBOX
from spamnb.filtering.learning import Report
from spamnb.filtering.learning.training import Training
from spamnb.filtering.mail import TokenizedMessage, all_tokenized
from spamnb.filtering.scoring.sender_rules import addresses_in
from spamnb.labels import HAM, SPAM, VERDICT_HEADER
from spamnb.message import splice
from spamnb.message.canonical import Message
from spamnb.parallel import spread
from spamnb.sources import folders
from spamnb.sources.items import Item
from spamnb.store import ledger
from spamnb.store.formats import FIRST_RELEASE_TOKENIZER
from spamnb.store.imap import Disposition, Seen, Stage, Verdict
from spamnb.tokens import tokenizer

_BATCH = 1000  # the most that an interruption makes us fetch again
_SEARCHED_IN_ARCHIVE = 50
_TAG = re.compile(rb"^%s: (spam|unsure);" % VERDICT_HEADER.encode(), re.M)
_CAN_BE_RESCUED = (Disposition.JUNKED, Disposition.SET_ASIDE, Disposition.FILED)
_OUR_OWN = "spamnb itself moved it there"
_HOOKS_OWN = "spamnb's hook filed it as spam; --all learns it too"
_UNREAD = "unread in the inbox, so nobody has judged it; --all learns it too"
_SUSPECT = "spamnb took it for spam or was unsure, and you have not said; mark it as not junk, or file it in a folder"
_NOT_RECEIVED = "you sent it, or it is in Junk, Trash or Drafts"


class _Outcome(NamedTuple):
    """What to remember of a message, what to learn from it, and where to say that it has been."""

    row: Seen
    message: TokenizedMessage | None = None
    verdict: Verdict | None = None


class Learner:
    """One training run. Mail is learned before it is recorded as learned, since learning it twice changes nothing."""

    def __init__(self, account: Account, jobs: int = 1, advance: Callable[[int], None] = lambda _: None) -> None:
        self._account, self._state, self._jobs, self._advance = account, account.state, jobs, advance
        self._training = Training(account.layer, f"imap {account.mailbox.account}", recipient=account.mailbox.account)
        self._tags: dict[int, str] = {}  # the hook's, on the folder that is being learned
        self._own: set[int] = set()
        self.skipped: Counter[str] = Counter()
        self.new_correspondents = self.sorted = 0

    def train(self, ham_folders: Sequence[str], with_unjudged: bool, again: bool) -> Report:
        """Learn Junk as spam and these folders as ham, and renew what an older tokenizer read in them.

        ``again`` fetches even what was learned before. So does an empty layer, since that went into another.
        """
        account = self._account
        ham_folders = list(map(account.mailbox.folder, ham_folders or [INBOX, *account.sorted_folders]))
        for name in set(account.junk_folders).intersection(ham_folders):
            raise InputError(f"{name} is the Junk folder, so it cannot be learned as ham")
        with ledger.reading(account.layer) as store:
            again = again or store.last_learned_at() is None
        with account.alone():
            catch_up(account)
            # All are looked at first, so that a first run does not take the backlog for arrivals.
            for folder in [account.look(name) for name in dict.fromkeys([*account.junk_folders, *ham_folders])]:
                new = [row for row in folder.messages if again or not row.is_learned or _has_new_mark(row, folder)]
                is_unsorted = self._is_unsorted(folder) and not with_unjudged
                unread = folder.unread - folder.marked_junk if is_unsorted else set()
                judged = [row for row in new if row.uid not in unread or _has_new_mark(row, folder)]
                self.skipped += Counter({_UNREAD: len(new) - len(judged)})
                self._learn(folder, judged, doubt_tags=not with_unjudged)
                handled = {row.uid for row in new} | self._renew(folder)
                self._training.report.known += len(folder.messages) - len(handled)
            self._learn_sent()
            self.sorted = filing.teach(account, again, self._advance)
            self._state.update_activity(fingerprint="")
            return self._training.finish()

    def learn_moves(self) -> Report:
        """Learn what has arrived in Junk, what has come back from there, and what has been marked or archived."""
        account = self._account
        junk_folders, inbox = list(map(account.look, account.junk_folders)), None
        if not self._state.has_been_in_junk():
            inbox = account.look(INBOX)  # now, while its backlog need not be searched for rescued mail
        for junk in junk_folders:
            self._learn(junk, [row for row in junk.messages if row.stage == Stage.ARRIVED], doubt_tags=True)
        inbox = inbox or account.look(INBOX)
        arrived = account.with_digests(INBOX, (row for row in inbox.messages if row.stage == Stage.ARRIVED))
        verdicts, in_junk = self._state.verdicts(row.digest for row in arrived), account.digests_in_junk()
        back = {
            row.uid: row for row in arrived if row.digest in verdicts and verdicts[row.digest].state in _CAN_BE_RESCUED
        }
        self._state.record([row._replace(stage=Stage.WAITING) for row in arrived if row.uid not in back])
        marked = [row for row in inbox.messages if row.uid not in back and _has_new_mark(row, inbox)]
        # While a copy is still in Junk, its owner has not said which they mean.
        self._learn(inbox, [*(row for row in back.values() if row.digest not in in_junk), *marked])
        self._learn(
            inbox, [row for row in inbox.messages if row.uid in inbox.valued and _is_passed(row) and row not in marked]
        )
        self._learn_archived({row.digest for row in inbox.departed if _is_passed(row)} - in_junk)
        self._learn_sent()
        return self._training.finish()

    def _learn_archived(self, digests: set[str | None]) -> None:
        """Look for mail that has left the inbox among the latest in the archive. At Gmail, that is All Mail."""
        special = self._account.mailbox.special_folders()
        if digests and (name := special.get(ARCHIVE) or special.get(ALL)):
            archive = self._account.look(name)
            latest = [row for row in archive.messages[-len(digests) - _SEARCHED_IN_ARCHIVE :] if not row.is_learned]
            self._learn(archive, [row for row in self._account.with_digests(name, latest) if row.digest in digests])

    def _is_unsorted(self, folder: Folder) -> bool:
        """Whether mail comes to lie there with no act of its owner's."""
        return folder.name in (INBOX, self._account.mailbox.special_folders().get(ALL))

    def _renew(self, folder: Folder) -> set[int]:
        """Return the UIDs that were fetched. Where a message lies has no bearing on its label here."""
        account = self._account
        with ledger.reading(account.layer) as store:
            older = store.names_older_than(tokenizer.VERSION)
        seen = self._state.seen(folder.name) if older else {}
        uids = [
            row.uid
            for row in folder.messages
            if seen.get(row.uid, row).digest in older or account.source(folder.name, row.uid) in older
        ]
        fetched = account.fetch(folder.name, uids)
        items = (Item(account.source(folder.name, uid), data, HAM) for uid, data in fetched)  # any label would do
        with closing(spread(all_tokenized, items, self._jobs)) as found:
            for batch in batches(found, _BATCH):
                self._training.renew([message for message in batch if not message.refusal])
                self._advance(len(batch))
        return set(uids)

    def _learn_sent(self) -> None:
        account = self._account
        if account.settings.trusts_sent and (sent := account.mailbox.special_folders().get(folders.SENT)):
            new = {row.uid: row for row in account.look(sent).messages if row.stage != Stage.DONE}
            for batch in batches(account.fetch(sent, new), 50):
                self.new_correspondents += users.learn_sent(account.handle, (data for _, data in batch)).new_addresses
                self._state.record([new[uid]._replace(stage=Stage.DONE) for uid, _ in batch])

    def _learn(self, folder: Folder, rows: list[Seen], doubt_tags: bool = False) -> None:
        if not rows:
            return
        account = self._account
        by_source = {account.source(folder.name, row.uid): row for row in rows}
        special = account.mailbox.special_folders()
        is_junk, is_all = folder.name in account.junk_folders, folder.name == special.get(ALL)
        elsewhere = self._state.digests_outside(account.junk_folders) if is_junk else account.digests_in_junk()
        roles = (folders.SENT, folders.TRASH, folders.DRAFTS) if is_all else ()
        not_received = {row.digest for role in roles if role in special for row in account.contents(special[role])}
        self._tags, self._own = {}, set()
        if is_junk and account.log:
            self._training.gone = {row.digest for row in account.look(INBOX, remember=False).departed}

        def items() -> Iterator[Item]:
            for uid, data in account.fetch(folder.name, [row.uid for row in rows]):
                if doubt_tags and (tag := _TAG.search(data, *splice.header_span(data))):
                    self._tags[uid] = tag[1].decode()
                if is_all and account.mailbox.address in addresses_in(Message(data), "from"):
                    self._own.add(uid)
                self._advance(1)
                yield Item(account.source(folder.name, uid), data, SPAM if is_junk else HAM)

        def outcome(message: TokenizedMessage, verdict: Verdict | None) -> _Outcome:
            row = by_source[message.source]
            if message.is_unread:
                self._training.report.note_refused(message)
                return _Outcome(row._replace(is_learned=True, stage=Stage.DONE))
            row = row._replace(digest=message.copy_digest, is_learned=True)
            is_elsewhere = message.copy_digest in elsewhere
            if is_junk:
                return self._in_junk(row, message, verdict, is_elsewhere)
            if is_all and is_elsewhere:  # with its digest, this view of Junk would pass for a copy outside it
                return self._left_out(row, _NOT_RECEIVED)._replace(row=row._replace(digest=None))
            if is_all and (row.digest in not_received or row.uid in self._own):
                return self._left_out(row, _NOT_RECEIVED)._replace(row=row)
            return self._outside_junk(folder, row, message, verdict, is_elsewhere)

        with closing(spread(all_tokenized, items(), self._jobs)) as found:
            for batch in batches(found, _BATCH):
                verdicts = self._state.verdicts(message.copy_digest for message in batch)
                outcomes = [outcome(message, verdicts.get(message.copy_digest)) for message in batch]
                self._training.learn([each.message for each in outcomes if each.message])
                self._state.record([each.row for each in outcomes], [each.verdict for each in outcomes if each.verdict])
                self._state.keep_lock()  # fetching runs ahead, and may be over

    def _left_out(self, row: Seen, reason: str) -> _Outcome:
        self.skipped[reason] += 1
        return _Outcome(row._replace(is_learned=False))

    def _in_junk(
        self, row: Seen, message: TokenizedMessage, verdict: Verdict | None, was_seen_outside: bool
    ) -> _Outcome:
        row, disposition = row._replace(stage=Stage.DONE), verdict and verdict.state
        filed = Verdict(message.copy_digest, Disposition.FILED, None, None, row.folder)
        if disposition in (Disposition.JUNKED, Disposition.UNDOING):
            return self._left_out(row, _OUR_OWN)
        if disposition == Disposition.FILED and was_seen_outside:  # in both places, and no newer than it was
            self._training.report.known += 1
            return _Outcome(row)
        is_moved_by_owner = was_seen_outside or disposition not in (None, Disposition.FILED)
        if self._tags.get(row.uid) == SPAM and not message.refusal and not is_moved_by_owner:
            return self._left_out(row, _HOOKS_OWN)._replace(verdict=filed)
        return _Outcome(row, message._replace(is_correction=is_moved_by_owner), filed)

    def _outside_junk(
        self, folder: Folder, row: Seen, message: TokenizedMessage, verdict: Verdict | None, is_in_junk_too: bool
    ) -> _Outcome:
        disposition = verdict and verdict.state
        if verdict and disposition in MOVED_BY_SWEEP:
            is_half_moved = row.stage == Stage.MOVING or is_in_junk_too
            is_only_a_view = folder.name == self._account.mailbox.special_folders().get(ALL)
            if (
                is_half_moved
                or verdict.destination == row.folder
                or (is_only_a_view and disposition == Disposition.SET_ASIDE)
            ):
                return self._left_out(row, _OUR_OWN)
        is_rescued = disposition in _CAN_BE_RESCUED and not is_in_junk_too
        was_doubted = verdict or row.uid in self._tags or row.stage == Stage.MARKED_JUNK
        rescued = Verdict(message.copy_digest, Disposition.RESCUED, verdict and verdict.sweep, None, row.folder)
        if is_rescued or (row.uid in folder.marked_not_junk and was_doubted):
            stage = Stage.MARKED_NOT_JUNK if row.uid in folder.marked_not_junk else Stage.DONE
            return _Outcome(row._replace(stage=stage), message._replace(is_correction=True), rescued)
        if row.uid in folder.marked_junk:
            # Filters set this mark too, so it may be doubted. Clients leave it on mail that is moved out of Junk.
            row = row._replace(stage=Stage.MARKED_JUNK)
            if disposition in (Disposition.RESCUED, Disposition.UNDONE):
                return _Outcome(row)
            if self._predates_marks(message):
                return _Outcome(row, verdict=rescued)
            return _Outcome(row, message._replace(label=SPAM))
        is_suspect = disposition in (Disposition.LEFT, Disposition.UNDONE) or (
            row.uid in self._tags and not disposition
        )
        if is_suspect and self._is_unsorted(folder):
            return self._left_out(row, _OUR_OWN if disposition == Disposition.UNDONE else _SUSPECT)
        return _Outcome(row, message)

    def _predates_marks(self, message: TokenizedMessage) -> bool:
        """Whether it stands as the first release learned it: as ham, with no regard to $Junk."""
        for layer in (self._account.layer, self._account.layer._replace(user=None)):
            with ledger.reading(layer) as store:
                if found := store.find(message.digests).values():
                    versions = (each.tokenizer_version for each in found if each.label == HAM)
                    return any(version <= FIRST_RELEASE_TOKENIZER for version in versions)
        return False


def _is_passed(row: Seen) -> bool:
    """Whether a sweep called it ham, and it has not been learned."""
    return row.stage == Stage.DONE and row.digest is not None and not row.is_learned


def _has_new_mark(row: Seen, folder: Folder) -> bool:
    if row.stage == Stage.MOVING:
        return False
    if row.uid in folder.marked_junk:
        return row.stage != Stage.MARKED_JUNK
    # Some clients put this one on all that they pass, so it is news only where something said otherwise.
    return row.uid in folder.marked_not_junk and row.stage in (Stage.MARKED_JUNK, Stage.SUSPECT, Stage.HELD)
