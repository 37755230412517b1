"""Numbering the tokens of a whole store, fast and in little memory.

One dictionary of every token would outgrow first the processor's cache and then the memory. So the tokens are dealt
into piles, each a stretch of the alphabet, and the piles are numbered one after another.
"""

from array import array
from bisect import bisect_left
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack
from itertools import chain, count, islice, pairwise
from tempfile import SpooledTemporaryFile
from typing import IO

import numpy as np
from numpy.typing import NDArray

_PILES = 16
_SAMPLED_DOCUMENTS = 50
_PILE_BYTES_IN_MEMORY = 8 << 20
_BLOCK_BYTES = 1 << 14


class SortedVectorizer:
    """A document is its sorted tokens in UTF-8, each ending a line. ``rows`` holds them as positions in the vocabulary.

    >>> vocabulary = SortedVectorizer([b"b\\nc\\n", b"a\\nc\\n"])
    >>> list(vocabulary), [row.tolist() for row in vocabulary.rows]
    (['a', 'b', 'c'], [[1, 2], [0, 2]])
    """

    def __init__(self, documents: Iterable[bytes]) -> None:
        remaining = iter(documents)
        sample = list(islice(remaining, _SAMPLED_DOCUMENTS))
        sampled = sorted(set(b"".join(sample).splitlines()))
        borders = sampled[:: len(sampled) // _PILES + 1][1:]
        self._names: list[bytes] = []  # of each pile, one to a line
        self._size = 0
        with ExitStack() as stack:
            piles = [stack.enter_context(SpooledTemporaryFile(_PILE_BYTES_IN_MEMORY)) for _ in range(len(borders) + 1)]
            sizes = _deal(chain(sample, remaining), borders, piles)
            ends = sizes.cumsum().reshape(sizes.shape)  # where each share of a document ends, all laid end to end
            numbers = np.empty(sizes.sum(), np.int32)
            for pile, share_sizes, share_ends in zip(piles, sizes.T, ends.T, strict=True):
                places = np.repeat(share_ends - share_sizes.cumsum(), share_sizes) + np.arange(share_sizes.sum())
                numbers[places] = self._number(pile)
                pile.close()
        self.rows = [numbers[start:end] for start, end in pairwise([0, *ends[:, -1].tolist()])]

    def _number(self, pile: IO[bytes]) -> NDArray[np.int32]:
        """Add a pile's tokens to the vocabulary. Returns the position of each of its lines."""
        arrival: dict[bytes, int] = defaultdict(count().__next__)
        pile.seek(0)
        blocks = iter(lambda: pile.read(_BLOCK_BYTES) + pile.readline(), b"")
        lines = chain.from_iterable(block[:-1].split(b"\n") for block in blocks)
        arrivals = np.fromiter(map(arrival.__getitem__, lines), np.int32)
        names = sorted(arrival)  # UTF-8 sorts as its text does
        positions = np.empty(len(names), np.int32)
        positions[list(map(arrival.__getitem__, names))] = np.arange(self._size, self._size + len(names))
        self._names.append(b"\n".join([*names, b""]))
        self._size += len(names)
        return positions.take(arrivals)

    def __len__(self) -> int:
        return self._size

    def __iter__(self) -> Iterator[str]:
        return chain.from_iterable(lines.decode().split("\n")[:-1] for lines in self._names)


def _deal(documents: Iterable[bytes], borders: list[bytes], piles: Sequence[IO[bytes]]) -> NDArray[np.int64]:
    """Returns how many tokens each document gave to each pile."""
    sizes = array("q")
    for lines in documents:
        tokens = lines.split(b"\n")[:-1]
        cuts = [0, *[bisect_left(tokens, border) for border in borders], len(tokens)]
        for pile, (start, end) in zip(piles, pairwise(cuts), strict=True):
            pile.write(b"\n".join([*tokens[start:end], b""]))
            sizes.append(end - start)
    return np.array(sizes, np.int64).reshape(-1, len(piles))
