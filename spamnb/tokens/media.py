"""Media queries, which are how most mail tells a phone's layout from a desk's."""

import re
from functools import lru_cache

from spamnb.tokens import css_syntax, lengths

_FEATURE = r"\([^()]*+\)"
_QUERY = re.compile(
    rf"(?:(?:(?:only|not)\s++)?(?!only|not|and)[a-z]++|{_FEATURE})(?>\s*+and\s++{_FEATURE})*+|not\s++{_FEATURE}",
    re.ASCII,
)
_WIDTH = re.compile(r"\(\s*(min|max)-(?:device-)?width\s*:\s*([\d.]+[a-z]*)\s*\)", re.ASCII)
_SCREEN_WIDTHS = (375, 1280)  # a phone and a desk
_LONGEST_LIST = 1000


def applies(queries: str) -> bool | None:
    """Return whether a list of queries holds on every screen. None if it holds on some, or if that cannot be told.

    >>> [applies(each) for each in ("print, screen", "print", "(max-width: 600px)", "screen and")]
    [True, False, None, None]
    """
    if not queries.strip(css_syntax.SPACE):
        return True
    return _applies(queries.lower()) if len(queries) <= _LONGEST_LIST else None


@lru_cache(maxsize=128)
def _applies(queries: str) -> bool | None:
    listed = [query.strip(css_syntax.SPACE) for query, _ in css_syntax.split(queries, ",")]
    results = set()
    for width in _SCREEN_WIDTHS:
        holding = {_holds(query, width) for query in listed}
        results.add(True if True in holding else None if None in holding else False)
    return results.pop() if len(results) == 1 else None


def _holds(query: str, width: int) -> bool | None:
    if not _QUERY.fullmatch(query):
        return None
    terms = {_term_holds(term, width) for term in re.findall(rf"{_FEATURE}|\b(?!(?:only|not|and)\b)[a-z]+", query)}
    holds = False if False in terms else None if None in terms else True
    return holds if holds is None else holds != query.startswith("not")


def _term_holds(term: str, width: int) -> bool | None:
    if bound := _WIDTH.fullmatch(term):
        pixels = lengths.pixels(bound[2], lengths.DEFAULT_PIXELS)
        return None if pixels is None else width >= pixels if bound[1] == "min" else width <= pixels
    return True if term in ("all", "screen") else False if term in ("print", "speech") else None
