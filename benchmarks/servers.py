"""Measures spamnb with real servers: training over IMAP, and serve's throughput on each database.

Usage: python benchmarks/servers.py CORPORA_DIR
It starts the tests' own Dovecot and PostgreSQL, so it needs the test extra.
"""

import os
import sys
import tempfile
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from pathlib import Path
from statistics import median

from corpora import SPAMNB, ask_spamd, cost, index, print_table, serving, unpacked

sys.path.insert(0, str(Path(__file__).resolve().parent.parent))
from tests.support import dovecot, postgresql

RUNS = 3
CLIENTS = 8


def imap_rows(corpus, scratch):
    server = dovecot.Dovecot(scratch)
    with server.running(), server.client() as client:
        for label, path in index(corpus):
            client.append("INBOX" if label == "ham" else "Junk", path.read_bytes(), [rb"\Seen"])
        login = ["--host", "127.0.0.1", "--port", server.tls_port, "--user", dovecot.USER]
        jobs = {
            "from files": ["train", corpus / "index"],
            "over IMAP with TLS": ["imap", "train", *login, "--ca-file", server.certificate],
        }
        os.environ["SPAMNB_IMAP_PASSWORD"] = dovecot.PASSWORD
        runs = [
            [cost([SPAMNB, "--db", scratch / f"{job[0]}{run}.db", *job]) for job in jobs.values()]
            for run in range(RUNS)
        ]
    for name, costs in zip(jobs, zip(*runs, strict=True), strict=True):
        yield name, f"{median(each.seconds for each in costs):.1f}", f"{max(each.megabytes for each in costs):.0f}"


def throughput(db, processes, messages, scratch):
    path = scratch / "socket"
    with serving([SPAMNB, "--db", db], path, "--workers", str(processes)), ThreadPoolExecutor(CLIENTS) as clients:
        start = time.perf_counter()
        list(clients.map(partial(ask_spamd, path), messages))
        return len(messages) / (time.perf_counter() - start)


def serve_rows(corpus, scratch):
    """Trained on one half, and asked about the other."""
    labelled = index(corpus)
    (scratch / "half").write_text("".join(f"{label} {path}\n" for label, path in labelled[::2]))
    messages = [path.read_bytes() for _, path in labelled[1::2]]
    with postgresql.running() as server:
        for name, db in (("SQLite", scratch / "half.db"), ("PostgreSQL", server.new_database())):
            seconds = cost([SPAMNB, "--db", db, "train", scratch / "half"]).seconds
            rates = (median(throughput(db, count, messages, scratch) for _ in range(RUNS)) for count in (1, 2))
            yield name, f"{seconds:.1f}", *(f"{rate:.0f}" for rate in rates)


def main(corpora):
    with tempfile.TemporaryDirectory() as folder:
        os.chmod(folder, 0o755)
        corpus = unpacked(corpora, folder, ["spamassassin"]) / "spamassassin"
        print_table(("training", "seconds", "peak MB"), *imap_rows(corpus, Path(folder)))
        header = ("store", "`train`, seconds", "one worker, messages/s", "two, messages/s")
        print_table(header, *serve_rows(corpus, Path(folder)))


if __name__ == "__main__":
    main(*sys.argv[1:])
