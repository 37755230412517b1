"""The schema, and all SQL, for SQLite and PostgreSQL.

A ``location.Location`` enters. ``reader`` gives the counts that the model asks for, without SQLAlchemy. ``ledger``
gives them within a transaction that can write, with the learned messages. It knows nothing of mail or policy.
"""
