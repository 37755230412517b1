"""What the benchmarks share: reading a corpus, and running a program."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager
from pathlib import Path
from typing import NamedTuple

from spamnb.evaluation import protocols
from spamnb.sources.items import Item

NAMES = ("spamassassin", "enron1", "enron5", "chinese", "sms")
TODAY = ("inbox-2025", "newsletters-2019", "spam-2026", "spam-2020s")
SPAMNB = str(Path(sys.executable).with_name("spamnb"))


def index(corpus):
    """Each message's label and path, in the order of the corpus's index."""
    if Path(corpus).name == "spam-2020s":  # it has none
        return [("spam", path) for path in sorted(Path(corpus).glob("*.eml"))]
    lines = (line.split(maxsplit=1) for line in Path(corpus, "index").read_text().splitlines())
    return [(label, Path(corpus, path)) for label, path in lines]


def today(folder):
    """Like ``index``, for all the present-day mail. It is for measuring speed alone."""
    return [line for name in TODAY for line in index(Path(folder, name))]


def samples(corpus):
    return protocols.samples(Item(str(path), path.read_bytes(), label) for label, path in index(corpus))


def ratio(error, other):
    """Of two values of (1-ROCA)%. One below 0.005 counts as that."""
    return max(error, 0.005) / max(other, 0.005)


def share(part):
    return f"{part.rate:.3%} ({part.some:,} of {part.total:,})"


def unpacked(folder, scratch, names=NAMES):
    """A folder that holds each corpus as the folder NAME. ``folder`` may hold them so already, or as NAME.tar.xz."""
    if all(Path(folder, name).is_dir() for name in names):
        return Path(folder).resolve()
    for name in names:
        subprocess.run(["tar", "-xf", Path(folder, f"{name}.tar.xz"), "-C", scratch], check=True)
    return Path(scratch)


class Cost(NamedTuple):
    seconds: float
    megabytes: float
    """The peak of the largest process."""


def cost(command, stdin=os.devnull, statuses=(0,), **options):
    with open(stdin, "rb") as source:
        start = time.perf_counter()
        process = subprocess.Popen(list(map(str, command)), stdin=source, stdout=subprocess.DEVNULL, **options)
        _, status, usage = os.wait4(process.pid, 0)
        elapsed = time.perf_counter() - start
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode not in statuses:
        sys.exit(f"{command[:4]} exited with {process.returncode}")
    return Cost(elapsed, usage.ru_maxrss * 1024 / 1e6)


def ask_spamd(path, raw, verb=b"CHECK", fields=b""):
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(path))
        client.sendall(b"%s SPAMC/1.5\r\n%sContent-length: %d\r\n\r\n%s" % (verb, fields, len(raw), raw))
        reply = client.recv(1000)
        assert b"EX_OK" in reply, reply
        return reply


def seconds(work, *arguments):
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


@contextmanager
def serving(spamnb, path, *options, command="serve"):
    with subprocess.Popen([*spamnb, command, "--socket", path, *options], stderr=subprocess.DEVNULL) as server:
        try:
            while not os.path.exists(path):
                if server.poll() is not None:
                    sys.exit("serve did not start")
                time.sleep(0.1)
            yield server
        finally:
            server.terminate()


def worker_megabytes(server):
    """The peak memory of a server's first worker."""
    worker = Path(f"/proc/{server.pid}/task/{server.pid}/children").read_text().split()[0]
    status = Path(f"/proc/{worker}/status").read_text().split()
    return int(status[status.index("VmHWM:") + 1]) * 1024 / 1e6


def print_table(*rows):
    """As Markdown, with the first row as the header."""
    for row in (rows[0], ["---"] * len(rows[0]), *rows[1:]):
        print("| " + " | ".join(map(str, row)) + " |")
    print(flush=True)
