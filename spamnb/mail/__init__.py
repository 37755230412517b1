"""Bytes to a parsed message, mailboxes to messages, and header splicing. Knows nothing of tokens or SQL."""
