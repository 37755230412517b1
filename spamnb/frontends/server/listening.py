"""The sockets that a server listens on, and asking whether one does."""

import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from spamnb.errors import InputError

_BACKLOG = 1024
_PONG, _FAILING = b"SPAMD/1.5 0 PONG\r\n", b"Failing: yes\r\n"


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


def pong(is_failing: bool) -> bytes:
    """Return the answer to a ping. spamc reads only its first line."""
    return _PONG + _FAILING * is_failing


def trouble_at(address: str | tuple[str, int]) -> str | None:
    """Return what is wrong with the server on a Unix socket, or on a host and port, as words to put before it."""
    with suppress(OSError), socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as probe:
        probe.settimeout(5)
        probe.connect(address)
        probe.sendall(b"PING SPAMC/1.5\r\n\r\n")
        if b"PONG" in (reply := probe.recv(100)):
            return "messages have lately been failing on" if _FAILING in reply else None
    return "no server answers on"
