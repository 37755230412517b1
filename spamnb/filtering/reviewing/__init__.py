"""Putting verdicts right.

A ``Case`` and a label enter ``decide``, which learns the message and moves it to match. A ``Decision`` leaves, which
``take_back`` undoes. ``overview`` has the figures for a look back.
"""

from spamnb.filtering.reviewing.cases import Case, in_file, named
from spamnb.filtering.reviewing.decisions import Decision, decide, take_back

__all__ = ["Case", "Decision", "decide", "in_file", "named", "take_back"]
