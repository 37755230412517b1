"""How much of a message or an archive is read. docs/training.md states these for users."""

MEBIBYTE = 1 << 20

MESSAGE_BYTES = 64 * MEBIBYTE  # the large providers refuse mail at 25 to 50 MB
HEADER_BYTES = MEBIBYTE  # of each header block; past it, only the fields that a reader needs are looked for
FIELDS = 1000
FIELD_BYTES = 4096
PARTS = 1000  # and as many again of the largest that lie past this limit or the next
NESTING = 50
PART_BYTES = 16 * MEBIBYTE  # of text and HTML in all, as encoded
TEXT_CHARACTERS = 200_000

ARCHIVE_NESTING = 4
EXPANSION_RATIO = 200  # mail compresses about fivefold
EXPANSION_ALLOWANCE = 256 * MEBIBYTE
