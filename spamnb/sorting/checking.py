"""Verifying that the sorters' counts add up, and rebuilding them."""

from collections import Counter
from contextlib import suppress

from spamnb.errors import SpamnbError
from spamnb.sorting.learning import replay, summary_of
from spamnb.sorting.summary import Summary
from spamnb.store import ledger, packing, people
from spamnb.store.database import Database
from spamnb.store.location import Location
from spamnb.store.sorters import SorterTables


def check(address: str, user: str | None, repairs: bool = False) -> list[str]:
    """Return what is wrong with a user's sorter, or with any. ``repairs`` also mends that."""
    with Database(Location(address), read_only=not repairs, create=False) as database:
        layer, problems = ledger.Layer(database, user), []
        with ledger.writing(layer, create=False) if repairs else ledger.reading(layer) as store:
            layers = {"": store.layer} if store.has_sorter() else {}
            if layers and user is None:
                layers |= {f"for {name}, ": number for name, number in people.all_users(store.connection).items()}
            for whose, number in layers.items():
                if not _is_sound(tables := SorterTables(store.layer_ledger(number))):
                    problems.append(f"{whose}the sorter's counts are not the sum of its messages")
                    if repairs:
                        _repair(tables)
    return problems


def _is_sound(tables: SorterTables) -> bool:
    """Return whether the counts are the sum of the messages."""
    try:
        summary, messages = summary_of(tables), tables.messages()
        expected = Counter((token, each.category) for each in messages for token in packing.unpack(each.tokens))
        cells = ((token, cell) for token, row in tables.rows().items() for cell in packing.unpack_cells(row))
        counts = {(token, summary.names[category]): count for token, (category, count, _) in cells if count}
        return counts == expected and summary.sizes == Counter(each.category for each in messages)
    except (SpamnbError, ValueError, IndexError, TypeError):
        return False


def _repair(tables: SorterTables) -> None:
    """Rebuild a sorter from those of its messages that can be read."""
    readable, precision = [], Summary.precision
    for message in tables.messages():
        with suppress(SpamnbError):
            packing.unpack(message.tokens)
            readable.append(message)
    with suppress(SpamnbError):
        precision = summary_of(tables).precision
    replay(tables, readable, precision)
