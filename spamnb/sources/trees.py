"""Folders and archives behind one interface: the names of their files, and a way to open each.

No archive is ever unpacked under its members' names, so a name such as ``../../x`` is only a name.
"""

import os
import posixpath
import re
import shutil
import tarfile
import tempfile
import zipfile
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from typing import IO, NamedTuple, TypeVar

from spamnb.errors import InputError
from spamnb.message import limits
from spamnb.sources.streams import Peeked

_ENCRYPTED = 1  # among a zip member's flags
_Entry = TypeVar("_Entry")


class Tree(NamedTuple):
    names: list[str]
    """Relative paths with forward slashes, in natural order."""
    open: Callable[[str], IO[bytes]]
    folders: Sequence[str] = ()
    """Those that are known, even if they are empty."""


def is_archive(start: bytes) -> bool:
    return start.startswith((b"PK\x03\x04", b"PK\x05\x06")) or start.startswith((b"ustar\0", b"ustar  \0"), 257)


def folder(root: str, on_error: Callable[[OSError], None]) -> Tree:
    names, folders, visited = [], [], set()
    for directory, subfolders, files in os.walk(root, onerror=on_error, followlinks=True):
        subfolders.sort()
        real = os.path.realpath(directory)
        if real in visited or os.path.basename(directory) == ".git":
            subfolders.clear()
            continue
        visited.add(real)
        prefix = "" if directory == root else os.path.relpath(directory, root).replace(os.sep, "/") + "/"
        folders.append(prefix.rstrip("/"))
        names += [prefix + name for name in files]
    return Tree(sorted(names, key=_natural), lambda name: open_file(os.path.join(root, name)), folders)


def maildir_folders(path: str) -> list[str]:
    """Return the folders that hold a Maildir's own mail, or none if this is no Maildir."""
    own = [os.path.join(path, name) for name in ("new", "cur")]
    return own if all(map(os.path.isdir, own)) else []


def open_file(path: str) -> IO[bytes]:
    if os.path.isfile(path):
        return open(path, "rb")
    if os.path.exists(path):
        raise InputError("not a regular file")  # a named pipe would keep us waiting for ever
    directory, name = os.path.split(path)
    if os.path.basename(directory) in ("new", "cur"):
        # A mail reader renamed it since we listed it. The part before the flags stays the same.
        current, unique = os.path.join(os.path.dirname(directory), "cur"), re.split("[:;!]2,", name)[0]
        renamed = (entry for entry in os.listdir(current) if re.split("[:;!]2,", entry)[0] == unique)
        path = os.path.join(current, next(renamed, name))
    return open(path, "rb")


@contextmanager
def archive(stream: Peeked) -> Iterator[Tree]:
    # An index may name members in any order, and a compressed stream cannot go back. The copy has no name on disk.
    with tempfile.TemporaryFile() as copy:
        shutil.copyfileobj(stream, copy, limits.MEBIBYTE)
        copy.seek(0)
        if stream.start.startswith(b"PK"):
            with zipfile.ZipFile(copy) as zipped:
                entries = {_tidy(entry.filename): entry for entry in zipped.infolist() if not entry.is_dir()}
                if entries and all(entry.flag_bits & _ENCRYPTED for entry in entries.values()):
                    raise InputError("is protected by a password; unpack it first")
                if any("com.microsoft.__Messages/" in name for name in entries):
                    raise InputError("is an archive of Outlook for Mac; drag the messages to a folder, as .eml files")
                folders = [_tidy(entry.filename) for entry in zipped.infolist() if entry.is_dir()]
                yield Tree(sorted(entries, key=_natural), lambda name: zipped.open(_entry(entries, name)), folders)
        else:
            with tarfile.open(fileobj=copy, mode="r:") as tarred:
                members = {_tidy(member.name): member for member in tarred if member.isfile() or member.islnk()}
                folders = [_tidy(member.name) for member in tarred if member.isdir()]
                yield Tree(
                    sorted(members, key=_natural), lambda name: _open_member(tarred, _entry(members, name)), folders
                )
                _require_end(copy, tarred.offset)


def _require_end(tar: IO[bytes], offset: int) -> None:
    """The tarfile module takes a damaged or missing header for the end, and so drops the rest in silence."""
    tar.seek(offset)
    rest = tar.read(limits.MEBIBYTE)
    if not rest:
        raise InputError("has no end marker, so it may be cut short; all that it holds was read")
    if not rest.startswith(bytes(tarfile.BLOCKSIZE)) or b"ustar" in rest:
        raise tarfile.ReadError(f"nothing is read past byte {offset:,} of the tar")


def _entry(entries: Mapping[str, _Entry], name: str) -> _Entry:
    if name not in entries:
        raise InputError("is not in the archive")
    return entries[name]


def _open_member(tarred: tarfile.TarFile, member: tarfile.TarInfo) -> IO[bytes]:
    try:
        if stream := tarred.extractfile(member):
            return stream
    except KeyError:
        pass
    raise InputError("a link to a file that is not in the archive")


def _tidy(name: str) -> str:
    return posixpath.normpath(name.replace("\\", "/")).lstrip("/")


def _natural(name: str) -> str:
    """Sorts 2.eml before 10.eml."""
    return re.sub(r"[0-9]+", lambda digits: digits[0].zfill(20), name)
