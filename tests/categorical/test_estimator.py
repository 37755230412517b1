import math
import random

import numpy as np
import pytest
from sklearn.naive_bayes import CategoricalNB

from spamnb import CategoricalNaiveBayes, SpamnbError
from tests.support.programs import ROOT, records, spamnb


def table(seed):
    chance = random.Random(seed)
    return [[chance.randrange(size) for size in (2, 3, 5)] for _ in range(80)], chance.choices(range(3), k=80)


def as_dicts(rows):
    return [dict(zip("abc", row, strict=True)) for row in rows]


@pytest.mark.parametrize("alpha", [1, 0.3, 7])
@pytest.mark.parametrize("seed", range(3))
def test_equals_scikit_learn(seed, alpha):
    X, y = table(seed)
    ours = CategoricalNaiveBayes(alpha).fit(as_dicts(X), y).predict_probability(as_dicts(X))
    theirs = CategoricalNB(alpha=alpha).fit(X, y).predict_proba(X)
    np.testing.assert_allclose([[row[label] for label in range(3)] for row in ours], theirs, atol=1e-9, rtol=0)


def test_incremental_equals_batch():
    X, y = table(0)
    rows, stepwise = as_dicts(X), CategoricalNaiveBayes()
    for row, label in zip(rows, y, strict=True):
        stepwise.partial_fit([row], [label]).predict([row])
    assert stepwise.predict_probability(rows) == CategoricalNaiveBayes().fit(rows, y).predict_probability(rows)


@pytest.mark.parametrize("unknown", [None, math.nan, "", " ", "?"])
def test_unknown_is_left_out_and_is_not_false(unknown):
    model = CategoricalNaiveBayes().fit([{"x": True}, {"x": unknown}, {"x": unknown}, {"x": False}], "aaab")
    given_a, given_b = 3 / 4 * 2 / 3, 1 / 4 * 1 / 3
    assert model.predict_probability([{"x": True}])[0]["a"] == pytest.approx(given_a / (given_a + given_b))
    assert model.predict_probability([{"x": unknown}, {}]) == [pytest.approx({"a": 0.75, "b": 0.25})] * 2


@pytest.mark.parametrize("true", [True, 1, 1.0, "1.0", "YES", np.True_])
def test_agrees_with_the_command_line(db, true):
    spamnb("categorical", "train", ROOT / "corpora" / "detective.txt")
    [printed] = records("categorical", "classify", f"Tall={true}")
    assert CategoricalNaiveBayes.load(db).predict_probability([{"Tall": true}]) == [printed["probabilities"]]
    assert [printed] == records("categorical", "classify", "Tall")


def test_many_attributes_do_not_underflow():
    rows = [dict.fromkeys(map(str, range(5000)), value) for value in (True, False)]
    assert CategoricalNaiveBayes().fit(rows, "ab").predict_probability(rows[:1]) == [{"a": 1, "b": 0}]


@pytest.mark.parametrize(("X", "y"), [([], []), ([{"x": 1}], []), ([{"x": 1}], "ab"), ({"x": 1}, "a")])
def test_wrong_arguments(X, y):
    with pytest.raises(SpamnbError):
        CategoricalNaiveBayes().fit(X, y)
