"""One training run: which of its messages change a layer, and its record in the history."""

import time
from collections.abc import Mapping, Sequence
from contextlib import suppress

from spamnb.errors import StoreError
from spamnb.filtering.learning import confirming, fitting
from spamnb.filtering.learning.fitting import Change, Part
from spamnb.filtering.learning.report import Report
from spamnb.filtering.mail import TokenizedMessage
from spamnb.labels import HAM
from spamnb.store import bulk, ledger, people
from spamnb.store.history import History
from spamnb.store.ledger import Layer, Ledger, StoredMessage
from spamnb.store.log import Log


class Training:
    """One run. Each batch is learned wholly or not at all."""

    def __init__(
        self,
        layer: Layer,
        description: str,
        *,
        force: bool = False,
        is_urgent: bool = False,
        recipient: str | None = None,
        may_doubt: bool = False,
    ) -> None:
        """``is_urgent`` says that a delivery waits, so that one message must never set off a replay.

        ``recipient`` is who corrects, as the log names them. ``may_doubt`` keeps corrections as ordinary labels.
        """
        self._layer, self._description, self._force, self._is_urgent = layer, description, force, is_urgent
        self._recipient, self._may_doubt = recipient, may_doubt
        self._labels: dict[str, str] = {}
        self.report = Report()
        self.gone: set[str | None] = set()
        """As for ``confirming.confirmed_by``."""

    def learn(self, messages: Sequence[TokenizedMessage], is_last: bool = False) -> None:
        """Learn one batch, with the verdicts that its corrections confirm. Only the last can end with a replay.

        One that is refused is reported and not learned, though the verdict log still hears of its correction.
        """
        corrections = {digest: each.label for each in messages if each.is_correction for digest in each.digests}
        for refused in (each for each in messages if each.refusal):
            self.report.note_refused(refused)
        messages = [each for each in messages if not each.refusal]
        self.report.given += len(messages)
        with ledger.writing(self._layer) as store:
            _merge_copies(store, messages)
            change = self._with_confirmed(store, self._change(store, self._distinct(messages)), messages)
            self.report.replayed = fitting.apply(store, change, self._part(messages) if is_last else Part.BATCH)
        note_labels(self._layer, corrections)

    def _part(self, last_batch: Sequence[TokenizedMessage]) -> Part:
        """Only a replay can find misfiled mail, so mail that is not corrected leads to one however it comes."""
        if self.report.given == 1 and self._is_urgent:
            return Part.ONLY_MESSAGE
        is_correction = self.report.given == 1 and all(each.is_correction for each in last_batch)
        return Part.CORRECTION if is_correction else Part.LAST_BATCH

    def _with_confirmed(self, store: Ledger, change: Change, messages: Sequence[TokenizedMessage]) -> Change:
        """The corrections come last, so that no later step weakens them."""
        changed = {message.digest for message in change.added}
        corrections = [each for each in messages if each.is_correction and each.digest in changed]
        if not (corrections and (run := self.report.run)):
            return change
        found = confirming.confirmed_by(corrections, store, self._layer.user, self._recipient, self.gone)
        confirmed = [_stored(each, run, is_correction=False) for each in found if each.digest not in self._labels]
        ham = sum(each.label == HAM for each in confirmed)
        History(store.scope).record(run, ham, len(confirmed) - ham, 0, [])
        self.report.confirmed += len(confirmed)
        return Change(change.removed, [*confirmed, *change.added])

    def renew(self, messages: Sequence[TokenizedMessage]) -> None:
        """Give new tokens to those of a batch that an older tokenizer read. They keep the labels that they had."""
        with ledger.writing(self._layer) as store:
            _merge_copies(store, messages)
            given = {message.digest: message for message in messages}
            renewed = {
                digest: given[digest]._replace(label=old.label)
                for digest, old in store.find(given).items()
                if old.tokenizer_version < given[digest].tokenizer_version
            }
            fitting.apply(store, self._change(store, renewed), Part.BATCH)

    def finish(self) -> Report:
        """End a run whose last batch could not be known in advance."""
        with ledger.writing(self._layer) as store:
            self.report.replayed = fitting.apply(store, Change(), Part.LAST_BATCH)
        return self.report

    def catch_up(self) -> None:
        """Replay if that is due, however long it takes. This is for where nobody waits."""
        with ledger.writing(self._layer) as store:
            if fitting.is_due(store, store.state()):
                fitting.replay(store)

    def _distinct(self, messages: Sequence[TokenizedMessage]) -> dict[str, TokenizedMessage]:
        chosen = {}
        for message in messages:
            earlier = self._labels.get(message.digest)
            if earlier == message.label:
                self.report.known += 1
                continue
            if earlier and not message.is_correction:
                self.report.contradictions.append(message.source)
                if earlier == HAM:
                    continue
            chosen[message.digest] = message
            self._labels[message.digest] = message.label
        return chosen

    def _change(self, store: Ledger, messages: dict[str, TokenizedMessage]) -> Change:
        report, stored = self.report, store.find(messages)
        ham, spam, moved = report.ham, report.spam, report.moved
        removed, added, vouched = [], [], []
        kept_runs: dict[str, int] = {}  # new tokens cannot be undone, so a message stays with the run that taught it
        for message in messages.values():
            old = stored.get(message.digest)
            if old is None:
                report.ham += message.label == HAM
                report.spam += message.label != HAM
            elif old.label != message.label:
                if old.is_correction and not (message.is_correction or self._force):
                    report.conflicts.append(message.source)
                    continue
                report.moved += 1
            elif old.tokenizer_version < message.tokenizer_version:
                report.relearned += 1
                message = message._replace(is_correction=message.is_correction or old.is_correction)
                if message.is_correction == old.is_correction:
                    kept_runs[old.digest] = old.run
            else:
                report.known += 1
                if not message.is_correction or old.is_correction or self._may_doubt:
                    continue
                if not old.is_doubted:  # otherwise it has yet to be counted
                    vouched.append(old)
                    continue
            removed += [old] if old else []
            added.append(message)
        if not added and not vouched:
            return Change()
        history = History(store.scope)
        report.run = report.run or history.start(self._description)
        if len(added) + len(vouched) > len(kept_runs):
            report.undoable_run = report.run
        changed = [old for old in removed + vouched if old.digest not in kept_runs]
        history.record(report.run, report.ham - ham, report.spam - spam, report.moved - moved, changed)
        store.put_messages(old._replace(is_correction=True, run=report.run) for old in vouched)
        are_certain = not self._may_doubt
        runs = {message.digest: kept_runs.get(message.digest, report.run) for message in added}
        return Change(removed, [_stored(each, runs[each.digest], each.is_correction and are_certain) for each in added])


