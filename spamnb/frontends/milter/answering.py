"""Tagging and refusing mail while it is being received, for Postfix and Sendmail."""

import threading
from typing import NamedTuple

from spamnb.errors import SpamnbError, describe, where_raised
from spamnb.filtering import users
from spamnb.filtering.handle import StoreHandle
from spamnb.frontends import categories, tagging
from spamnb.frontends.milter import protocol
from spamnb.frontends.milter.protocol import ACCEPT, CONTINUE, Mail, ProtocolError, Session, packet
from spamnb.frontends.server import Client, Metrics, count_verdict, log, pong, traced

_MOST_WAITING_TO_LEARN = 50
_REFUSAL = (
    "This message looks like spam, so it was not delivered. If it is not, please write to the postmaster of the "
    "recipient's domain, or reach the recipient another way, and quote the reference {}."
)


class Policy(NamedTuple):
    per_user: bool
    log: bool
    learn_sent: bool
    reject_above: float | None


class Milter:
    """Any number of threads may call ``converse``. Whatever fails, the mail is accepted."""

    def __init__(self, handle: StoreHandle, policy: Policy, metrics: Metrics) -> None:
        self._handle, self._policy, self._metrics = handle, policy, metrics
        self._learning = threading.Semaphore(_MOST_WAITING_TO_LEARN)

    def refuse(self, client: Client) -> None:
        """Hanging up leaves the mail to the mail server's default action."""
        log.warning("too many connections")

    def converse(self, client: Client) -> None:
        session, stream = Session(), client.stream(is_one_request=False)
        try:
            while True:
                command, data = protocol.read_packet(stream)
                if command in (protocol.QUIT, protocol.PING):
                    return client.send(pong(self._metrics.lately.is_failing) * (command == protocol.PING))
                client.send(self._reply(session, command, data))
        except (ProtocolError, TimeoutError) as error:
            self._metrics.count("errors")
            log.warning("hung up: %s", error)

    def _reply(self, session: Session, command: bytes, data: bytes) -> bytes:
        if command == protocol.NEGOTIATE:
            return session.negotiate(data)
        session.note(command, data)
        submitter = _text(session.mail.macros.get(b"auth_authen", b""))
        if command == protocol.MAIL and submitter and not self._policy.learn_sent:
            session.mail = Mail()
            return packet(ACCEPT)
        if command != protocol.END:
            return packet(CONTINUE) * session.needs_reply(command)
        mail, raw = session.take_mail()
        if submitter:
            self._learn_later(submitter, mail, raw)
            return packet(ACCEPT)
        try:
            return self._decide(session, mail, raw)
        except Exception as error:
            self._metrics.count("errors")
            cause = describe(error) if isinstance(error, SpamnbError) else where_raised(error)
            log.error("%s: accepted untagged: %s", mail.queue_id, cause)
            return session.edits(mail, tagging.forgeable(spam_headers=True), {}) + packet(ACCEPT)

    def _decide(self, session: Session, mail: Mail, raw: bytes) -> bytes:
        policy = self._policy
        recipients = list(map(_text, mail.recipients))
        # The bounce of refused local mail would come this way too, and be refused for quoting it.
        may_reject = mail.is_whole and not session.is_from_sendmail_command(mail)
        with self._metrics.timing():
            judged, is_rejected = users.judge_for(
                self._handle, raw, recipients, policy.per_user, policy.reject_above if may_reject else None, policy.log
            )
        count_verdict(judged, self._metrics)
        fields = tagging.fields(judged.result, spam_headers=True) | categories.fields(self._handle, judged)
        log.info("%s: %s%s", mail.queue_id, "rejected " * is_rejected, traced(judged))
        if is_rejected:
            self._metrics.count("rejected")
            return protocol.rejection(_REFUSAL.format(mail.queue_id))
        return session.edits(mail, tagging.forgeable(spam_headers=True), fields) + packet(ACCEPT)

    def _learn_later(self, submitter: str, mail: Mail, raw: bytes) -> None:
        """The store may be busy for minutes, and the sender must not wait for it."""

        def learn() -> None:
            try:
                users.learn_sent(self._handle.for_user(submitter), [raw], list(map(_text, mail.recipients)))
                self._metrics.count("learned", "sent")
            except SpamnbError as error:
                self._metrics.count("errors")
                log.error("%s: its recipients were not learned: %s", mail.queue_id, describe(error))
            finally:
                self._learning.release()

        if self._learning.acquire(blocking=False):
            threading.Thread(target=learn).start()
        else:
            log.warning("%s: its recipients were not learned, since too many wait", mail.queue_id)


def _text(value: bytes) -> str:
    return value.decode("utf-8", "replace")
