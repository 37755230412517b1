"""Under the split protocol with wrong labels planted: the verdicts, and how well `spamnb misfiled` finds them.

Usage: python benchmarks/misfiling.py CORPORA_DIR
"""

import sys
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial

import corpora
from spamnb.evaluation import protocols, trials
from spamnb.evaluation.metrics import summarise
from spamnb.filtering import learning

# Which class is mislabelled, and every how many of its training messages.
PLANTINGS = {"clean": None, "every 10th spam as ham": ("spam", 10), "every 50th ham as spam": ("ham", 50)}


def planted(training, planting):
    seen, wrong, mail = Counter(), set(), []
    for sample in training:
        label = sample.message.label
        seen[label] += 1
        if planting and label == planting[0] and seen[label] % planting[1] == 0:
            wrong.add(f"stored:{sample.message.digest}")
            sample = sample._replace(message=sample.message._replace(label="ham" if label == "spam" else "spam"))
        mail.append(sample)
    return mail, wrong


def measure(folder, name):
    [(training, test)] = protocols.rounds("split", corpora.samples(folder / name))
    results = {}
    for title, planting in PLANTINGS.items():
        mail, wrong = planted(training, planting)
        with trials.scratch_store() as scratch:
            scratch.train(mail)
            listed = {each.id for each in learning.misfiled(scratch.handle)}
            results[title] = list(scratch.test(test)), (len(wrong), len(listed), len(listed & wrong))
    return results


def main():
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        measured = list(pool.map(partial(measure, corpora.unpacked(sys.argv[1], scratch)), corpora.NAMES))
    rows = []
    for title in PLANTINGS:
        summary = summarise([outcome for each in measured for outcome in each[title][0]])
        counts = map(sum, zip(*(each[title][1] for each in measured), strict=True))
        rows.append((title, *map(corpora.share, summary[:2]), *counts))
    corpora.print_table(("labels", "ham junked", "spam caught", "planted", "listed", "of which planted"), *rows)


if __name__ == "__main__":
    main()
