"""Times one message through the hook, the library and each server, for small and large synthetic mail.

Usage: python benchmarks/interfaces.py
"""

import base64
import random
import socket
import struct
import tempfile
from functools import partial
from pathlib import Path
from statistics import median

import corpora
from spamnb import SpamFilter

SAMPLE = Path(__file__).resolve().parent.parent / "corpora" / "sample"
HEAD = "Received: from a.example ([192.0.2.1]) by mx.example\nFrom: ann@a.example\nSubject: News\nContent-Type: "
RUNS = 7


def messages(seed):
    chance = random.Random(seed)

    def words(count):
        return " ".join(f"w{int(chance.paretovariate(0.5)) % 10**6}" for _ in range(count))

    def page(rows):
        row = "<tr><td style='color:#333;font-size:14px'>{} <a href='https://a.example/{}'>more</a></td></tr>\n"
        return f"{HEAD}text/html\n\n<table>{''.join(row.format(words(20), at) for at in range(rows))}</table>"

    attached = base64.encodebytes(chance.randbytes(18_000_000)).decode()
    parts = f"--b\n\n{words(50)}\n--b\nContent-Type: image/png\nContent-Transfer-Encoding: base64\n\n{attached}--b--\n"
    return {
        "a note of 100 words": f"{HEAD}text/plain\n\n{words(100)}\n",
        "50 kB of HTML": page(300),
        "500 kB of HTML": page(3000),
        "a 25 MB attachment": f"{HEAD}multipart/mixed; boundary=b\n\n{parts}",
    }


def ask_milter(path, raw):
    head, _, body = raw.partition(b"\n\n")
    packets = [b"O" + struct.pack(">III", 6, 0x1FF, 0x1FFFFF)]
    packets += [b"L" + field.replace(b":", b"\0", 1) + b"\0" for field in head.split(b"\n")]
    packets += [b"B" + body[at : at + 65535] for at in range(0, len(body), 65535)]
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(path))
        for packet in (*packets, b"E", b"Q"):
            client.sendall(struct.pack(">I", len(packet)) + packet)
        assert b"X-Spamnb" in client.makefile("rb").read()


def ask_http(path, raw):
    head = b"POST /v1/classify HTTP/1.0\r\nContent-Type: message/rfc822\r\nContent-Length: %d\r\n\r\n" % len(raw)
    with socket.socket(socket.AF_UNIX) as client:
        client.connect(str(path))
        client.sendall(head + raw)
        assert b"verdict" in client.makefile("rb").read()


def main():
    with tempfile.TemporaryDirectory() as scratch:
        db, file = f"{scratch}/spamnb.db", Path(scratch, "message")
        spamnb = [corpora.SPAMNB, "--db", db]
        with (
            SpamFilter.open(db) as spam_filter,
            corpora.serving(spamnb, f"{scratch}/serve"),
            corpora.serving(spamnb, f"{scratch}/milter", command="milter"),
            corpora.serving(spamnb, f"{scratch}/http", command="http"),
        ):
            spam_filter.learn_many((path.read_bytes(), path.parent.name) for path in SAMPLE.glob("*/*.eml"))
            ways = {
                "hook": lambda _: corpora.cost([f"{corpora.SPAMNB}-hook", "--db", db], file),
                "library": spam_filter.classify,
                "`serve`": partial(corpora.ask_spamd, f"{scratch}/serve"),
                "milter": partial(ask_milter, f"{scratch}/milter"),
                "`http`": partial(ask_http, f"{scratch}/http"),
            }
            times = {}
            for seed in range(RUNS):
                for name, text in messages(seed).items():
                    file.write_bytes(raw := text.encode())
                    times.setdefault(name, []).append([corpora.seconds(ask, raw) for ask in ways.values()])
    rows = ((name, *(f"{1000 * median(way):.1f}" for way in zip(*runs, strict=True))) for name, runs in times.items())
    corpora.print_table(("milliseconds", *ways), *rows)


if __name__ == "__main__":
    main()
