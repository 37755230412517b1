"""The sockets that a server listens on, and asking whether one does."""

import os
import socket
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress

from spamnb.errors import InputError

_BACKLOG = 1024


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


def answers(address: str | tuple[str, int]) -> bool:
    """Return whether a worker of ``serve`` or of the milter answers on a Unix socket, or on a host and port."""
    with suppress(OSError), socket.socket(socket.AF_UNIX if isinstance(address, str) else socket.AF_INET) as probe:
        probe.settimeout(5)
        probe.connect(address)
        probe.sendall(b"PING SPAMC/1.5\r\n\r\n")
        return b"PONG" in probe.recv(100)
    return False
