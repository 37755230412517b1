"""A message's body: the text that a reader sees, the text that they do not, and tokens for its structure."""

import re
from collections.abc import Iterable
from itertools import islice

from spamnb.message import charsets, limits
from spamnb.message.canonical import Message
from spamnb.message.display import Display
from spamnb.message.mime import Part
from spamnb.message.texts import is_text
from spamnb.text import autolinks, disguises, words
from spamnb.tokens import links

_MOST_TOKENS_OF_MARKUP = 500
_MOST_UNSHOWN_TEXTS = 8
_LEAST_WORDS_TO_COMPARE = 10
_LEAST_SHARED = 0.5
_PREVIEW_WORDS = 60  # honest mail hides a line or two, for the list of messages to show
_LONGEST_PADDED_PREVIEW = 20_000
_ARMOURED_LINE = r"(?<!\S)[A-Za-z0-9+/=]{60,}+(?!\S)"  # of ciphertext, which is noise


class Body:
    """All text here is undisguised and in lower case."""

    def __init__(self, message: Message) -> None:
        self.tokens: list[str] = []
        self.facts: list[str] = []
        """Tokens for whether its parts agree with one another."""
        self.links: list[str] = []
        self._hidden: list[str] = []
        self._previews: list[str] = []
        display = Display(message.root)
        self._limits = message.limits_reached | display.limits_reached
        for part in () if is_text(message) else display.parts:
            self._describe(part)
        subjects = [part.header("subject") for part in display.enclosed]
        shown = [*self._read(display.shown, True), charsets.decode(message.header_text), *subjects]
        self.text = self._tidied(shown)
        # As it was written, since a click on a host that only looks like another goes to the one that is written.
        self.links += autolinks.find("\n".join(shown)[: limits.TEXT_CHARACTERS].lower())

        # Their links repeat those that are shown, and a tracking link is a hundred words of noise.
        alternatives = list(map(autolinks.removed, self._read(display.alternatives, False)))
        others = [*self._read([*display.attached, *message.wrappers], False), *self._hidden]
        texts = sorted(filter(str.strip, alternatives + others), key=len, reverse=True)
        texts[_MOST_UNSHOWN_TEXTS - 1 :] = ["\n".join(texts[_MOST_UNSHOWN_TEXTS - 1 :])]
        self.unshown = [self._tidied([text]) for text in texts if text]
        """Other alternatives, text attachments, and hidden HTML."""
        self.preview = self._tidied(self._previews)
        """The hidden text of each page where it is only a preview line."""
        if alternatives:
            self.facts += _agreement(self.text, "\n".join(alternatives)[: limits.TEXT_CHARACTERS])
        self.tokens += words.tagged("limit", self._limits)

    def _describe(self, part: Part) -> None:
        if part.fields:
            self.tokens += [f"type:{part.media_type}", f"charset:{part.charset}", f"encoding:{part.transfer_encoding}"]
        if name := disguises.undisguised(part.filename).lower():
            stem, _, extension = name.rpartition(".")
            self.tokens += words.tagged("attachment", [f".{extension}", *words.split(stem)[:10]])
            if 2 <= len(inner := stem.rpartition(".")[2]) <= 4 and inner != stem and inner.isalpha():
                self.tokens.append("attachment:two-extensions")

    def _read(self, parts: list[Part], are_shown: bool) -> Iterable[str]:
        """Each part has its share of the limit, so that a huge one cannot crowd out the next."""
        sizes = [part.end - part.start for part in parts]
        if sum(sizes) > limits.PART_BYTES:
            self._limits.add("bytes")
        share = _fair_share(sizes, limits.PART_BYTES)
        for part in parts:
            text = part.text(share)
            text = self._read_html(text, are_shown) if part.is_html else text
            yield re.sub(_ARMOURED_LINE, "", text) if "-----BEGIN PGP " in text else text

    def _read_html(self, source: str, is_shown: bool) -> str:
        from spamnb import html  # plain mail starts sooner without the HTML parser

        page = html.read(source)
        if is_shown:
            self.links += [*(target for target, _ in page.links), *page.images]
            # A tag can have any name, even that of the token for hidden text.
            markup = (each for each in map(str.lower, page.markup) if not each.startswith("hidden-"))
            self.tokens += words.tagged("html", islice(markup, _MOST_TOKENS_OF_MARKUP))
            self.facts += links.link_text_tokens(page.links)
            if page.hidden:
                self.tokens.append(f"html:hidden-{10 ** len(str(len(page.hidden)))}")
            if page.is_too_costly:
                self._limits.add("markup")
        (self._previews if _is_preview(page.hidden, page.text) else self._hidden).append(page.hidden)
        return page.text

    def _tidied(self, texts: list[str]) -> str:
        if sum(map(len, texts)) <= limits.TEXT_CHARACTERS:
            return disguises.undisguised("\n".join(texts)).lower()
        texts = [re.sub(r"\s{20,}", " ", disguises.undisguised(text)) for text in texts if text]
        if sum(map(len, texts)) > limits.TEXT_CHARACTERS:
            self._limits.add("text")
            share = _fair_share(list(map(len, texts)), limits.TEXT_CHARACTERS)
            texts = [text[:share] for text in texts]
        return "\n".join(texts).lower()


def _fair_share(sizes: list[int], limit: int) -> int:
    """The most that any one may take, if what the small ones leave goes to the large.

    >>> _fair_share([1, 50, 90], 21)
    10
    """
    for at, size in enumerate(sorted(sizes)):
        if size > (share := limit // (len(sizes) - at)):
            return share
        limit -= size
    return max(sizes, default=0)


def _is_preview(hidden: str, shown: str) -> bool:
    """Newsletters pad a preview with hundreds of spaces and invisible characters, to keep the body out of the list."""
    if len(hidden) > _LONGEST_PADDED_PREVIEW:
        return False
    pieces = (hidden if hidden.isascii() else disguises.normalised(hidden)).split(None, _PREVIEW_WORDS + 1)
    return len(pieces) <= _PREVIEW_WORDS + 1 and len(" ".join(pieces)) <= len(shown)


def _agreement(shown: str, alternative: str) -> list[str]:
    """Honest alternatives say the same thing. A plain one that only points to the HTML is too short to tell."""
    distinct = set(alternative.lower().split())
    said = {word for word in distinct if len(word) > 3 and (word.isalpha() or not word.isascii())}
    if len(said) < _LEAST_WORDS_TO_COMPARE:
        return ["alternatives:short"]
    shared = len(said.intersection(shown.split())) / len(said)
    return ["alternatives:agree" if shared >= _LEAST_SHARED else "alternatives:differ"]
