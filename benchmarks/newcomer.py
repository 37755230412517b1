"""A new user on a server: one Enron mailbox as a personal layer over a store of three others.

Usage: python benchmarks/newcomer.py CORPORA_DIR
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import geometric_mean

import corpora
from spamnb.evaluation import protocols, trials
from spamnb.evaluation.metrics import summarise

PEOPLE = ("enron1", "enron3", "enron4", "enron5")
SIZES = (20, 200, 10_000)


def measure(folder, name):
    """For each amount of the user's own mail: its size, and the outcomes of the layer, and of either part alone."""
    mail = {each: corpora.samples(folder / each) for each in PEOPLE}
    test, cells = mail[name][1::2], []
    with trials.scratch_store() as shared:
        shared.train([sample for other in PEOPLE if other != name for sample in mail[other][::2]])
        shared_alone = list(shared.test(test))
        for size in SIZES:
            own = protocols.evenly_spaced(mail[name][::2], size)
            layer = trials.Scratch(shared.handle.for_user(f"user{size}"))
            layer.train(own)
            own_alone = trials.run_round(protocols.Round(own, test)).outcomes
            cells.append((name, len(own), list(layer.test(test)), shared_alone, own_alone))
    return cells


def main():
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        folder = corpora.unpacked(sys.argv[1], scratch, PEOPLE)
        cells = [cell for measured in pool.map(partial(measure, folder), PEOPLE) for cell in measured]
    rows, ratios = [], []
    for name, size, *outcomes in cells:
        errors = [summarise(each).one_minus_roca_percent for each in outcomes]
        ratios.append(corpora.ratio(errors[0], min(errors[1:])))
        verdicts = summarise(outcomes[0])
        shares = (f"{share.rate:.2%}" for share in verdicts[:2])
        rows.append((name, f"{size:,}", *(f"{error:.4f}" for error in errors), f"{ratios[-1]:.2f}", *shares))
    corpora.print_table(
        ("user", "own mail", "both", "shared alone", "own alone", "ratio", "ham junked", "spam caught"), *rows
    )
    junked, caught, *_ = summarise([outcome for cell in cells for outcome in cell[2]])
    print(
        f"Geometric mean {geometric_mean(ratios):.3f}; junked {corpora.share(junked)}; caught {corpora.share(caught)}."
    )


if __name__ == "__main__":
    main()
