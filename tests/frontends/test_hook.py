import os
import re
import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing

import pytest

from tests.support import mail, users
from tests.support.programs import BOGOFILTER, HOOK, ROOT, SPAMNB, background, eventually, run, spamnb


def hook(*arguments, input=mail.SPAM, env=None, **options):
    return run(HOOK, *arguments, input=input, env=env or {}, **options)


def passes_whole(done, reason):
    assert done.stdout == mail.SPAM
    assert reason in done.stderr.decode()
    assert b"Traceback" not in done.stderr


@pytest.mark.parametrize("raw", [mail.SPAM, mail.SPAM.replace(b"\n", b"\r\n"), mail.ENVELOPE + mail.SPAM + b"\0\xff"])
def test_tags_in_an_empty_environment(trained, raw):
    done = hook("--db", trained, input=raw)
    assert b"X-Spamnb: spam; probability=" in done.stdout
    assert (mail.untagged(done.stdout), done.stderr) == (raw, b"")


def test_replaces_forged_verdicts(trained):
    forged = b"x-SPAMNB: ham;\n probability=0\nX-Spam-Flag: NO\n"
    ours, flag, status, *_, rest = hook("--db", trained, "--spam-headers", input=forged + mail.SPAM).stdout.split(
        b"\n", 5
    )
    assert ours.startswith(b"X-Spamnb: spam;")
    assert (flag, status[:25], rest) == (b"X-Spam-Flag: YES", b"X-Spam-Status: Yes, score", mail.SPAM)


@pytest.mark.parametrize("command", [[HOOK], [SPAMNB, "filter"]])
@pytest.mark.parametrize("raw", [mail.SPAM, mail.SPAM.replace(b"\n", b"\r\n")])
def test_an_earlier_verdict_of_ours_is_replaced_whole(trained, command, raw):
    tagged = hook("--db", trained, "--spam-headers", input=raw).stdout
    spamnb("train", "--ham", "-", input=raw)
    corrected = hook("--db", trained, "--spam-headers", input=raw).stdout
    assert b"X-Spam-Flag: YES" in tagged and b"X-Spam-Flag: NO" in corrected
    verdict, flag, _, rest = tagged.split(b"\n", 3)
    as_exim_tags = b"\n".join([flag, verdict, rest])
    assert [run(*command, input=each).stdout for each in (tagged, as_exim_tags)] == [corrected] * 2


@pytest.mark.parametrize(
    "fields",
    [
        b"X-Spamnb: ham\nX-Spam-Flag: NO\nX-Spam-Status: No, score=1.0 required=5.0 tests=HTML_MESSAGE\n",
        b"X-Spamnb: ham\nX-Spam-Flag: NO\nX-Spam-Status: No, score=1.0 required=5.0\n tests=HTML_MESSAGE\n",
        b"X-Spam-Flag: NO\nX-Spam-Status: No, score=1.0 required=5.0\n",
        b"X-Spamnb: ham\nX-Spam-Flag: YES\n",
        b"X-Spam-Status: Yes\nX-Spam-Flag: YES\nX-Spamnb: ham\n",
        b"x-spam-flag: YES\nX-Spamnb: ham\nX-Spam-Flag: NO\nX-Spam-Status: No, score=1.0 required=5.0\n",
    ],
)
def test_another_filters_verdict_stays(trained, fields):
    rest = hook("--db", trained, input=fields + mail.SPAM).stdout.partition(b"\n")[2]
    assert rest == fields.replace(b"X-Spamnb: ham\n", b"") + mail.SPAM


@pytest.mark.parametrize("command", [[HOOK], [SPAMNB, "filter"], [BOGOFILTER, "-p"]])
def test_waits_for_the_rest_of_a_non_blocking_pipe(trained, command):
    source, sink = os.pipe()
    os.set_blocking(source, False)
    os.write(sink, mail.SPAM[:200])
    with background(*command, stdin=source, stdout=subprocess.PIPE) as process:
        eventually(lambda: os.get_blocking(source) or process.poll() is not None)
        os.write(sink, mail.SPAM[200:])
        os.close(sink)
        assert process.stdout.read().endswith(mail.SPAM)
    os.close(source)


def test_never_learns(trained):
    before = trained.read_bytes()
    hook("--db", trained)
    assert trained.read_bytes() == before


def test_never_creates_a_store(db):
    passes_whole(hook("--db", db), "there is no store")
    assert not db.exists()


@pytest.mark.parametrize("arguments", [["--wrong"], ["--db"], ["--db", ""], ["stray"], ["--timeout", "soon"], ["-h"]])
def test_survives_a_bad_command_line(arguments):
    passes_whole(hook(*arguments), "usage")


@pytest.mark.parametrize("keep", [0, 100, 9000])
def test_survives_a_damaged_store(trained, keep):
    trained.write_bytes(trained.read_bytes()[:keep] + b"damage" * 5000)
    passes_whole(hook("--db", trained), "damaged")


