"""The units for systemd."""

import pytest

from tests.support import mail
from tests.support.programs import AWKWARD, required, run, spamnb


@pytest.mark.parametrize("options", ["--serve", "--milter", "--imap", "--serve --port 783"])
def test_systemd_accepts_the_units(tmp_path, options, monkeypatch):
    monkeypatch.setenv("SPAMNB_LOG", AWKWARD)
    unit = spamnb("--db", f"{AWKWARD} 5%/db", "setup", "systemd", *options.split()).stdout
    path = mail.write(tmp_path / "spamnb.service", unit)
    assert b"spamnb.service" not in run(required("systemd-analyze"), "verify", path).stderr


def test_a_unit_for_postgresql_starts_without_a_folder_of_its_own(postgresql_url):
    assert "ReadWritePaths=-/var/lib/spamnb\n" in spamnb("--db", postgresql_url, "setup", "systemd", "--serve").stdout
