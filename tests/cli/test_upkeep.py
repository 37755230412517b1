import gzip
import os
import pty
import time
import zlib
from email.utils import formatdate

import pytest

from spamnb.tokens import tokenizer
from tests.support import mail, stores
from tests.support.programs import ROOT, SPAMNB, background, learned, records, refusal, spamnb


def test_undo_takes_back_the_wrong_folder(store):
    before = stores.counts(store), stores.scores(store)
    spamnb("train", "--spam", mail.SAMPLE_FOLDER / "ham", mail.UNSEEN_FOLDER)
    assert [(run["id"], run["spam"], run["moved"]) for run in records("history")] == [(2, 6, 20), (1, 20, 0)]
    spamnb("undo")
    assert (stores.counts(store), stores.scores(store)) == before
    assert "(undone)" in spamnb("history").stdout
    assert "already undone" in refusal("undo", 2)
    assert "no run 9" in refusal("undo", 9)


def test_confirming_a_label_is_a_run_of_its_own(store):
    raw, label = mail.SAMPLE[0]
    spamnb("train", f"--{label}", "-", input=raw)
    assert "Would undo run 2" in spamnb("undo", "--dry-run").stdout
    spamnb("undo")
    assert learned() == (20, 20)
    spamnb("undo")
    assert learned() == (0, 0)


def asked_on_a_terminal(answer, *arguments):
    keyboard, terminal = pty.openpty()
    os.write(keyboard, answer)
    with background(SPAMNB, *arguments, stdin=terminal, stdout=terminal, stderr=terminal) as process:
        process.wait(60)
    os.write(terminal, b"\0")
    shown = b""
    while not shown.endswith(b"\0"):
        shown += os.read(keyboard, 4096)
    os.close(keyboard)
    os.close(terminal)
    return shown.decode()


@pytest.mark.parametrize(("answer", "left"), [(b"n\n", 20), (b"y\n", 0)])
def test_undo_asks_on_a_terminal(trained, answer, left):
    assert "holds 40 messages" in asked_on_a_terminal(answer, "undo")
    assert learned() == (left, left)


def test_the_fields_of_history_stay(trained):
    assert set(records("history", "--last", 10**30)[0]) >= {
        "id",
        "started_at",
        "description",
        "ham",
        "spam",
        "moved",
        "is_undone",
    }


@pytest.mark.parametrize(("run", "left"), [(1, 0), (2, 20)])
def test_renewed_mail_stays_with_the_run_that_taught_it(store, monkeypatch, run, left):
    monkeypatch.setattr(tokenizer, "VERSION", tokenizer.VERSION + 1)
    said = spamnb("train", "--jobs", 1, mail.SAMPLE_FOLDER).stdout
    assert "40 afresh" in said and "undo" not in said
    spamnb("undo", run)
    assert learned() == (left, left)
    spamnb("check")


def test_a_correction_that_also_renews_can_be_undone(store, monkeypatch):
    monkeypatch.setattr(tokenizer, "VERSION", tokenizer.VERSION + 1)
    raw, label = mail.SAMPLE[0]
    assert "undo 2" in spamnb("train", f"--{label}", "-", input=raw).stdout
    assert "put back 1" in spamnb("undo", 2).stdout


def test_undoing_an_earlier_run_leaves_a_later_one_standing(store):
    spamnb("train", "--ham", "-", input=mail.SPAM)
    spamnb("train", "--spam", "-", input=mail.SPAM)
    assert "holds 0 messages" in spamnb("undo", 2, "--dry-run").stdout
    spamnb("undo", 2)
    assert learned() == (20, 21)
    spamnb("undo", 3)
    assert learned() == (20, 20)


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE tokens SET spam = spam + 1 WHERE token = 'the'",
        "DELETE FROM tokens WHERE token = 'the'",
        "INSERT INTO tokens VALUES ('zzzz', 1, 0, 0)",
        "UPDATE settings SET value = '{' WHERE name = 'totals'",
    ],
)
def test_check_finds_and_repairs_wrong_counts(store, damage):
    before = stores.counts(store), stores.scores(store)
    stores.sql(store, damage)
    assert "--repair" in refusal("check")
    spamnb("check", "--repair")
    assert (stores.counts(store), stores.scores(store)) == before


def test_repair_drops_an_unreadable_message_whatever_its_digest(trained):
    stores.sql(trained, "UPDATE messages SET tokens = x'00', digest = CAST(digest AS BLOB) WHERE rowid = 1")
    assert "Dropped 1" in spamnb("check", "--repair").stdout


