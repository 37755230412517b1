import pytest
from hypothesis import given
from hypothesis import strategies as st

from spamnb import CountVectorizer
from spamnb.bayes.sorted_vectorizer import SortedVectorizer

documents = st.lists(st.lists(st.text("ab é", min_size=1, max_size=3), min_size=1, unique=True).map(sorted))


def test_counts_tokens_and_leaves_out_the_unknown():
    vectorizer = CountVectorizer()
    assert vectorizer.fit_transform(iter([["a", "b", "a"], []])) == [{0: 2, 1: 1}, {}]
    assert vectorizer.transform([["b", "z"]]) == [{1: 1}]


def test_a_string_is_not_a_document():
    with pytest.raises(ValueError, match="list of tokens"):
        CountVectorizer().fit(["buy now"])


@given(documents, st.sampled_from([0, 100]))
def test_a_vocabulary_numbers_tokens_in_order(documents, unlike_the_rest):
    documents = [["a", "b"]] * unlike_the_rest + documents
    vocabulary = SortedVectorizer("\n".join([*tokens, ""]).encode() for tokens in documents)
    names = list(vocabulary)
    assert names == sorted(set().union(*documents))
    assert [[names[at] for at in row] for row in vocabulary.rows] == documents
