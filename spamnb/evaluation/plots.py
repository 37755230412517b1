"""An evaluation's pictures, as SVG. No text from mail is ever drawn."""

import io
from collections.abc import Sequence

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import FuncFormatter, NullLocator
from numpy.typing import ArrayLike

from spamnb.evaluation import metrics
from spamnb.evaluation.metrics import Outcome, Share, Summary
from spamnb.labels import HAM, SPAM

_COLOURS = {HAM: "#0072b2", SPAM: "#d55e00"}  # told apart in every kind of colour blindness
_PERCENT = FuncFormatter(lambda share, _: f"{100 * share:g}%")
_LOGIT_TICKS = (0.00001, 0.0001, 0.001, 0.01, 0.1, 0.5)


def roc(outcomes: Sequence[Outcome], summary: Summary) -> bytes:
    figure, axes = _axes("ham junked", "spam missed")
    ham, spam = (np.sort(metrics.scores(outcomes, label)) for label in (HAM, SPAM))
    cutoffs = np.append(np.union1d(ham, spam), np.inf)
    junked, missed = len(ham) - np.searchsorted(ham, cutoffs), np.searchsorted(spam, cutoffs)

    # A logit axis has no zero, so none at all is drawn as half a message.
    def shares(counts: ArrayLike, total: int) -> ArrayLike:
        return np.asarray(np.clip(counts, 0.5, total - 0.5) / total)

    axes.plot(shares(junked, len(ham)), shares(missed, len(spam)), color=_COLOURS[HAM], label="at every cutoff")
    in_use = shares(summary.ham_junked.some, len(ham)), shares(len(spam) - summary.spam_caught.some, len(spam))
    axes.plot(*in_use, "o", color=_COLOURS[SPAM], label="at the fitted cutoff")
    axes.set(xscale="logit", yscale="logit")
    for axis in (axes.xaxis, axes.yaxis):
        axis.set_ticks([*_LOGIT_TICKS, 0.9])
        axis.set_major_formatter(_PERCENT)
        axis.set_minor_locator(NullLocator())
    axes.set(xlim=(min(0.4 / len(ham), 0.008), 0.92), ylim=(0.92, min(0.4 / len(spam), 0.008)))
    axes.legend(loc="lower right")
    return _svg(figure)


def scores(outcomes: Sequence[Outcome], cutoffs: tuple[float, float]) -> bytes:
    figure, axes = _axes("score", "messages")
    edges = np.histogram_bin_edges([outcome.result.score for outcome in outcomes], 50).tolist()
    for (label, colour), cutoff, style in zip(_COLOURS.items(), cutoffs, (":", "--"), strict=True):
        axes.hist(metrics.scores(outcomes, label), edges, color=colour, alpha=0.6, label=label, log=True)
        axes.axvline(cutoff, color="black", linestyle=style, label=f"{label} cutoff")
    axes.yaxis.set_major_formatter("{x:,g}")
    axes.tick_params(which="minor", labelleft=False)
    _legend_above(axes)
    return _svg(figure)


def learning_curve(curve: Sequence[tuple[int, Summary]]) -> bytes:
    figure, axes = _axes("messages learned", "share")
    sizes = [size for size, _ in curve]
    lines: dict[str, list[float]] = {
        "spam missed": [1 - summary.spam_caught.rate for _, summary in curve],
        "ham junked": [summary.ham_junked.rate for _, summary in curve],
        "1-ROCA": [summary.one_minus_roca_percent / 100 for _, summary in curve],
    }
    for (name, shares), colour in zip(lines.items(), (_COLOURS[SPAM], _COLOURS[HAM], "grey"), strict=True):
        axes.plot(sizes, shares, "o-", color=colour, label=name, clip_on=False)
    axes.set_xscale("log")
    axes.set_yscale("symlog", linthresh=0.0001, linscale=0.5)
    axes.set_ylim(0, 1)
    axes.set_xticks(sizes[::-1][:: len(sizes) // 10 + 1])
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_locator(NullLocator())
    axes.yaxis.set_major_formatter(_PERCENT)
    _legend_above(axes)
    return _svg(figure)


def calibration(outcomes: Sequence[Outcome]) -> bytes:
    figure, axes = _axes("probability given", "share that was spam")
    axes.plot([0, 1], [0, 1], ":", color="grey")
    for messages, probability, share in metrics.bins(outcomes):
        axes.vlines(probability, *Share(round(share * messages), messages).interval, color=_COLOURS[HAM], alpha=0.4)
        axes.plot(probability, share, "o", color=_COLOURS[HAM])
    return _svg(figure)


def _axes(x_label: str, y_label: str) -> tuple[Figure, Axes]:
    figure = Figure(figsize=(5.2, 3.9), layout="constrained")
    axes = figure.add_subplot(xlabel=x_label, ylabel=y_label, axisbelow=True)
    axes.grid(alpha=0.3)
    return figure, axes


def _legend_above(axes: Axes) -> None:
    axes.legend(loc="lower center", bbox_to_anchor=(0.5, 1), ncols=4, frameon=False, columnspacing=1)


def _svg(figure: Figure) -> bytes:
    picture = io.BytesIO()
    with matplotlib.rc_context({"svg.hashsalt": "spamnb"}):  # the same results give the same bytes
        figure.savefig(picture, format="svg", metadata={"Date": None, "Creator": None})
    return picture.getvalue()
