"""What kind of box a value of ``display`` makes. The empty string stands for the tag's own display."""

from spamnb.tokens.css_syntax import IN_DOUBT

_INLINE_BOXES = (
    *("inline", "inline flow", "flow inline", "inline list-item", "ruby", "inline ruby", "ruby inline", "ruby-text"),
    *("math", "initial", "unset", "unknown initial", "unknown unset"),  # the last two come from ``all``
)
_INLINE = (*_INLINE_BOXES, "contents")
_BLOCK_PREFIXES = ("block", "flex", "flow", "grid", "inline-", "list-item", "table", "-", "inherit", "var(")
_PREFIXES = (*_BLOCK_PREFIXES, *_INLINE)

SURE_BOXES = {
    *("", "block", "flow-root", "list-item", "inline-block", "table-row", "table-cell", *_INLINE_BOXES),
    *(inline + layout for inline in ("", "inline-") for layout in ("flex", "grid", "table")),
}
"""Only these boxes hide their text by size, place or opacity.

Another value may be inherited, or a variable, or one that browsers skip for the value before it. So it may come to
``contents``, which makes no box.
"""


def breaks_words(display: str, is_inline: bool) -> bool:
    """Return whether the edges of a box are likely to end a word. ``is_inline`` is what its tag would make it."""
    return display.removesuffix(IN_DOUBT) not in _INLINE and (not is_inline or display.startswith(_BLOCK_PREFIXES))


def is_given(display: str) -> bool:
    """Return whether a value is likely to take the place of the tag's own."""
    return display.startswith(_PREFIXES)
