"""A PostgreSQL server that does not answer, ends sessions, or cannot be written."""

import socket
import time
from contextlib import closing

import pytest

from spamnb import SpamFilter
from spamnb.errors import StoreError
from spamnb.filtering.handle import StoreHandle
from spamnb.store import drivers, locks, reader
from spamnb.store.location import Location
from tests.support import mail, stores


@pytest.mark.parametrize(("rest", "complaint"), [(1000, "a moment ago"), (0, "timeout")])
def test_after_a_time_out_messages_do_not_wait_for_a_while(monkeypatch, rest, complaint):
    monkeypatch.setattr(reader, "_REST_SECONDS", rest)
    with socket.create_server(("127.0.0.1", 0)) as silent:
        url = f"postgresql://127.0.0.1:{silent.getsockname()[1]}/spamnb?connect_timeout=2"
        with SpamFilter(StoreHandle(url)) as spam_filter:
            for expected in ("timeout", complaint):
                with pytest.raises(StoreError, match=expected):
                    spam_filter.classify(mail.HAM)


def test_a_connection_gives_up_on_a_vanished_host_when_the_url_says(postgresql_url):
    with closing(drivers.connect(Location(f"{postgresql_url}&tcp_user_timeout=5000"), read_only=True)) as connection:
        parameters = connection.info.get_parameters()
    assert (parameters["tcp_user_timeout"], parameters["keepalives_idle"]) == ("5000", "30")


def test_learning_resumes_when_the_server_can_be_written_again(postgresql_url):
    stores.learn(postgresql_url, mail.SAMPLE)
    stores.set_read_only(postgresql_url, "on")
    with SpamFilter(StoreHandle(postgresql_url)) as spam_filter:
        with pytest.raises(StoreError, match="read-only transaction"):
            spam_filter.learn(mail.SPAM, "spam")
        stores.set_read_only(postgresql_url, "off")
        spam_filter.learn(mail.SPAM, "spam")
        assert spam_filter.learn(mail.SPAM, "spam") == "known"


def test_a_lock_outlasts_the_servers_limit_on_idle_sessions(postgresql_url):
    with locks.holding(Location(f"{postgresql_url}&options=-cidle_session_timeout%3D3000"), "work", 1):
        time.sleep(3.5)
        with pytest.raises(locks.BusyError), locks.holding(Location(postgresql_url), "work", 0.1):
            pass
