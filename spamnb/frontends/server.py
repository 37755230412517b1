"""The sockets of ``spamnb serve``: a thread for each client, within limits."""

import io
import os
import select
import socket
import stat
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, Any

from spamnb.errors import InputError
from spamnb.frontends.spamd import log
from spamnb.frontends.spamd_protocol import EX_SOFTWARE, EX_TEMPFAIL, EX_TIMEOUT, Refusal

_BACKLOG = 1024
_TICK_SECONDS = 0.2
_REQUEST_IN_TIMEOUTS = 4  # a whole request may take this many idle times, so that a trickle cannot go on for ever
_IDLE_SECONDS_WHEN_STOPPING = 5
_LINGER_SECONDS = 2


@contextmanager
def unix_listener(path: str, mode: int) -> Iterator[socket.socket]:
    if not hasattr(socket, "AF_UNIX"):
        raise InputError("this platform has no Unix sockets; use --port")
    with socket.socket(socket.AF_UNIX) as listener:
        try:
            _remove_stale(path)
            listener.bind(path)
        except OSError as error:
            raise InputError(f"cannot listen on {path}: {error.strerror or error}") from error
        os.chmod(path, mode)  # nobody can connect until it listens
        listener.listen(_BACKLOG)
        yield listener
    with suppress(OSError, InputError):  # a successor may have taken the name while we finished
        _remove_stale(path)


def _remove_stale(path: str) -> None:
    if not os.path.lexists(path):
        return
    if not stat.S_ISSOCK(os.lstat(path).st_mode):
        raise InputError(f"cannot listen on {path}: it exists, and is not a socket")
    with socket.socket(socket.AF_UNIX) as probe:
        try:
            probe.connect(path)
        except ConnectionRefusedError:
            os.remove(path)
            return
    raise InputError(f"cannot listen on {path}: another server is using it")


def tcp_listener(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        return socket.create_server((host, port), family=family, backlog=_BACKLOG)
    except OSError as error:
        raise InputError(f"cannot listen on {host} port {port}: {error.strerror}") from error


class Server:
    def __init__(self, answer: Callable[[IO[bytes]], bytes], idle_seconds: float, most_connections: int) -> None:
        self._answer, self._idle_seconds = answer, idle_seconds
        self._places = threading.Semaphore(most_connections)
        self._places_to_refuse = threading.Semaphore(most_connections + 16)
        self._is_stopping = False

    def stop(self, *_: object) -> None:
        """Safe as a signal handler."""
        self._is_stopping = True

    def run(self, listener: socket.socket) -> None:
        """Until ``stop``, and then until the requests in hand are answered."""
        threads: list[threading.Thread] = []
        listener.setblocking(False)
        while not self._is_stopping:
            select.select([listener], [], [], _TICK_SECONDS)
            threads = [*filter(threading.Thread.is_alive, threads), *self._accept_waiting(listener)]
        listener.close()
        for thread in threads:
            thread.join()

    def _accept_waiting(self, listener: socket.socket) -> Iterator[threading.Thread]:
        for _ in range(_BACKLOG):
            try:
                client, _address = listener.accept()
            except BlockingIOError:
                return
            except OSError as error:  # out of descriptors, or the client has already gone
                log.error("cannot accept a connection: %s", error.strerror)
                time.sleep(_TICK_SECONDS)
                return
            place = next((each for each in (self._places, self._places_to_refuse) if each.acquire(False)), None)
            if place is None:
                client.close()
                continue
            thread = threading.Thread(target=self._serve, args=(client, place))
            thread.start()
            yield thread

    def _serve(self, client: socket.socket, place: threading.Semaphore) -> None:
        try:
            with client, suppress(OSError):
                reply = self._reply(client, has_place=place is self._places)
                client.settimeout(self._idle_seconds)
                client.sendall(reply)
                _hang_up(client)
        finally:
            place.release()

    def _reply(self, client: socket.socket, has_place: bool) -> bytes:
        try:
            if not has_place:
                raise Refusal(EX_TEMPFAIL, "Too many connections")
            return self._answer(io.BufferedReader(_Patience(client, self._idle_seconds, lambda: self._is_stopping)))
        except Refusal as refusal:
            log.warning("refused: %s", refusal)
            return refusal.reply
        except ConnectionError:
            return b""
        except Exception as error:
            log.error("failed: %s", type(error).__name__)  # its text could quote the message
            return Refusal(EX_SOFTWARE, "Internal error").reply


def _hang_up(client: socket.socket) -> None:
    """Closing with input unread would reset the connection, and the client could lose the reply."""
    client.shutdown(socket.SHUT_WR)
    client.settimeout(_LINGER_SECONDS)
    deadline = time.monotonic() + _LINGER_SECONDS
    while client.recv(1 << 16) and time.monotonic() < deadline:
        pass


class _Patience(io.RawIOBase):
    """A client's input, for as long as it is worth waiting for."""

    def __init__(self, client: socket.socket, idle_seconds: float, is_stopping: Callable[[], bool]) -> None:
        self._client, self._idle_seconds, self._is_stopping = client, idle_seconds, is_stopping
        self._deadline = time.monotonic() + _REQUEST_IN_TIMEOUTS * idle_seconds
        client.settimeout(min(_TICK_SECONDS, idle_seconds))

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        idle_since = time.monotonic()
        while (now := time.monotonic()) < min(self._deadline, idle_since + self._idle_seconds):
            if self._is_stopping() and now > idle_since + _IDLE_SECONDS_WHEN_STOPPING:
                break
            with suppress(TimeoutError):
                return self._client.recv_into(buffer)
        raise Refusal(EX_TIMEOUT, "Timed out waiting for the request")
