import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.naive_bayes import MultinomialNB

from spamnb import MultinomialNaiveBayes

rows = st.lists(st.dictionaries(st.integers(0, 7), st.integers(1, 20), min_size=1), min_size=2, max_size=12)


def alternating(X):
    return [(-1) ** at for at in range(len(X))]


@given(rows, st.sampled_from([0.01, 1.0, 5.0]))
def test_equals_scikit_learn(X, alpha):
    dense = np.array([[row.get(at, 0) for at in range(max(map(max, X)) + 1)] for row in X])
    expected = MultinomialNB(alpha=alpha).fit(dense, alternating(X)).predict_log_proba(dense)
    found = MultinomialNaiveBayes(alpha).fit(X, alternating(X)).predict_log_probability(X)
    assert np.allclose(found, expected, rtol=0, atol=1e-9)


@given(rows)
def test_incremental_equals_batch(X):
    incremental = MultinomialNaiveBayes()
    for row, label in zip(X, alternating(X), strict=True):
        incremental.partial_fit([row], [label])
    batch = MultinomialNaiveBayes().fit(X, alternating(X))
    assert incremental.predict_log_probability(X) == batch.predict_log_probability(X)


def test_stored_counts_need_only_the_rows_that_are_asked_about():
    fitted = MultinomialNaiveBayes((0.5, 2)).fit([{0: 3, 1: 1}, {1: 2, 2: 4}], [-1, 1])
    stored = MultinomialNaiveBayes.from_counts(
        {1: (1, 2)}, class_counts=(1, 1), feature_totals=(4, 6), vocabulary_size=3, alpha=(0.5, 2)
    )
    assert stored.predict_log_probability([{1: 3}]) == fitted.predict_log_probability([{1: 3}])


def test_an_unseen_index_is_ignored():
    model = MultinomialNaiveBayes().fit([{0: 1}, {1: 1}], [-1, 1])
    assert model.predict_log_probability([{0: 1, 50: 9}]) == model.predict_log_probability([{0: 1}])


def test_alpha_zero_can_be_certain():
    model = MultinomialNaiveBayes(alpha=0).fit([{0: 1}, {1: 1}], [-1, 1])
    assert model.predict_log_probability([{1: 1}]) == [(-math.inf, 0.0)]


def test_a_count_of_a_million_stays_finite():
    [pair] = MultinomialNaiveBayes().fit([{0: 1}, {1: 1}], [-1, 1]).predict_log_probability([{0: 10**6}])
    assert all(map(math.isfinite, pair))


@pytest.mark.parametrize(
    ("X", "y", "cause"),
    [
        ([{0: 1}, {1: 1}], [1, 1], "both classes"),
        ([{0: 1}, {1: 1}], [0, "a"], "of one kind"),
        ([{0: 1}], [1, -1], "1 rows but 2 labels"),
        ([{0: -1}, {1: 1}], [1, -1], "0 or more"),
    ],
)
def test_bad_training_data(X, y, cause):
    with pytest.raises(ValueError, match=cause):
        MultinomialNaiveBayes().fit(X, y)


@pytest.mark.parametrize("row", [{"word": 1}, {0: "1"}, {None: 1}, {0: 10**400}, [1]])
@pytest.mark.parametrize("method", ["fit", "partial_fit"])
def test_a_failed_fit_leaves_the_model_as_it_was(method, row):
    model = MultinomialNaiveBayes().fit([{0: 1}, {1: 1}], [-1, 1])
    before = model.predict_log_probability([{0: 2}])
    with pytest.raises(ValueError):
        getattr(model, method)([{0: 5}, row], [1, -1])
    assert model.predict_log_probability([{0: 2}]) == before


def test_any_labels_give_scikit_learns_answers():
    matrix, labels = [[3, 0, 1], [0, 2, 1], [1, 1, 4], [0, 5, 0]], ["b", "a", "c", "a"]
    rows = [dict(enumerate(row)) for row in matrix]
    ours, theirs = MultinomialNaiveBayes().fit(rows, labels), MultinomialNB().fit(matrix, labels)
    assert ours.predict(rows) == list(theirs.predict(matrix))
    assert ours.predict_log_probability(rows) == pytest.approx(theirs.predict_log_proba(matrix))
