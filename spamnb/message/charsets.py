"""Bytes to text."""

import codecs

_DETECTED_BYTES = 8192
_UNINFORMATIVE = {"", "us-ascii", "ascii"}  # what senders write when they do not know
_EXTENDS_ASCII = _UNINFORMATIVE | {"utf-8", "iso-8859-1", "windows-1252"}


def decode(data: bytes, label: str = "") -> str:
    """Decode by the charset's label, or by chardet where the label is of no use."""
    # Most mail stops at this line, which spares each delivery two slow imports.
    if label in _EXTENDS_ASCII and data.isascii() and b"\x1b" not in data:
        return data.decode("ascii")
    if data.startswith(codecs.BOM_UTF8):
        return data.decode("utf-8-sig", "replace")

    import webencodings

    encoding = None if label in _UNINFORMATIVE else webencodings.lookup(label)
    if encoding and encoding.name != "replacement":
        return str(webencodings.decode(data, encoding)[0])

    import chardet

    era = chardet.EncodingEra.MODERN_WEB  # with DOS among the candidates, £80 can come out as ú80
    detected = chardet.detect(data, encoding_era=era, max_bytes=_DETECTED_BYTES, prefer_superset=True)
    return data.decode(detected["encoding"] or "utf-8", "replace")
