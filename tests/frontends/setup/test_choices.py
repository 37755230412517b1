"""What ``spamnb setup`` makes of its options."""

from tests.support.programs import refusal, spamnb


def test_a_port_is_for_serve_unless_there_is_a_milter_or_a_socket():
    assert "spamd_address = 127.0.0.1 783\n" in spamnb("setup", "exim", "--port", 783).stdout
    unit = spamnb("setup", "systemd", "--serve", "--port", 783).stdout
    assert "serve --port 783" in unit and "AmbientCapabilities=CAP_NET_BIND_SERVICE" in unit
    both = spamnb("setup", "systemd", "--port", 8890).stdout
    assert "serve --socket" in both and "milter --port 8890" in both and "CAP_" not in both


def test_of_a_socket_and_a_port_the_one_that_is_ignored_is_named():
    both = ("--socket", "/run/own.sock", "--port", 783)
    for flag, used, ignored in (("--serve", "--socket", "--port"), ("--milter", "--port", "--socket")):
        done = spamnb("setup", "systemd", flag, *both)
        assert used in done.stdout and ignored not in done.stdout and f"{ignored} is ignored" in done.stderr


def test_edits_nothing(tmp_path):
    assert f"spamd_address = {tmp_path}/socket" in spamnb("setup", "exim", "--socket", "socket").stdout
    assert not list(tmp_path.iterdir())


def test_postfix_has_layers_only_with_the_milter():
    assert "postfix --milter" in refusal("setup", "postfix", "--per-user")
    assert "--per-user" in spamnb("setup", "postfix", "--milter", "--per-user").stdout


def test_refuses_what_it_cannot_print_safely():
    assert "start it with / or ~/" in refusal("setup", "maildrop", "--junk", "$MAILDIR/.Spam/")
    assert "line break" in refusal("setup", "procmail", "--junk", "a\n|b")
    assert "s3cret" not in refusal("--db", "postgresql://me:s3cret@/spam?host=/nowhere", "setup", "procmail")


def test_setup_names_the_postgresql_settings_that_a_recipe_would_lose(monkeypatch):
    for name in ("PGSSLMODE", "PGPASSWORD", "PGTARGETSESSIONATTRS", "PGDATA"):
        monkeypatch.setenv(name, "s3cret")
    url = "postgresql:///spam?host=/nowhere&passfile=pass&sslrootcert=system&sslcert=/etc/me.crt&sslkey=%2Fetc%2Fme.key"
    done = spamnb("--db", url, "setup", "procmail")
    named = ["PGSSLMODE", "PGPASSWORD", "PGTARGETSESSIONATTRS", "URL's passfile"]
    others = ["PGDATA", "sslrootcert", "sslcert", "sslkey", "s3cret"]
    assert [name for name in named + others if name in done.stderr] == named
    assert "PG" not in spamnb("setup", "procmail").stderr
