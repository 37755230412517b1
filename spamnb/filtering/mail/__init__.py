"""Mail as the filter takes it: found in a file, or kept in the store or the log.

Paths and names enter ``read``, and ``Mail`` leaves. That can be classified, explained, or tokenized for learning.
"""

from spamnb.filtering.mail.classifying import classify, explain
from spamnb.filtering.mail.named import Paths, is_name, read, read_labelled
from spamnb.filtering.mail.tokenizing import (
    STORED,
    Mail,
    TokenizedMessage,
    all_tokenized,
    content_of,
    digests_of,
    name_of,
    tokenized,
    tokens_of,
)

__all__ = [
    "STORED",
    "Mail",
    "Paths",
    "TokenizedMessage",
    "all_tokenized",
    "classify",
    "content_of",
    "digests_of",
    "explain",
    "is_name",
    "name_of",
    "read",
    "read_labelled",
    "tokenized",
    "tokens_of",
]
