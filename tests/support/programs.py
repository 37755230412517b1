"""Running spamnb, and the programs that it works with."""

import json
import os
import resource
import shutil
import subprocess
import sysconfig
import time
from contextlib import contextmanager
from pathlib import Path

import pytest
from click.testing import CliRunner

from spamnb.cli.main import main

ROOT = Path(__file__).resolve().parents[2]
AWKWARD = 'it\'s $a `b` "c" é'  # a name that needs quoting
SCRIPTS = Path(sysconfig.get_path("scripts"))
SPAMNB, HOOK, BOGOFILTER = (SCRIPTS / name for name in ("spamnb", "spamnb-hook", "spamnb-bogofilter"))


def spamnb(*arguments, input=None, status=0):
    """Run a command in this process."""
    result = CliRunner().invoke(main, list(map(str, arguments)), input=input, catch_exceptions=False)
    assert result.exit_code == status, result.output
    return result


def records(*arguments, **options):
    return [json.loads(line) for line in spamnb(*arguments, "--json", **options).stdout.splitlines()]


def refusal(*arguments, **options):
    """The one line with which a command fails."""
    [line] = spamnb(*arguments, status=1, **options).stderr.splitlines()
    return line


def learned(*before):
    [status] = records(*before, "status")
    return status["ham"], status["spam"]


def run(*command, input=b"", status=0, **options):
    done = subprocess.run(list(map(str, command)), input=input, capture_output=True, timeout=120, **options)
    assert status in (None, done.returncode), (done.returncode, done.stderr.decode(errors="replace"))
    return done


def files_of_at_most(size):
    """A ``preexec_fn`` that stands in for a full disk."""
    return lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (size, size))


@contextmanager
def background(*command, **options):
    with subprocess.Popen(list(map(str, command)), **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            try:
                process.wait(30)
            finally:
                process.kill()


def required(name, *folders):
    path = os.pathsep.join([*map(str, folders), os.environ.get("PATH", ""), "/usr/sbin"])
    return shutil.which(name, path=path) or pytest.skip(f"{name} is not installed")


def eventually(condition, seconds=60):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.02)
    return result