def test_repair_drops_a_message_that_cannot_be_read(store):
    stores.sql(store, "UPDATE messages SET tokens = 'x' WHERE digest = (SELECT min(digest) FROM messages)")
    assert "Dropped 1" in spamnb("check", "--repair").stdout
    assert sum(learned()) == 39


@pytest.mark.parametrize("column", ["tokens", "passages"])
@pytest.mark.parametrize("packed", [b"", zlib.compress(b"\xff")], ids=["empty", "not UTF-8"])
def test_a_message_that_unpacks_to_no_text_stops_an_export_until_it_is_dropped(trained, column, packed):
    stores.sql(trained, f"UPDATE messages SET {column} = x'{packed.hex()}' WHERE rowid = 1")
    assert "--repair" in refusal("export", "backup.jsonl")
    assert "Dropped 1" in spamnb("check", "--repair").stdout
    assert "39 messages" in spamnb("export", "backup.jsonl").stdout


def test_check_finds_a_damaged_file(trained):
    data = trained.read_bytes()
    trained.write_bytes(data[:-20000] + bytes(20000))
    assert "damaged" in refusal("check")


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE settings SET value = CAST(x'ff' AS TEXT) WHERE name = 'totals'",
        "UPDATE tokens SET token = CAST(x'ff' AS TEXT) WHERE token = 'the'",
        "UPDATE runs SET description = CAST(x'ff' AS TEXT)",
        "UPDATE runs SET description = x'61'",
        "UPDATE runs SET ham = -1",
        "UPDATE runs SET started_at = 1e999",
        "INSERT INTO moves VALUES ('digest', 1, 1, 'hbm', 0, 0)",
    ],
)
def test_check_finds_a_value_that_would_spoil_a_backup(trained, damage):
    stores.sql(trained, damage)
    refusal("check")
    assert "is damaged" in (said := refusal("check", "--repair")) and "import a backup" in said


@pytest.mark.parametrize(
    "damage",
    [
        "UPDATE settings SET value = char(0) WHERE name = 'calibration'",
        "UPDATE settings SET value = CAST(value AS BLOB)",
        "UPDATE tokens SET weight = 1e999 WHERE token = 'the'",
        "UPDATE messages SET score = 1e999, step = 'x'",
        "UPDATE user_settings SET value = x'00' WHERE name = 'calibration'",
        "UPDATE user_tokens SET weight = 'x'",
    ],
)
def test_repair_mends_a_garbled_value_that_the_messages_give_again(trained, damage):
    spamnb("--for", "bo", "train", "--spam", "-", input=mail.SPAM)
    before = stores.scores(trained)
    stores.sql(trained, damage)
    assert "--repair" in refusal("check")
    spamnb("check", "--repair")
    spamnb("--db", "copy.db", "import", "-", input=spamnb("export", "-").stdout_bytes)
    assert stores.scores("copy.db") == before


@pytest.mark.parametrize(("garbled", "miscounted"), [("messages", "user_tokens"), ("user_messages", "tokens")])
def test_repair_keeps_a_layer_with_a_garbled_digest_and_mends_the_others(trained, garbled, miscounted):
    for label, raw in (("--spam", mail.SPAM), ("--ham", mail.HAM)):
        spamnb("--for", "bo", "train", label, "-", input=raw)
    stores.sql(trained, f"UPDATE {garbled} SET digest = CAST(digest AS BLOB) WHERE rowid = 1")
    stores.sql(trained, f"UPDATE {miscounted} SET ham = ham + 1")
    assert f"is damaged ({garbled}.digest" in refusal("check", "--repair")
    stores.sql(trained, f"UPDATE {garbled} SET digest = CAST(digest AS TEXT)")
    spamnb("check")
    assert (learned(), learned("--for", "bo")) == ((20, 20), (1, 1))


def test_a_repair_that_fails_says_what_it_changed(trained):
    stores.sql(trained, "UPDATE messages SET tokens = x'00' WHERE rowid <= 5")
    stores.sql(trained, "INSERT OR REPLACE INTO settings VALUES ('spam_cutoff', 'x')")
    stores.sql(trained, "UPDATE runs SET ham = -1")
    said = refusal("check", "--repair")
    assert "'spam_cutoff'" in said and "dropped 5 " in said and "is damaged (runs.ham" in said
    assert sum(learned()) == 35


def test_a_users_check_passes_over_garbled_values_of_others(trained):
    spamnb("--for", "bo", "train", "--spam", "-", input=mail.SPAM)
    stores.sql(trained, "UPDATE runs SET ham = -1")
    for user in ("bo", "nobody"):
        assert "is sound" in spamnb("--for", user, "check", "--repair").stdout


