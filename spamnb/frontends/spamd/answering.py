"""Answering spamd requests from one store."""

import pwd
import threading
import time
from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

from spamnb.errors import InputError, StoreError, describe, where_raised
from spamnb.filtering import learning, verdict_log
from spamnb.filtering.handle import StoreHandle
from spamnb.frontends import categories
from spamnb.frontends.server import Client, Metrics, count_verdict, log, pong, traced
from spamnb.frontends.spamd import protocol
from spamnb.frontends.spamd.protocol import Refusal, Request
from spamnb.labels import LABELS
from spamnb.sources.items import Item


class Policy(NamedTuple):
    per_user: bool
    log: bool
    allow_tell: bool
    tellers: Sequence[str]
    """The Unix accounts that may train any layer."""
    max_size: int
    most_clients: int


class Spamd:
    """Any number of threads may call ``converse``."""

    def __init__(self, handle: StoreHandle, policy: Policy, metrics: Metrics) -> None:
        self._handle, self._policy, self._metrics = handle, policy, metrics
        # Clients that wait for a long training run must leave room for those with mail to deliver.
        self._learning = threading.Semaphore(max(1, policy.most_clients // 4))

    def refuse(self, client: Client) -> None:
        self._fail(client, Refusal(protocol.EX_TEMPFAIL, "Too many connections"))

    def converse(self, client: Client) -> None:
        """Read one request, and answer it."""
        try:
            request = protocol.read_request(client.stream(is_one_request=True), self._policy.max_size)
            if request and request.verb != "SKIP":
                is_ping = request.verb == "PING"
                client.send(pong(self._metrics.lately.is_failing) if is_ping else self._answer(request, client))
        except Refusal as refusal:
            self._fail(client, refusal)
        except TimeoutError:
            self._fail(client, Refusal(protocol.EX_TIMEOUT, "Timed out waiting for the request"))
        except StoreError as error:
            log.error("%s", describe(error))
            self._fail(client, Refusal(protocol.EX_TEMPFAIL, "The store cannot be used just now"))
        except ConnectionError:
            pass
        except Exception as error:
            log.error("failed: %s", where_raised(error))
            self._fail(client, Refusal(protocol.EX_SOFTWARE, "Internal error"))

    def _fail(self, client: Client, refusal: Refusal) -> None:
        log.warning("refused: %s", refusal)
        self._metrics.count("errors")
        client.send(refusal.reply)

    def _answer(self, request: Request, client: Client) -> bytes:
        started, handle = time.monotonic(), self._handle_for(request)
        if request.verb == "TELL":
            self._require_leave(handle, request, client)
            reply, outcome = self._tell(handle, request)
        else:
            with self._metrics.timing():
                judged = handle.judge(request.as_delivered())
                if self._policy.log:
                    verdict_log.record(handle, judged, request.headers.get("user", ""))
            count_verdict(judged, self._metrics)
            category = categories.fields(handle, judged) if request.verb in ("PROCESS", "HEADERS") else {}
            reply, outcome = protocol.verdict_reply(request, judged.result, category), traced(judged)
        log.info(
            "%s %s; bytes=%d; ms=%.1f", request.verb, outcome, len(request.message), 1000 * (time.monotonic() - started)
        )
        return reply

    def _handle_for(self, request: Request) -> StoreHandle:
        """A name that no layer could have is served by the shared store."""
        with suppress(InputError):
            if self._policy.per_user:
                return self._handle.for_user(request.headers.get("user", ""))
        return self._handle

    def _require_leave(self, handle: StoreHandle, request: Request, client: Client) -> None:
        if not self._policy.allow_tell:
            raise Refusal(protocol.EX_NOPERM, "TELL needs the server to run with --allow-tell")
        if not self._policy.per_user:
            return
        if handle.user is None and request.headers.get("user"):
            raise Refusal(protocol.EX_NOPERM, "TELL names no possible user")
        uid, name, user_named = client.peer_uid(), None, handle.site().user_named
        with suppress(KeyError):
            name = None if uid is None else pwd.getpwuid(uid).pw_name
        is_teller = uid is not None and not {name, str(uid)}.isdisjoint(self._policy.tellers)
        if not (is_teller or (name and handle.user and user_named(name) == user_named(handle.user))):
            raise Refusal(protocol.EX_NOPERM, "TELL needs a Unix socket, as that user or as a --tell-account")

    def _tell(self, handle: StoreHandle, request: Request) -> tuple[bytes, str]:
        sets, removes = ("local" in request.headers.get(name, "") for name in ("set", "remove"))
        label = request.headers.get("message-class", "")
        if sets == removes or (sets and label not in LABELS):
            raise Refusal(protocol.EX_PROTOCOL, "TELL needs Remove: local, or Set: local and a Message-class")
        if not request.message.strip():
            raise Refusal(protocol.EX_DATAERR, "The message is empty")
        if not self._learning.acquire(blocking=False):
            raise Refusal(protocol.EX_TEMPFAIL, "Too many messages wait to be learned")
        try:
            if sets:
                outcome = learning.correct(handle, Item("spamd", request.message, label))
            else:
                outcome = "forgotten" if learning.forget(handle, [Item("spamd", request.message)]) else "not known"
                handle.release()  # which erases its words from the files
        finally:
            self._learning.release()
        if outcome in ("known", "not known", "refused"):
            return protocol.reply(), outcome
        self._metrics.count("learned", label if sets else "forget")
        return protocol.reply("DidSet: local" if sets else "DidRemove: local"), f"{label} {outcome}".strip()
