"""Times each view of the review page over a log of 1,000 entries and one of 100,000.

Usage: python benchmarks/review.py
"""

import random
import tempfile
import time
from contextlib import ExitStack
from pathlib import Path
from statistics import median

from werkzeug.test import Client

from corpora import print_table
from spamnb import SpamFilter
from spamnb.filtering.handle import StoreHandle
from spamnb.filtering.verdict_log import VerdictLog, record
from spamnb.frontends.review import app

SAMPLE = Path(__file__).resolve().parent.parent / "corpora" / "sample"
SIZES = (1000, 100_000)
VIEWS = (
    "",
    "?page=5",
    "?show=spam",
    "?show=all",
    "?user=user3",
    "?user=nobody",
    "?account=account1",
    "?words=order+7",
    "?words=order",
    "why?name=log:1",
    "misfiled",
    "overview",
)


def filled(handle, size):
    """Synthetic entries, spread over a month, ten users and two accounts."""
    labelled = [(path.read_bytes(), path.parent.name) for path in sorted(SAMPLE.glob("*/*.eml"))]
    SpamFilter(handle).learn_many(labelled)
    record(handle, handle.judge(labelled[0][0]))
    log, chance = VerdictLog.of(handle), random.Random(0)
    model, content = log.find(1)
    records = []
    for number in range(1, size):
        score = chance.gauss(-3, 9)
        entry = model._replace(
            time=time.time() - 29 * 86400 * (1 - number / size),
            user=f"user{number % 10}",
            account=f"account{number % 2}",
            subject=f"Order {chance.randrange(100)} of {number}",
            verdict="spam" if score > 4 else "unsure" if score > -1 else "ham",
            probability=1 / (1 + 2**-score),
            score=score,
            digest=f"{number:032x}",
        )
        records.append((entry, content))
    log.file.add(records, 0, 1e12, may_wait=True)
    return Client(app.create(handle, "token"))


def milliseconds(client, view):
    start = time.perf_counter()
    assert client.get(f"/token/{view}").status_code == 200
    return 1000 * (time.perf_counter() - start)


def main():
    with tempfile.TemporaryDirectory() as scratch, ExitStack() as stack:
        clients = [filled(stack.enter_context(StoreHandle(f"{scratch}/{size}.db")), size) for size in SIZES]
        rows = []
        for view in VIEWS:
            runs = [[milliseconds(client, view) for client in clients] for _ in range(15)]
            small, large = map(median, zip(*runs, strict=True))
            rows.append((f"`/{view}`", f"{small:.1f}", f"{large:.1f}", f"{large / small:.2f}"))
    print_table(("view", "1,000 entries, ms", "100,000, ms", "ratio"), *rows)


if __name__ == "__main__":
    main()
