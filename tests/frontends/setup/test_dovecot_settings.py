"""What Dovecot's recipe keeps, changes or refuses in a site's configuration."""

from functools import partial

import pytest

from tests.support import dovecot, mail, users
from tests.support.programs import run

SIEVE_AT_DELIVERY = "protocol lda {\n mail_plugins = sieve\n}\nprotocol lmtp {\n mail_plugins = sieve\n}\n"


def sh(script, *arguments, **options):
    return run("/bin/sh", "-s", *arguments, input=script, **options, **users.UNPRIVILEGED)


@pytest.mark.parametrize(("junk", "prefix"), [("Junk", "INBOX."), ("Courrier d'indésirables", ""), ("Spam", "INBOX.")])
def test_dovecots_script_names_the_folder_that_junk_should_be(open_folder, as_user, junk, prefix):
    dovecot.Dovecot(open_folder, junk, more=f"namespace inbox {{\n prefix = {prefix}\n}}")
    settings = open_folder / "dovecot.conf"
    settings.write_bytes(settings.read_bytes().replace(b"namespace inbox", b"namespace private"))
    scripts = (
        as_user("setup", "dovecot", "--config-dir", open_folder, "--junk", each) for each in ("Junk", prefix + junk)
    )
    wrong, right = (sh(script).stderr.decode() for script in scripts)
    assert f'--junk "{prefix}{junk}"' in wrong and right == ""


@pytest.mark.parametrize(
    ("protocol", "name", "value"),
    [
        ("lmtp", "sieve_global_extensions", "+editheader"),
        ("lda", "sieve_plugins", "sieve_imapsieve"),
        ("lmtp", "sieve_before", "/theirs.sieve"),
        ("lmtp", "sieve_after", "/theirs.sieve"),
        ("imap", "sieve_global_extensions", "+vnd.dovecot.pipe"),
    ],
)
def test_dovecots_script_names_a_setting_that_overrides_its_own(open_folder, as_user, protocol, name, value):
    dovecot.Dovecot(open_folder, more=f"protocol {protocol} {{\n plugin {{\n  {name} = {value}\n }}\n}}")
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    said = sh(script, status=1).stderr.decode()
    assert f"{protocol} would lack" in said and f"Set {name}" in said
    assert not (open_folder / "conf.d" / "95-spamnb.conf").exists()


@pytest.mark.parametrize("leftover", ["1_from", "2_name", "3_name"])
def test_dovecots_script_stops_at_a_gap_in_the_numbers_of_rules(open_folder, as_user, leftover):
    dovecot.Dovecot(open_folder, more=f"plugin {{\n imapsieve_mailbox{leftover} = Archive\n}}")
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    said = sh(script, status=1).stderr.decode()
    assert f"rule {leftover[0]} is unused" in said
    assert not (open_folder / "conf.d" / "95-spamnb.conf").exists()


def test_a_rule_that_follows_ours_stays_in_use_until_ours_are_removed(open_folder, as_user):
    dovecot.Dovecot(open_folder, more="plugin {\n imapsieve_mailbox1_name =\n}")
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    sh(script)
    mail.write(open_folder / "conf.d" / "99-site.conf", "plugin {\n imapsieve_mailbox3_name = Archive\n}\n")
    sh(script)
    settings = run("doveconf", "-c", open_folder / "dovecot.conf", "plugin").stdout
    assert b"mailbox1_name = Junk" in settings and b"mailbox3_name = Archive" in settings
    said = sh(script, "remove").stderr
    assert b"ignores imapsieve_mailbox3" in said


@pytest.mark.parametrize(
    ("theirs", "unused"),
    [
        ("plugin {\n sieve_before2 = /a.sieve\n}", "sieve_before2"),
        ("plugin {\n sieve_after = /a.sieve\n sieve_after3 = /b.sieve\n}", "sieve_after3"),
        ("protocol lmtp {\n plugin {\n  sieve_after2 = /a.sieve\n }\n}", "sieve_after2"),
    ],
)
def test_dovecots_script_brings_no_unused_script_back_into_use(open_folder, as_user, theirs, unused):
    dovecot.Dovecot(open_folder, more=theirs)
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    assert f"{unused} is unused" in sh(script, status=1).stderr.decode()
    assert not (open_folder / "conf.d" / "95-spamnb.conf").exists()


