"""Who may read and write an SQLite store, which is a main file and its -wal and -shm side files."""

import os
import stat
from collections.abc import Callable
from contextlib import suppress

from spamnb.errors import StoreError

_HAS_OWNERS = hasattr(os, "geteuid")


def side_files(path: str) -> list[str]:
    """Those that exist. SQLite keeps them beside the real file, not beside a link to it."""
    real = os.path.realpath(path)
    return [name for name in (real + "-wal", real + "-shm") if os.path.exists(name)]


def create(path: str, fill: Callable[[str], None]) -> None:
    """Make the file, for its owner's eyes only: it will hold words from private mail.

    ``fill`` writes it under another name, so that a kill leaves a whole store or none. Failing that it is left empty,
    for the caller to fill. Raises StoreError if it cannot be made at all.
    """
    import tempfile

    try:
        os.makedirs(os.path.dirname(path), mode=0o700, exist_ok=True)
        # SQLite discards a deleted store's log beside an empty file, but would replay it into any other.
        if not side_files(path):
            with suppress(OSError), tempfile.NamedTemporaryFile(dir=os.path.dirname(path), prefix=".spamnb-") as file:
                fill(file.name)
                os.link(file.name, path)
        if not os.path.exists(path):
            os.close(os.open(path, os.O_CREAT | os.O_WRONLY, 0o600))
    except OSError as error:
        raise StoreError(f"cannot create the store {path}: {error.strerror}") from error


def require_readable(path: str) -> None:
    try:
        is_folder = stat.S_ISDIR(os.stat(path).st_mode)
    except (FileNotFoundError, NotADirectoryError):
        raise StoreError(f"there is no store at {path}; run 'spamnb train' first, or name one with --db") from None
    except OSError as error:
        raise StoreError(
            f"the store {path} is out of reach: {error.strerror}; check its folders' owners and modes"
        ) from error
    if is_folder:
        raise StoreError(f"{path} is a folder; name a file in it as the store")
    if not os.access(path, os.R_OK):
        raise StoreError(f"permission denied: {diagnose(path)[0]}")


def require_writable(path: str) -> None:
    require_readable(path)
    for name in (path, *side_files(path)):
        if not os.access(name, os.W_OK):
            raise StoreError(f"the store is read-only for this user: {_described(name)}")


def may_make_side_files(path: str) -> bool:
    # SQLite hands those that root makes to the main file's owner.
    is_owner = not _HAS_OWNERS or os.geteuid() in (0, os.stat(path).st_uid)
    return is_owner and os.access(path, os.W_OK) and os.access(os.path.dirname(os.path.realpath(path)), os.W_OK)


def share_side_files(path: str) -> None:
    """Pass the main file's group and mode on, so that one chmod or chgrp is all that its owner need do."""
    main = os.stat(path)
    for name in side_files(path) if _HAS_OWNERS else ():
        with suppress(OSError):  # what is not ours to change, diagnose() reports
            os.chmod(name, stat.S_IMODE(main.st_mode))
            os.chown(name, main.st_uid if os.geteuid() == 0 else -1, main.st_gid)


def diagnose(path: str) -> list[str]:
    """What is wrong with the permissions, each with its remedy."""
    if not _HAS_OWNERS or not os.path.exists(path):
        return []
    import shlex

    path = os.path.realpath(path)
    main, folder = os.stat(path), os.stat(os.path.dirname(path))
    quoted, problems = shlex.quote(path), []
    if main.st_uid == 0 and folder.st_uid != 0 and not main.st_mode & 0o022:  # as after training with sudo
        problems.append(
            f"{_described(path)} belongs to root, so its folder's owner has no permission to write it; if that user "
            f"filters the mail, run: chown -h {folder.st_uid} {quoted}*"
        )
    share = f"its owner can share it with: chgrp GROUP {quoted}* && chmod 640 {quoted}*"
    problems += [
        f"this user has no permission to read {_described(name)}; {share}"
        for name in (path, *side_files(path))
        if not os.access(name, os.R_OK)
    ][:1]
    for name in side_files(path):
        side = os.stat(name)
        if main.st_uid not in (0, side.st_uid):  # nothing locks root out
            problems.append(
                f"{_described(name)} locks the store's owner out; run: chown --reference={quoted} {shlex.quote(name)}"
            )
        elif main.st_mode & ~side.st_mode & 0o066 or (main.st_mode & 0o040 and side.st_gid != main.st_gid):
            problems.append(
                f"{_described(name)} has other permissions than the store; run 'spamnb migrate' as its owner"
            )
    if main.st_mode & 0o006:
        problems.append(f"{_described(path)} gives every user permission to see private words; run: chmod o= {quoted}*")
    elif main.st_mode & 0o040 and not (
        folder.st_mode & 0o001 or (folder.st_mode & 0o010 and folder.st_gid == main.st_gid)
    ):
        problems.append(f"the store's group has no permission to enter {_described(os.path.dirname(path))}")
    return problems


def _described(path: str) -> str:
    found = os.stat(path)
    return f"{path} (owner {found.st_uid}, group {found.st_gid}, mode {stat.S_IMODE(found.st_mode):04o})"
