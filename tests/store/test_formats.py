import gzip
import itertools
from contextlib import closing
from pathlib import Path

import pytest
from alembic.autogenerate import compare_metadata
from alembic.migration import MigrationContext
from sqlalchemy import MetaData, create_engine

from spamnb import SpamFilter
from spamnb.store import drivers, migrate, schema
from spamnb.store.database import Database
from spamnb.store.formats import FORMATS
from spamnb.store.location import Location
from spamnb.store.log import Log, Query
from tests.support import mail, stores
from tests.support.programs import learned, records, refusal, spamnb

# Each holds 16 synthetic messages, one of them corrected, a cutoff and a categorical model. Never write one again.
RELEASED = Path(__file__).with_name("released")
RELEASED_FORMATS = ("0001", "0002")


def is_whole():
    [result] = records("classify", "--text", "spam0 spam1 spam3 spam4 spam9")
    assert result["verdict"] == "spam"
    assert learned() == (10, 6)
    assert records("cutoffs")[0]["spam_cutoff"] == 0.95
    assert spamnb("categorical", "classify", "--alpha", 0, "Tall", "Slim").stdout == "Detective 0.545454545455\n"
    spamnb("check")
    return result["score"] == pytest.approx(7.5332084)


@pytest.mark.parametrize("format", RELEASED_FORMATS)
def test_every_released_format_reads_and_migrates(db, format):
    db.write_bytes(gzip.decompress((RELEASED / f"{format}.db.gz").read_bytes()))
    assert is_whole()
    spamnb("migrate")
    assert is_whole()
    spamnb("undo")
    assert learned() == (9, 7)


def copy_to_postgresql(file, url, format):
    """Rebuild a released store in PostgreSQL, in the format that it has."""
    source, tables = create_engine(f"sqlite:///{file}"), MetaData()
    target = create_engine(url.replace(":", "+psycopg:", 1))
    with source.connect() as old, target.begin() as new:
        migrate.upgrade(new, format)
        tables.reflect(old, only=lambda name, _: name != "alembic_version")
        for table in tables.sorted_tables:
            if rows := old.execute(table.select()).mappings().all():
                new.execute(table.insert(), rows)
    source.dispose()
    target.dispose()


@pytest.mark.parametrize("format", RELEASED_FORMATS)
def test_every_released_format_reads_exports_and_migrates_in_postgresql(db, postgresql_server, monkeypatch, format):
    db.write_bytes(gzip.decompress((RELEASED / f"{format}.db.gz").read_bytes()))
    commands = [("export", "-"), ("history", "--json"), ("misfiled", "--json"), ("undo", "--dry-run")]
    expected = [spamnb(*command).stdout for command in commands]
    copy_to_postgresql(db, url := postgresql_server.new_database(), format)
    monkeypatch.setenv("SPAMNB_DB", url)
    assert [spamnb(*command).stdout for command in commands] == expected
    assert is_whole()
    spamnb("migrate")
    assert is_whole()


def test_a_role_that_could_read_a_store_can_read_it_once_it_is_migrated(db, postgresql_server):
    db.write_bytes(gzip.decompress((RELEASED / "0001.db.gz").read_bytes()))
    copy_to_postgresql(db, url := postgresql_server.new_database(), "0001")
    stores.sql(url, 'CREATE ROLE "Mail-Reader" LOGIN')
    stores.sql(url, 'GRANT SELECT ON ALL TABLES IN SCHEMA public TO "Mail-Reader"')
    spamnb("--db", url, "migrate")
    reader = "--db", url.replace("tester@", "Mail-Reader@")
    [result] = records(*reader, "--for", "bo", "classify", "--text", "spam0 spam1 spam3 spam4 spam9")
    assert result["verdict"] == "spam"
    assert "permission denied" in refusal(*reader, "allow", "bo@example.org")


def test_a_superusers_migration_keeps_the_owner_and_opens_no_more_than_was_open(db, postgresql_server):
    db.write_bytes(gzip.decompress((RELEASED / "0001.db.gz").read_bytes()))
    copy_to_postgresql(db, url := postgresql_server.new_database(), "0001")
    stores.sql(url, "CREATE ROLE keeper; CREATE ROLE counter; GRANT CREATE ON SCHEMA public TO keeper")
    for (table,) in stores.sql(url, "SELECT tablename FROM pg_tables WHERE schemaname = 'public'"):
        stores.sql(url, f"ALTER TABLE {table} OWNER TO keeper")
    stores.sql(url, "GRANT SELECT ON tokens TO counter")
    spamnb("--db", url, "migrate")
    assert stores.sql(url, "SELECT DISTINCT tableowner FROM pg_tables WHERE schemaname = 'public'") == [("keeper",)]
    rights = (f"has_table_privilege('counter', '{table}', 'SELECT')" for table in ("user_tokens", "user_messages"))
    assert stores.sql(url, f"SELECT {', '.join(rights)}") == [(True, False)]


