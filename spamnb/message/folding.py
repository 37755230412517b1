"""Making whole the lines that a text's own format has folded."""

import re

_SIGNATURE_LINE = r" ?-- \r?$"
_SOFT_BREAK = r" \r?\n"
_FLOWED_PARAGRAPH = rf"(?m)^(>*+)(?!{_SIGNATURE_LINE}) ?+(?>.*{_SOFT_BREAK}\1(?!>|{_SIGNATURE_LINE}) ?+)++"


def calendar_lines(content: bytes) -> bytes:
    """Unfold a calendar or a card, and unescape its line breaks. These formats fold bytes, even within a character."""
    return re.sub(rb"\r?\n[ \t]", b"", content).replace(b"\\n", b"\n").replace(b"\\N", b"\n")


def unflowed(text: str) -> str:
    """Join the lines of RFC 3676's text with DelSp. A signature's line or another depth of quoting ends a paragraph.

    >>> unflowed("> marma \\n> lade \\nYes.")
    '> marmalade \\nYes.'
    """
    soft_breaks = re.compile(rf"{_SOFT_BREAK}>* ?")
    return re.sub(_FLOWED_PARAGRAPH, lambda paragraph: soft_breaks.sub("", paragraph[0]), text)
