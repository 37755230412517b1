"""A delivery user's store and commands, for running the very text that ``spamnb setup`` prints."""

import shutil

import pytest

from tests.support import users
from tests.support.programs import AWKWARD, SPAMNB, run


@pytest.fixture
def store(open_folder, sample_store):
    """A trained store of the delivery user's, under a name that needs quoting."""
    folder = open_folder / AWKWARD
    folder.mkdir()
    shutil.copy(sample_store, folder / "spamnb.db")
    users.hand_over(open_folder, folder, folder / "spamnb.db")
    return folder / "spamnb.db"


@pytest.fixture
def as_user(open_scripts, store):
    return lambda *arguments: run(open_scripts / SPAMNB.name, "--db", store, *arguments, **users.UNPRIVILEGED).stdout