@pytest.mark.parametrize("export", sorted(RELEASED.glob("export-*")))
def test_every_released_export_imports(any_db, export):
    spamnb("import", export)
    assert is_whole()


def test_the_migrations_build_the_schema(any_db):
    assert sorted(path.name[:4] for path in migrate.FOLDER.glob("versions/*.py")) == list(FORMATS)
    with Database(Location(any_db)) as database, database.reading() as connection:
        assert compare_metadata(MigrationContext.configure(connection), schema.metadata) == []


@pytest.mark.parametrize("command", [["migrate"], ["status"], ["train", "--ham", "-"], ["classify"], ["refit"]])
def test_a_newer_format_is_refused_and_left_alone(trained, command):
    stores.sql(trained, "UPDATE alembic_version SET version_num = '9999'")
    before = trained.read_bytes()
    assert "newer release" in refusal(*command, input=mail.HAM)
    assert trained.read_bytes() == before


@pytest.mark.parametrize("table", ["recipes (name)", "alembic_version AS SELECT '0001' AS version_num"])
def test_another_programs_database_is_left_alone(db, table):
    db.touch()
    stores.sql(db, f"CREATE TABLE {table}")
    before = db.read_bytes()
    assert "other program" in refusal("migrate")
    assert db.read_bytes() == before


def test_a_failed_migration_leaves_nothing_behind(any_db, db):
    db.touch()
    stores.sql(any_db, "CREATE VIEW runs AS SELECT 1 AS obstacle")
    assert "already exists" in refusal("migrate")
    with closing(drivers.connect(Location(any_db), read_only=True)) as connection:
        assert drivers.stored_format(connection, Location(any_db)) is None
    stores.sql(any_db, "DROP VIEW runs")
    spamnb("migrate")


@pytest.mark.parametrize(
    "url",
    [
        "postgresql://me:s3cret@/spam?host={}",
        "postgres:///spam?host={}&password=s3cret",
        "postgresql://me:s3cret%zz@/spam?host={}",
        "postgresql://me:s3cret%be@/spam?host={}",
        "postgresql://me:a?b=s3cret@/spam?host={}",
        "postgresql://me:s3cret;password=a@/spam?host={}",
        "postgresql://me:s3cret&password=a@/spam?host={}",
        "postgresql:///spam?host={}&password=a&s3cret",
        "postgresql:///spam?host={}&Password=s3cret",
    ],
)
@pytest.mark.parametrize("command", ["status", "migrate", "filter"])
def test_a_password_is_never_printed(tmp_path, url, command):
    result = spamnb("--db", url.format(tmp_path), command, input=mail.HAM, status=int(command != "filter"))
    assert "***" in result.stderr and "s3cret" not in result.output


@pytest.mark.parametrize("place", ["me:{}@db.example:5432/spam?sslmode=require", "db:5432?password={}&sslmode=require"])
def test_a_password_is_masked_whatever_it_holds(place):
    for marks in itertools.product("@/?=:#%;]", repeat=3):
        location = Location("postgresql://" + place.format("x".join(["s3cret", *marks, "s3cret"])))
        # That one reads as a shorter password, a host and a setting.
        assert str(location) == "postgresql://" + place.format("***") or marks == ("@", "?", "=")


@pytest.mark.parametrize(("password", "is_one"), [("s3cret", True), ("", False)])
def test_the_mask_ends_before_a_setting_with_an_at_sign(password, is_one):
    location = Location(f"postgresql://me:{password}@db/spam?application_name=spamnb@mx")
    assert (str(location), location.has_password) == ("postgresql://me:***@db/spam?application_name=spamnb@mx", is_one)


@pytest.mark.parametrize(
    ("url", "released"),
    [("me@db/spam", "ff737832"), ("me:s3cret@db/spam?user=me@mx", "30741247"), ("me:a?b=c@db/spam", "bdf61a4a")],
)
def test_the_log_of_a_postgresql_store_stays_in_its_folder(url, released):
    assert Location(f"postgresql://{url}").fingerprint == released


