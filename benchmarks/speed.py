"""Times spamnb beside bogofilter on present-day mail and on the spamassassin corpus, in alternating runs.

Usage: python benchmarks/speed.py CORPORA_DIR [--runs N] [--bulk-only]
"""

import argparse
import compileall
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

import spamnb as package
from corpora import SPAMNB, TODAY, cost, index, print_table, serving, today, unpacked, worker_megabytes

VERDICTS = (0, 1, 2)
PYTHON_FLOOR = [sys.executable, "-c", "import click, sqlite3, email.parser"]


def compared(job, runs, ours, theirs):
    """``ours`` and ``theirs`` each give a Cost. The first pair only warms the caches."""
    pairs = [(ours(number), theirs(number)) for number in range(runs + 1)][1:]
    ratio = median(one.seconds / other.seconds for one, other in pairs)
    times = (f"{1000 * median(each.seconds for each in side):,.1f} ms" for side in zip(*pairs, strict=True))
    return job, *times, f"{ratio:.2f}", f"{max(one.megabytes for one, _ in pairs):.0f} MB"


def of_type(paths, media_type):
    field = b"\ncontent-type: " + media_type
    return [path for path in paths if field in path.read_bytes().partition(b"\n\n")[0].lower()]


def evenly(paths, runs):
    return paths[:: len(paths) // (runs + 1)]


def in_bulk(name, labelled, scratch, runs):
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

    yield compared(f"`train`, {name}", runs, train_ours, train_theirs)
    yield compared(
        f"`classify`, {name}",
        runs,
        lambda _: cost([*spamnb, "classify", *paths]),
        lambda _: cost([*bogofilter, "-T", "-B", *paths], statuses=VERDICTS),
    )


def one_by_one(paths, scratch, runs):
    """With the stores that ``in_bulk`` has left."""
    spamnb, bogofilter = (
        [SPAMNB, "--db", scratch / "ours" / "spamnb.db"],
        ["bogofilter", "-C", "-d", scratch / "theirs"],
    )
    with serving(spamnb, scratch / "socket") as server:
        spread = evenly(paths, 60 * runs)  # each is new to the server
        *row, _ = compared(
            "one message, `spamc -c`",
            60 * runs,
            lambda at: cost(["spamc", "-x", "-U", scratch / "socket", "-c"], spread[at], (0, 1)),
            lambda at: cost([*bogofilter, "-T"], spread[at], VERDICTS),
        )
        yield *row, f"{worker_megabytes(server):.0f} MB"
    for kind, media_type in (("plain-text", b"text/plain"), ("HTML", b"text/html")):
        chosen = evenly(of_type(paths, media_type), 8 * runs)
        for name, command in (("filter", [*spamnb, "filter"]), ("spamnb-hook", [f"{SPAMNB}-hook", *spamnb[1:]])):
            yield compared(
                f"one {kind} message, `{name}`",
                8 * runs,
                lambda at, command=command, chosen=chosen: cost(command, chosen[at]),
                lambda _: cost(PYTHON_FLOOR),
            )
    yield compared(
        "`spamnb-hook --log`, beside the hook without it",
        8 * runs,
        lambda at: cost([f"{SPAMNB}-hook", *spamnb[1:], "--log"], spread[at]),
        lambda at: cost([f"{SPAMNB}-hook", *spamnb[1:]], spread[at]),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora")
    parser.add_argument("--runs", type=int, default=5)
    parser.add_argument("--bulk-only", action="store_true")
    options = parser.parse_args()
    # An install does this, but a checkout under PYTHONDONTWRITEBYTECODE would be compiled again at every start.
    compileall.compile_dir(package.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        folder, stores = unpacked(options.corpora, scratch, ["spamassassin", *TODAY]), Path(scratch)
        older = index(folder / "spamassassin")
        rows = [
            *in_bulk("today", today(folder), stores, options.runs),
            *in_bulk("spamassassin", older, stores, options.runs),
        ]
        if not options.bulk_only:
            rows += one_by_one([path for _, path in older], stores, options.runs)
        print_table(("job", "spamnb", "yardstick", "ratio", "peak memory"), *rows)


if __name__ == "__main__":
    main()
