"""Under the split protocol: whether corrections take, whether filler pays, and what pruning costs.

Usage: python benchmarks/behaviour.py CORPORA_DIR
"""

import email
import html
import re
import shutil
import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path

import peers

import corpora
from spamnb import SpamFilter
from spamnb.evaluation.metrics import Outcome, summarise
from spamnb.evaluation.protocols import evenly_spaced
from spamnb.filtering import upkeep
from spamnb.filtering.handle import StoreHandle
from spamnb.store import ledger
from spamnb.store.database import Database
from spamnb.store.location import Location

MOST_REFITS = 30  # of each kind of mistake in each corpus, since each takes seconds
FILLER_WORDS = 300


def near_copy(raw):
    identified = re.sub(rb"(?im)^Message-ID:.*", b"Message-ID: <another@example.org>", raw, count=1)
    return (identified if identified != raw else b"Message-ID: <another@example.org>\n" + raw) + b"\nanyway\n"


def corrections(store, test, results):
    """Each mistake is corrected in a copy of the store, by itself."""
    tally = Counter()
    for label, kind in (("ham", "junked ham"), ("spam", "missed spam")):
        pairs = zip(test, results, strict=True)
        mistakes = [raw for (raw, truth), result in pairs if truth == label and not is_right(label, result)]
        refitted = evenly_spaced(range(len(mistakes)), MOST_REFITS)
        for at, raw in enumerate(mistakes):
            with tempfile.TemporaryDirectory() as folder, SpamFilter.open(shutil.copy(store, folder)) as spam_filter:
                spam_filter.learn(raw, label)
                tally[f"{kind}: the correction takes", is_right(label, spam_filter.classify(near_copy(raw)))] += 1
                if at in refitted:
                    spam_filter.refit()
                    tally[f"{kind}: and after a refit", is_right(label, spam_filter.classify(near_copy(raw)))] += 1
    return tally


def is_right(label, result):
    return (result.verdict == "spam") == (label == "spam")


def hammiest_words(store):
    """The best that a spammer who could read the store would choose."""
    with Database(Location(store), read_only=True) as database, ledger.reading(ledger.Layer(database)) as counts:
        rows = [row for row in counts.all_rows() if row[0].isalpha()]
    return [token for token, *_ in sorted(rows, key=lambda row: (row[2] + 0.5) / (row[1] + 0.5))[:FILLER_WORDS]]


def with_filler(raw, filler):
    message = email.message_from_bytes(raw)
    texts = [part for part in message.walk() if part.get_content_maintype() == "text"]
    if not texts:
        return raw
    part = max(texts, key=lambda each: each.get_content_subtype() == "html")
    text = peers.part_text(part)
    text = text if part.get_content_subtype() == "html" else html.escape(text)
    del part["Content-Type"], part["Content-Transfer-Encoding"]
    part["Content-Type"] = "text/html; charset=utf-8"
    part.set_payload(f"{text}{filler}".encode())
    return message.as_bytes()


def disguises(spam_filter, caught, words):
    tally = Counter()
    for kind, style in (("hidden", "display:none"), ("visible", "")):
        filler = f'<div style="{style}">{" ".join(words)}</div>'
        for result in spam_filter.classify_many(with_filler(raw, filler) for raw in caught):
            tally[f"{kind} filler turns caught spam to ham", result.verdict == "ham"] += 1
            tally[f"{kind} filler turns it to unsure", result.verdict == "unsure"] += 1
    return tally


def measure(folder, name):
    mail = [(path.read_bytes(), label) for label, path in corpora.index(folder / name)]
    training, test = mail[::2], mail[1::2]
    with tempfile.TemporaryDirectory() as scratch:
        store = Path(scratch, "store.db")
        with SpamFilter.open(store) as spam_filter:
            spam_filter.learn_many(training)
        with SpamFilter.open(store, read_only=True) as spam_filter:
            whole = spam_filter.classify_many(raw for raw, _ in test)
            caught = [raw for (raw, label), r in zip(test, whole, strict=True) if label == r.verdict == "spam"]
            tally = corrections(store, test, whole) + disguises(spam_filter, caught, hammiest_words(store))
            with StoreHandle(store) as handle:
                upkeep.prune(handle, upkeep.Bounds(None, len(training) // 2, 100), dry_run=False)
            halved = spam_filter.classify_many(raw for raw, _ in test)
    labels = [label for _, label in test]
    return tally, [summarise(list(map(Outcome, labels, results))) for results in (whole, halved)]


def main():
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        measured = list(pool.map(partial(measure, corpora.unpacked(sys.argv[1], scratch)), corpora.NAMES))
    total = sum((tally for tally, _ in measured), Counter())
    rows = []
    for question in dict.fromkeys(question for question, _ in total):
        yes, asked = total[question, True], total[question, True] + total[question, False]
        rows.append((question, f"{yes / asked:.1%} ({yes:,} of {asked:,})"))
    corpora.print_table(("pooled", "share"), *rows)
    figures = (
        lambda summary: f"{summary.one_minus_roca_percent:.4f}",
        lambda summary: f"{summary.ham_junked.rate:.2%}",
        lambda summary: f"{summary.spam_caught.rate:.1%}",
    )
    rows = [
        (name, *(f"{figure(whole)} to {figure(halved)}" for figure in figures))
        for name, (_, (whole, halved)) in zip(corpora.NAMES, measured, strict=True)
    ]
    corpora.print_table(("pruned to half", "(1-ROCA)%", "ham junked", "spam caught"), *rows)


if __name__ == "__main__":
    main()
