"""One process of a server: a thread for each client, within limits."""

import io
import logging
import os
import select
import socket
import struct
import threading
import time
import typing
from abc import ABC, abstractmethod
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any

from spamnb.errors import StoreError, describe, printable
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.scoring import Judged
from spamnb.frontends import tagging
from spamnb.frontends.server.metrics import Metrics
from spamnb.labels import VERDICT_HEADER

log = logging.getLogger("spamnb.serve")
_TICK_SECONDS = 0.2
_REQUEST_IN_TIMEOUTS = 4  # a whole request may take this many idle times, so that a trickle cannot go on for ever
_IDLE_SECONDS_WHEN_STOPPING = 5
_LINGER_SECONDS = 2
_DEFERENCE_SECONDS = 0.002  # for an idle worker to take a connection before a busy one does


def warm_up(handle: StoreHandle, learns: bool) -> None:
    """Pay for the imports before the first message does. Raises StoreError for a bad file."""
    try:
        if learns:
            handle.migrate()
        sample = b"From: a@b.c.example\nContent-Type: text/html; charset=koi8-r\n\n<p>\xe9"
        if reason := handle.judge(sample).result.reason:
            log.warning("%s", reason)
    except StoreError as error:
        if handle.location.path:
            raise
        log.warning("%s", describe(error))  # a database server may yet come up


def count_verdict(judged: Judged, metrics: Metrics) -> None:
    """Count a verdict or, where spamnb failed on the message, report and count an error."""
    metrics.lately.note(judged.result.is_error)
    if judged.result.is_error:
        log.error("%s", judged.result.reason)
        metrics.count("errors")
    else:
        metrics.count("verdicts", judged.result.verdict)


def traced(judged: Judged) -> str:
    """Return a verdict for a server's log, with the Message-ID by which to trace it and nothing else of the mail."""
    identifier = printable(judged.message.header("message-id"))[:200] if judged.message else ""
    return f"{tagging.fields(judged.result)[VERDICT_HEADER]}; message-id={identifier or 'none'}"


class Client(io.RawIOBase):
    """A connection, for as long as it is worth waiting for. Past that, reading raises TimeoutError."""

    def __init__(self, connection: socket.socket, idle_seconds: float, is_stopping: Callable[[], bool]) -> None:
        self._socket, self._idle_seconds, self._is_stopping = connection, idle_seconds, is_stopping
        self._deadline = float("inf")

    def stream(self, is_one_request: bool) -> IO[bytes]:
        if is_one_request:
            self._deadline = time.monotonic() + _REQUEST_IN_TIMEOUTS * self._idle_seconds
        return io.BufferedReader(self)

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        idle_since = time.monotonic()
        self._socket.settimeout(min(_TICK_SECONDS, self._idle_seconds))
        while (now := time.monotonic()) < min(self._deadline, idle_since + self._idle_seconds):
            if self._is_stopping() and now > idle_since + _IDLE_SECONDS_WHEN_STOPPING:
                break
            with suppress(TimeoutError):
                return self._socket.recv_into(buffer)
        raise TimeoutError("the client was idle for too long")

    def send(self, data: bytes) -> None:
        if data:
            self._socket.settimeout(self._idle_seconds)
            self._socket.sendall(data)

    def peer_uid(self) -> int | None:
        """Return the Unix user at the other end, if the kernel can vouch for one."""
        if self._socket.family != socket.AF_UNIX or not hasattr(socket, "SO_PEERCRED"):
            return None
        return int(struct.unpack("iII", self._socket.getsockopt(socket.SOL_SOCKET, socket.SO_PEERCRED, 12))[1])


class Protocol(typing.Protocol):
    def converse(self, client: Client) -> None:
        """Serve one connection."""

    def refuse(self, client: Client) -> None:
        """Turn away a connection that is past the limit."""


class Worker(ABC):
    """One process. ``stop`` and ``reopen`` are safe as signal handlers."""

    def __init__(self, metrics: Metrics, reopen: Callable[[], None]) -> None:
        self._metrics, self._reopen = metrics, reopen
        self._is_stopping = self._must_reopen = False
        self._supervisor = os.getppid()

    def stop(self, *_: object) -> None:
        self._is_stopping = True

    def reopen(self, *_: object) -> None:
        self._must_reopen = True

    @abstractmethod
    def run(self, listener: socket.socket) -> None:
        """Serve until ``stop`` or the supervisor's end, and then until the requests in hand are answered."""

    def _goes_on(self) -> bool:
        self._metrics.beat()
        if self._must_reopen:  # it waits for the requests in hand, and this thread must not
            self._must_reopen = False
            threading.Thread(target=self._reopen).start()
        return not self._is_stopping and os.getppid() == self._supervisor


class Server(Worker):
    """Speaks a ``Protocol``."""

    def __init__(
        self,
        protocol: Protocol,
        idle_seconds: float,
        most_connections: int,
        metrics: Metrics,
        reopen: Callable[[], None],
    ) -> None:
        super().__init__(metrics, reopen)
        self._protocol, self._idle_seconds = protocol, idle_seconds
        self._places = threading.Semaphore(most_connections)
        self._places_to_refuse = threading.Semaphore(most_connections + 16)

    def run(self, listener: socket.socket) -> None:
        listener.setblocking(False)
        while self._goes_on():
            if select.select([listener], [], [], _TICK_SECONDS)[0]:
                time.sleep(_DEFERENCE_SECONDS * self._metrics.is_busy)
                self._accept(listener)
        self._is_stopping = True
        listener.close()
        while others := [thread for thread in threading.enumerate() if thread is not threading.current_thread()]:
            self._metrics.beat()
            if others[0].is_alive():
                others[0].join(_TICK_SECONDS)
            else:  # it has yet to start
                time.sleep(_DEFERENCE_SECONDS)

    def _accept(self, listener: socket.socket) -> None:
        try:
            connection, _address = listener.accept()
        except BlockingIOError:  # another worker has it
            return
        except OSError as error:  # out of descriptors, or the client has already gone
            log.error("cannot accept a connection: %s", error.strerror)
            time.sleep(_TICK_SECONDS)
            return
        if place := next((each for each in (self._places, self._places_to_refuse) if each.acquire(False)), None):
            threading.Thread(target=self._serve, args=(connection, place)).start()
        else:
            connection.close()

    def _serve(self, connection: socket.socket, place: threading.Semaphore) -> None:
        try:
            with connection, suppress(OSError):
                client = Client(connection, self._idle_seconds, lambda: self._is_stopping)
                (self._protocol.converse if place is self._places else self._protocol.refuse)(client)
                _hang_up(connection)
        finally:
            place.release()


def _hang_up(connection: socket.socket) -> None:
    """Closing with input unread would reset the connection, and the client could lose the reply."""
    connection.shutdown(socket.SHUT_WR)
    connection.settimeout(_LINGER_SECONDS)
    deadline = time.monotonic() + _LINGER_SECONDS
    while connection.recv(1 << 16) and time.monotonic() < deadline:
        pass
