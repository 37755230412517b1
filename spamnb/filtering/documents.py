"""A message's tokens, fresh or stored, as the model takes them."""

from collections.abc import Callable, Sequence
from itertools import chain, pairwise
from typing import NamedTuple

from spamnb.model.document import Document, Tokens
from spamnb.store import packing
from spamnb.store.state import State
from spamnb.tokens import origins
from spamnb.tokens.tokenizer import Reading

_BLOCK_WORDS = 30  # a passage is two neighbouring blocks


class Packed(NamedTuple):
    """What a store keeps of a message's content."""

    tokens: bytes
    passages: bytes | None


def of_reading(reading: Reading, state: State) -> Document:
    """Return the document of a message that has just been read, for a store whose state in force is this."""
    if state.is_legacy:
        return _legacy(list(chain(*reading.origins)), state)
    unshown = [set(text) for text in reading.texts[1:]]
    return Document(reading.origins, lambda: _passages(_blocks(reading)), unshown, links=reading.links)


def packed(reading: Reading) -> Packed:
    """Reduce a reading to what ``of_packed`` makes the same document from. The order of the words is not kept."""
    texts = _blocks(reading)
    return Packed(packing.pack(reading.tokens()), packing.pack_passages(texts) if any(texts) else None)


def of_packed(tokens: bytes, passages: bytes | None, state: State) -> Document:
    """Return the document of a stored message. One that an older tokenizer read has no passages."""
    if state.is_legacy:
        return _legacy(packing.unpack(tokens), state)
    by_origin: tuple[list[str], ...] = [], [], []
    for token in packing.unpack(tokens):
        by_origin[origins.origin_of(token)].append(token)
    texts = packing.unpack_passages(passages) if passages else []
    links = list(filter(origins.is_link, by_origin[origins.FIELDS]))
    unshown = [set(chain(*blocks)) for blocks in texts[1:]]
    return Document(by_origin, lambda: _passages(texts), unshown, links=links)


def origin_in(state: State) -> Callable[[str], int | None]:
    """Return what gives a token's place in the origins of a store's documents, or None if it is not scored."""
    if state.is_legacy:
        return lambda token: origins.TEXT if _is_scored(token, state) else None
    return origins.origin_of


def _is_scored(token: str, state: State) -> bool:
    """Whether a legacy store scores a token. ``legacy`` has the reason."""
    return not (token.startswith(origins.NEW_KINDS) or (state.is_uneven and origins.was_thinned(token)))


def _legacy(tokens: list[str], state: State) -> Document:
    scored = {token for token in tokens if _is_scored(token, state)}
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
