"""The record of what was decided.

Verdicts enter ``record`` or a ``VerdictLog``, and entries leave. It keeps no raw mail, and is on the hook's path.
"""

from spamnb.filtering.verdict_log.entries import LOGGED, VerdictLog, heading_of, record
from spamnb.store.log import Entry, Query, Tally

__all__ = ["LOGGED", "Entry", "Query", "Tally", "VerdictLog", "heading_of", "record"]
