"""Spam or ham.

A message enters a ``Scorer``, and its verdict leaves, by the model and then by any rule. This is on every delivery's
path, so it reads the store without SQLAlchemy, and imports little. ``explaining`` puts a verdict in a user's words.
"""

from spamnb.filtering.scoring.documents import Packed
from spamnb.filtering.scoring.reading import Read, Unread, read, read_all
from spamnb.filtering.scoring.scorer import Content, Scorer
from spamnb.filtering.scoring.sender_rules import ALLOW, BLOCK, OWN, SENT
from spamnb.filtering.scoring.verdicts import Classification, Cutoffs, Explanation, Judged

__all__ = [
    "ALLOW",
    "BLOCK",
    "OWN",
    "SENT",
    "Classification",
    "Content",
    "Cutoffs",
    "Explanation",
    "Judged",
    "Packed",
    "Read",
    "Scorer",
    "Unread",
    "read",
    "read_all",
]
