"""Looking after a store: its status and health, checks, pruning, backups and cutoffs.

A handle enters, and findings leave. What to do about them is for the front ends to say.
"""

from spamnb.filtering.upkeep.backup import export, restore
from spamnb.filtering.upkeep.checking import check, repair
from spamnb.filtering.upkeep.pruning import Bounds, Pruned, prune
from spamnb.filtering.upkeep.status import Status, status_of
from spamnb.filtering.upkeep.tuning import cutoffs, recent_scores, refit, set_cutoffs

__all__ = [
    "Bounds",
    "Pruned",
    "Status",
    "check",
    "cutoffs",
    "export",
    "prune",
    "recent_scores",
    "refit",
    "repair",
    "restore",
    "set_cutoffs",
    "status_of",
]
