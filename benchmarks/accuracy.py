"""The 20 cells beside bogofilter and scikit-learn, then lopsided training.

Usage: python benchmarks/accuracy.py CORPORA_DIR [--picture FILE.svg]
"""

import argparse
import tempfile
from collections import Counter
from concurrent.futures import ProcessPoolExecutor
from functools import partial
from statistics import geometric_mean

import peers

import corpora
from spamnb.evaluation import protocols, trials
from spamnb.evaluation.metrics import summarise

PROTOCOLS = ("online", "split", "future", "cold")
FILTERS = ("spamnb", "bogofilter", "scikit-learn")


def measure(folder, name):
    """One corpus's outcomes, by filter and protocol."""
    mail, found = corpora.samples(folder / name), {}
    for protocol in PROTOCOLS:
        found["spamnb", protocol] = trials.run(protocol, mail).outcomes
        if protocol == "online":
            found["bogofilter", protocol] = peers.bogofilter_online([sample.message for sample in mail])
            continue
        training, test = ([sample.message for sample in part] for part in protocols.rounds(protocol, mail)[0])
        found["bogofilter", protocol] = peers.bogofilter(training, test)
        found["scikit-learn", protocol] = peers.scikit_learn(training, test)
    [(training, test)] = protocols.rounds("split", mail)
    for scarce in ("ham", "spam"):
        few = protocols.evenly_spaced([sample for sample in training if sample.message.label == scarce], 20)
        others = [sample for sample in training if sample.message.label != scarce]
        found["spamnb", f"20 {scarce}"] = trials.run_round(protocols.Round(few + others, test)).outcomes
    return found


def ranking(results):
    """For each cell: corpus, protocol, the error of each filter that ran, and the best peer's."""
    for name, found in results.items():
        for protocol, on_record in zip(PROTOCOLS, peers.BEST_ON_RECORD[name], strict=True):
            errors = {
                f: summarise(found[f, protocol]).one_minus_roca_percent for f in FILTERS if (f, protocol) in found
            }
            yield name, protocol, errors, min(on_record, *(errors[peer] for peer in errors if peer != "spamnb"))


def print_ranking(cells):
    ratios = [corpora.ratio(errors["spamnb"], best) for _, _, errors, best in cells]
    rows = [
        (name, protocol, *(f"{errors[f]:.4f}" if f in errors else "" for f in FILTERS), f"{best:.4f}", f"{ratio:.2f}")
        for (name, protocol, errors, best), ratio in zip(cells, ratios, strict=True)
    ]
    corpora.print_table(("corpus", "protocol", *FILTERS, "best peer", "ratio"), *rows)
    print(f"Geometric mean of the ratios: {geometric_mean(ratios):.3f}. Cells lost: {sum(r > 1 for r in ratios)}.\n")


def print_verdicts(results):
    def pooled(title, name, cells):
        summary = summarise([o for found in results.values() for cell in cells for o in found.get((name, cell), ())])
        return title, *map(corpora.share, summary[:3])

    corpora.print_table(
        ("pooled", "ham junked", "spam caught", "unsure"),
        *(pooled(name, name, PROTOCOLS) for name in FILTERS),
        *(pooled(f"spamnb with {cell}", "spamnb", [cell]) for cell in ("20 ham", "20 spam")),
    )
    ours = [each for found in results.values() for cell in PROTOCOLS for each in found["spamnb", cell]]
    for threshold in (0.999, 0.9999, 0.99999):
        above = Counter(each.label for each in ours if each.result.probability > threshold)
        totals = Counter(each.label for each in ours)
        print(f"Above {threshold}:", *(f"{above[label]:,} of {totals[label]:,} {label}." for label in ("ham", "spam")))
    print()
    errors = (f"{summarise(found['spamnb', 'split']).calibration_error:.4f}" for found in results.values())
    corpora.print_table(("", *results), ("calibration error under split", *errors))


def draw(cells, file):
    import matplotlib
    from matplotlib.figure import Figure

    matplotlib.rcParams.update({"svg.hashsalt": "spamnb", "svg.fonttype": "none"})
    figure = Figure(figsize=(8, 4.6), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="(1-ROCA)%: ham and spam pairs ranked wrongly; lower is better")
    names = [f"{name}, {protocol}" for name, protocol, _, _ in cells]
    ours, best = [errors["spamnb"] for _, _, errors, _ in cells], [best for *_, best in cells]
    axes.hlines(names, ours, best, color="lightgrey", zorder=0)
    axes.plot(ours, names, "o", color="#0072b2", label="spamnb")
    axes.plot(best, names, "s", color="#d55e00", label="best other filter")
    axes.xaxis.set_major_formatter("{x:g}")
    axes.invert_yaxis()
    axes.legend(loc="upper left")
    figure.savefig(file, metadata={"Date": None, "Creator": None})


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpora_dir")
    parser.add_argument("--picture")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, ProcessPoolExecutor() as pool:
        folder = corpora.unpacked(arguments.corpora_dir, scratch)
        results = dict(zip(corpora.NAMES, pool.map(partial(measure, folder), corpora.NAMES), strict=True))
    cells = list(ranking(results))
    print_ranking(cells)
    print_verdicts(results)
    if arguments.picture:
        draw(cells, arguments.picture)


if __name__ == "__main__":
    main()
