"""A message to its tokens. Each is counted once, and all but the text's own words are tagged with their origin."""

from collections.abc import Collection, Iterable
from itertools import chain, islice

from spamnb.errors import printable
from spamnb.message import charsets, limits, mime
from spamnb.message.canonical import Message
from spamnb.tokens import fields, links, sender, words

VERSION = 2
"""Raise this with any change to the tokens, so that a message learned before it is learned afresh."""

_PAIRED_WORDS = 500
_LONGEST_TOKEN = 100
_MOST_TOKENS_OF_MARKUP = 500
_MOST_WORDS = 20_000


def tokenize(message: Message) -> list[str]:
    """The distinct tokens, sorted. All are printable, so any store or terminal can hold them.

    >>> tokenize(Message(b"Subject: Hi\\n\\nLunch?"))[:5]
    ['?', 'charset:', 'encoding:', 'header:subject', 'hi']
    """
    return sorted(token_set(message))


def token_set(message: Message) -> set[str]:
    body = _Body(message)
    subject = words.undisguised(message.header("subject"))
    text = words.undisguised(body.text).lower()
    urls = links.distinct([*body.urls, *links.URL.findall(text)])

    tagged = [*body.tokens, *fields.subject_tokens(subject), *fields.field_tokens(message)]
    tagged += chain(sender.sender_tokens(message, links.domains(urls)), *map(links.url_tokens, urls))
    tokens = _text_tokens(f"{subject.lower()}\n{text}")
    if not (subject.isascii() and text.isascii()):  # words of ASCII are short and printable as they come
        tokens = set(_printable_and_short(tokens))
    tokens.update(_printable_and_short(tagged))
    return tokens


def _printable_and_short(tokens: Collection[str]) -> Iterable[str]:
    if "".join(tokens).isprintable() and max(map(len, tokens), default=0) <= _LONGEST_TOKEN:
        return tokens
    return (printable(token)[:_LONGEST_TOKEN] for token in tokens)


def _text_tokens(text: str) -> set[str]:
    in_order = words.split(text)[:_MOST_WORDS]
    tokens = set(in_order)
    tokens.update(words.tagged("number", words.number_shapes(tokens)))
    tokens.update(words.pairs(in_order[:_PAIRED_WORDS]), words.short_phrases(text)[:_PAIRED_WORDS])
    tokens.add(f"length:{1 << len(in_order).bit_length()}")
    return tokens


class _Body:
    """The text that a reader would see in a message's parts, with their links and tokens for their structure."""

    def __init__(self, message: Message) -> None:
        self.tokens: list[str] = []
        self.urls: list[str] = []
        shown, plain = [], [charsets.decode(message.stray_lines)]
        unread = limits.PART_BYTES
        for part, is_text in mime.walk(message.root):
            self._describe(part)
            if part.media_type == "text/html" and unread > 0:
                shown.append(self._read_html(part.text(unread)))
                unread -= part.end - part.start
            elif is_text and sum(map(len, plain)) < limits.TEXT_CHARACTERS:
                plain.append(part.text())
            if part is not message.root:  # a forwarded message has a subject of its own
                plain.append(part.header("subject"))
        # HTML first: it is what readers are shown, so filler in the plain alternative must not push it aside.
        self.text = "\n".join(shown + plain)[: limits.TEXT_CHARACTERS]

    def _describe(self, part: mime.Part) -> None:
        if part.fields:
            self.tokens += [f"type:{part.media_type}", f"charset:{part.charset}", f"encoding:{part.transfer_encoding}"]
        if name := words.undisguised(part.filename).lower():
            stem, _, extension = name.rpartition(".")
            self.tokens += words.tagged("attachment", [f".{extension}", *words.split(stem)[:10]])
            if 2 <= len(inner := stem.rpartition(".")[2]) <= 4 and inner != stem and inner.isalpha():
                self.tokens.append("attachment:two-extensions")

    def _read_html(self, html: str) -> str:
        from spamnb.tokens.html import Page  # plain mail starts sooner without the HTML parser

        page = Page(html)
        self.urls += [*(target for target, _ in page.links), *page.images]
        self.tokens += words.tagged("html", map(str.lower, islice(page.markup, _MOST_TOKENS_OF_MARKUP)))
        self.tokens += links.link_text_tokens(page.links)
        if page.hidden_characters:
            self.tokens.append(f"html:hidden-{10 ** len(str(page.hidden_characters))}")
        return " ".join(page.text.split())
