"""Numbers and missing values in tables, and the model among pandas and scikit-learn."""

import json
import pickle
import random

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.model_selection import GridSearchCV, cross_val_score
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from spamnb import CategoricalNaiveBayes
from spamnb.bayes import categorical
from tests.support import mail, stores
from tests.support.programs import records, spamnb

SIZES = [(kind, start + 37.5 * at) for kind, start in (("small", 700), ("large", 6000)) for at in range(20)]


def train(rows, *options):
    text = "\n".join(["kind;size", *(f"{kind};{size}" for kind, size in rows)])
    return spamnb("categorical", "train", mail.write("sizes.csv", text), "--replace", *options)


def ranges():
    return list(records("categorical", "show")[0]["likelihoods"]["size"])


@pytest.mark.parametrize(
    "spelled",
    [
        str,
        "${:,.2f}".format,
        lambda n: f"{n:,.1f} €".translate({44: 46, 46: 44}),
        lambda n: f"{100 * n:.0f}%",
        "{:.5e}".format,
    ],
)
def test_numbers_are_cut_into_ranges_however_they_are_spelled(spelled):
    done = train([*((kind, spelled(size)) for kind, size in SIZES), ("small", "#DIV/0!"), ("Total", 1)])
    assert "Numeric: size" in done.stdout and "2 classes" in done.stdout and len(done.stderr.splitlines()) == 1
    assert ranges() == ["under 3706.25", "3706.25 or more"]
    assert spamnb("categorical", "explain", "size=1234.56").stdout.startswith("small 0.95")


def test_what_is_in_doubt_is_named_and_can_be_settled():
    ambiguous = [(kind, f"{size:,.0f}") for kind, size in SIZES]
    assert "'1,000' in 'size' is ambiguous" in train(ambiguous).stderr and not train(ambiguous, "--decimal", ".").stderr
    assert "is ambiguous" in train([("ab"[n % 2], f"{n}.500 €") for n in range(1, 20)]).stderr
    assert "--numeric 'size'" in train(SIZES[:10]).stderr
    assert "'12 cm' is no number" in train([*SIZES, ("small", "12 cm")]).stderr and len(ranges()) == 41
    train([*SIZES, ("small", "12 cm")], "--numeric", "size")
    assert len(ranges()) == 2 and "Categorical: size" in train(SIZES, "--categorical", "size").stdout
    words = [("a", "EU"), ("b", "NA")]
    assert "--missing 'NA'" in train(words).stderr and ranges() == ["EU", "NA"]
    assert not train(words, "--missing", "NA").stderr and ranges() == ["EU"]
    train([("a", "TRUE"), ("b", "FALSE"), ("b", "n/a")])
    assert ranges() == ["false", "true"]


def test_arffs_declarations_are_believed():
    header = "@relation r\n@attribute n numeric\n@attribute code string\n@attribute class {a,b}\n@data\n"
    path = mail.write("r.arff", header + "".join(f"{at % 2 + 2},{at % 15},{'ab'[at % 2]}\n" for at in range(40)))
    assert "Numeric: n\nCategorical: code" in spamnb("categorical", "train", path).stdout


def test_a_released_model_keeps_its_answers_until_it_is_trained(db):
    train(SIZES)
    [(stored,)] = stores.sql(db, "SELECT counts FROM categorical_models")
    released = {key: value for key, value in json.loads(stored).items() if key not in ("declared", "shortened")}
    stores.sql(db, f"UPDATE categorical_models SET counts = '{json.dumps(released)}'")
    assert len(ranges()) == 40
    spamnb("categorical", "train", "sizes.csv")
    assert len(ranges()) == 2


def test_many_numbers_are_kept_in_bounds_and_the_order_does_not_matter(monkeypatch):
    monkeypatch.setattr(categorical, "_MOST_NUMBERS", 100)
    chance = random.Random(0)
    y = [chance.randrange(2) for _ in range(2000)]
    X = [[chance.gauss(5 + label, 1)] for label in y]
    whole, parts = CategoricalNaiveBayes().fit(X, y), CategoricalNaiveBayes()
    for start in range(1950, -1, -50):
        parts.partial_fit(X[start : start + 50], y[start : start + 50])
    assert parts._counts == whole._counts and len(whole._counts.distinct("0")) <= 100
    assert whole.predict([[3], [8]]) == [0, 1]


def test_a_frame_gives_what_its_dicts_do():
    frame = pd.DataFrame({"size": pd.array([*range(30), None], "Int64"), "zip": pd.Categorical([*range(30), None])})
    y = pd.Series([10, *[2] * 14, *[10] * 16])
    rows = [*({"size": at, "zip": at} for at in range(30)), {}]
    model, plain = CategoricalNaiveBayes().fit(frame, y), CategoricalNaiveBayes(categorical=["zip"]).fit(rows, y)
    assert model.predict_probability(frame) == plain.predict_probability(rows)
    copy = pickle.loads(pickle.dumps(model))
    assert list(copy.classes_) == [2, 10] and np.array_equal(
        copy.classes_[copy.predict_proba(frame).argmax(1)], model.predict(frame)
    )


def test_it_works_in_scikit_learns_tools():
    X, y = load_wine(return_X_y=True, as_frame=True)
    assert cross_val_score(CategoricalNaiveBayes(), X, y, cv=3).mean() > 0.9
    assert CategoricalNaiveBayes().fit(X, y.to_frame()).score(X, y.to_numpy()[:, None]) > 0.95
    grid = {"categoricalnaivebayes__alpha": [0.5, 2]}
    search = GridSearchCV(make_pipeline(StandardScaler(), CategoricalNaiveBayes()), grid, cv=2, scoring="roc_auc_ovr")
    assert search.fit(X, y).score(X, y) > 0.95
