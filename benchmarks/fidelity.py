"""Checks on real data: the hook keeps every byte, and categorical mode agrees with a reference.

Usage: python benchmarks/fidelity.py CORPORA_DIR
"""

import csv
import json
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path

import numpy as np
from sklearn.naive_bayes import CategoricalNB

from corpora import SPAMNB, cost, index, print_table, unpacked

CLASS_COLUMNS = {"car": "class", "mushroom": "class", "votes": "Class"}


def comes_through(db, path):
    raw = path.read_bytes()
    done = subprocess.run([f"{SPAMNB}-hook", "--db", db], input=raw, capture_output=True, env={}, check=True)
    before, found, rest = done.stdout.partition(b"X-Spamnb: ")
    return bool(found) and before + rest.partition(b"\n")[2] == raw and not done.stderr


def reference(header, rows, label):
    """scikit-learn knows no missing value, so it gets one attribute at a time, with the rows that have it."""
    columns = dict(zip(header, np.array(rows).T, strict=True))
    y = columns.pop(label)
    classes, sizes = np.unique(y, return_counts=True)
    joint = np.tile(np.log(sizes), (len(y), 1))
    for values in columns.values():
        known = values != "?"
        codes = np.unique(values[known], return_inverse=True)[1]
        joint[known] += CategoricalNB().fit(codes[:, None], y[known]).feature_log_prob_[0][:, codes].T
    return classes, np.exp(joint) / np.exp(joint).sum(axis=1, keepdims=True)


def table_row(path, label, db):
    def categorical(*arguments):
        return subprocess.check_output([SPAMNB, "--db", db, "categorical", *arguments], text=True)

    header, *rows = filter(None, csv.reader(path.read_text().splitlines()))
    classes, expected = reference(header, rows, label)
    categorical("train", path, "--label", label, "--replace")
    results = map(json.loads, categorical("classify", "--file", path, "--json").splitlines())
    ours = np.array([[result["probabilities"][name] for name in classes] for result in results])
    accuracy = json.loads(categorical("evaluate", path, "--label", label, "--json"))["accuracy"]
    missing = sum(row.count("?") for row in rows)
    return path.name, f"{len(rows):,}", f"{missing:,}", f"{abs(ours - expected).max():.0e}", f"{accuracy:.1%}"


def main(corpora):
    with tempfile.TemporaryDirectory() as scratch, ThreadPoolExecutor(2) as pool:
        db = Path(scratch, "spamnb.db")
        rows = (table_row(Path(corpora, "tables", f"{name}.csv"), label, db) for name, label in CLASS_COLUMNS.items())
        print_table(("table", "rows", "missing values", "largest difference", "10-fold accuracy"), *rows)
        corpus = unpacked(corpora, scratch, ["spamassassin"]) / "spamassassin"
        cost([SPAMNB, "--db", db, "train", corpus / "index"])
        whole = list(pool.map(partial(comes_through, db), (path for _, path in index(corpus))))
        print(f"{sum(whole):,} of {len(whole):,} messages came through the hook tagged, with every other byte kept.")


if __name__ == "__main__":
    main(*sys.argv[1:])
