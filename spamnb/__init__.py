"""A naive Bayes spam filter that learns from its user's own mail.

The names in ``__all__`` are the public library. Every other module is internal.
"""

# The delivery hook has to start even when the install is broken, so nothing is imported until it is asked for.
from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spamnb.bayes.multinomial import MultinomialNaiveBayes
    from spamnb.bayes.vectorizer import CountVectorizer
    from spamnb.categorical.estimator import CategoricalNaiveBayes
    from spamnb.errors import SpamnbError
    from spamnb.filtering.learning import Report
    from spamnb.filtering.scoring import Classification, Explanation
    from spamnb.filtering.spam_filter import SpamFilter
    from spamnb.sorting import Sorter

__version__ = "0.2.0"
__all__ = [
    "CategoricalNaiveBayes",
    "Classification",
    "CountVectorizer",
    "Explanation",
    "MultinomialNaiveBayes",
    "Report",
    "Sorter",
    "SpamFilter",
    "SpamnbError",
]

_HOMES = {
    "CategoricalNaiveBayes": "categorical.estimator",
    "Classification": "filtering.scoring",
    "CountVectorizer": "bayes.vectorizer",
    "Explanation": "filtering.scoring",
    "MultinomialNaiveBayes": "bayes.multinomial",
    "Report": "filtering.learning",
    "Sorter": "sorting",
    "SpamFilter": "filtering.spam_filter",
    "SpamnbError": "errors",
}


def __getattr__(name: str) -> object:
    if name not in _HOMES:
        raise AttributeError(f"module 'spamnb' has no attribute {name!r}")
    return getattr(import_module(f"spamnb.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
