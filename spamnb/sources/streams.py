"""Reading a file that may be compressed, within a bound on its growth, and saying why that failed."""

import bz2
import errno
import gzip
import io
import lzma
import sys
import tarfile
import tempfile
import zipfile
import zlib
from collections.abc import Callable
from importlib import import_module
from typing import IO, Any

from spamnb.errors import InputError, describe
from spamnb.message import limits

_DAMAGE = (EOFError, zlib.error, lzma.LZMAError, tarfile.TarError, zipfile.BadZipFile)
# The last two are zipfile's words for an unknown method, and for a password.
READ_ERRORS = (*_DAMAGE, OSError, InputError, NotImplementedError, RuntimeError)
_DECOMPRESSORS: dict[bytes, Callable[[IO[bytes]], Any]] = {b"\x1f\x8b": gzip.open, b"\xfd7zXZ\0": lzma.open}
_DECOMPRESSORS |= {b"BZh%d1AY&SY" % level: bz2.open for level in range(1, 10)}
# The second starts a skippable frame, which pzstd writes first.
_DECOMPRESSORS |= dict.fromkeys([b"\x28\xb5\x2f\xfd", b"\x50\x2a\x4d\x18"], lambda stream: _Zstandard(stream))
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT, errno.EFBIG)
_PEEKED_BYTES = 2048


class Allowance:
    """How many bytes one file may still expand to, over all the archives inside it."""

    def __init__(self, file_size: int) -> None:
        self._left = limits.EXPANSION_ALLOWANCE + limits.EXPANSION_RATIO * file_size

    @property
    def is_spent(self) -> bool:
        return self._left < 0

    def spend(self, size: int) -> None:
        self._left -= size
        if self.is_spent:
            raise InputError(f"expands to over {limits.EXPANSION_RATIO} times its size, which is past the limit")


class Peeked(io.RawIOBase):
    """A stream whose first bytes can be looked at before it is read."""

    def __init__(self, stream: IO[bytes], allowance: Allowance | None = None) -> None:
        self._stream, self._allowance = stream, allowance
        self.start = self._unread = self._take(_PEEKED_BYTES)

    def _take(self, size: int) -> bytes:
        data = self._stream.read(size)
        if self._allowance:
            self._allowance.spend(len(data))
        return data

    def read(self, size: int = -1) -> bytes:
        size = limits.MESSAGE_BYTES if size < 0 else size
        blocks, self._unread = [self._unread[:size]], self._unread[size:]
        size -= len(blocks[0])
        while size and (block := self._take(min(size, 1 << 16))):
            blocks.append(block)
            size -= len(block)
        return b"".join(blocks)


class _Zstandard(io.BufferedIOBase):
    """Imports its library only when it is needed, and so reports damage as one of ``_DAMAGE``."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._library = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
        self._file = self._library.open(stream)

    def read(self, size: int | None = -1) -> bytes:
        try:
            return bytes(self._file.read(size))
        except self._library.ZstdError as error:
            raise EOFError(error) from error


def decompressor(start: bytes) -> Callable[[Any], Any] | None:
    return next((opener for magic, opener in _DECOMPRESSORS.items() if start.startswith(magic)), None)


def decompressed(stream: Any) -> IO[bytes]:
    """The contents of a buffered stream, which may or may not be compressed."""
    opener = decompressor(stream.peek(16)) if hasattr(stream, "peek") else None
    contents: IO[bytes] = opener(stream) if opener else stream
    return contents


def reason_for(error: BaseException) -> str:
    """Say what one of ``READ_ERRORS`` means for the file that was being read."""
    if isinstance(error, OSError) and error.errno in _NO_ROOM:
        return f"cannot be unpacked in {tempfile.gettempdir()}: {error.strerror}; TMPDIR can name another folder"
    if isinstance(error, OSError) and error.strerror:
        return error.strerror
    is_damage = isinstance(error, (*_DAMAGE, OSError))  # gzip and bz2 raise an OSError with no number
    return f"is damaged or cut short ({error})" if is_damage else describe(error)
