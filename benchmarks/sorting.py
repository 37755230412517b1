"""Sorting into folders, beside scikit-learn's naive Bayes and linear SVM, and its time beside the spam filter's.

Usage: python benchmarks/sorting.py CORPORA_DIR [--no-peers]
"""

import subprocess
import sys
import tempfile
import time
from itertools import pairwise
from pathlib import Path

from sklearn.feature_extraction.text import CountVectorizer, TfidfVectorizer
from sklearn.naive_bayes import MultinomialNB
from sklearn.pipeline import make_pipeline
from sklearn.svm import LinearSVC

import corpora
from spamnb.evaluation import filing
from spamnb.sources import categories
from spamnb.sources.rows import Columns

BATCHES = {"folders-beck": 200, "folders-farmer": 200, "20news": 11_314}
PEERS = (
    lambda: make_pipeline(CountVectorizer(), MultinomialNB()),
    lambda: make_pipeline(TfidfVectorizer(sublinear_tf=True), LinearSVC()),
)


def peer_accuracy(make, items, batch):
    texts, labels, right = [item.data.decode("latin-1") for item in items], [item.label for item in items], 0
    for start, end in pairwise([*range(batch, len(items), batch), len(items)]):
        right += sum(make().fit(texts[:start], labels[:start]).predict(texts[start:end]) == labels[start:end])
    return f"{right / (len(items) - batch):.1%}"


def seconds(*arguments):
    started = time.perf_counter()
    subprocess.run([Path(sys.executable).with_name("spamnb"), *map(str, arguments)], capture_output=True, check=True)
    return time.perf_counter() - started


def time_ratios(items):
    """The spam filter gets the same messages, with every second category as spam."""
    names = sorted({item.label for item in items})
    with tempfile.TemporaryDirectory() as folder:
        times = []
        for command, label_of in ([], lambda name: ("ham", "spam")[names.index(name) % 2]), (["sort"], str):
            index = Path(folder, "index")
            index.write_text("".join(f"{label_of(item.label)} {item.source}\n" for item in items))
            times.append(
                [seconds("--db", f"{folder}/db{len(times)}", *command, job, index) for job in ("train", "classify")]
            )
    return [f"{ours / theirs:.2f}" for theirs, ours in zip(*times, strict=True)]


def main(folder, *flags):
    rows = []
    for name, batch in BATCHES.items():
        items = list(categories.read([str(Path(folder, name, "index").resolve())], Columns()))
        found = filing.run(items, batch)
        shares = found.right / found.tested, found.sure / found.tested, found.sure_and_right / max(found.sure, 1)
        peers = ["" if flags else peer_accuracy(make, items, batch) for make in PEERS]
        rows.append((name, *peers, *(f"{share:.1%}" for share in shares), *time_ratios(items)))
    corpora.print_table(
        ("right", "naive Bayes", "linear SVM", "spamnb", "sure", "of those, right", "learning", "sorting"), *rows
    )


if __name__ == "__main__":
    main(*sys.argv[1:])
