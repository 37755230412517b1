"""Text to words, and words to what a store can hold."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise

from spamnb.errors import spelled_out
from spamnb.text.disguises import beyond_ascii

_LONGEST_TOKEN = 100
# Punctuation is a word too. How a text is punctuated, and next to what, tells more than any other token tried.
# A match takes in the space before it, and may be empty, because a failed attempt costs as much as a word.
_ASCII_WORD = re.compile(r"[\0- \x7f]*+([0-9A-Z_a-z]{1,30}+|[!-/:-@\[-^`{-~]{1,3}+|)")
_KINDS = str.maketrans("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", "a" * 26 + "A" * 26 + "9" * 10)
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # vowel signs and accents are not \w


class _Patterns:
    """Wide character classes take milliseconds to compile, so ASCII mail goes without them."""

    def __init__(self) -> None:
        self.unspaced = re.compile(f"[{_UNSPACED}]+")
        self.word = re.compile(rf"[\0- \x7f-\x9f]*+([a-z0-9{_MARKS}\w]{{1,30}}+|[^\0- \x7f-\x9f\w\s]{{1,3}}+|)")


_patterns = cache(_Patterns)


def split(text: str) -> list[str]:
    """The words of undisguised text, in order. In a script without spaces, each character is a word.

    >>> split("Win $1000 now!! 发票")
    ['Win', '$', '1000', 'now', '!!', '发', '票']
    """
    if text.isascii():
        return list(filter(None, _ASCII_WORD.findall(text)))
    patterns = _patterns()
    if _has_unspaced(text):
        text = patterns.unspaced.sub(lambda run: f" {' '.join(run[0])} ", text)
    return list(filter(None, patterns.word.findall(text)))


def _has_unspaced(text: str) -> bool:
    return not text.isascii() and _patterns().unspaced.search(beyond_ascii(text)) is not None


def pairs(words: Sequence[str]) -> Iterator[str]:
    """Each word with the next.

    >>> list(pairs(["free", "发", "票"]))
    ['free 发', '发票']
    """
    if not _has_unspaced("".join(words)):
        return map(" ".join, pairwise(words))
    is_unspaced = _patterns().unspaced.fullmatch
    return (one + two if is_unspaced(one + two) else f"{one} {two}" for one, two in pairwise(words))


def short_phrases(text: str) -> list[str]:
    """Whole runs of a script without spaces, where they are short enough to be met again."""
    return [run for run in _patterns().unspaced.findall(text) if len(run) <= 8] if _has_unspaced(text) else []


def are_printable(text: str) -> bool:
    """Return whether the words that ``split`` finds are sure to be printable. It passes over ASCII's controls."""
    return text.isascii() or beyond_ascii(text).isprintable()


def storable(tokens: Collection[str]) -> Iterable[str]:
    """Return tokens that are printable and short, so that any store or terminal can hold them."""
    if "".join(tokens).isprintable() and max(map(len, tokens), default=0) <= _LONGEST_TOKEN:
        return tokens
    return (spelled_out(token)[:_LONGEST_TOKEN] for token in tokens)


def tagged(origin: str, words: Iterable[str]) -> list[str]:
    prefix = origin + ":"
    return [prefix + word for word in words]


def number_shapes(words: Iterable[str]) -> list[str]:
    """``2500`` and ``3000`` are both ``9999``."""
    return ["9" * len(word) for word in filter(str.isdigit, words)]


@lru_cache(maxsize=1024)
def shape(text: str) -> str:
    """Letters and digits replaced by their kind. One program makes identifiers of one shape.

    >>> shape("<AB12.xyz@")
    '<A9.a@'
    """
    return "".join(kind for kind, _ in groupby(text[:80].translate(_KINDS)))[:24]
