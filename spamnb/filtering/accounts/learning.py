"""Learning from an account's folders, and from what its owner has moved. Never from our own verdicts."""

import re
from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing

from spamnb.batching import batches
from spamnb.errors import InputError
from spamnb.filtering.accounts.account import MOVED_BY_SWEEP, Account
from spamnb.filtering.accounts.mailbox import INBOX
from spamnb.filtering.parallel import spread
from spamnb.filtering.tokenized import TokenizedMessage, all_tokenized
from spamnb.filtering.training import Report, Training
from spamnb.labels import HAM, SPAM, VERDICT_HEADER
from spamnb.message import splice
from spamnb.sources.items import Item
from spamnb.store.imap import Disposition, Seen, Stage, Verdict

_BATCH = 1000  # the most that an interruption makes us fetch again
_TAGGED_SPAM = re.compile(rb"^%s: spam;" % VERDICT_HEADER.encode(), re.M)
_CAN_BE_RESCUED = (Disposition.JUNKED, Disposition.SET_ASIDE, Disposition.FILED)
_OUR_OWN = "spamnb itself moved it there"
_HOOKS_OWN = "spamnb's hook filed it as spam; --all learns it too"
_UNREAD = "unread in the inbox, so nobody has judged it; --all learns it too"


class Learner:
    """One training run. Mail is learned before it is recorded as learned, since learning it twice changes nothing."""

    def __init__(self, account: Account, jobs: int = 1, advance: Callable[[int], None] = lambda _: None) -> None:
        self._account, self._state, self._jobs, self._advance = account, account.state, jobs, advance
        self._training = Training(account.layer, f"imap {account.mailbox.account}")
        self._tagged_by_hook: set[int] = set()
        self.skipped: Counter[str] = Counter()

    def train(self, ham_folders: Sequence[str], with_unjudged: bool, again: bool) -> Report:
        """Learn Junk as spam and these folders as ham. ``again`` fetches even what was learned before."""
        account = self._account
        ham_folders = list(map(account.mailbox.folder, ham_folders or [INBOX]))
        if account.junk in ham_folders:
            raise InputError(f"{account.junk} is the Junk folder, so it cannot be learned as ham")
        # All are looked at first, so that a first run does not take the backlog for arrivals.
        for folder in [account.look(name) for name in dict.fromkeys([account.junk, *ham_folders])]:
            new = [row for row in folder.messages if again or not row.is_learned]
            unread = folder.unread if folder.name == INBOX and not with_unjudged else set()
            judged = [row for row in new if row.uid not in unread]
            self._training.report.known += len(folder.messages) - len(new)
            self.skipped += Counter({_UNREAD: len(new) - len(judged)})
            self._learn(folder.name, judged, doubt_tags=folder.name == account.junk and not with_unjudged)
        return self._training.finish()

    def learn_moves(self) -> Report:
        """Learn what has arrived in Junk, and what has come back from there to the inbox."""
        account = self._account
        junk, inbox = account.look(account.junk), None
        if not self._state.has_verdicts():
            inbox = account.look(INBOX)  # now, while its backlog need not be searched for rescued mail
        self._learn(junk.name, [row for row in junk.messages if row.stage == Stage.ARRIVED], doubt_tags=True)
        inbox = inbox or account.look(INBOX)
        arrived = account.with_digests(INBOX, (row for row in inbox.messages if row.stage == Stage.ARRIVED))
        verdicts, in_junk = self._state.verdicts(row.digest for row in arrived), account.digests_in_junk()
        back = {row for row in arrived if row.digest in verdicts and verdicts[row.digest].state in _CAN_BE_RESCUED}
        self._state.record([row._replace(stage=Stage.WAITING) for row in arrived if row not in back])
        # While a copy is still in Junk, its owner has not said which they mean.
        self._learn(INBOX, [row for row in back if row.digest not in in_junk])
        return self._training.finish()

    def _learn(self, folder: str, rows: list[Seen], doubt_tags: bool = False) -> None:
        if not rows:
            return
        account, by_uid = self._account, {row.uid: row for row in rows}
        is_junk = folder == account.junk
        elsewhere = self._state.digests_outside(folder) if is_junk else account.digests_in_junk()

        def items() -> Iterator[Item]:
            for uid, data, _ in account.mailbox.fetch(folder, by_uid):
                if doubt_tags and _TAGGED_SPAM.search(data, *splice.header_span(data)):
                    self._tagged_by_hook.add(uid)
                self._advance(1)
                yield Item(account.source(folder, uid), data, SPAM if is_junk else HAM)

        with closing(spread(all_tokenized, items(), self._jobs)) as found:
            for batch in batches((message for message in found if message.tokens), _BATCH):
                verdicts = self._state.verdicts(message.copy_digest for message in batch)
                outcomes = [
                    (self._in_junk if is_junk else self._outside_junk)(
                        by_uid[int(message.source.rpartition(":")[2])]._replace(
                            digest=message.copy_digest, is_learned=True
                        ),
                        message,
                        verdicts.get(message.copy_digest),
                        message.copy_digest in elsewhere,
                    )
                    for message in batch
                ]
                self._training.learn([message for _, message, _ in outcomes if message])
                self._state.record([row for row, _, _ in outcomes], [verdict for _, _, verdict in outcomes if verdict])

    def _in_junk(
        self, row: Seen, message: TokenizedMessage, verdict: Verdict | None, was_seen_outside: bool
    ) -> tuple[Seen, TokenizedMessage | None, Verdict | None]:
        row, fate = row._replace(stage=Stage.DONE), verdict and verdict.state
        filed = Verdict(message.copy_digest, Disposition.FILED, None, None, row.folder)
        if fate in (Disposition.JUNKED, Disposition.UNDOING):
            self.skipped[_OUR_OWN] += 1
            return row._replace(is_learned=False), None, None
        if fate == Disposition.FILED and was_seen_outside:  # in both places, and no newer than it was
            self._training.report.known += 1
            return row, None, None
        is_moved_by_owner = was_seen_outside or fate not in (None, Disposition.FILED)
        if row.uid in self._tagged_by_hook and not is_moved_by_owner:
            self.skipped[_HOOKS_OWN] += 1
            return row._replace(is_learned=False), None, filed
        return row, message._replace(is_correction=is_moved_by_owner), filed

    def _outside_junk(
        self, row: Seen, message: TokenizedMessage, verdict: Verdict | None, is_in_junk_too: bool
    ) -> tuple[Seen, TokenizedMessage | None, Verdict | None]:
        if verdict is None:
            return row, message, None
        is_half_moved = row.stage == Stage.MOVING or is_in_junk_too
        if verdict.state in MOVED_BY_SWEEP and (is_half_moved or verdict.destination == row.folder):
            self.skipped[_OUR_OWN] += 1
            return row._replace(is_learned=False), None, None
        if verdict.state not in _CAN_BE_RESCUED or is_in_junk_too:
            return row, message, None
        return (
            row._replace(stage=Stage.DONE),
            message._replace(is_correction=True),
            verdict._replace(state=Disposition.RESCUED),
        )
