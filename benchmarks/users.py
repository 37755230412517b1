"""What a thousand users cost a server, on each database. Each has learned 100 messages of the spamassassin corpus.

Usage: python benchmarks/users.py CORPORA_DIR [USERS]
It starts the tests' own PostgreSQL, so it needs the test extra.
"""

import os
import random
import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

import corpora
from corpora import seconds
from spamnb import SpamFilter
from spamnb.evaluation import protocols
from spamnb.filtering import learning
from spamnb.filtering.handle import StoreHandle

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.support import postgresql

OWN_MESSAGES = 100


def fill(corpus, users, db):
    [(shared, others)] = protocols.rounds("split", corpora.samples(corpus))
    pool, chance = [sample.message for sample in others[::2]], random.Random(0)
    with StoreHandle(db, scratch=True) as handle:
        learning.train(handle, [sample.message for sample in shared], "shared")
        for user in range(users):
            learning.train(handle.for_user(f"user{user}"), chance.sample(pool, OWN_MESSAGES), "own")


def ask(path, raw, user=None):
    corpora.ask_spamd(path, raw, fields=b"" if user is None else b"User: user%d\r\n" % user)


def compared(timings):
    first, second = (1000 * median(side) for side in zip(*timings, strict=True))
    return f"{first:.1f}", f"{second:.1f}", f"{second / first:.2f}"


def classifying(db, users, unseen):
    """Two new servers are asked in turn about mail that nobody has learned, one of them for ``users`` in rotation."""
    with tempfile.TemporaryDirectory() as scratch:
        spamnb, plain, personal = [corpora.SPAMNB, "--db", db], f"{scratch}/plain", f"{scratch}/personal"
        with corpora.serving(spamnb, plain), corpora.serving(spamnb, personal, "--per-user") as server:
            pairs = [
                (seconds(ask, plain, raw), seconds(ask, personal, raw, at % users))
                for at, (raw, _) in enumerate(unseen)
            ]
            return *compared(pairs), f"{corpora.worker_megabytes(server):.0f}"


def stepping(db, users, unseen):
    steps = []
    with StoreHandle(db) as shared:
        for at, (raw, label) in enumerate(unseen[::15]):
            with SpamFilter.open(db, read_only=True, user=f"user{at % users}") as uncached:
                steps.append(
                    (
                        seconds(uncached.classify, raw),
                        seconds(SpamFilter(shared.for_user(f"user{at % users}")).learn, raw, label),
                    )
                )
    return compared(steps)


def main(folder, users="1000"):
    with tempfile.TemporaryDirectory() as scratch, postgresql.running() as server:
        os.chmod(scratch, 0o755)
        corpus = corpora.unpacked(folder, scratch, ["spamassassin"]) / "spamassassin"
        stores = {"SQLite": f"{scratch}/spamnb.db", "PostgreSQL": server.new_database()}
        with ProcessPoolExecutor() as pool:
            list(pool.map(partial(fill, corpus, int(users)), stores.values()))
        unseen = [(path.read_bytes(), label) for label, path in corpora.index(corpus)[3::4]]
        corpora.print_table(
            ("store", "the mail is for", "no user, ms", "a user, ms", "ratio", "worker, MB"),
            *(
                (name, title, *classifying(db, count, unseen))
                for name, db in stores.items()
                for title, count in (("one user", 1), ("each in turn", int(users)))
            ),
        )
        corpora.print_table(
            ("store", "classify uncached, ms", "learn, ms", "ratio"),
            *((name, *stepping(db, int(users), unseen)) for name, db in stores.items()),
        )


if __name__ == "__main__":
    main(*sys.argv[1:])
