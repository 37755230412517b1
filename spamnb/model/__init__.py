"""The classifier.

Tokens enter, with counts behind the ``counts.TokenCounts`` protocol. Scores, explanations and changes to those counts
leave. Start at ``classifier.Classifier``; ``formulas`` holds the arithmetic of docs/model.md, and ``calibration`` turns
scores into verdicts. It knows nothing of mail or SQL.
"""
