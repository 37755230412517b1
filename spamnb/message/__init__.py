"""One message's bytes.

Any bytes enter. ``canonical.Message`` gives their header fields, MIME parts and digest, and ``splice`` gives the same
bytes with fields added. It knows nothing of tokens, mailboxes or SQL.
"""