@pytest.mark.parametrize("password", ["12/s3cret", "/s3cret=", "12?a=s3cret", "12,s3cret"])
def test_a_password_that_starts_like_a_port_is_masked(password):
    assert str(Location(f"postgresql://me:{password}@db/spam?port=1")) == "postgresql://me:***@db/spam?port=1"


@pytest.mark.parametrize("host", ["", "db", "db:5432", "me@db:5432", "a:5432,b:5432", "[::1]", "[2001:db8::1]:5432"])
def test_an_at_sign_in_a_setting_marks_no_password(host):
    assert not Location(f"postgresql://{host}/spam?user=me@example.org").has_password


@pytest.mark.parametrize(("url", "cause"), [("a..b/spam", "host name"), ("/spam%be?host=/nowhere", "%25")])
def test_a_url_that_cannot_be_encoded_is_one_error(url, cause):
    assert cause in refusal("--db", f"postgresql://{url}", "status")


def test_nul_and_lone_surrogates_store_on_both_databases(any_db):
    raw = b"Subject: a\0b\nContent-Type: text/html; charset=utf-16\n\n" + "<a x='\0'>\ud800".encode(
        "utf-16", "surrogatepass"
    )
    spamnb("train", "--spam", mail.write("n\udcffame.eml", raw))
    assert learned() == (0, 1)
    spamnb("check")


@pytest.mark.parametrize(("command", "change"), [("--ham", (0, 0)), ("--spam", (-1, 1)), ("forget", (-1, 0))])
@pytest.mark.parametrize(("body", "tuid", "twins"), [("walrus", "Ab3dEf6hIj9k", 0), ("twin", "Zz3dEf6hIj9k", 1)])
def test_a_synced_copy_that_format_0001_learned_is_still_known(db, command, change, body, tuid, twins):
    """The store holds both as ham with mbsync's field, and the twin without it too."""
    db.write_bytes(gzip.decompress((RELEASED / "synced-copies-0001.db.gz").read_bytes()))
    (ham, spam), copy = learned(), mail.message(body, headers=f"X-TUID: {tuid}\n")
    spamnb(*["train"] * (command != "forget"), command, "-", input=copy)
    assert learned() == (ham + change[0] - twins, spam + change[1])
    assert f"Forgot {int(command != 'forget')}" in spamnb("forget", "-", input=mail.message(body)).stdout
    spamnb("check")


def test_an_older_store_keeps_its_way_of_scoring_until_most_is_renewed(db):
    db.write_bytes(gzip.decompress((RELEASED / "synced-copies-0001.db.gz").read_bytes()))

    def kinds_scored():
        [explained] = records("explain", input=mail.SAMPLE[0][0])
        return {each["token"].partition(":")[0] for each in explained["tokens"]}

    assert "9 of 9 messages were learned by an older tokenizer" in spamnb("status").stdout
    spamnb("train", mail.SAMPLE_FOLDER / "spam")
    assert kinds_scored().isdisjoint({"lead", "stem", "origin"})
    spamnb("check")
    spamnb("train", mail.SAMPLE_FOLDER, mail.write_corpus("old", mail.generated(6)))
    assert kinds_scored() >= {"lead", "stem", "origin"}
    assert records("status")[0]["older_tokenizer"] == 3


def test_an_older_store_is_slower_to_junk_than_it_was_fitted_to_be(db):
    db.write_bytes(gzip.decompress((RELEASED / "synced-copies-0001.db.gz").read_bytes()))
    [(fitted,)] = stores.sql(db, "SELECT json_extract(value, '$.spam_cutoff') FROM settings WHERE name = 'calibration'")
    with SpamFilter.open(db, read_only=True) as spam_filter:
        assert spam_filter.cutoffs().spam_score == pytest.approx(fitted + 0.5)


def test_a_log_that_a_release_wrote_is_read_searched_and_erased(trained, tmp_path):
    """It holds one synthetic message, from Müller."""
    log = mail.write(tmp_path / "log-spamnb.db" / "log.db", gzip.decompress((RELEASED / "log-0002.db.gz").read_bytes()))
    assert [entry.id for entry in Log(Location(trained)).entries(Query(words="muller"), 9)] == [1]
    spamnb("train", "--ham", "log:1")
    raw = "Received: by mx.example.net\nFrom: Müller <m@example.org>\nSubject: Invoice\n\nHello\n".encode()
    spamnb("train", "--ham", "-", input=raw)
    assert learned() == (21, 20)
    assert "Forgot 1" in spamnb("forget", "-", input=raw).stdout
    assert records("log") == [] and b"ller" not in log.read_bytes()
