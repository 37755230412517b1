import compileall
import os
import shutil
import tempfile
from pathlib import Path

import pytest
from hypothesis import HealthCheck, settings

from spamnb import SpamFilter
from tests.support import mail, ports, postgresql, programs, stores, users

settings.register_profile(
    "seeded", derandomize=True, database=None, deadline=None, max_examples=60, suppress_health_check=list(HealthCheck)
)
settings.load_profile("seeded")


def pytest_configure():
    """Where Python is told to keep no bytecode, each of the hundreds of commands would compile the source again."""
    compileall.compile_dir(programs.ROOT / "spamnb", quiet=1)


@pytest.hookimpl(optionalhook=True)
def pytest_xdist_auto_num_workers():
    """Many tests spend their time waiting for a server."""
    return min(2 * os.cpu_count(), 16)


@pytest.hookimpl(wrapper=True)
def pytest_runtest_makereport():
    report = yield
    if report.skipped and os.environ.get("SPAMNB_TEST_NO_SKIPS"):
        report.outcome, report.longrepr = "failed", f"no test may skip here: {report.longrepr}"
    return report


@pytest.fixture(autouse=True)
def away_from_the_users_store(monkeypatch, tmp_path):
    monkeypatch.setenv("SPAMNB_DB", str(tmp_path / "spamnb.db"))
    monkeypatch.delenv("SPAMNB_IMAP_PASSWORD", raising=False)
    monkeypatch.setenv("XDG_CONFIG_HOME", str(tmp_path / "config"))
    monkeypatch.setenv("PYTHON_KEYRING_BACKEND", "keyring.backends.fail.Keyring")
    monkeypatch.chdir(tmp_path)


@pytest.fixture(autouse=True, scope="session")
def away_from_real_providers(request):
    """Their endpoints are all HTTPS, and this proxy is a closed port."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("https_proxy", f"http://127.0.0.1:{ports.reserve(request.session)}")
        patch.setenv("no_proxy", "127.0.0.1,localhost")
        yield


@pytest.fixture
def db(tmp_path):
    """The store that commands use by default. It does not exist yet."""
    return tmp_path / "spamnb.db"


@pytest.fixture(scope="session")
def sample_store(tmp_path_factory):
    path = tmp_path_factory.mktemp("sample") / "spamnb.db"
    with SpamFilter.open(path) as spam_filter:
        spam_filter.learn_many(mail.SAMPLE)
    return path


@pytest.fixture
def trained(db, sample_store):
    """The default store, trained on the sample."""
    shutil.copy(sample_store, db)
    return db


@pytest.fixture(scope="session")
def postgresql_server():
    with postgresql.running() as server:
        yield server


@pytest.fixture
def postgresql_url(postgresql_server):
    return postgresql_server.new_database()


@pytest.fixture(params=["sqlite", "postgresql"])
def any_db(request, db, monkeypatch):
    """An empty default store, on each database in turn."""
    address = str(db) if request.param == "sqlite" else request.getfixturevalue("postgresql_url")
    monkeypatch.setenv("SPAMNB_DB", address)
    return address


@pytest.fixture
def store(any_db):
    """Like ``any_db``, trained on the sample."""
    stores.learn(any_db, mail.SAMPLE)
    return any_db


@pytest.fixture
def open_folder():
    """A folder that other users can enter, with a path short enough for a socket."""
    with tempfile.TemporaryDirectory(prefix="spamnb-") as folder:
        os.chmod(folder, 0o755)
        yield Path(folder)


@pytest.fixture(scope="session")
def open_scripts():
    """The folder of an install's scripts that any user can run."""
    with users.open_install(programs.SCRIPTS) as scripts:
        yield scripts
