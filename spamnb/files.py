"""Writing a file wholly or not at all."""

import os
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from typing import IO


@contextmanager
def replacing(path: str | os.PathLike[str]) -> Iterator[IO[bytes]]:
    """Give a private file that takes this name only once it is whole. A link is followed, and stays a link."""
    target = os.path.realpath(path)
    descriptor, unfinished = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".spamnb-")
    try:
        with open(descriptor, "wb") as stream:
            yield stream
            stream.flush()
            os.fsync(descriptor)
        os.replace(unfinished, target)
    finally:
        with suppress(FileNotFoundError):
            os.remove(unfinished)