@pytest.mark.parametrize("command", ["status", "check", "refit"])
@pytest.mark.parametrize(
    "damaged",
    [
        lambda data: data.replace(b"CREATE TABLE runs", b"CREATE \xd4ABLE runs"),
        lambda data: data[:47] + b"\x7f" + data[48:],
    ],
    ids=["a garbled statement", "an unknown schema format"],
)
def test_a_damaged_schema_is_named_with_its_remedy(trained, damaged, command):
    trained.write_bytes(damaged(trained.read_bytes()))
    assert "is damaged; move it away" in refusal(command)


@pytest.mark.parametrize("file", ["backup.jsonl", "backup.jsonl.gz"])
def test_an_export_carries_everything_to_either_database_and_back(sample_store, any_db, tmp_path, file):
    source = mail.write(tmp_path / "source.db", sample_store.read_bytes())
    spamnb("--db", source, "train", "--ham", "-", input=mail.SPAM)
    spamnb("--db", source, "cutoffs", "--spam", 0.97)
    spamnb("--db", source, "categorical", "train", ROOT / "corpora" / "detective.txt")
    spamnb("--db", source, "export", file)
    assert (tmp_path / file).stat().st_mode & 0o777 == 0o600
    spamnb("import", file)
    spamnb("--db", "back.db", "import", "-", input=spamnb("export", "-").stdout_bytes)
    for copy in (any_db, "back.db"):
        assert stores.scores(copy) == stores.scores(source)
        for command in (["history"], ["cutoffs"], ["categorical", "show"]):
            assert records("--db", copy, *command) == records("--db", source, *command)


def test_an_export_replaces_only_an_export(trained):
    for precious in (trained, mail.write("inbox.gz", gzip.compress(mail.mbox(mail.HAM)))):
        before = precious.read_bytes()
        assert "no export" in refusal("export", precious)
        assert precious.read_bytes() == before
    for name in ["backup.jsonl", "backup.jsonl.gz"] * 2:
        spamnb("export", name)


