"""Writing a file wholly or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO

_OPEN_FILES = "/proc/self/fd"


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Give a private file that takes this name only once it is whole. A link is followed, and stays a link."""
    target = os.path.realpath(path)
    folder = os.path.dirname(target)
    unfinished = os.path.join(folder, f".spamnb-{os.urandom(8).hex()}")
    nameless = _nameless_file(folder)
    try:
        with open(nameless or os.open(unfinished, os.O_WRONLY | os.O_CREAT | os.O_EXCL, 0o600), "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(stream.fileno())
            if nameless:  # giving a descriptor makes Python call linkat, which alone follows this link
                os.link(f"{_OPEN_FILES}/{nameless}", unfinished, src_dir_fd=nameless)
        os.replace(unfinished, target)
    finally:
        with suppress(FileNotFoundError):
            os.remove(unfinished)


def _nameless_file(folder: str) -> int | None:
    """Where Linux can give one, even a kill leaves nothing behind."""
    with suppress(OSError, AttributeError):
        return os.open(folder, os.O_TMPFILE | os.O_WRONLY, 0o600) if os.path.isdir(_OPEN_FILES) else None
    return None
