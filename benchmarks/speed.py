"""Times spamnb beside bogofilter on the spamassassin corpus, in alternating runs.

Usage: python benchmarks/speed.py CORPORA_DIR [--runs N]
"""

import argparse
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

from corpora import SPAMNB, cost, index, print_table, serving, unpacked

VERDICTS = (0, 1, 2)
PYTHON_FLOOR = [sys.executable, "-c", "import click, sqlite3, email.parser"]


def compared(job, limit, runs, ours, theirs):
    """``ours`` and ``theirs`` each give a Cost. The first pair only warms the caches."""
    pairs = [(ours(number), theirs(number)) for number in range(runs + 1)][1:]
    ratio = median(one.seconds / other.seconds for one, other in pairs)
    times = (f"{1000 * median(each.seconds for each in side):,.1f} ms" for side in zip(*pairs, strict=True))
    return job, *times, f"{ratio:.2f}", limit, f"{max(one.megabytes for one, _ in pairs):.0f} MB"


def of_type(paths, media_type):
    field = b"\ncontent-type: " + media_type
    return [path for path in paths if field in path.read_bytes().partition(b"\n\n")[0].lower()]


def evenly(paths, runs):
    return paths[:: len(paths) // (runs + 1)]


def jobs(corpus, scratch, runs):
    labelled = index(corpus)
    paths = [path for _, path in labelled]
    ham, spam = ([path for label, path in labelled if label == wanted] for wanted in ("ham", "spam"))
    ours, theirs = scratch / "ours", scratch / "theirs"
    spamnb, bogofilter = [SPAMNB, "--db", ours / "spamnb.db"], ["bogofilter", "-C", "-d", theirs]

    def train_ours(_):
        shutil.rmtree(ours, ignore_errors=True)
        return cost([*spamnb, "train", "--ham", *ham, "--spam", *spam])

    def train_theirs(_):
        shutil.rmtree(theirs, ignore_errors=True)
        theirs.mkdir()
        first, second = cost([*bogofilter, "-n", "-B", *ham]), cost([*bogofilter, "-s", "-B", *spam])
        return first._replace(seconds=first.seconds + second.seconds)

    yield compared(f"`train`, {len(paths):,} files", 5, runs, train_ours, train_theirs)
    yield compared(
        f"`classify`, {len(paths):,} files",
        2.5,
        runs,
        lambda _: cost([*spamnb, "classify", *paths]),
        lambda _: cost([*bogofilter, "-T", "-B", *paths], statuses=VERDICTS),
    )
    with serving(spamnb, scratch / "socket") as server:
        spread = evenly(paths, 60 * runs)  # each is new to the server
        *row, _ = compared(
            "one message, `spamc -c`",
            2,
            60 * runs,
            lambda at: cost(["spamc", "-x", "-U", scratch / "socket", "-c"], spread[at], (0, 1)),
            lambda at: cost([*bogofilter, "-T"], spread[at], VERDICTS),
        )
        status = Path(f"/proc/{server.pid}/status").read_text().split()
        yield *row, f"{int(status[status.index('VmHWM:') + 1]) * 1024 / 1e6:.0f} MB"
    for kind, media_type, limit in (("plain-text", b"text/plain", 1.6), ("HTML", b"text/html", 2.4)):
        chosen = evenly(of_type(paths, media_type), 8 * runs)
        for name, command in (("filter", [*spamnb, "filter"]), ("spamnb-hook", [f"{SPAMNB}-hook", *spamnb[1:]])):
            yield compared(
                f"one {kind} message, `{name}`",
                limit,
                8 * runs,
                lambda at, command=command, chosen=chosen: cost(command, chosen[at]),
                lambda _: cost(PYTHON_FLOOR),
            )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        corpus = unpacked(options.corpora, scratch, ["spamassassin"]) / "spamassassin"
        rows = jobs(corpus, Path(scratch), options.runs)
        print_table(("job", "spamnb", "yardstick", "ratio", "target", "peak memory"), *rows)


if __name__ == "__main__":
    main()
