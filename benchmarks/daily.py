"""Life with a filter: it is trained once on 100 of each class, and then its user only corrects mistakes.

Usage: python benchmarks/daily.py CORPORA_DIR [CORPUS...]

Each day has 50 messages, and ends with its corrections. Junked ham is a mistake, and so is spam that was not junked.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager
from functools import partial
from statistics import geometric_mean

import peers

import corpora
from spamnb import SpamFilter
from spamnb.evaluation.metrics import Outcome, summarise
from spamnb.filtering import users
from spamnb.filtering.handle import StoreHandle

NAMES = ("spamassassin", "enron1", "enron5")
FIRST, DAY, LATER = 100, 50, 3000


@contextmanager
def spamnb(first, log):
    """Gives a way to classify paths, and a way to correct one."""
    with tempfile.TemporaryDirectory() as folder, StoreHandle(f"{folder}/spamnb.db", scratch=True) as handle:
        users.configure(handle, confirm_after=0)  # these days pass in an instant
        spam_filter = SpamFilter(handle)
        spam_filter.learn_many((path.read_bytes(), label) for label, path in first)
        yield (
            lambda paths: spam_filter.classify_many([path.read_bytes() for path in paths], log=log),
            lambda label, path: spam_filter.learn(path.read_bytes(), label),
        )


# Each filter, and one in how many of its mistakes are corrected.
USERS = {
    "every mistake corrected, with the log": (partial(spamnb, log=True), 1),
    "one in ten corrected, with the log": (partial(spamnb, log=True), 10),
    "every mistake corrected, no log": (partial(spamnb, log=False), 1),
    "bogofilter, every mistake corrected": (peers.bogofilter_in_use, 1),
}


def divided(lines):
    """The first training and the later mail. It starts after 1,000 messages or more, with enough of each class."""

    def latest(label, end):
        return [line for line in lines[:end] if line[0] == label][-FIRST:]

    start = next(end for end in range(1000, len(lines)) if len(latest("ham", end) + latest("spam", end)) == 2 * FIRST)
    return latest("spam", start) + latest("ham", start), lines[start : start + LATER]


def measure(corpus, user):
    (first, later), (started, every) = divided(corpora.index(corpus)), USERS[user]
    outcomes, mistakes = [], 0
    with started(first) as (classify, correct):
        for day in (later[at : at + DAY] for at in range(0, len(later), DAY)):
            for (label, path), result in zip(day, classify([path for _, path in day]), strict=True):
                outcomes.append(Outcome(label, result, str(path), ""))
                if (result.verdict == "spam") != (label == "spam"):
                    mistakes += 1
                    if mistakes % every == 0:
                        correct(label, path)
    return outcomes


def main(corpora_dir, *names):
    names, rows = names or NAMES, []
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        folder = corpora.unpacked(corpora_dir, scratch, names)
        runs = {user: [pool.submit(measure, folder / name, user) for name in names] for user in USERS}
        for user, futures in runs.items():
            results = [each.result() for each in futures]
            errors = geometric_mean(max(summarise(each).one_minus_roca_percent, 0.005) for each in results)
            pooled = summarise([outcome for each in results for outcome in each])
            rows.append((user, f"{errors:.3f}", *map(corpora.share, pooled[:2])))
    corpora.print_table(("", "(1-ROCA)%", "ham junked", "spam caught"), *rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
