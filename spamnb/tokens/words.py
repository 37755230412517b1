"""Text to words, with disguises taken off."""

import re
import unicodedata
from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import cache, lru_cache
from itertools import groupby, pairwise

from spamnb.errors import printable

_LONGEST_TOKEN = 100
# Punctuation is a word too. How a text is punctuated, and next to what, tells more than any other token tried.
# A match takes in the space before it, and may be empty, because a failed attempt costs as much as a word.
_ASCII_WORD = re.compile(r"[\0- \x7f]*+([0-9A-Z_a-z]{1,30}+|[!-/:-@\[-^`{-~]{1,3}+|)")
_KINDS = str.maketrans("abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789", "a" * 26 + "A" * 26 + "9" * 10)
_LOOKALIKES = str.maketrans(
    "аеорсухіјѕԁһԛԝкӏАВЕКМНОРСТХУІЈЅԚԜοανρικΑΒΕΖΗΙΚΜΝΟΡΤΥΧ",
    "aeopcyxijsdhqwklABEKMHOPCTXYIJSQWoavpikABEZHIKMNOPTYX",
)
_SMALL_CAPITALS = "ᴀʙᴄᴅᴇꜰɢʜɪᴊᴋʟᴍɴᴏᴘꞯʀꜱᴛᴜᴠᴡʏᴢ"  # there is no x
_WHITE_ON_BLACK = (0x1F150, 0x1F170)  # the A of each such alphabet
_FANCY_LETTERS = {  # which Unicode's own normalising leaves
    **dict(zip(map(ord, _SMALL_CAPITALS), "abcdefghijklmnopqrstuvwyz", strict=True)),
    **{first + at: chr(ord("A") + at) for first in _WHITE_ON_BLACK for at in range(26)},
}
_STAND_INS = str.maketrans("ғǫ", "fq")  # real letters, but beside small capitals they fill the gaps in most fonts
_OVERLAYS = "\u0300-\u036f\u1ab0-\u1aff\u1dc0-\u1dff\u20d0-\u20ff\ufe20-\ufe2f"
_STROKE = "\u0336"  # stands for any other script's mark on a Latin word
_ACCENT = "[\u0300-\u036f]"
_ONLY_LATIN = "a-hj-zA-HJ-Z"  # Kazakh and Ukrainian are often typed with a Latin i
_TONES = set("\u0300\u0301\u0304\u0323")  # Yoruba and others stack these on letters that Unicode has no one code for
_ACCENTED = "\u00c0-\u024f\u1e00-\u1eff"
_LATIN = "0-9a-zA-Z" + _ACCENTED
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
_ASCII = bytes(range(128))
_MARKS = "\u0300-\u036f\u0591-\u05c7\u064b-\u065f\u0900-\u0963\u0966-\u0dff"  # vowel signs and accents are not \w

# Few messages need these, so they are compiled where they are used.
_STAND_IN = f"(?<=[{_SMALL_CAPITALS}])[ғǫ]{{1,2}}|[ғǫ]{{1,2}}(?=[{_SMALL_CAPITALS}])"
_WITH_ASCII_LETTER = (
    rf"(?<![^\W\d_]|{_ACCENT})(?>[^\W\d_{_ONLY_LATIN}]|{_ACCENT})*+[{_ONLY_LATIN}](?>[^\W\d_]++|{_ACCENT})*+"
)
_SIGNS_AFTER_LATIN = rf"(?<=[{_LATIN}\s])[^\0-\x7f\w\s]+"
_OVER_A_SPACE = rf"[{_OVERLAYS}](?<=\s.)[{_OVERLAYS}]*"
_MARKED_WORD = f"(?<![{_LATIN}])(?:[{_LATIN}]++[{_OVERLAYS}][{_LATIN}{_OVERLAYS}]*|[{_ACCENTED}]{{4,}}+(?![{_LATIN}]))"


