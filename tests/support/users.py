"""Acting as Unix users other than root, for whom permissions mean nothing and whom servers refuse."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

from tests.support.programs import ROOT, run

IS_ROOT = hasattr(os, "geteuid") and os.geteuid() == 0
NOBODY = 65534
needs_root = pytest.mark.skipif(not IS_ROOT, reason="only root can act as two users")
_NEEDED_ONLY_BY_TESTS = ("sc*", "sklearn", "matplotlib", "mypy*", "PIL", "fontTools", "pip", "*.pth", "spamnb*")


def acting_as(user, group=None):
    """Options for subprocess."""
    return {"user": user, "group": group or user, "extra_groups": [], "cwd": "/"}


UNPRIVILEGED = acting_as(NOBODY) if IS_ROOT else {}


def hand_over(*paths):
    for path in paths if IS_ROOT else ():
        os.chown(path, NOBODY, NOBODY)


def _succeeds_unprivileged(*command):
    with suppress(OSError):
        return subprocess.run(command, capture_output=True, **UNPRIVILEGED).returncode == 0
    return False


@contextmanager
def open_install(scripts):
    """This install or, if it lies in a private folder of root's, a copy of it under the system's Python."""
    if _succeeds_unprivileged(scripts / "spamnb", "--version"):
        yield scripts
        return
    name = "python{}.{}".format(*sys.version_info)
    pythons = (os.path.realpath(sys.executable), f"/usr/bin/{name}")
    python = next((each for each in pythons if _succeeds_unprivileged(each, "-c", "")), None)
    if python is None:
        pytest.skip(f"there is no {name} that other users can run")
    with tempfile.TemporaryDirectory(prefix="spamnb-") as folder:
        os.chmod(folder, 0o755)
        run(python, "-m", "venv", "--without-pip", folder)
        packages = Path(folder, "lib", name, "site-packages")
        source = Path(sysconfig.get_path("purelib"))
        unwanted = {path for pattern in _NEEDED_ONLY_BY_TESTS for path in source.glob(pattern)}
        run("cp", "-a", *(set(source.iterdir()) - unwanted), ROOT / "spamnb", packages)
        shutil.copytree(ROOT / "migrations", packages / "spamnb" / "migrations")
        for script in scripts.glob("spamnb*"):
            copy = Path(folder, "bin", script.name)
            copy.write_text(f"#!{folder}/bin/python\n{script.read_text()}")
            copy.chmod(0o755)
        yield Path(folder, "bin")
