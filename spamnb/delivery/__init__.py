"""Doors onto the filter for mail systems: the hook, spamd, bogofilter's command line and IMAP."""