def note_labels(layer: Layer, labels: Mapping[str, str | None]) -> None:
    """Tell the verdict log what a person has said of messages, by digest, or with None that they took it back."""
    if labels:
        with suppress(StoreError), ledger.reading(layer) as store:  # status reports a log that cannot be used
            user = layer.user and store.site().user_named(layer.user)
            log = Log(layer.database.location)
            log.set_labels(labels.items(), user)
            for name, digest, label, is_correction in () if user else people.labels_of(store.connection, labels):
                if is_correction:  # a user's own word stands
                    log.set_labels([(digest, label)], name)


def _merge_copies(store: Ledger, messages: Sequence[TokenizedMessage]) -> None:
    """Rename the messages that a release knew by another digest. Of twins, a correction or the later stays."""
    own = {older: message.digest for message in messages for older in message.digests[1:]}
    for copy in store.find(own).values():
        twins = [copy, *store.find([own[copy.digest]]).values()]
        *surplus, kept = sorted(twins, key=lambda twin: (twin.is_correction, twin.learned_at))
        fitting.apply(store, Change(removed=surplus), Part.ONLY_MESSAGE)
        store.rename(kept.digest, own[copy.digest])


def _stored(message: TokenizedMessage, run: int, is_correction: bool) -> StoredMessage:
    return StoredMessage(
        digest=message.digest,
        label=message.label,
        is_correction=is_correction,
        source=bulk.storable(message.source),
        sent_at=message.sent_at,
        learned_at=time.time(),
        run=run,
        first_score=None,
        score=None,
        step=0.0,
        tokenizer_version=message.tokenizer_version,
        tokens=message.tokens,
        passages=message.passages,
        sender=message.sender,
        subject=message.subject,
    )
