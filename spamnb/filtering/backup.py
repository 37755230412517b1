"""Export files: writing one without harming any other file, and reading one back."""

import gzip
import os
import tempfile
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from typing import IO, cast

from spamnb.errors import InputError
from spamnb.filtering import fitting
from spamnb.sources import streams
from spamnb.store import ledger, people, transfer
from spamnb.store.ledger import Layer

_EMPTY_EXPORT_BYTES = 4096  # at most, so an export's first row starts within as many


def export(layer: Layer, target: str | IO[bytes], caution: Callable[[str], object]) -> Counter[str]:
    """Write the store to a stream or a path, and return the number of rows of each table.

    A path that ends in .gz is gzipped. Raises InputError if it holds anything but an earlier export, or if the user has
    no layer and so nothing to put in that export's place. Before a layer replaces what may be a whole store,
    ``caution`` is told so, and can raise to spare the file.
    """
    if not isinstance(target, str):
        return transfer.export(layer, target)
    if os.path.isfile(target) and os.path.getsize(target):
        _require_replaceable(layer, target, caution)
    try:
        with _replacing(target) as stream:
            return transfer.export(layer, stream)
    except OSError as error:
        raise InputError(f"cannot write {target}: {error.strerror}") from error


def restore(layer: Layer, stream: IO[bytes], name: str, replace: bool) -> Counter[str]:
    """Read an export, compressed or not, and return the number of rows of each table.

    Raises InputError, and changes nothing, if it is damaged, or if the store has data and ``replace`` is false.
    """
    try:
        return transfer.import_(layer, streams.decompressed(stream), name, replace, fitting.replay)
    except InputError:
        raise
    except streams.READ_ERRORS as error:
        raise InputError(f"{name} is cut short or damaged; nothing was imported") from error


def _require_replaceable(layer: Layer, file: str, caution: Callable[[str], object]) -> None:
    start = b""
    with suppress(*streams.READ_ERRORS), open(file, "rb") as stream:
        start = streams.decompressed(stream).read(_EMPTY_EXPORT_BYTES)
    header, has_rows = start[:100].partition(b"\n")[0], b"\n[" in start
    if transfer.FORMAT.encode() not in header:
        raise InputError(f"{file} exists and is no export, so it is left alone; name a new file to write")
    with ledger.reading(layer) as store:
        if store.layer == people.NOBODY and has_rows:
            raise InputError(f"{layer.user} has no layer, so {file} is left alone; 'spamnb users' lists the users")
    if layer.user is not None and has_rows and transfer.LAYER_MARK.encode() not in header:
        caution(f"{file} may be a backup of the whole store, and this replaces it with {layer.user}'s layer alone")


@contextmanager
def _replacing(file: str) -> Iterator[IO[bytes]]:
    """A private file that takes its name only once it is whole, so that a failure spares the last backup."""
    if os.path.exists(file) and not os.path.isfile(file):
        with open(file, "wb") as device:
            yield device
        return
    target = os.path.realpath(file)
    descriptor, unfinished = tempfile.mkstemp(dir=os.path.dirname(target), prefix=".spamnb-export-")
    try:
        with open(descriptor, "wb") as stream:
            with ExitStack() as stack:
                zipped = file.endswith(".gz") and stack.enter_context(gzip.GzipFile("", "wb", 3, stream))
                yield cast(IO[bytes], zipped or stream)
            stream.flush()
            os.fsync(descriptor)
        os.replace(unfinished, target)
    finally:
        with suppress(FileNotFoundError):
            os.remove(unfinished)
