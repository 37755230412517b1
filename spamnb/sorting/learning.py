"""Changing a sorter, within one transaction. Its counts and weights are derived from its messages."""

import os
from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import TYPE_CHECKING

from spamnb.errors import InputError
from spamnb.message.canonical import Message
from spamnb.model.categories import Categories, Example, least_sure_probability
from spamnb.sorting.summary import Report, Summary, checked_name
from spamnb.sources.items import Item
from spamnb.store import packing
from spamnb.store.packing import SortedMessage
from spamnb.tokens import origins, tokenizer

if TYPE_CHECKING:  # sorting alone never loads SQLAlchemy
    from spamnb.store.sorters import SorterTables

MOST_CATEGORIES = 500
_REPLAYED_FROM = 0.1  # of the sorter. Steps on so much mail of one folder would lean to it
_GUESSES_JUDGED = 1000


def tokenized(items: list[Item]) -> list[SortedMessage]:
    """Read messages whose labels are categories. This is one chunk of work for ``parallel.spread``."""
    messages = [Message(item.data) for item in items]
    return [
        SortedMessage(
            message.digest, checked_name(item.label or ""), message.date, 0, None, False, packing.pack(reading.tokens())
        )
        for item, message, reading in zip(items, messages, tokenizer.read_all(messages), strict=True)
    ]


def summary_of(tables: "SorterTables") -> Summary:
    return Summary.of(tables.store.sorter_summary(tables.layer))


def learn(tables: "SorterTables", given: Iterable[SortedMessage]) -> Report:
    """Learn what is new, and move what has another category. Of a message that is given twice, the later counts."""
    summary, given = summary_of(tables), list(given)
    distinct = {message.digest: message for message in given}
    stored = tables.find(distinct)
    changed = [
        each for each in distinct.values() if each.digest not in stored or stored[each.digest].category != each.category
    ]
    moved = [stored[each.digest] for each in changed if each.digest in stored]
    is_large = len(changed) > max(_REPLAYED_FROM * sum(summary.messages), 1)
    if is_large or not {each.category for each in changed} <= set(summary.names):
        replay(
            tables,
            ({each.digest: each for each in tables.messages()} | {each.digest: each for each in changed}).values(),
        )
    elif changed:
        _take_steps(tables, summary, changed, moved)
    return Report(len(changed) - len(moved), len(moved), len(given) - len(changed))


def replay(tables: "SorterTables", messages: Collection[SortedMessage], precision: float | None = None) -> None:
    """Discard everything, and learn these."""
    if len(names := sorted({message.category for message in messages})) > MOST_CATEGORIES:
        raise InputError(f"that would make {len(names):,} categories, and the limit is {MOST_CATEGORIES}")
    summary = Summary(names, [0] * len(names), [0] * len(names), precision=precision or summary_of(tables).precision)
    tables.clear()
    _take_steps(tables, summary, messages, [])


def _take_steps(
    tables: "SorterTables", summary: Summary, added: Iterable[SortedMessage], removed: Sequence[SortedMessage]
) -> None:
    """Mail is taken by date, which mixes the folders and lets the latest habits count most."""
    messages = sorted(added, key=lambda each: (each.sent_at or 0, each.digest))
    holders = Counter[str]()
    for message in (*messages, *removed):
        holders.update(packing.unpack(message.tokens))
    rows = tables.store.sorter_rows(tables.layer, list(holders)) if summary.steps else {}
    model = Categories.for_learning(summary.messages, summary.tokens, rows, holders)
    origin_of = dict(zip(holders, map(origins.origin_of, holders), strict=True))

    def example(message: SortedMessage) -> Example:
        tokens = packing.unpack(message.tokens)
        return Example(tokens, bytes(map(origin_of.__getitem__, tokens)), summary.names.index(message.category))

    for message in removed:
        model.uncount(example(message))
    for at, message in enumerate(messages):
        guess, summary.steps = model.learn(example(message)), summary.steps + 1
        was_right = guess is not None and summary.names[guess.category] == message.category
        messages[at] = message._replace(
            step=summary.steps, probability=guess.probability if guess else None, was_right=was_right
        )
    tables.put(messages, model.rows())
    summary.messages, summary.tokens = model.messages.tolist(), model.tokens.tolist()
    save(tables, summary)


def save(tables: "SorterTables", summary: Summary) -> None:
    """Store a summary, with the probability from which it is sure."""
    summary.sure_from = least_sure_probability(tables.latest_guesses(_GUESSES_JUDGED), summary.precision)
    summary.generation = os.urandom(8).hex()
    tables.save_summary(str(summary))


def forget(tables: "SorterTables", digests: Iterable[str]) -> int:
    """Leave a sorter that never learned these, and return how many it had."""
    if known := tables.find(digests):
        replay(tables, [each for each in tables.messages() if each.digest not in known])
    return len(known)


def rename(tables: "SorterTables", name: str, new_name: str) -> None:
    """Rename a category, or merge it into one that has the new name."""
    summary = summary_of(tables)
    tables.rename(name, new_name)
    if new_name in summary.names:
        replay(tables, tables.messages())
    else:
        summary.names[summary.names.index(name)] = new_name
        save(tables, summary)
