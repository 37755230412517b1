"""Speaking IMAP: logging in, the commands that filtering needs, and staying connected."""
