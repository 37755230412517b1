"""Writes down what today's code makes of the synthetic messages in this folder.

Run ``python -m tests.recorded.record`` after a change that is meant to alter tokens or scores, and read the diff.
A digest, once recorded, is never written again: stores hold it.
"""

import json
import tempfile
from pathlib import Path

from spamnb import SpamFilter
from spamnb.message.canonical import Message
from tests.support import mail

FOLDER = Path(__file__).parent
MESSAGES = {path.stem: path.read_bytes() for path in sorted(FOLDER.glob("*.eml"))}


def recorded(name):
    return json.loads((FOLDER / f"{name}.json").read_text())


def results(address):
    """Each message's score and probability, after each of the ways in which a store changes."""
    found = {}

    def record(stage):
        found[stage] = {
            name: [result.score, result.probability]
            for name, result in zip(MESSAGES, spam_filter.classify_many(MESSAGES.values()), strict=True)
        }

    with SpamFilter.open(address) as spam_filter:
        spam_filter.learn_many([*mail.SAMPLE, *mail.generated(160)])
        record("replayed")
        for raw, label in [*mail.UNSEEN, (MESSAGES["list-reply"], "ham"), (MESSAGES["chinese-base64"], "spam")]:
            spam_filter.learn(raw, label)
        record("stepped")
        spam_filter.learn(MESSAGES["chinese-base64"], "ham")
        spam_filter.forget(mail.SPAM)
        record("moved and forgotten")
    return found


def main():
    for name, raw in MESSAGES.items():
        (FOLDER / f"{name}.tokens").write_text("".join(f"{token}\n" for token in sorted(mail.tokens(raw))), "utf-8")
    digests = {name: Message(raw).digest for name, raw in MESSAGES.items()} | recorded("digests")
    with tempfile.TemporaryDirectory() as scratch:
        for name, value in (("digests", digests), ("scores", results(Path(scratch, "store.db")))):
            (FOLDER / f"{name}.json").write_text(json.dumps(value, indent=1) + "\n")


if __name__ == "__main__":
    main()
