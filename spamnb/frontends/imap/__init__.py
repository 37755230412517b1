"""Filtering a mailbox on someone else's server."""
