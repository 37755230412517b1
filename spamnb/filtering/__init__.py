"""Learning and classifying mail: the use cases, and all their policy. It knows nothing of Click or sockets.

Programs use ``spam_filter.SpamFilter``. Front ends open a ``handle.StoreHandle``, and give it to the folder of each
use. They reach the store and the model in no other way.
"""

from importlib import import_module
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from spamnb.filtering import learning as learning
    from spamnb.filtering import upkeep as upkeep


def __getattr__(name: str) -> object:
    """These two load SQLAlchemy, so a program that only classifies goes without them."""
    if name not in ("learning", "upkeep"):
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return import_module(f"{__name__}.{name}")