def test_survives_a_locked_store(trained):
    with closing(sqlite3.connect(trained, isolation_level=None)) as other:
        other.executescript("PRAGMA locking_mode = EXCLUSIVE; BEGIN EXCLUSIVE")
        passes_whole(hook("--db", trained), "locked")


@pytest.mark.parametrize(
    ("fault", "reason"),
    [
        ("1 / 0", "ZeroDivisionError"),
        ("print('stray'); raise SystemExit(2)", "SystemExit"),
        ("import os; os.kill(os.getpid(), 9)", "crashed"),
        ("import time; time.sleep(60)", "timed out"),
        ("(", "SyntaxError"),
    ],
)
def test_survives_a_bug_of_ours(trained, tmp_path, fault, reason):
    shutil.copytree(ROOT / "spamnb", tmp_path / "broken" / "spamnb")
    (tmp_path / "broken" / "spamnb" / "tokens" / "tokenizer.py").write_text(fault)
    timeout = ["--timeout", "0.5"] * (reason == "timed out")
    passes_whole(hook("--db", trained, *timeout, env={"PYTHONPATH": str(tmp_path / "broken")}), reason)


def test_survives_the_loss_of_every_dependency(trained):
    raw = mail.message("<p>Hello", headers="Content-Type: text/html\n")
    done = run(sys.executable, "-S", HOOK, "--db", trained, input=raw, env={"PYTHONPATH": str(ROOT)})
    assert done.stdout == raw
    assert b"turbohtml" in done.stderr


def test_survives_a_closed_standard_error(db):
    assert hook("--db", db, preexec_fn=lambda: os.close(2)).stdout == mail.SPAM


@pytest.mark.parametrize("redirection", [">&-", "> /dev/full"])
def test_asks_for_a_retry_only_when_it_cannot_write(trained, redirection):
    done = run("/bin/sh", "-c", f'"$0" --db "$1" {redirection}', HOOK, trained, input=mail.SPAM, status=75)
    assert b"cannot pass the message on" in done.stderr


@users.needs_root
def test_works_for_a_user_who_can_only_read_through_every_rewrite(open_folder, open_scripts):
    owner, guest, group = 61001, 61002, 61003
    os.chown(open_folder, owner, group)
    db = open_folder / "spamnb.db"
    corpus = mail.write_corpus(open_folder / "corpus", mail.SAMPLE)

    def spamnb_as(user, *arguments, status=0):
        return run(open_scripts / SPAMNB.name, "--db", db, *arguments, status=status, **users.acting_as(user, group))

    def deliver():
        return run(open_scripts / HOOK.name, "--db", db, input=mail.SPAM, env={}, **users.acting_as(guest, group))

    spamnb_as(owner, "train", corpus)
    assert db.stat().st_mode & 0o777 == 0o600
    passes_whole(deliver(), "permission")
    assert b"chmod 640" in spamnb_as(guest, "status", status=1).stderr

    for path in open_folder.glob("spamnb.db*"):
        path.chmod(0o640)
    backup = open_folder / "backup"
    for command in (
        ["export", backup],
        ["forget", corpus / "ham" / "0.eml"],
        ["prune", "--keep", "38", "--min-per-class", "1"],
        ["import", "--replace", backup],
        ["check", "--repair"],
    ):
        spamnb_as(owner, *command)
        assert deliver().stdout.startswith(b"X-Spamnb: spam;"), command
        assert {(each.stat().st_uid, each.stat().st_mode & 0o777) for each in open_folder.glob("spamnb.db*")} == {
            (owner, 0o640)
        }
    assert b"read-only" in spamnb_as(guest, "refit", status=1).stderr


@users.needs_root
@pytest.mark.parametrize("mode", [0o600, 0o640])
def test_status_gives_a_store_of_roots_back_to_the_folders_owner(open_folder, open_scripts, sample_store, mode):
    db = mail.write(open_folder / "our store.db", sample_store.read_bytes())
    users.hand_over(open_folder, db)

    def as_user(*arguments, status=0):
        return run(open_scripts / SPAMNB.name, "--db", db, *arguments, status=status, **users.UNPRIVILEGED)

    as_user("migrate")
    os.chown(db, 0, -1)
    db.chmod(mode)
    done = as_user("status", status=None)
    [remedy] = re.findall("chown .*", (done.stdout + done.stderr).decode())
    assert remedy in spamnb("--db", db, "status").stdout
    if mode == 0o640:  # to read is enough, until there is a queue to learn from
        as_user("status", "--check")
        (queue := open_folder / f"queue-{db.name}").mkdir()
        users.hand_over(queue)
        assert b"cannot be learned" in as_user("status", "--check", status=1).stdout
    run("/bin/sh", "-c", remedy)
    as_user("refit")
    assert b"chown" not in as_user("status").stdout


@users.needs_root
def test_a_link_in_a_users_folder_gives_them_no_claim_to_roots_store(trained, open_folder):
    users.hand_over(open_folder)
    trained.chmod(0o600)
    (open_folder / "link.db").symlink_to(trained)
    assert "chown" not in spamnb("--db", open_folder / "link.db", "status").stdout
