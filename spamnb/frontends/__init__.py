"""The ways in for mail systems: the hook, spamd, bogofilter's command line, IMAP, and the recipes that set them up.

Each translates its protocol into calls on ``StoreHandle``, and the results back. None holds policy.
"""
