"""Lists of tokens to sparse rows of counts."""

from collections import Counter
from collections.abc import Iterable
from typing import Self

from spamnb.errors import InputError


class CountVectorizer:
    """Numbers tokens in order of first appearance, and counts them.

    >>> vectorizer = CountVectorizer()
    >>> vectorizer.fit_transform([["buy", "now", "buy"], ["lunch", "now"]])
    [{0: 2, 1: 1}, {2: 1, 1: 1}]
    >>> vectorizer.transform([["lunch", "tomorrow"]])
    [{2: 1}]
    """

    def __init__(self) -> None:
        self.vocabulary: dict[str, int] = {}

    def fit(self, documents: Iterable[Iterable[str]]) -> Self:
        """Replace the vocabulary with the tokens of these documents."""
        tokens = dict.fromkeys(token for document in documents for token in _tokens_of(document))
        self.vocabulary = {token: index for index, token in enumerate(tokens)}
        return self

    def transform(self, documents: Iterable[Iterable[str]]) -> list[dict[int, int]]:
        """One ``{feature_index: count}`` for each document. Tokens outside the vocabulary are left out."""
        known = self.vocabulary
        return [dict(Counter(known[token] for token in _tokens_of(each) if token in known)) for each in documents]

    def fit_transform(self, documents: Iterable[Iterable[str]]) -> list[dict[int, int]]:
        kept = [list(_tokens_of(document)) for document in documents]
        return self.fit(kept).transform(kept)


def _tokens_of(document: Iterable[str]) -> Iterable[str]:
    if isinstance(document, str | bytes):
        raise InputError("a document is a list of tokens, not one string")
    return document