def test_scripts_that_are_added_later_stay_in_use_until_ours_are_removed(open_folder, as_user):
    dovecot.Dovecot(open_folder, more="plugin {\n sieve_after9 = /unused.sieve\n}")
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    run_script = partial(sh, script)
    run_script()
    mail.write(open_folder / "conf.d" / "90-site.conf", "plugin {\n sieve_before = /a\n sieve_after2 = /b\n}\n")
    assert run_script().stderr == b""
    assert b"sieve_before = /a" in run("doveconf", "-c", open_folder / "dovecot.conf", "plugin").stdout
    [warning] = run_script("remove").stderr.splitlines()
    assert b"ignores sieve_after2" in warning


@pytest.mark.parametrize(
    ("protocol", "extensions", "missing"),
    [("lmtp", "fileinto vacation copy", "mailbox"), ("lda", "-fileinto", "fileinto"), ("imap", "-copy", "copy")],
)
def test_dovecots_script_names_an_extension_that_a_protocol_lacks(open_folder, as_user, protocol, extensions, missing):
    dovecot.Dovecot(open_folder, more=f"protocol {protocol} {{\n plugin {{\n  sieve_extensions = {extensions}\n }}\n}}")
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    said = sh(script, status=1).stderr.decode()
    assert f"`{missing}'" in said and f"sieve_extensions for {protocol}" in said


@pytest.mark.parametrize(
    "theirs",
    [
        "plugin {\n sieve_extensions = fileinto mailbox copy environment variables\n}",
        "plugin {\n sieve_extensions = +special-use, +editheader\n}",
        "protocol imap {\n plugin {\n  sieve_extensions = copy environment variables\n }\n}",
        "protocol lmtp {\n plugin {\n  sieve_extensions = fileinto\n"
        "  sieve_global_extensions = +mailbox +vnd.dovecot.filter\n }\n}",
    ],
)
def test_dovecots_script_accepts_extensions_that_a_protocol_has_by_other_means(open_folder, as_user, theirs):
    dovecot.Dovecot(open_folder, more=theirs)
    sh(as_user("setup", "dovecot", "--config-dir", open_folder))
    assert (open_folder / "conf.d" / "95-spamnb.conf").exists()


def test_dovecots_script_stops_if_a_protocol_would_not_reach_its_scripts(open_folder, as_user):
    dovecot.Dovecot(
        open_folder, more="plugin {\n sieve_before = /a\n}\nprotocol lmtp {\n plugin {\n sieve_before =\n}\n}"
    )
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    assert b"lmtp would not reach sieve_before2" in sh(script, status=1).stderr


@pytest.mark.parametrize(("earlier", "later"), [("", "$mail_plugins zlib"), ("quota,zlib", "quota")])
def test_dovecots_script_stops_if_it_would_change_the_sites_plugins(open_folder, as_user, earlier, later):
    dovecot.Dovecot(open_folder, more=f"mail_plugins = {earlier}")
    setting = mail.write(open_folder / "conf.d" / "99-site.conf", f"mail_plugins = {later}\n")
    users.hand_over(setting.parent)
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    assert b"turns zlib on or off for imap" in sh(script, status=1).stderr
    assert not (open_folder / "conf.d" / "95-spamnb.conf").exists()
    setting.rename(setting.with_name("10-mail.conf"))
    assert sh(script).stderr == b""


def test_dovecots_script_warns_of_a_script_that_had_no_sieve_to_run_it(open_folder, as_user):
    dovecot.Dovecot(open_folder, more="plugin {\n sieve_before = /a\n}\nprotocol lda {\n mail_plugins = sieve\n}")
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    [warning] = sh(script).stderr.splitlines()
    assert b"Sieve for lmtp" in warning and b"sieve_before" in warning


@pytest.mark.parametrize("plugins", ["sieve", "quota,sieve", "sieve,quota"])
def test_dovecots_script_says_where_users_scripts_start_to_run(open_folder, as_user, plugins):
    dovecot.Dovecot(open_folder, more=f"protocol lda {{\n mail_plugins = {plugins}\n}}")
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    [notice] = sh(script).stdout.splitlines()
    assert b"Sieve for lmtp" in notice and b"discards mail" in notice
    assert sh(script).stdout == b""


