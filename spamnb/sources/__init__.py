"""Mailboxes, archives and tables of mail.

Paths enter ``reading``. Each message's bytes leave, with where it came from and the label that its place gives it, or
else the reason why something was skipped.
"""
