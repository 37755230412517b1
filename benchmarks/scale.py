"""Measures how costs grow: ten times the spamassassin corpus in 1 GB of mbox, a huge attachment, a million records.

Usage: python benchmarks/scale.py CORPORA_DIR
"""

import base64
import random
import re
import sys
import tempfile
from pathlib import Path
from statistics import median

from corpora import SPAMNB, cost, index, print_table, unpacked

COPIES = 10
SINGLE_RUNS = 21


def attachment(size):
    return b"Content-Type: application/zip\nContent-Transfer-Encoding: base64\n\n" + base64.encodebytes(bytes(size))


def variant(raw, copy, chance):
    """A tenth of its longer words are new, so that the vocabulary grows as it does in real mail."""
    mark = b"abcdefghijklmnop"[copy : copy + 1]
    raw = re.sub(rb"(?<= )[a-z]{5,}(?= )", lambda word: word[0] + mark * (chance.random() < 0.1), raw)
    raw = re.sub(rb"(?im)^(message-id: *<)", rb"\1" + mark, re.sub(rb"\AFrom .*\n", b"", raw))
    return b"X-Copy: " + mark + b"\n" + raw


def write_mboxes(folder, labelled, copies):
    """An attachment after every tenth message brings them to the size of present-day mail."""
    folder.mkdir()
    chance, padding = random.Random(0), b"\n--padding\n" + attachment(85_000) + b"--padding--\n"
    with (folder / "ham.mbox").open("wb") as ham, (folder / "spam.mbox").open("wb") as spam:
        for copy in range(copies):
            for at, (label, path) in enumerate(labelled):
                raw = variant(path.read_bytes(), copy, chance)
                if at % 10 == 0:
                    head, _, body = raw.partition(b"\n\n")
                    raw = b"Content-Type: multipart/mixed; boundary=padding\n%s\n\n--padding\n\n%s" % (head, body)
                    raw += padding
                quoted = raw.replace(b"\nFrom ", b"\n>From ")
                (ham if label == "ham" else spam).write(b"From - Mon Mar  2 09:00:00 2026\n%s\n\n" % quoted)


def mail_rows(labelled, scratch):
    columns, chance = [], random.Random(1)
    stores = [scratch / "small.db", scratch / "large.db"]
    for db, copies in zip(stores, (1, COPIES), strict=True):
        write_mboxes(folder := db.with_suffix(""), labelled, copies)
        train, classify = (cost([SPAMNB, "--db", db, action, folder]) for action in ("train", "classify"))
        count = copies * len(labelled)
        columns.append(
            {
                "messages": count,
                "mbox, MB": sum(path.stat().st_size for path in folder.iterdir()) / 1e6,
                "`train`, µs a message": 1e6 * train.seconds / count,
                "`train`, peak MB": train.megabytes,
                "`classify`, µs a message": 1e6 * classify.seconds / count,
                "`classify`, peak MB": classify.megabytes,
                "store, bytes a message": db.stat().st_size / count,
            }
        )
    for name in ("filter", "train"):
        times = [[], []]
        for label, path in labelled[:: len(labelled) // SINGLE_RUNS]:
            (scratch / "one.eml").write_bytes(variant(path.read_bytes(), COPIES, chance))
            for db, seconds in zip(stores, times, strict=True):
                command = [SPAMNB, "--db", db, name, *([f"--{label}", "-"] if name == "train" else [])]
                seconds.append(cost(command, scratch / "one.eml").seconds)
        for column, seconds in zip(columns, times, strict=True):
            column[f"one `{name}`, ms"] = 1000 * median(seconds)
    small, large = columns
    return [(name, f"{small[name]:,.0f}", f"{large[name]:,.0f}", f"{large[name] / small[name]:.2f}") for name in small]


def other_costs(labelled, scratch):
    (scratch / "half").write_text("".join(f"{label} {path}\n" for label, path in labelled[::2]))
    yield (
        f"`train`, {len(labelled[::2]):,} files",
        cost([SPAMNB, "--db", scratch / "half.db", "train", scratch / "half"]),
    )
    with (scratch / "huge.eml").open("wb") as file:
        file.write(b"Content-Type: multipart/mixed; boundary=b\n\n--b\n\nHello\n--b\n")
        file.writelines([attachment(0), *[base64.encodebytes(bytes(57_000))] * 439, b"--b--\n"])
    yield "`filter`, 25 MB attachment", cost([SPAMNB, "--db", scratch / "large.db", "filter"], scratch / "huge.eml")
    chance = random.Random(0)
    for rows in (100_000, 1_000_000):
        with (table := scratch / f"{rows}.csv").open("w") as file:
            print(*(f"column{at}" for at in range(21)), sep=",", file=file)
            file.writelines(
                ",".join(chance.choices(["red", "green", "blue", "?"], k=20)).join(("ab"[at % 2] + ",", "\n"))
                for at in range(rows)
            )
        command = [SPAMNB, "--db", scratch / f"{rows}.db", "categorical", "train", table]
        yield f"`categorical train`, {rows:,} rows of 20 attributes", cost(command)


def main(corpora):
    with tempfile.TemporaryDirectory() as scratch:
        labelled = index(unpacked(corpora, scratch, ["spamassassin"]) / "spamassassin")
        print_table(("", "small", "large", "ratio"), *mail_rows(labelled, Path(scratch)))
        costs = other_costs(labelled, Path(scratch))
        print_table(("job", "seconds", "peak MB"), *((job, f"{s:.2f}", f"{mb:.0f}") for job, (s, mb) in costs))


if __name__ == "__main__":
    main(*sys.argv[1:])
