"""Categorical mode on tables with numbers, beside scikit-learn's Gaussian and binned naive Bayes.

Usage: python benchmarks/numbers_in_tables.py TABLES_DIR
"""

import subprocess
import sys
import tempfile
import time
import warnings
from pathlib import Path

import arff
import pandas as pd
from sklearn import datasets
from sklearn.compose import make_column_selector, make_column_transformer
from sklearn.model_selection import StratifiedKFold, cross_val_score
from sklearn.naive_bayes import CategoricalNB, GaussianNB
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import KBinsDiscretizer

import corpora
from spamnb import CategoricalNaiveBayes

PEER = """
import sys, pandas as pd
from sklearn.naive_bayes import CategoricalNB
from sklearn.preprocessing import KBinsDiscretizer
frame = pd.read_csv(sys.argv[1])
y, numbers = frame.pop("class"), frame.select_dtypes("number").columns
X = frame.drop(columns=numbers).apply(lambda column: column.factorize()[0])
X[numbers] = KBinsDiscretizer(10, encode="ordinal").fit_transform(frame[numbers])
model = CategoricalNB().fit(X, y)
if sys.argv[2:]:
    frame.assign(label=model.predict(X), probability=model.predict_proba(X).max(axis=1)).to_csv(sys.stdout)
"""


def tables(folder):
    yield "wine", *datasets.load_wine(return_X_y=True, as_frame=True)
    yield "breast cancer", *datasets.load_breast_cancer(return_X_y=True, as_frame=True)
    found = arff.loads(Path(folder, "credit-g.arff").read_text())
    credit = pd.DataFrame(found["data"], columns=[name for name, _ in found["attributes"]])
    for name, frame in (("credit-g", credit), ("adult", pd.read_csv(Path(folder, "adult.csv")))):
        yield name, frame.drop(columns="class"), frame["class"]


def peers(X):
    coded = X.apply(lambda column: column if pd.api.types.is_numeric_dtype(column) else column.factorize()[0])
    numbers = make_column_selector(dtype_include="number")(X)
    binned = make_column_transformer((KBinsDiscretizer(10, encode="ordinal"), numbers), remainder="passthrough")
    return (GaussianNB(), coded), (make_pipeline(binned, CategoricalNB(min_categories=50)), coded)


def seconds(*command):
    started = time.perf_counter()
    subprocess.run(list(map(str, command)), capture_output=True, check=True)
    return f"{time.perf_counter() - started:.1f}"


def main(folder):
    warnings.simplefilter("ignore")
    folds, rows = StratifiedKFold(10, shuffle=True, random_state=0), []
    for name, X, y in tables(folder):
        models = (CategoricalNaiveBayes(), X), *peers(X)
        rows.append((name, *(f"{cross_val_score(model, data, y, cv=folds).mean():.1%}" for model, data in models)))
    corpora.print_table(("right, in 10 folds", "spamnb", "Gaussian", "binned"), *rows)
    header, _, body = Path(folder, "adult.csv").read_text().partition("\n")
    with tempfile.TemporaryDirectory() as scratch:
        rows, path, ours = [], Path(scratch, "adult.csv"), (corpora.SPAMNB, "--db", f"{scratch}/db", "categorical")
        for times in (1, 10):
            path.write_text(f"{header}\n{body * times}")
            train, classify = (
                (*ours, "train", path, "--label", "class", "--replace"),
                (*ours, "classify", "--file", path),
            )
            peer = sys.executable, "-c", PEER, path
            rows.append(
                (f"adult × {times}", seconds(*train), seconds(*peer), seconds(*classify), seconds(*peer, "classify"))
            )
    corpora.print_table(("seconds", "train", "scikit-learn", "classify", "scikit-learn, with its training"), *rows)


if __name__ == "__main__":
    main(*sys.argv[1:])
