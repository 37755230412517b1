import random

import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamnb.model import formulas
from spamnb.model.classifier import Classifier
from spamnb.model.document import Document
from spamnb.model.example import Example
from spamnb.model.term_table import TermTable

# Python hashes a string's raw bytes, so "ab" and "扡" have one hash.
WORDS = ["ab", "扡", "cd", "摣", "é", "x y", *"efghij"]
tokens = st.sets(st.sampled_from(WORDS), min_size=1).map(sorted)
labelled = st.lists(st.tuples(tokens, st.booleans())).map(lambda more: [(["ab"], False), (["扡"], True), *more])


def origin_of(token):
    return len(token) % 3


def document(words):
    return Document([[word for word in words if origin_of(word) == origin] for origin in range(3)])


def examples(messages):
    return [
        Example(f"{at * 2654435761 % 2**32:08x}", is_spam, "\n".join([*words, ""]).encode(), is_certain=True)
        for at, (words, is_spam) in enumerate(messages)
    ]


def stepped(messages):
    classifier = Classifier()
    for words, is_spam in messages:
        classifier.learn(document(words), is_spam)
    return classifier


def counts(classifier):
    return classifier.totals, sorted(row[:3] for row in classifier.counts.all_rows())


@given(labelled, st.lists(tokens.map(lambda words: [*words, "unseen"]), min_size=1))
def test_numpy_scores_as_python_does_to_the_bit(messages, probes):
    classifier = stepped(messages)
    documents = list(map(document, probes))
    table = TermTable(classifier.counts.all_rows(), formulas.ratios(classifier.totals), formulas.graded_vote)
    assert [formulas.score(table.term_totals(each.origins)) for each in documents] == classifier.scores(documents)


@given(labelled)
def test_a_replay_counts_as_steps_do_in_any_order(messages):
    forwards, backwards = Classifier(), Classifier()
    assert forwards.replay(forwards.corpus_of(examples(messages))) == backwards.replay(
        backwards.corpus_of(examples(messages)[::-1])
    )
    assert counts(forwards) == counts(stepped(messages))
    assert list(forwards.counts.all_rows()) == list(backwards.counts.all_rows())


def test_a_replay_scores_a_passage_alike_in_any_order_of_its_words():
    rng = random.Random(1)
    pills, memos, relays = ([f"{kind}{at}" for at in range(400)] for kind in ("pill", "memo", "relay:"))
    spam = [(rng.sample(pills, 60) + rng.sample(relays, 60), True) for _ in range(100)]
    ham = [(rng.sample(memos, 60), False) for _ in range(100)]
    quoting = [(words + rng.sample(memos, 300), False) for words, _ in spam[:5]]
    learned = examples([(sorted(words), is_spam) for words, is_spam in spam + ham + quoting])

    def fits(passages_of):
        def document_of(digest):
            words = next(each for each in learned if each.digest == digest).lines.decode().split()
            memo, pill, route = ([word for word in words if word in kind] for kind in (memos, pills, relays))
            return Document([memo + pill, route], lambda: passages_of(pill))

        return Classifier().replay(Classifier().corpus_of(learned), lambda token: int(":" in token), document_of)

    forwards = fits(lambda words: [words])
    assert forwards != fits(lambda _: [])
    assert forwards == fits(lambda words: [words[::-1]])


@given(labelled, tokens, st.booleans())
def test_unlearning_reverses_learning(messages, words, is_spam):
    classifier = stepped(messages)
    before, scores = counts(classifier), classifier.scores([document(WORDS), document(words)])
    classifier.unlearn(document(words), is_spam, classifier.learn(document(words), is_spam).step)
    assert counts(classifier) == before
    assert classifier.scores([document(WORDS), document(words)]) == pytest.approx(scores, abs=1e-6)


@given(labelled, tokens)
def test_the_pulls_add_up_to_the_score(messages, words):
    classifier = stepped(messages)
    score, pulls, *_ = classifier.explain(document(words))
    assert [score] == classifier.scores([document(words)])
    assert sum(each.pull for each in pulls) == pytest.approx(score)


def test_a_replay_records_the_step_that_each_message_left_in_the_weights():
    messages = [([f"own{at}", "shared", f"class{at % 2}"], at % 2 == 1) for at in range(9)]
    classifier = Classifier()
    fits = classifier.replay(classifier.corpus_of(examples(messages)))
    ratios = [
        classifier.counts.rows([f"own{at}"])[0][3] / fit.step for at, fit in enumerate(fits.values()) if at % 2 == 0
    ]
    assert ratios == pytest.approx([ratios[0]] * 5)


@pytest.mark.parametrize(
    ("score", "stand_in", "step"), [(7, "unshown", -8), (3, "unshown", 0), (-9, "passage", 0), (7, None, 0)]
)
def test_only_a_stand_in_near_the_cutoff_calls_for_a_further_step(score, stand_in, step):
    assert formulas.step_against_stand_in(formulas.Decision(score, [], stand_in), spam_cutoff=5) == step
