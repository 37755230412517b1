"""Fitting the correction's weights afresh, in a way that owes nothing to the order of learning."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from spamnb.model import formulas

Indices = NDArray[np.int32]
Floats = NDArray[np.float64]


class Example(NamedTuple):
    digest: str
    """Hexadecimal. It shuffles the examples the same way every time."""
    sign: int
    tokens: Indices


class Fit(NamedTuple):
    weights: Floats
    scores: list[float]
    """Each example's score from the others alone."""
    steps: list[float]
    """Each example's mean step."""


def count(examples: Sequence[Example], vocabulary_size: int) -> tuple[Indices, Indices]:
    """How many ham, and how many spam, hold each token."""
    ham, spam = np.zeros((2, vocabulary_size), np.int32)
    for example in examples:
        (spam if example.sign > 0 else ham)[example.tokens] += 1
    return ham, spam


def replay(examples: Sequence[Example], ham: Indices, spam: Indices) -> Fit:
    """Take every example's step in four orders, and average them. Both classes must be among the examples."""
    evidence, scales = np.zeros((2, len(examples)))
    emphasis = {}
    for sign in (-1, 1):
        ratios, is_seen = _ratios_less_one(sign, ham, spam)
        emphasis[sign] = 1 + formulas.EMPHASIS_SLOPE * np.abs(ratios)
        for at, example in enumerate(examples):
            if example.sign == sign:
                sums = _sums(ratios.take(example.tokens), is_seen.take(example.tokens))
                evidence[at], scales[at] = sums.score, sums.emphasis_scale

    orders = _orders(examples)
    total = np.zeros(len(ham))
    scores, steps = np.zeros((2, len(orders), len(examples)))
    for turn, order in enumerate(orders):
        weights = np.zeros(len(ham))
        for at in order:
            _, sign, indices = examples[at]
            tokens = indices.astype(np.intp)
            shares, current = emphasis[sign].take(tokens) * scales[at], weights.take(tokens)
            scores[turn, at] = score = float(evidence[at] + (current * shares).sum())
            steps[turn, at] = step = formulas.step(sign, score)
            weights[tokens] = current + step * shares
        total += weights
    # Where an example came latest, the weights were most like the final ones.
    latest = np.argsort(orders).argmax(axis=0)
    return Fit(total / len(orders), np.choose(latest, scores).tolist(), steps.mean(axis=0).tolist())


def _ratios_less_one(sign: int, ham: Indices, spam: Indices) -> tuple[Floats, NDArray[np.bool_]]:
    """Each token's log-likelihood ratio, and whether it has been seen, leaving out one message of this class."""
    ham_tokens, spam_tokens = int(ham.sum(dtype=np.int64)), int(spam.sum(dtype=np.int64))
    ham_alpha, spam_alpha = formulas.alphas(ham_tokens, spam_tokens)
    ham, spam = (ham, np.maximum(spam - 1, 0)) if sign > 0 else (np.maximum(ham - 1, 0), spam)
    # With smoothing in proportion to class size, the vocabulary's size cancels out.
    ratios = np.log((spam + spam_alpha) / (ham + ham_alpha) * (ham_tokens / spam_tokens))
    return ratios, ham + spam > 0


def _sums(ratios: Floats, is_seen: NDArray[np.bool_]) -> formulas.Sums:
    """``Sums.of`` for whole arrays, before there are any weights."""
    strength = np.abs(ratios)
    telling = ratios[strength > formulas.TELLING]
    unseen = len(ratios) - int(np.count_nonzero(is_seen))
    squared_emphasis = np.square(1 + formulas.EMPHASIS_SLOPE * strength).sum()
    voices = len(telling) + unseen * formulas.UNSEEN[1]
    return formulas.Sums(len(ratios), float(telling.sum()), voices, float(squared_emphasis), 0.0)


def _orders(examples: Sequence[Example]) -> list[list[int]]:
    """Two shuffles, each forwards and backwards, so that no example is early in them all."""
    by_start = sorted(range(len(examples)), key=lambda at: examples[at].digest)
    by_end = sorted(range(len(examples)), key=lambda at: examples[at].digest[::-1])
    return [by_start, by_start[::-1], by_end, by_end[::-1]]
