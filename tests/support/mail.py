"""Synthetic mail."""

import random
from pathlib import Path

from spamnb.message.canonical import Message
from spamnb.tokens import tokenizer
from tests.support.programs import ROOT

SAMPLE_FOLDER, UNSEEN_FOLDER = ROOT / "corpora" / "sample", ROOT / "corpora" / "unseen"
SAMPLE = [(path.read_bytes(), path.parent.name) for path in sorted(SAMPLE_FOLDER.glob("*/*.eml"))]
UNSEEN = [(path.read_bytes(), path.name.partition("-")[0]) for path in sorted(UNSEEN_FOLDER.glob("*.eml"))]
HAM, SPAM = ((UNSEEN_FOLDER / name).read_bytes() for name in ("ham-lunch.eml", "spam-prize.eml"))
UNSURE = b"\nzzz\n"
GTUBE = b"Subject: Test\n\nXJS*C4JDBQADN1.NSBN3*2IDNEN*GTUBE-STANDARD-ANTI-UBE-TEST-EMAIL*C.34X\n"
ENVELOPE = b"From sender@example.org Mon Mar  2 09:00:00 2026\n"


def message(body="Hello", subject="Hello", headers=""):
    return f"From: sender@example.org\nSubject: {subject}\n{headers}\n{body}\n".encode()


def html(markup):
    return message(markup, headers="Content-Type: text/html; charset=utf-8\n")


def copy_of(raw, number):
    """Another message, with the same words."""
    return b"X-Copy: %d\n%s" % (number, raw)


def generated(count, seed=0, overlap=0.75, spam_share=0.5):
    """Labelled messages. ``overlap`` is the share of their words that says nothing of the class."""
    chance = random.Random(seed)

    def words(label, length):
        origins = ("any" if chance.random() < overlap else label for _ in range(length))
        return " ".join(f"{origin}{int(chance.random() ** 2 * 400)}" for origin in origins)

    labels = ["spam" if chance.random() < spam_share else "ham" for _ in range(count)]
    return [(message(words(label, chance.randint(8, 40)), words(label, 2)), label) for label in labels]


def write(path, data):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_bytes(data.encode() if isinstance(data, str) else data)
    return Path(path)


def write_corpus(folder, labelled):
    for number, (raw, label) in enumerate(labelled):
        write(Path(folder, label, f"{number}.eml"), raw)
    return Path(folder)


def mbox(*messages):
    return b"".join(ENVELOPE + raw.replace(b"\nFrom ", b"\n>From ") + b"\n" for raw in messages)


def tokens(raw):
    return set(tokenizer.read(Message(raw)).tokens())


def untagged(tagged):
    """A message less our header, which must be there once."""
    lines = tagged.splitlines(keepends=True)
    [ours] = [at for at, line in enumerate(lines) if line.startswith(b"X-Spamnb: ")]
    return b"".join(lines[:ours] + lines[ours + 1 :])


def hard_mailbox(count, seed=0):
    """Labelled messages whose words say little. For half of them, the sending program tells the rest."""
    chance = random.Random(seed)

    def one(label):
        sender = f"{label}{int(chance.random() ** 2 * 60)}" if chance.random() < 0.5 else f"x{chance.randrange(9999)}"
        topic = chance.randrange(20)  # a topic's words come together, which naive Bayes takes for many facts
        words = [f"topic{topic}w{chance.randrange(12)}" for _ in range(chance.randint(0, 20))]
        words += [
            f"{chance.choice(['ham', 'spam'])}{int(chance.random() ** 2 * 200)}" for _ in range(chance.randint(0, 2))
        ]
        words += [f"{label}{int(chance.random() ** 2 * 200)}" for _ in range(chance.randint(1, 4))]
        words += [f"any{int(chance.random() ** 3 * 5000)}" for _ in range(chance.randint(5, 40))]
        chance.shuffle(words)
        return message(" ".join(words), words[0], f"X-Mailer: {sender}\n"), label

    return [one(chance.choice(["ham", "spam"])) for _ in range(count)]
