"""Making whole the lines that a text's own format has folded."""

import re

_SIGNATURE_LINE = r" ?-- \r?$"
_SOFT_BREAK = r" \r?\n"
_FLOWED_PARAGRAPH = rf"(?m)^(>*+)(?!{_SIGNATURE_LINE}) ?+(?>.*{_SOFT_BREAK}\1(?!>|{_SIGNATURE_LINE}) ?+)++"


def unfolded(content: bytes) -> bytes:
    """Return a calendar or a card with its lines whole. These formats fold bytes, even within a character."""
    return re.sub(rb"\r?\n[ \t]", b"", content).replace(b"\\n", b"\n").replace(b"\\N", b"\n")


def unflowed(text: str) -> str:
    """Join the lines of RFC 3676's text with DelSp. A signature's line or another depth of quoting ends a paragraph.

    >>> unflowed("> marma \\n> lade \\nYes.")
    '> marmalade \\nYes.'
    """
    return re.sub(_FLOWED_PARAGRAPH, lambda paragraph: re.sub(rf"{_SOFT_BREAK}>* ?", "", paragraph[0]), text)
