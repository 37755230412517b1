"""How a store that an earlier release trained fares under this one, as more or less of each class is renewed.

Usage: python benchmarks/upgrading.py CORPORA_DIR EARLIER_SPAMNB

EARLIER_SPAMNB is that release's command, from an environment of its own.
"""

import shutil
import subprocess
import sys
import tempfile
from collections import Counter
from pathlib import Path

import corpora
from spamnb import SpamFilter

NAMES = ("spamassassin", "inbox-2025")
# The shares of ham and of spam that are renewed before a replay. None is the store as the earlier release left it.
RENEWED = [None, (0, 0), (0.1, 0), (0, 0.1), (1, 0), (0, 1), (1, 0.55), (0.55, 1), (1, 1)]


def latest(training, label, share):
    paths = [path for each, path in training if each == label]
    return [(path.read_bytes(), label) for path in paths[len(paths) - round(share * len(paths)) :]]


def cells(corpus, earlier, scratch):
    """The ham junked and the spam caught under the protocol ``split``, for each row of RENEWED."""
    lines, store, index = corpora.index(corpus), scratch / f"{corpus.name}.db", scratch / "index"
    training, test = lines[0::2], lines[1::2]
    index.write_text("".join(f"{label} {path}\n" for label, path in training))
    subprocess.run([earlier, "--db", store, "train", index], check=True, capture_output=True)
    sizes = Counter(label for label, _ in test)
    for shares in RENEWED:
        with tempfile.TemporaryDirectory() as folder, SpamFilter.open(shutil.copy(store, folder)) as spam_filter:
            if shares:
                spam_filter.learn_many(latest(training, "ham", shares[0]) + latest(training, "spam", shares[1]))
                spam_filter.refit()
            results = spam_filter.classify_many([path.read_bytes() for _, path in test])
        junked = Counter(label for (label, _), each in zip(test, results, strict=True) if each.verdict == "spam")
        yield f"{junked['ham']} of {sizes['ham']:,}, {junked['spam'] / sizes['spam']:.1%}"


def main(corpora_dir, earlier):
    with tempfile.TemporaryDirectory() as scratch:
        folder = corpora.unpacked(corpora_dir, scratch, NAMES)
        columns = [list(cells(folder / name, earlier, Path(scratch))) for name in NAMES]
    shares = ["{:.0%}, {:.0%}".format(*each) if each else "as it was left" for each in RENEWED]
    header = ("ham, spam renewed", *(f"{name}: junked, caught" for name in NAMES))
    corpora.print_table(header, *zip(shares, *columns, strict=True))


if __name__ == "__main__":
    main(*sys.argv[1:]) if len(sys.argv) == 3 else sys.exit(__doc__)
