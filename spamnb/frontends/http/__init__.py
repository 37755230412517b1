"""The HTTP API: our own routes, and those of rspamd. Importing any module here needs the http extra."""
