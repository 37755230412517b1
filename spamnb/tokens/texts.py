"""Tokens for a plain text, which is often too short for its words to tell much, and for its fields."""

import re
import unicodedata
from collections.abc import Iterator

from spamnb.message import texts
from spamnb.message.canonical import Message
from spamnb.text import disguises, words

SPELLING = ("gram:", "style:")
"""The tokens for how a text is spelled start with these."""
HAS_SPELLING = "style:any"
"""Every text that has those has this one."""
_SPELLED_CHARACTERS = 400
_GRAM_SIZES = (3, 4)
_WORDS_PER_FIELD = 20


def spelling_tokens(message: Message, text: str) -> Iterator[str]:
    """Yield runs of characters, the shapes of words, and the alphabets that were used before any disguise came off."""
    yield HAS_SPELLING
    spaced = f" {' '.join(text[:_SPELLED_CHARACTERS].split())} "
    yield from (f"gram:{spaced[at : at + size]}" for size in _GRAM_SIZES for at in range(len(spaced) - size + 1))
    written = message.root.text(5 * _SPELLED_CHARACTERS)[:_SPELLED_CHARACTERS]
    yield from (f"style:{words.shape(word)[:6]}" for word in written.split() if word.isascii())
    yield from (f"style:{unicodedata.name(each, '?').split()[0]}" for each in set(written) if not each.isascii())


def field_tokens(message: Message) -> Iterator[str]:
    """Yield each field's whole value, its words and its shape, and the domain or the network of an address."""
    for name, value in texts.fields_of(message):
        plain = disguises.undisguised(value).lower()
        found = [plain, *filter(str.isalnum, words.split(plain)[:_WORDS_PER_FIELD]), f"like {words.shape(value)}"]
        if re.fullmatch(r"[\d.]+|[\da-f]*:[\da-f:]+", plain):  # the single numbers of an IP address mean nothing
            found = [plain, *(plain[: dot.end()] for dot in list(re.finditer("[.:]", plain))[1:4])]
        elif "@" in plain:
            found.append(plain[plain.rindex("@") :])
        yield from (f"{texts.FIELD}:{name}={each}" for each in found)
