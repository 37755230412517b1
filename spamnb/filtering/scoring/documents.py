"""A message's tokens, fresh or stored, as the model takes them."""

from collections.abc import Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from spamnb.filtering.scoring.schemes import Scheme
from spamnb.model.document import Document, Tokens
from spamnb.store import packing
from spamnb.tokens import origins
from spamnb.tokens.texts import HAS_SPELLING
from spamnb.tokens.tokenizer import Reading

_BLOCK_WORDS = 30  # a passage is two neighbouring blocks


class Packed(NamedTuple):
    """What a store keeps of a message's content."""

    tokens: bytes
    passages: bytes | None


def of_reading(reading: Reading, scheme: Scheme) -> Document:
    """Return the document of a message that has just been read."""
    if scheme.is_flat:
        return _flat(list(chain(*reading.origins)), scheme)
    unshown = [set(text) for text in reading.texts[1:]]
    document = Document(reading.origins, lambda: _passages(_blocks(reading)), unshown, links=reading.links)
    return _without_ignored(document, scheme)


def packed(reading: Reading) -> Packed:
    """Reduce a reading to what ``of_packed`` makes the same document from. The order of the words is not kept."""
    texts = _blocks(reading)
    return Packed(packing.pack(reading.tokens()), packing.pack_passages(texts) if any(texts) else None)


def of_packed(tokens: bytes, passages: bytes | None, scheme: Scheme) -> Document:
    """Return the document of a stored message. One that an older tokenizer read has no passages."""
    if scheme.is_flat:
        return _flat(packing.unpack(tokens), scheme)
    by_origin: tuple[list[str], ...] = [], [], []
    for token in packing.unpack(tokens):
        by_origin[origins.origin_of(token)].append(token)
    texts = packing.unpack_passages(passages) if passages else []
    links = list(filter(origins.is_link, by_origin[origins.FIELDS]))
    unshown = [set(chain(*blocks)) for blocks in texts[1:]]
    return _without_ignored(Document(by_origin, lambda: _passages(texts), unshown, links=links), scheme)


def _without_ignored(document: Document, scheme: Scheme) -> Document:
    text, of_fields, facts = document.origins
    if not scheme.stamps and (scheme.knows_spelling or HAS_SPELLING not in of_fields):
        return document
    ignored = set(filter(scheme.is_ignored, of_fields))
    return document._replace(origins=[text, set(of_fields) - ignored, facts], unscored=ignored)


def _flat(tokens: list[str], scheme: Scheme) -> Document:
    scored = {token for token in tokens if scheme.origin_of(token) is not None}
    return Document([scored], unscored=set(tokens) - scored)


def _blocks(reading: Reading) -> list[list[Sequence[str]]]:
    """Without a route, the context says too little to suspect a message by, and passages would only be noise."""
    if not reading.has_route:
        return [[text] if at else [] for at, text in enumerate(reading.texts)]
    shown, *unshown = reading.texts
    # We may be wrong that a preview is hidden.
    return [_cut(reading.preview + shown), *map(_cut, unshown)]


def _cut(words: Sequence[str]) -> list[Sequence[str]]:
    return [words[at : at + _BLOCK_WORDS] for at in range(0, len(words), _BLOCK_WORDS)]


def _passages(texts: Sequence[Sequence[Sequence[str]]]) -> list[Tokens]:
    return [{*first, *second} for blocks in texts if len(blocks) > 2 for first, second in pairwise(blocks)]
