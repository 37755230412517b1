"""Sorting real mail into its owner's categories, beside the spam filter and in the same store.

Messages and the names of their categories enter a ``Sorter``. A ``Sorting`` of each new message leaves.
"""

from spamnb.sorting.sorter import Explanation, Sorter, Sorting
from spamnb.sorting.summary import Report

__all__ = ["Explanation", "Report", "Sorter", "Sorting"]
