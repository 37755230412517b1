"""Filtering a mailbox on someone else's server: what to learn from it, what to move, and how to move it back.

The server is behind the ``mailbox.Mailbox`` protocol, which ``frontends.imap`` speaks.
"""
