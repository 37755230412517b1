"""Teaching a layer, and taking that back.

Labelled mail enters ``train``, and a ``Report`` leaves. ``training`` decides which messages are new, moved or in
conflict, and ``fitting`` keeps the counts, the weights and the cutoffs in step with them.
"""

from spamnb.filtering.learning.doubted import Misfiled, misfiled
from spamnb.filtering.learning.report import Report
from spamnb.filtering.learning.runs import Undone, history, preview_undo, sizes, undo
from spamnb.filtering.learning.teaching import correct, forget, holders, learn_own_verdict, train
from spamnb.store.history import Run

__all__ = [
    "Misfiled",
    "Report",
    "Run",
    "Undone",
    "correct",
    "forget",
    "history",
    "holders",
    "learn_own_verdict",
    "misfiled",
    "preview_undo",
    "sizes",
    "train",
    "undo",
]
