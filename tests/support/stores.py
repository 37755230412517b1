"""Looking inside a store."""

from contextlib import closing, contextmanager
from unittest import mock

from spamnb import SpamFilter
from spamnb.store import drivers
from spamnb.store.location import Location
from tests.support import mail


def sql(address, statement):
    with closing(drivers.connect(Location(address), read_only=False)) as connection:
        cursor = connection.execute(statement)
        return cursor.fetchall() if cursor.description else None


def set_read_only(url, setting):
    """For the sessions that begin from now on."""
    [(name,)] = sql(url, "SELECT current_database()")
    sql(url, f"BEGIN READ WRITE; ALTER DATABASE {name} SET default_transaction_read_only = {setting}; COMMIT")


@contextmanager
def losing_locks_before(url, owner, step):
    """Has the server end the sessions that hold a lock, whenever that function is about to run."""
    original = getattr(owner, step)

    def unlocked(*arguments):
        sql(url, "SELECT pg_terminate_backend(pid, 30000) FROM pg_locks WHERE locktype = 'advisory'")
        return original(*arguments)

    with mock.patch.object(owner, step, unlocked):
        yield


def counts(address):
    totals = sql(address, "SELECT value FROM settings WHERE name = 'totals'")
    return totals, sql(address, "SELECT token, ham, spam FROM tokens ORDER BY token")


def scores(address):
    probes = [raw for raw, _ in (*mail.UNSEEN, *mail.generated(10, seed=99))]
    with SpamFilter.open(address, read_only=True) as spam_filter:
        return [(result.score, result.probability, result.verdict) for result in spam_filter.classify_many(probes)]


def learn(address, labelled):
    with SpamFilter.open(address) as spam_filter:
        return spam_filter.learn_many(labelled)
