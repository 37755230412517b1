"""Where this install's programs are, and where a filter listens and writes."""

import os
import shutil
import sys
import sysconfig

from spamnb.errors import InputError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.learning import queue

SERVE_SOCKET, MILTER_SOCKET = "/run/spamnb/spamd.sock", "/var/spool/postfix/spamnb/milter.sock"


def program(name: str) -> str:
    """The script of this install, and not another's that happens to be on the PATH."""
    beside_us = os.path.dirname(os.path.realpath(sys.argv[0]))
    found = shutil.which(name, path=os.pathsep.join([beside_us, sysconfig.get_path("scripts")]))
    if found is None:
        raise InputError(f"cannot find this install's {name}; install spamnb with pip")
    return found


def store_folder(handle: StoreHandle) -> str:
    """With PostgreSQL, this holds only the queue and the log."""
    return os.path.dirname(queue.folder_of(handle.location))


def named_log_folder() -> str | None:
    return os.path.abspath(folder) if (folder := os.environ.get("SPAMNB_LOG")) else None
