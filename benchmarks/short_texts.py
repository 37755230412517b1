"""Comments and text messages under ``split``, beside a linear SVM on words, pairs and runs of characters.

Usage: python benchmarks/short_texts.py TABLES_DIR
"""

import sys
from pathlib import Path
from statistics import geometric_mean

import corpora
from spamnb.evaluation import protocols, trials
from spamnb.evaluation.metrics import summarise
from spamnb.sources import reading
from spamnb.sources.items import Item
from spamnb.sources.rows import Columns

RECORDED_SVM = {"youtube": 0.5739, "sms-thai": 1.0101, "comments-id": 0.4694}


def main(folder):
    rows = []
    for name, peer in RECORDED_SVM.items():
        found = reading.read_labelled([(str(Path(folder, f"{name}.tsv")), None)], Columns())
        samples = protocols.samples(each for each in found if isinstance(each, Item))
        errors = summarise(trials.run("split", samples).outcomes).one_minus_roca_percent
        rows.append((name, f"{errors:.4f}", peer, f"{errors / peer:.2f}"))
    corpora.print_table(("(1-ROCA)%", "spamnb", "linear SVM", "ratio"), *rows)
    print(f"The geometric mean of the ratios is {geometric_mean(float(row[3]) for row in rows):.2f}.")


if __name__ == "__main__":
    main(*sys.argv[1:])
