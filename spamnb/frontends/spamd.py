"""Answering spamd requests from one store."""

import logging
import threading
import time
from typing import IO

from spamnb.errors import StoreError, describe
from spamnb.filtering.spam_filter import SpamFilter
from spamnb.frontends import spamd_protocol as protocol
from spamnb.frontends import tagging
from spamnb.frontends.spamd_protocol import Refusal, Request
from spamnb.labels import LABELS, VERDICT_HEADER

log = logging.getLogger("spamnb.serve")


class Spamd:
    """Any number of threads may call ``answer``."""

    def __init__(self, spam_filter: SpamFilter, allow_tell: bool, most_bytes: int, most_clients: int) -> None:
        self._filter, self._allow_tell, self._most_bytes = spam_filter, allow_tell, most_bytes
        # Clients that wait for a long training run must leave room for those with mail to deliver.
        self._learning = threading.Semaphore(max(1, most_clients // 4))
        try:
            if allow_tell:
                spam_filter.migrate()
            # The first message then pays for no import.
            if reason := spam_filter.classify(b"Content-Type: text/html; charset=koi8-r\n\n<p>\xe9").reason:
                log.warning("%s", reason)
        except StoreError as error:
            if spam_filter.location.path:
                raise
            log.warning("%s", describe(error))  # a database server may yet come up

    def answer(self, stream: IO[bytes]) -> bytes:
        """Read one request, and give its reply. Raises Refusal for an error that the client should hear of."""
        request = protocol.read_request(stream, self._most_bytes)
        if request is None or request.verb == "SKIP":
            return b""
        if request.verb == "PING":
            return protocol.PONG
        started = time.monotonic()
        try:
            reply, outcome = self._tell(request) if request.verb == "TELL" else self._classify(request)
        except StoreError as error:
            log.error("%s", describe(error))
            raise Refusal(protocol.EX_TEMPFAIL, "The store cannot be used just now") from error
        log.info("%s %s; bytes=%d; ms=%.1f", request.verb, outcome, len(request.message), _milliseconds_since(started))
        return reply

    def _classify(self, request: Request) -> tuple[bytes, str]:
        result = self._filter.classify(request.message)
        return protocol.verdict_reply(request, result), tagging.fields(result)[VERDICT_HEADER]

    def _tell(self, request: Request) -> tuple[bytes, str]:
        if not self._allow_tell:
            raise Refusal(protocol.EX_NOPERM, "TELL needs the server to run with --allow-tell")
        sets, removes = ("local" in request.headers.get(name, "") for name in ("set", "remove"))
        label = request.headers.get("message-class", "")
        if sets == removes or (sets and label not in LABELS):
            raise Refusal(protocol.EX_PROTOCOL, "TELL needs Remove: local, or Set: local and a Message-class")
        if not request.message.strip():
            raise Refusal(protocol.EX_DATAERR, "The message is empty")
        if not self._learning.acquire(blocking=False):
            raise Refusal(protocol.EX_TEMPFAIL, "Too many messages wait to be learned")
        try:
            return self._learn(request.message, label if sets else None)
        finally:
            self._learning.release()

    def _learn(self, message: bytes, label: str | None) -> tuple[bytes, str]:
        if label:
            outcome = self._filter.learn(message, label, source="spamd")
            return protocol.reply(*["DidSet: local"] * (outcome != "known")), f"{label} {outcome}"
        was_known = self._filter.forget(message)
        return protocol.reply(*["DidRemove: local"] * was_known), "forgotten" if was_known else "not known"


def _milliseconds_since(started: float) -> float:
    return 1000 * (time.monotonic() - started)
