"""Taking the disguises off text: invisible characters, fancy alphabets, marks and look-alike letters."""

import re
import unicodedata
from functools import cache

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
_ASCII = bytes(range(128))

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


_patterns = cache(_Patterns)


def undisguised(text: str) -> str:
    """Text as a reader sees it: no invisible characters, fancy alphabets, or marks or Cyrillic in a Latin word.

    >>> undisguised("fr\\u200bee \\U0001d426oney p\\u0430yp\\u0430l, сорок")
    'free money paypal, сорок'
    """
    if text.isascii():
        return text
    patterns, text = _patterns(), normalised(text)
    rare = beyond_ascii(text)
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
    text = _without_invisibles(text)
    # Normalising is quadratic in a run of accents, so it is given the text in pieces.
    return "".join([unicodedata.normalize("NFKC", text[at : at + 2000]) for at in range(0, len(text), 2000)])


def _without_invisibles(text: str) -> str:
    """Text with none of the characters that take no room."""
    for character in set(_patterns().invisible.findall(beyond_ascii(text))):
        text = text.replace(character, "")
    return text


def beyond_ascii(text: str) -> str:
    """Return the characters that are not ASCII. Searching those few first spares most searches of the whole text."""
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
