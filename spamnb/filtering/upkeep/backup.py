"""Export files: writing one without harming any other file, and reading one back."""

import gzip
import os
from collections import Counter
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from typing import IO, cast

from spamnb import files
from spamnb.errors import InputError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import fitting
from spamnb.sources import streams
from spamnb.store import people, transfer
from spamnb.store.ledger import Ledger

_EMPTY_EXPORT_BYTES = 4096  # at most, so an export's first row starts within as many


def export(handle: StoreHandle, target: str | IO[bytes], caution: Callable[[str], object]) -> Counter[str]:
    """Write the store to a stream or a path, and return the number of rows of each table.

    A path that ends in .gz is gzipped. Raises InputError if it holds anything but an earlier export, or if the user has
    no layer and so nothing to put in that export's place. Before a layer replaces what may be a whole store,
    ``caution`` is told so, and can raise to spare the file.
    """
    with handle.reading() as store:
        if not isinstance(target, str):
            return transfer.export(store, target)
        if os.path.isfile(target) and os.path.getsize(target):
            _require_replaceable(store, handle.user, target, caution)
        try:
            with _opened(target) as stream:
                return transfer.export(store, stream)
        except OSError as error:
            raise InputError(f"cannot write {target}: {error.strerror}") from error


def restore(handle: StoreHandle, stream: IO[bytes], name: str, replace: bool) -> Counter[str]:
    """Read an export, compressed or not, and return the number of rows of each table.

    Raises InputError, and changes nothing, if it is damaged, or if the store has data and ``replace`` is false.
    """
    try:
        with handle.writable_layer(create=True) as layer:
            return transfer.import_(layer, streams.decompressed(stream), name, replace, fitting.replay)
    except InputError:
        raise
    except streams.READ_ERRORS as error:
        raise InputError(f"{name} is cut short or damaged; nothing was imported") from error


def _require_replaceable(store: Ledger, user: str | None, file: str, caution: Callable[[str], object]) -> None:
    start = b""
    with suppress(*streams.READ_ERRORS), open(file, "rb") as stream:
        start = streams.decompressed(stream).read(_EMPTY_EXPORT_BYTES)
    header, has_rows = start[:100].partition(b"\n")[0], b"\n[" in start
    if transfer.FORMAT.encode() not in header:
        raise InputError(f"{file} exists and is no export, so it is left alone; name a new file to write")
    if store.layer == people.NOBODY and has_rows:
        raise InputError(f"{user} has no layer, so {file} is left alone; 'spamnb users' lists the users")
    if user is not None and has_rows and transfer.LAYER_MARK.encode() not in header:
        caution(f"{file} may be a backup of the whole store, and this replaces it with {user}'s layer alone")


@contextmanager
def _opened(file: str) -> Iterator[IO[bytes]]:
    """A failure spares the last backup. A device or a pipe is written as it is."""
    is_device = os.path.exists(file) and not os.path.isfile(file)
    with open(file, "wb") if is_device else files.replacing(file) as stream:
        if file.endswith(".gz"):
            with gzip.GzipFile("", "wb", 3, stream) as zipped:
                yield cast(IO[bytes], zipped)
        else:
            yield stream
