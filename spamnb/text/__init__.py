"""A parsed message to tokens, and tokens to sparse vectors."""
