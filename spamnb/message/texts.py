"""Plain text, such as a comment, in the form of a message. Its fields are the only header, so it cannot forge one."""

import codecs
from collections.abc import Iterator, Mapping
from urllib.parse import quote, unquote

from spamnb.errors import InputError
from spamnb.message.canonical import Message

FIELD = "text-field"
_MOST_FIELDS, _LONGEST_NAME, _LONGEST_VALUE = 100, 50, 300

Fields = Mapping[str, str | None]
"""What is known of a text, such as its author. A field that is None or blank is left out."""
Text = str | tuple[str, Fields]
"""A text, alone or with its fields."""


def text_as_message(text: str, fields: Fields | None = None) -> bytes:
    """Return a text as a message. The byte-order mark stands in for a charset label. Raises InputError.

    >>> text_as_message("Hi", {"Author": "Ann Lee"})
    b'text-field: author=Ann%20Lee\\n\\n\\xef\\xbb\\xbfHi'
    """
    if not isinstance(text, str):
        raise InputError(f"text must be a str, not {type(text).__name__}")
    if len(fields := fields or {}) > _MOST_FIELDS:
        raise InputError(f"a text may have at most {_MOST_FIELDS} fields")
    lines = []
    for name, value in fields.items():
        if not (isinstance(name, str) and isinstance(value, str | None)):
            raise InputError("the names and values of fields must be strings")
        if value and value.strip():
            pair = name.strip().lower()[:_LONGEST_NAME], value.strip()[:_LONGEST_VALUE]
            lines.append(f"{FIELD}: {'='.join(quote(each, errors='replace') for each in pair)}\n")
    return "".join([*sorted(lines), "\n"]).encode() + codecs.BOM_UTF8 + text.strip().encode("utf-8", "replace")


def as_message(text: Text) -> bytes:
    return text_as_message(*text) if isinstance(text, tuple) else text_as_message(text)


def is_text(message: Message) -> bool:
    """Return whether a message has no header but a text's fields."""
    return all(name == FIELD for name, _ in message.fields)


def fields_of(message: Message) -> Iterator[tuple[str, str]]:
    for _, raw in message.fields:
        name, _, value = raw.decode("latin-1").partition("=")
        yield unquote(name), unquote(value)
