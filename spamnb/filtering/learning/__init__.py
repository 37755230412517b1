"""Teaching a layer, and taking that back.

Labelled mail enters ``train``, and a ``Report`` leaves. ``training`` decides which messages are new, moved or in
conflict, and ``fitting`` keeps the counts, the weights and the cutoffs in step with them.
"""

from spamnb.filtering.learning.doubted import Misfiled, misfiled
from spamnb.filtering.learning.report import Report
from spamnb.filtering.learning.runs import Undone, history, preview_undo, undo
from spamnb.filtering.learning.teaching import correct, forget, learn_own_verdict, train
from spamnb.store.history import Run

__all__ = [
    "Misfiled",
    "Report",
    "Run",
    "Undone",
    "correct",
    "forget",
    "history",
    "learn_own_verdict",
    "misfiled",
    "preview_undo",
    "train",
    "undo",
]
