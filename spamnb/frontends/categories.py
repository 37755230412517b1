"""The category header, for the front ends that tag mail."""

import binascii
from contextlib import suppress
from functools import cache
from typing import TYPE_CHECKING

from spamnb.errors import SpamnbError
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.scoring import Judged
from spamnb.frontends.tagging import CATEGORY_HEADER, Fields
from spamnb.labels import HAM

if TYPE_CHECKING:
    from spamnb.sorting import Sorter


def fields(handle: StoreHandle, judged: Judged) -> Fields:
    """Return the header for ham whose category is sure. If the sorter fails, the verdict goes out without one."""
    if judged.has_sorter and judged.reading and judged.result.verdict == HAM:
        with suppress(SpamnbError, ValueError, IndexError):  # 'spamnb check' reports a damaged sorter
            [result] = sorter_of(handle.location.address).sort([judged.reading], judged.user)
            if result.category and result.is_sure:
                return {CATEGORY_HEADER: _encoded(result.category)}
    return {}


@cache
def sorter_of(address: str) -> "Sorter":
    """Return this process's own, which only reads. Without a sorter in the store, nobody pays for its imports."""
    from spamnb.sorting import Sorter

    return Sorter(address, read_only=True)


def _encoded(name: str) -> str:
    if name.isascii() and "=?" not in name:
        return name
    return f"=?utf-8?b?{binascii.b2a_base64(name.encode(), newline=False).decode()}?="