def test_dovecots_script_warns_of_no_script_that_it_leaves_off(open_folder, as_user):
    dovecot.Dovecot(open_folder, more="plugin {\n sieve_before = /a\n}\nprotocol lmtp {\n mail_plugins = sieve\n}")
    users.hand_over(mail.write(open_folder / "conf.d" / "99-site.conf", "protocol lda {\n mail_plugins =\n}\n").parent)
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    [warning] = sh(script).stderr.splitlines()
    assert b"Add sieve there" in warning


def include_by_name(folder):
    settings = folder / "dovecot.conf"
    settings.write_text(settings.read_text().replace("!include_try conf.d/*", "!include conf.d/95-spamnb"))
    return settings


def test_the_mail_user_is_checked_where_our_file_is_included_by_name(open_folder, as_user):
    dovecot.Dovecot(open_folder, more="mail_uid = no-such-user")
    include_by_name(open_folder)
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    assert b"no user no-such-user" in sh(script, status=1).stderr
    assert not (open_folder / "conf.d" / "95-spamnb.conf").exists()


def test_the_sites_settings_are_kept_where_our_file_is_included_by_name(open_folder, as_user):
    theirs = f"plugin {{\n sieve_before = /a\n sieve_pipe_bin_dir = {open_folder}/p\n}}"
    dovecot.Dovecot(open_folder, more=SIEVE_AT_DELIVERY + theirs)
    settings = include_by_name(open_folder)
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    for _ in range(2):
        assert sh(script).stderr == b""
        assert run("doveconf", "-c", settings, "-h", "plugin/sieve_before").stdout == b"/a\n"
    [warning] = sh(script, "remove").stderr.splitlines()
    assert b"cannot read its configuration" in warning
    assert list((open_folder / "p").iterdir()) == []


def test_our_scripts_are_known_through_a_link_to_the_configuration(open_folder, as_user):
    dovecot.Dovecot(open_folder)
    (link := open_folder / "link").symlink_to(open_folder)
    for options in ([open_folder], [link, "--remove"]):
        script = as_user("setup", "dovecot", "--config-dir", *options)
        assert sh(script).stderr == b""


@pytest.mark.parametrize(
    ("later", "reason"),
    [
        ("1_name =", "empties imapsieve_mailbox1_name"),
        ("2_from =", "empties"),
        ("2_name = Archive", "2 has the number"),
    ],
)
def test_dovecots_script_stops_if_a_later_file_changes_our_rules(open_folder, as_user, later, reason):
    dovecot.Dovecot(open_folder)
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    sh(script)
    mail.write(open_folder / "conf.d" / "99-site.conf", f"plugin {{\n imapsieve_mailbox{later}\n}}\n")
    assert reason in sh(script, status=1).stderr.decode()


@pytest.mark.parametrize(("numbers", "warns"), [("123", False), ("13", True), ("2", True), ("1", False)])
def test_removing_our_rules_warns_only_of_a_gap(open_folder, as_user, numbers, warns):
    dovecot.Dovecot(open_folder)
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    sh(script)
    rules = "".join(f" imapsieve_mailbox{number}_name = Archive\n" for number in numbers)
    mail.write(open_folder / "conf.d" / "99-site.conf", f"plugin {{\n{rules}}}\n")
    assert (b"ignores" in sh(script, "remove").stderr) == warns


def test_a_rule_that_imap_alone_has_for_a_folder_keeps_its_number(open_folder, as_user):
    dovecot.Dovecot(open_folder, more="protocol imap {\n plugin {\n  imapsieve_mailbox1_name = Archive\n }\n}")
    sh(as_user("setup", "dovecot", "--config-dir", open_folder))
    settings = run("doveconf", "-c", open_folder / "dovecot.conf", "-f", "protocol=imap", "plugin").stdout
    assert b"mailbox1_before" not in settings and b"mailbox2_name = Junk" in settings


