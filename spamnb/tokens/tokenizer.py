"""A message to its tokens. Each is counted once, and all but the text's own words are tagged with their origin."""

from collections.abc import Iterator, Sequence
from itertools import chain
from typing import NamedTuple

from spamnb.message.canonical import Message
from spamnb.message.texts import is_text
from spamnb.text import disguises, words
from spamnb.text.words import storable
from spamnb.tokens import fields, sender, texts
from spamnb.tokens.body import Body
from spamnb.tokens.links import Links

VERSION = 26
"""Raise this with any change to the tokens, so that a message learned before it is learned afresh."""

_PAIRED_WORDS = 64  # pairs from further on double the vocabulary, and tell nothing more
_MOST_PHRASES = 500
_LEADING_WORDS = 30
_STEMMED_WORDS, _STEM_LETTERS = 150, 4
_MOST_WORDS = 20_000


class Reading(NamedTuple):
    """All tokens and words are printable, so any store or terminal can hold them."""

    origins: tuple[set[str], set[str], set[str]]
    """The tokens, by ``origins.origin_of``."""
    links: set[str]
    """Those for which ``origins.is_link`` holds."""
    texts: list[list[str]]
    """The words of the text that is shown, in order, and then those of each that is not."""
    preview: list[str]
    """The words of ``Body.preview``, in order."""
    has_route: bool

    def tokens(self) -> list[str]:
        """Return the tokens, sorted."""
        return sorted(chain(*self.origins))


def read(message: Message) -> Reading:
    """Return what there is to read in any message.

    >>> read(Message(b"Subject: Hi\\n\\nLunch?")).tokens()[:5]
    ['?', 'charset:', 'encoding:', 'header:subject', 'hi']
    """
    return next(read_all([message]))


def read_all(messages: Sequence[Message]) -> Iterator[Reading]:
    """Like ``read``. Each step is taken for all the messages in turn, while its code is in the processor's cache.

    The last step waits until a reading is asked for, so that its tokens are in that cache when they are used.
    """
    messages = [message.as_judged() for message in messages]
    bodies = list(map(Body, messages))
    links = [Links(body.links) for body in bodies]
    of_headers = list(map(_header_tokens, messages, bodies))
    of_senders = [
        list(sender.sender_tokens(message, each.domains, body.text))
        for message, body, each in zip(messages, bodies, links, strict=True)
    ]
    return map(_reading, messages, bodies, links, of_headers, of_senders)


def _header_tokens(message: Message, body: Body) -> list[str]:
    if is_text(message):
        return list(storable([*texts.field_tokens(message), *texts.spelling_tokens(message, body.text)]))
    return fields.field_tokens(message)


def _reading(message: Message, body: Body, links: Links, of_header: list[str], of_sender: list[str]) -> Reading:
    subject = disguises.undisguised(message.subject)
    text = f"{subject.lower()}\n{body.text}"
    in_order = _words(text)
    of_text = _text_tokens(in_order, text)
    of_text.update(storable(fields.subject_tokens(subject)))
    of_links = set(storable(links.tokens))
    of_fields = {*of_header, *storable(body.tokens), *of_links}
    facts = {*body.facts, *links.facts, *storable(of_sender)}
    all_texts = [in_order, *filter(None, map(_words, body.unshown))]
    return Reading((of_text, of_fields, facts), of_links, all_texts, _words(body.preview), message.has_route)


def _words(text: str) -> list[str]:
    found = words.split(text)[:_MOST_WORDS]
    return found if words.are_printable(text) else list(storable(found))


def _text_tokens(in_order: list[str], text: str) -> set[str]:
    tokens = set(in_order)
    tokens.update(words.tagged("number", words.number_shapes(tokens)), words.pairs(in_order[:_PAIRED_WORDS]))
    tokens.update(storable(words.short_phrases(text)[:_MOST_PHRASES]))
    tokens.update(words.tagged("lead", in_order[:_LEADING_WORDS]))
    tokens.update(["stem:" + word[:_STEM_LETTERS] for word in in_order[:_STEMMED_WORDS] if len(word) > _STEM_LETTERS])
    tokens.add(f"length:{1 << len(in_order).bit_length()}")
    return tokens
