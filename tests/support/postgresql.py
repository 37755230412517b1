"""A PostgreSQL server of the tests' own, on a Unix socket."""

import glob
import tempfile
from contextlib import contextmanager
from itertools import count

import psycopg

from tests.support import users
from tests.support.programs import required, run


class Server:
    def __init__(self, folder):
        self.folder, self._numbers = folder, count()
        self._pg_ctl = required("pg_ctl", *sorted(glob.glob("/usr/lib/postgresql/*/bin"), reverse=True))

    def control(self, action, *options):
        run(self._pg_ctl, action, "-D", f"{self.folder}/data", *options, **users.UNPRIVILEGED)

    def start(self):
        settings = f"-k {self.folder} -c listen_addresses= -c fsync=off"
        self.control("start", "-l", f"{self.folder}/log", "-o", settings)

    def stop(self):
        self.control("stop", "-m", "fast")

    def url(self, name):
        return f"postgresql://tester@/{name}?host={self.folder}"

    def new_database(self, options=""):
        name = f"store{next(self._numbers)}"
        with psycopg.connect(self.url("postgres"), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name} {options}")
        return self.url(name)


@contextmanager
def running():
    with tempfile.TemporaryDirectory(prefix="spamnb-") as folder:
        users.hand_over(folder)
        server = Server(folder)
        server.control("initdb", "-o", "--username=tester --auth=trust --encoding=UTF8 --no-locale --no-sync")
        server.start()
        try:
            yield server
        finally:
            server.stop()
