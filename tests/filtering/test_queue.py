import os

from tests.support import mail
from tests.support.programs import learned, records, spamnb


def test_a_file_that_cannot_be_read_is_set_aside(trained, tmp_path):
    queue = mail.write(tmp_path / "queue-spamnb.db" / "4-a.spam", mail.SPAM).parent
    (queue / "1-a.ham").mkdir()
    (queue / "2-a.ham").symlink_to("gone")
    os.mkfifo(queue / "3-a.spam")
    assert spamnb("drain", queue).stderr.count("set aside") == 3
    [status] = records("status")
    assert (learned(), status["queued"]) == ((20, 21), 0)
    assert any("3 queued file(s) could not be read" in warning for warning in status["warnings"])
