"""The textbook estimators and the vectorizers.

Tokens or attribute values enter; sparse rows, likelihoods and posteriors leave. It knows nothing of mail or SQL.
"""
