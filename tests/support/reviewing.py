"""Filling the verdict log."""

from spamnb.filtering import verdict_log
from spamnb.filtering.handle import StoreHandle


def log(*messages, user=None):
    with StoreHandle(user=user) as spam_filter:
        for raw in messages:
            verdict_log.record(spam_filter, spam_filter.judge(raw))