@pytest.mark.parametrize(
    ("theirs", "limit"),
    [
        ("", "4 G"),
        ("default_vsz_limit = 8G\nservice imap {\n vsz_limit = 1G\n}", "4 G"),
        ("service imap {\n vsz_limit = 5000M\n}", "5000 M"),
        ("service imap {\n vsz_limit = 0\n}", "0"),
        ("default_vsz_limit = 8G", "18446744073709551615 B"),  # which stands for the default
    ],
)
def test_dovecots_script_raises_the_limit_on_memory_and_never_lowers_it(open_folder, as_user, theirs, limit):
    dovecot.Dovecot(open_folder, more=theirs)
    sh(as_user("setup", "dovecot", "--config-dir", open_folder))
    found = run("doveconf", "-c", open_folder / "dovecot.conf", "-h", "service/imap/vsz_limit").stdout
    assert found.decode().strip() == limit


def test_a_failed_install_keeps_a_link_that_stands_for_our_file(open_folder, as_user):
    dovecot.Dovecot(open_folder, more="plugin {\n imapsieve_mailbox2_name = Archive\n}")
    users.hand_over(mail.write(open_folder / "conf.d" / "available", "").parent)
    (link := open_folder / "conf.d" / "95-spamnb.conf").symlink_to("available")
    script = as_user("setup", "dovecot", "--config-dir", open_folder)
    assert b"back as it was" in sh(script, status=1).stderr
    assert link.readlink().name == "available"


def test_a_refused_install_keeps_an_empty_file_that_an_include_needs(open_folder, as_user):
    dovecot.Dovecot(open_folder, more="plugin {\n imapsieve_mailbox2_name = Archive\n}")
    users.hand_over(mail.write(conf := open_folder / "conf.d" / "95-spamnb.conf", "").parent)
    sh(as_user("setup", "dovecot", "--config-dir", open_folder), status=1)
    assert conf.read_bytes() == b""


@pytest.mark.parametrize("fault", ["exit 1", "kill $PPID", "kill -HUP $PPID"])
def test_dovecots_script_rolls_back(open_folder, as_user, fault):
    dovecot.Dovecot(open_folder)
    sh(as_user("setup", "dovecot", "--config-dir", open_folder))
    before = {path: path.read_bytes() for path in open_folder.glob("[cs][op]*/*.*")}
    mail.write(open_folder / "bin" / "sievec", f"#!/bin/sh\n{fault}\n").chmod(0o755)
    script = as_user("setup", "dovecot", "--config-dir", open_folder, "--junk", "Other")
    failed = sh(script, status=1, env={"PATH": f"{open_folder}/bin:/usr/bin:/bin"})
    assert b"back as it was" in failed.stderr
    assert (b"Interrupted" in failed.stderr) == ("kill" in fault)
    assert before == {path: path.read_bytes() for path in open_folder.glob("[cs][op]*/*.*")} != {}


def test_removal_keeps_a_program_link_of_the_sites_own(open_folder, as_user):
    dovecot.Dovecot(open_folder, more=f"plugin {{\n sieve_pipe_bin_dir = {open_folder}\n}}")
    (link := open_folder / "spamnb-learn").symlink_to("/bin/true")
    sh(as_user("setup", "dovecot", "--config-dir", open_folder, "--remove"))
    assert link.is_symlink()


def test_dovecots_script_makes_a_place_for_the_queue_of_a_postgresql_store(open_folder, as_user, postgresql_url):
    dovecot.Dovecot(open_folder)
    user = run("id", "-un", **users.UNPRIVILEGED).stdout.decode().strip()
    script = as_user(
        "--db", postgresql_url, "setup", "dovecot", "--no-log", "--config-dir", open_folder, "--user", user
    )
    script = script.replace(b"/var/lib/spamnb", bytes(open_folder / "state"))
    sh(script)
    (open_folder / "state").chmod(0o550)
    assert b"cannot write the queue" in sh(script, status=1).stderr


def test_removal_needs_its_exact_word_but_no_sound_configuration(open_folder, as_user):
    dovecot.Dovecot(open_folder)
    sh(script := as_user("setup", "dovecot", "--config-dir", open_folder))
    mail.write(open_folder / "conf.d" / "99-site.conf", "bogus = 1\n")
    assert b"'remove'" in sh(script, "uninstall", status=1).stderr
    assert b"cannot read its configuration" in sh(script, "remove").stderr
    assert not (open_folder / "spamnb").exists()
