"""An evaluation as one HTML page, which runs no script and loads nothing."""

from base64 import b64encode
from collections.abc import Iterable, Sequence
from html import escape
from string import Template

from spamnb.errors import printable
from spamnb.evaluation import metrics, plots
from spamnb.evaluation.metrics import Outcome, Summary
from spamnb.evaluation.trials import Trial

_PAGE = Template("""\
<!doctype html>
<html lang="en">
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<title>spamnb evaluation</title>
<link rel="icon" href="data:,">
<style>
body { font: 16px/1.45 system-ui, sans-serif; color: #222; max-width: 66em; margin: auto; padding: 1em }
table { border-collapse: collapse }
th, td { text-align: left; vertical-align: top; padding: .25em 1.2em .25em 0; border-bottom: 1px solid #ddd }
td:nth-child(n+4) { overflow-wrap: anywhere }
.plots { display: grid; grid-template-columns: repeat(auto-fit, minmax(min(26em, 100%), 1fr)); gap: 0 2em }
img { width: 100% }
</style>
<h1>spamnb evaluation</h1>
<p>$headline</p>
<table>$summary</table>
<div class="plots">$plots</div>
<h2>Worst mistakes</h2>
$mistakes
</html>
""")


def page(headline: str, trial: Trial, curve: Sequence[tuple[int, Summary]], mistakes: Sequence[Outcome]) -> str:
    outcomes, summary = trial.outcomes, metrics.summarise(trial.outcomes)
    pictures = [
        ("ROC curve", "Nearer the top left is better. Both axes are logit.", plots.roc(outcomes, summary)),
        ("Scores", "Mail between the cutoffs is unsure.", plots.scores(outcomes, trial.cutoffs)),
        ("Learning curve", "Trained on more and more of one half, tested on the other.", plots.learning_curve(curve)),
        (
            "Calibration",
            "Honest probabilities lie on the diagonal. Bars are 95% intervals.",
            plots.calibration(outcomes),
        ),
    ]
    return _PAGE.substitute(
        headline=escape(headline),
        summary="".join(_row("td", row) for row in summary.described()),
        plots="".join(_picture(*picture) for picture in pictures),
        mistakes=_mistakes(mistakes),
    )


def _picture(title: str, caption: str, svg: bytes) -> str:
    image = f'<img alt="{title}" src="data:image/svg+xml;base64,{b64encode(svg).decode()}">'
    return f"<section><h2>{title}</h2><p>{caption}</p>{image}</section>\n"


def _mistakes(mistakes: Sequence[Outcome]) -> str:
    if not mistakes:
        return "<p>None.</p>"
    rows = [_row("th", ("Label", "Verdict", "Probability", "Subject", "Source"))]
    for label, result, source, subject in mistakes:
        rows.append(_row("td", (label, result.verdict, f"{result.probability:.4f}", subject, source)))
    return f"<p>These are often mail in the wrong folder.</p><table>{''.join(rows)}</table>"


def _row(tag: str, cells: Iterable[str]) -> str:
    return "<tr>" + "".join(f"<{tag}>{escape(printable(cell))}</{tag}>" for cell in cells) + "</tr>\n"
