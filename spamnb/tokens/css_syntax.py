"""Finding CSS's own punctuation, apart from any that lies in a string, an escape, a comment, a URL or brackets."""

import re
from functools import cache

Declarations = dict[str, str]
"""The values of properties, by name."""
IN_DOUBT = " if it applies"
"""This follows a value from a rule that is not sure to apply, so that it matches no value that hides text."""

SPACE = " \t\n\r\f"
"""No other character is a space in CSS."""

ESCAPE = rf"\\(?:[0-9a-fA-F]{{1,6}}[{SPACE}]?|[^\n\r\f])"
_OPEN_STRINGS = {quote: rf"{quote}(?>[^{quote}\\\n\r\f]++|{ESCAPE}|\\\s)*+" for quote in "\"'"}
STRING = "|".join(f"{opened}{quote}?" for quote, opened in _OPEN_STRINGS.items())
BROKEN_STRING = rf"(?:{'|'.join(_OPEN_STRINGS.values())})(?=[\n\r\f])"
_NAME_START = r"(?<![\w#@-]|[^\0-\x7f])(?<!\\.)"
BARE_URL = rf"""\((?<={_NAME_START}(?i:url)\()(?![{SPACE}]*+["'])(?>[^)\\]++|\\(?s:.))*+\)?"""
LITERAL = f"{ESCAPE}|{STRING}|{BARE_URL}"
_COMMENT = r"/\*(?s:.*?)(?:\*/|\Z)"
_PUNCTUATION = r"""(){}\[\]"'\\/"""
_CLOSERS = {"(": ")", "[": "]", "{": "}"}


def split(text: str, separators: str) -> list[tuple[str, str]]:
    """Return each piece of a text with the separator that ends it. That of the last is empty.

    >>> split('[title=","], :is(:not(a), b)', ",")
    [('[title=","]', ','), (' :is(:not(a), b)', '')]
    """
    runs: list[tuple[str, str]] = _run_and_stop(separators).findall(text)
    if len(runs) > 1 and not runs[-2][1]:
        runs.pop()  # the end of the text matches once more
    return runs if all(stop in separators for _, stop in runs) else _rejoined(runs, separators)


def _rejoined(runs: list[tuple[str, str]], separators: str) -> list[tuple[str, str]]:
    """Join those that lie within one pair of brackets."""
    pieces = []
    held: list[str] = []
    closers: list[str] = []
    for run, stop in runs:
        if not stop or (stop in separators and not closers):
            pieces.append(("".join([*held, run]), stop))
            held.clear()
        else:
            held += run, stop
            if stop in _CLOSERS:
                closers.append(_CLOSERS[stop])
            elif closers and stop == closers[-1]:
                closers.pop()
    return pieces


@cache
def _run_and_stop(separators: str) -> re.Pattern[str]:
    plain = f"[^{_PUNCTUATION}{separators}]"
    # Most brackets hold no others, and need not stop the run.
    flat = rf"\((?>{plain}++|{STRING})*+\)|\[(?>{plain}++|{STRING})*+\]"
    return re.compile(rf"({plain}*+(?>(?=[^{separators}])(?:{LITERAL}|{_COMMENT}|{flat}|[/\\]){plain}*+)*+)(.?)")


def uncommented(text: str, filler: str = " ") -> str:
    """Return a text with ``filler`` in place of each comment."""
    if "/*" not in text:
        return text
    found = re.findall(rf"""((?>[^("'\\/]++|{LITERAL}|(?!/\*).)*+)({_COMMENT}|)""", text)
    return "".join([code + filler if comment else code for code, comment in found])


def without_literals(text: str) -> str:
    """Return a text with a letter in place of each string, escape and URL."""
    return re.sub(LITERAL, "x", text)
