import random

import pytest

from spamnb.bayes.logspace import sigmoid
from spamnb.model.calibration import calibrate


def test_recovers_the_curve_that_made_the_labels():
    chance, scores = random.Random(0), ([], [])
    for score in (chance.uniform(-8, 8) for _ in range(20_000)):
        scores[chance.random() < sigmoid(0.7 * score - 1)].append(score)
    fitted = calibrate(*scores, *map(len, scores))
    assert (fitted.slope, fitted.intercept) == pytest.approx((0.7, -1), abs=0.06)


def test_scarce_ham_raises_the_spam_cutoff():
    assert calibrate([], [], 20, 1000).spam_cutoff > calibrate([], [], 1000, 1000).spam_cutoff + 5


def test_spam_found_among_the_ham_raises_the_spam_cutoff_up_to_a_bound():
    clean, some, many = (calibrate([], [], 1000, 1000, doubted_ham=count).spam_cutoff for count in (0, 100, 400))
    assert clean + 0.3 == pytest.approx(some) == many


def test_labels_that_are_backwards_do_not_reverse_the_curve():
    fitted = calibrate([5.0] * 500, [-5.0] * 500, 500, 500)
    assert fitted.probability(1) > fitted.probability(0)
    assert fitted.spam_cutoff > 5


def test_spam_needs_a_probability_of_nine_tenths():
    fitted = calibrate([], [], 100_000, 20)
    assert fitted.probability(fitted.spam_cutoff) == pytest.approx(0.9)
