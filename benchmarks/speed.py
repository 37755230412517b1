"""Times spamnb beside bogofilter on the spamassassin corpus, in alternating runs.

Usage: python benchmarks/speed.py CORPORA_DIR [--runs N]
"""

import argparse
import compileall
import shutil
import sys
import tempfile
from pathlib import Path
from statistics import median

import spamnb as package
from corpora import SPAMNB, cost, index, print_table, serving, unpacked, worker_megabytes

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
        yield *row, f"{worker_megabytes(server):.0f} MB"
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
    yield compared(
        "`spamnb-hook --log`, beside the hook without it",
        1.2,
        8 * runs,
        lambda at: cost([f"{SPAMNB}-hook", *spamnb[1:], "--log"], spread[at]),
        lambda at: cost([f"{SPAMNB}-hook", *spamnb[1:]], spread[at]),
    )


def present_day(corpus, scratch, runs):
    """Trained on all of it, and asked about it ten times over."""
    labelled = index(corpus)
    spamnb, bogofilter = [SPAMNB, "--db", scratch / "present.db"], ["bogofilter", "-C", "-d", scratch]
    cost([*spamnb, "train", corpus / "index"])
    for label, flag in (("ham", "-n"), ("spam", "-s")):
        cost([*bogofilter, flag, "-B", *(path for each, path in labelled if each == label)])
    paths = [path for _, path in labelled] * 10
    return compared(
        f"`classify`, {len(paths):,} files of 2025",
        1,
        runs,
        lambda _: cost([*spamnb, "classify", *paths]),
        lambda _: cost([*bogofilter, "-T", "-B", *paths], statuses=VERDICTS),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora")
    parser.add_argument("--runs", type=int, default=5)
    options = parser.parse_args()
    # An install does this, but a checkout under PYTHONDONTWRITEBYTECODE would be compiled again at every start.
    compileall.compile_dir(package.__path__[0], quiet=1)
    with tempfile.TemporaryDirectory() as scratch:
        folder = unpacked(options.corpora, scratch, ["spamassassin", "inbox-2025"])
        rows = list(jobs(folder / "spamassassin", Path(scratch), options.runs))
        rows.append(present_day(folder / "inbox-2025", Path(scratch), options.runs))
        print_table(("job", "spamnb", "yardstick", "ratio", "target", "peak memory"), *rows)


if __name__ == "__main__":
    main()
