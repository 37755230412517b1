"""Bytes to text."""

import codecs

_UNINFORMATIVE = {"", "us-ascii", "ascii"}  # what senders write when they do not know
_EXTENDS_ASCII = _UNINFORMATIVE | {"utf-8", "iso-8859-1", "windows-1252"}
_UTF_7 = {"utf-7", "utf7", "csutf7", "unicode-1-1-utf-7", "csunicode11utf7"}  # the web has banned it, but mail has not
# Among the candidates, these turn the pound signs of English mail into Ł.
_NEVER_DETECTED = frozenset({"windows-1250", "ISO-8859-2"})


def decode(data: bytes, label: str = "") -> str:
    """Decode by the charset's label, or by detection where the label is of no use. This never fails."""
    # Most mail stops at this line, which spares each delivery two slow imports.
    if label in _EXTENDS_ASCII and data.isascii() and b"\x1b" not in data:
        return data.decode("ascii")
    if data.startswith(codecs.BOM_UTF8):
        return data.decode("utf-8-sig", "replace")
    if label in _UTF_7:
        return data.decode("utf-7", "replace")

    import webencodings

    encoding = None if label in _UNINFORMATIVE else webencodings.lookup(label)
    if encoding and encoding.name != "replacement":
        return str(webencodings.decode(data, encoding)[0])

    from turbohtml.detect import Detection, detect

    is_declared = b"charset=" in data[:1024].lower()  # by HTML itself, and then the detector takes its word
    return data.decode(
        detect(data, Detection(excluded=frozenset() if is_declared else _NEVER_DETECTED)).codec or "utf-8", "replace"
    )