class _Patterns:
    """Wide character classes take milliseconds to compile, so ASCII mail goes without them."""

    def __init__(self) -> None:
        self.invisible = re.compile(
            "[\u00ad\u034f\u061c\u115f\u1160\u17b4\u17b5\u180b-\u180f\u200b-\u200f\u202a-\u202e\u2060-\u206f"
            "\u3164\ufe00-\ufe0f\ufeff\uffa0\ud800-\udfff\U0001bca0-\U0001bca3\U0001d173-\U0001d17a\U000e0000-\U000e01ef]"
        )
        alphabets = "".join(f"{first:c}-{first + 25:c}" for first in _WHITE_ON_BLACK)  # ranges are quicker to test
        self.fancy = re.compile(f"[{_SMALL_CAPITALS}{alphabets}]")
        self.marked = re.compile(f"[{_OVERLAYS}]|[{_ACCENTED}]{{4}}")
        self.sign = re.compile(r"[^\0-\u036f\u2000-\u2bff\w]")  # all foreign marks, and few other characters
        self.greek_or_cyrillic = re.compile("[\u0370-\u052f]")
        self.unspaced = re.compile(f"[{_UNSPACED}]+")
        self.word = re.compile(rf"[\0- \x7f-\x9f]*+([a-z0-9{_MARKS}\w]{{1,30}}+|[^\0- \x7f-\x9f\w\s]{{1,3}}+|)")


_patterns = cache(_Patterns)


def undisguised(text: str) -> str:
    """Text as a reader sees it: no invisible characters, fancy alphabets, or marks or Cyrillic in a Latin word.

    >>> undisguised("fr\\u200bee \\U0001d426oney p\\u0430yp\\u0430l, сорок")
    'free money paypal, сорок'
    """
    if text.isascii():
        return text
    patterns, text = _patterns(), normalised(text)
    rare = _beyond_ascii(text)
    if patterns.fancy.search(rare):
        text = re.sub(_STAND_IN, lambda run: run[0].translate(_STAND_INS), text).translate(_FANCY_LETTERS)
    if patterns.greek_or_cyrillic.search(rare):
        text = re.sub(_WITH_ASCII_LETTER, _latinised, text)
    if has_foreign_marks := any(map(_is_foreign_mark, set(patterns.sign.findall(rare)))):
        text = re.sub(_SIGNS_AFTER_LATIN, _with_strokes, text)
    if (has_foreign_marks or patterns.marked.search(rare)) and patterns.marked.search(text):
        text = re.sub(_MARKED_WORD, _unmarked, re.sub(_OVER_A_SPACE, "", text))
    return text


def normalised(text: str) -> str:
    """Text with no invisible characters, and one form of each that has several. Letters that look alike stay apart."""
    text = text.replace("\xa0", " ").replace("’", "'")  # often all that there is to change
    text = text.replace("™", " ™ ")  # or its letters would join the name before it
    text = without_invisibles(text)
    # Normalising is quadratic in a run of accents, so it is given the text in pieces.
    return "".join([unicodedata.normalize("NFKC", text[at : at + 2000]) for at in range(0, len(text), 2000)])


def without_invisibles(text: str) -> str:
    """Text with none of the characters that take no room."""
    for character in set(_patterns().invisible.findall(_beyond_ascii(text))):
        text = text.replace(character, "")
    return text


def _beyond_ascii(text: str) -> str:
    """Searching these few characters first spares most searches of the whole text."""
    return text.encode("utf-8", "surrogatepass").translate(None, _ASCII).decode("utf-8", "surrogatepass")


def _is_foreign_mark(character: str) -> bool:
    return character > "\u036f" and unicodedata.category(character) in ("Mn", "Me")


def _with_strokes(signs: re.Match[str]) -> str:
    return "".join([_STROKE if _is_foreign_mark(each) else each for each in signs[0]])


def _unmarked(match: re.Match[str]) -> str:
    """A language's accents combine with their letters, and vary. Marks left over, or all alike, are a disguise."""
    word = match[0]
    parts = "".join(unicodedata.normalize("NFD", character) for character in word)
    letters, marks = re.sub(f"[{_OVERLAYS}]", "", parts), re.findall(f"[{_OVERLAYS}]", parts)
    is_tonal = _TONES.issuperset(marks) and len(marks) < 2 * len(letters)
    is_uniform = len(set(marks)) == 1 and len(marks) >= max(len(letters), 4)
    return letters if is_uniform or (len(word) > len(letters) and not is_tonal) else word


def _latinised(match: re.Match[str]) -> str:
    word = match[0]
    if word.isascii():
        return word
    latin = word.translate(_LOOKALIKES)
    return word if _patterns().greek_or_cyrillic.search(latin) else latin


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
    return not text.isascii() and _patterns().unspaced.search(_beyond_ascii(text)) is not None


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
    return text.isascii() or _beyond_ascii(text).isprintable()


def storable(tokens: Collection[str]) -> Iterable[str]:
    """Return tokens that are printable and short, so that any store or terminal can hold them."""
    if "".join(tokens).isprintable() and max(map(len, tokens), default=0) <= _LONGEST_TOKEN:
        return tokens
    return (printable(token)[:_LONGEST_TOKEN] for token in tokens)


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
