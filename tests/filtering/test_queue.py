import os

from tests.support import mail, stores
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


def test_a_name_that_is_too_long_holds_up_no_other_file(trained, tmp_path):
    spamnb("users", "names", "--delimiter", "-")
    for number, name in enumerate([b"bo+" + b"x" * 400, b"ann"]):
        queue = mail.write(tmp_path / "queue" / f"{number}-a.user.spam", name + b"\n" + mail.SPAM).parent
    assert spamnb("drain", queue).stderr.count("set aside") == 1
    assert learned("--for", "ann") == (0, 1)


def test_a_test_message_leaves_the_queue_and_teaches_nothing(trained, tmp_path):
    (queue := tmp_path / "queue").mkdir()
    (queue / "1-a.ham").write_bytes(mail.GTUBE)
    assert "holds the GTUBE test string" in spamnb("drain", queue).stderr
    assert (list(queue.iterdir()), learned()) == ([], (20, 20))


def test_one_accounts_moves_cannot_switch_off_a_shared_store(db, tmp_path):
    stores.learn(db, mail.generated(400))
    spam = [raw for raw, label in mail.generated(80, seed=1) if label == "spam"]
    for number, raw in enumerate(spam[:8]):
        queue = mail.write(tmp_path / "queue" / f"{number}-a.by.ham", b"ann\n" + raw).parent
    spamnb("drain", queue)
    assert len(records("misfiled")) >= 6 and not stores.sql(db, "SELECT 1 FROM messages WHERE is_correction")