def test_import_needs_leave_to_replace_and_a_whole_file(store):
    whole = spamnb("export", "-").stdout_bytes
    spamnb("train", "--ham", "-", input=mail.HAM)
    assert "--replace" in refusal("import", "-", input=whole)
    for data, cause in [
        (whole[: len(whole) // 2], "cut short"),
        (whole[: whole.rindex(b'{"end"')], "cut short"),
        (gzip.compress(whole)[:-10], "cut short"),
        (whole.replace(b'"version":', b'"version":99', 1), "newer release"),
        (mail.HAM, "not a spamnb export"),
    ]:
        assert cause in refusal("import", "--replace", mail.write("bad", data))
        assert learned() == (21, 20)
    spamnb("import", "--replace", "-", input=whole)
    assert learned() == (20, 20)


def test_a_layer_never_replaces_a_store_of_users(store):
    spamnb("--for", "bo", "train", "--ham", "-", input=mail.SPAM)
    spamnb("--for", "bo", "export", "bo.gz")
    for options in ([], ["--replace"]):
        assert "put --for USER" in refusal("import", *options, "bo.gz")
    assert "bo's layer of the store" in refusal("--for", "bo", "import", "bo.gz")
    assert (learned(), learned("--for", "bo")) == ((20, 20), (1, 0))
    for _ in range(2):
        spamnb("--db", "own.db", "import", "--replace", "bo.gz")
    assert learned("--db", "own.db") == (1, 0)


def test_a_mistyped_user_spares_the_last_backup(trained, tmp_path):
    spamnb("export", backup := tmp_path / "backup.gz")
    before = backup.read_bytes()
    assert "boo has no layer" in refusal("--for", "boo", "export", backup)
    assert backup.read_bytes() == before
    for _ in range(2):
        spamnb("--for", "boo", "export", "empty.gz")


def test_a_layer_replaces_a_backup_of_the_whole_store_only_after_a_caution(trained, tmp_path):
    spamnb("--for", "bob", "train", "--ham", "-", input=mail.HAM)
    spamnb("export", backup := tmp_path / "backup.gz")
    before, export = backup.read_bytes(), ("--for", "bob", "export", backup)
    assert "whole store" in asked_on_a_terminal(b"n\n", *export)
    assert backup.read_bytes() == before
    assert "whole store" in spamnb(*export).stderr
    assert backup.read_bytes() != before
    assert not spamnb(*export).stderr
    backup.write_bytes(before)
    assert "Exported 1 message" in asked_on_a_terminal(b"", *export, "--yes")


def test_import_names_a_database_that_is_not_utf8(trained, postgresql_server):
    spamnb("train", "--ham", "-", input=mail.message("Привет"))
    url = postgresql_server.new_database("TEMPLATE template0 ENCODING 'LATIN1'")
    spamnb("export", "backup")
    assert "is not UTF-8" in spamnb("--db", url, "import", "backup", status=1).stderr


@pytest.mark.parametrize(
    "typed",
    [
        "postgresql:/me:s3cret@db.example/spamnb",
        " postgresql://me:s3cret@db.example/spamnb",
        "jdbc:postgresql://db.example/spamnb?password=s3cret",
        "'postgresql//me:s3cret@db.example/spamnb'",
        "host=db.example password=s3cret",
        "dbname = spamnb",
        "postgre:/me:s3cret@db.example/spamnb",
        "SPAMNB_DB=postgresql://me:s3cret@db.example/spamnb",
        "Host=db.example;Password=s3cret",
    ],
)
def test_a_mistyped_url_makes_no_file_and_shows_no_password(tmp_path, typed):
    said = refusal("--db", typed, "migrate")
    assert "postgresql://" in said and "s3cret" not in said
    assert not (tmp_path / typed.split("/")[0]).exists()


@pytest.mark.parametrize("start", ["{}/", "./", "~/"])
def test_a_path_may_look_like_a_mistyped_url(tmp_path, monkeypatch, start):
    monkeypatch.setenv("HOME", str(tmp_path))
    spamnb("--db", start.format(tmp_path) + "postgres/10:00/ann@example.org.db", "migrate")
    assert (tmp_path / "postgres/10:00/ann@example.org.db").exists()


def dated(labelled):
    """The nth is n days old, and has a word of its own."""
    return [
        (f"Date: {formatdate(time.time() - (age + 0.5) * 86400)}\n".encode() + raw + b"secret%dword\n" % age, label)
        for age, (raw, label) in enumerate(labelled)
    ]


def test_prune_forgets_the_oldest_but_not_corrections(any_db, tmp_path):
    labelled = dated(mail.generated(60))
    stores.learn(any_db, labelled)
    spamnb("train", f"--{labelled[-1][1]}", "-", input=labelled[-1][0])
    assert "Would forget" in spamnb("prune", "--keep", 10, "--min-per-class", 1, "--dry-run").stdout
    spamnb("prune", "--keep", 10)
    assert sum(learned()) == 60
    spamnb("prune", "--older-than", 40, "--min-per-class", 1)
    spamnb("prune", "--keep", 21, "--min-per-class", 1)
    spamnb("forget", "-", input=labelled[0][0])
    stores.learn(tmp_path / "expected.db", [*labelled[1:20], labelled[-1]])
    assert stores.counts(any_db) == stores.counts(tmp_path / "expected.db")
    spamnb("prune", "--keep", 0, "--min-per-class", 3)
    assert learned() == (3, 3)
    spamnb("prune", "--keep", 0, "--min-per-class", 0, "--corrections-too")
    assert learned() == (0, 0)


def test_prune_gives_the_space_back_and_leaves_no_word(db, tmp_path):
    stores.learn(db, dated(mail.generated(200)))
    before = db.stat().st_size
    spamnb("prune", "--keep", 50, "--min-per-class", 1)
    assert db.stat().st_size < before / 2
    stored = b"".join(path.read_bytes() for path in tmp_path.glob("spamnb.db*"))
    assert [age for age in range(200) if b"secret%dword" % age in stored] == list(range(50))


IMPOSSIBLE = [
    ("spam_cutoff", "99"),
    ("ham_cutoff", '"low"'),
    ("ham_cutoff", "NaN"),
    ("calibration", '{"slope": 0}'),
    ("calibration", '{"intercept": null}'),
    ("totals", '{"ham": 20, "spam": 20}'),
    ("changes_since_replay", "-1"),
]


@pytest.mark.parametrize(("name", "value"), IMPOSSIBLE)
def test_an_impossible_setting_is_refused_by_import_and_found_by_check(trained, name, value):
    spamnb("cutoffs", "--ham", 0.25, "--spam", 0.95)
    stores.sql(trained, f"UPDATE settings SET value = '{value}' WHERE name = '{name}'")
    assert name in refusal("--db", "copy.db", "import", "-", input=spamnb("export", "-").stdout_bytes)
    assert name in refusal("check") and "--repair" in refusal("classify", input=mail.SPAM)
    spamnb("check", "--repair")
    [cutoffs] = records("cutoffs")
    assert [cutoffs["ham_cutoff"] == 0.25, cutoffs["spam_cutoff"] == 0.95] == [name != each for each in cutoffs]
