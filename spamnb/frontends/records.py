"""Results as the JSON that the commands print and the HTTP API sends."""

from spamnb.filtering.scoring import Classification, Explanation, explaining

_PULL_FIELDS = ("token", "ham", "spam", "evidence", "correction", "pull")  # JSON has its own name for the adjustment


def result_as_json(source: str, result: Classification) -> dict[str, object]:
    fields = {"source": source, "verdict": result.verdict, "probability": result.probability, "score": result.score}
    return fields | ({"rule": result.rule} if result.rule else {})


def explanation_as_json(source: str, explanation: Explanation) -> dict[str, object]:
    return result_as_json(source, explanation.result) | {
        "tokens": [dict(zip(_PULL_FIELDS, (*each, each.pull), strict=True)) for each in explanation.pulls],
        "unseen": explanation.unseen,
        "origins": [each._asdict() for each in explaining.by_origin(explanation)],
        "stand_in": explanation.stand_in,
    }
