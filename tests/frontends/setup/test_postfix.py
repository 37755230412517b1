"""The recipe for Postfix's content filter."""

import shlex
import shutil

import pytest

from tests.support import dovecot, mail, users
from tests.support.postfix import Postfix
from tests.support.programs import SPAMNB, eventually, required, run


@pytest.fixture
def postfix_filter(tmp_path):
    """Runs the printed script, with recorders in place of postconf and sendmail."""
    for name in ("postconf", "sendmail"):
        log = shlex.quote(str(tmp_path / name))
        script = f'#!/bin/sh\nprintf "%s\\n" "$@" >> {log}.arguments\n'
        script += f"cat > {log}.input\n" if name == "sendmail" else '[ "$3" != -Fh ] || echo smtpd\n'
        mail.write(tmp_path / "bin" / name, script).chmod(0o755)
    options = ("--config-dir", tmp_path, "--user", "root", "--sendmail", tmp_path / "bin" / "sendmail")
    run(
        "/bin/sh", input=run(SPAMNB, "setup", "postfix", *options).stdout, env={"PATH": f"{tmp_path}/bin:/usr/bin:/bin"}
    )
    return [tmp_path / "spamnb-filter", "-f", "", "--", "-o@example.invalid"]


def test_postfixs_filter_hands_the_mail_back(trained, postfix_filter, tmp_path):
    run(*postfix_filter, input=mail.SPAM, env={})
    assert mail.untagged((tmp_path / "sendmail.input").read_bytes()) == mail.SPAM
    assert (tmp_path / "sendmail.arguments").read_text().splitlines() == ["-G", "-i", *postfix_filter[1:]]
    settings = (tmp_path / "postconf.arguments").read_text().split()
    assert {"smtp/inet/content_filter=spamnb:dummy", f"argv={postfix_filter[0]}"} <= set(settings)


@pytest.mark.parametrize("broken", ["sendmail", "spamnb-hook"])
def test_postfixs_filter_defers_and_never_bounces(postfix_filter, tmp_path, broken):
    postfix_filter[0].write_text(postfix_filter[0].read_text().replace(f"/{broken} ", "/gone "))
    run(*postfix_filter, input=mail.SPAM, env={}, status=75)
    assert not (tmp_path / "sendmail.input").exists()


@users.needs_root
def test_a_script_stops_for_an_interpreter_that_only_root_can_reach(open_folder, tmp_path):
    shutil.copy("/bin/sh", tmp_path / "python")
    (program := mail.write(open_folder / "spamnb", f"#!{tmp_path}/python\n")).chmod(0o755)
    mail.write(open_folder / "bin" / "postconf", "#!/bin/sh\n").chmod(0o755)
    script = run(SPAMNB, "setup", "postfix", "--config-dir", open_folder, "--user", "nobody").stdout
    script = script.replace(bytes(SPAMNB) + b" ", bytes(program) + b" ")
    done = run("/bin/sh", input=script, env={"PATH": f"{open_folder}/bin:/usr/bin:/bin"}, status=1)
    assert b"nobody cannot run this install" in done.stderr


def test_postfixs_script_spares_another_filter(tmp_path):
    mail.write(tmp_path / "bin" / "postconf", '#!/bin/sh\n[ "$4" != content_filter ] || echo amavis:10024').chmod(0o755)
    script = run(SPAMNB, "setup", "postfix", "--config-dir", tmp_path, "--user", "root").stdout
    assert b"amavis" in run("/bin/sh", input=script, env={"PATH": f"{tmp_path}/bin:/usr/bin:/bin"}, status=1).stderr
    assert not (tmp_path / "spamnb-filter").exists()


@pytest.fixture
def postfix(open_folder):
    """With a service on port 25, so it must not be started as it is."""
    server = Postfix(open_folder / "postfix")
    server.postconf("-M", "smtp/inet=smtp inet n - y - - smtpd")
    return server


@users.needs_root
@pytest.mark.parametrize(("milters", "warns"), [("", False), ("inet:127.0.0.1:8891", True)])
def test_postfixs_script_warns_that_a_signer_would_see_forged_mail(postfix, milters, warns):
    postfix.postconf("-e", f"smtpd_milters = {milters}", "non_smtpd_milters = $smtpd_milters")
    assert ("DKIM" in postfix.set_up()) == warns
    assert postfix.postconf("-Ph", "smtp/inet/content_filter") == "spamnb:dummy"


@users.needs_root
@pytest.mark.parametrize(
    ("own", "with_filter"),
    [
        ("", "no_address_mappings,no_header_body_checks"),
        ("-o receive_override_options=", "no_address_mappings"),
        ("-o receive_override_options=no_milters", "no_address_mappings,no_milters"),
        ("-o receive_override_options=no_address_mappings,no_milters", "no_address_mappings,no_milters"),
    ],
)
def test_postfixs_script_keeps_the_sites_options_and_can_put_them_back(postfix, own, with_filter):
    postfix.postconf("-e", "receive_override_options = no_header_body_checks")
    postfix.postconf("-M", f"smtp/inet=smtp inet n - y - - smtpd {own}")
    before = postfix.postconf("-P")
    for _ in range(2):
        postfix.set_up()
    assert postfix.postconf("-Ph", "smtp/inet/receive_override_options") == with_filter
    postfix.postconf("-e", "receive_override_options =")
    postfix.set_up("--remove")
    assert postfix.postconf("-P") == before


@users.needs_root
def test_removing_the_filter_names_the_options_if_one_is_lost(postfix):
    postfix.set_up()
    postfix.postconf("-e", "receive_override_options = no_header_body_checks")
    assert "Warning" not in postfix.set_up("--remove")
    postfix.set_up()
    postfix.postconf("-P", "smtp/inet/receive_override_options=no_address_mappings,no_milters")
    assert "it had: no_milters" in postfix.set_up("--remove")


@users.needs_root
@pytest.mark.parametrize(
    ("change", "reason"),
    [
        (("-MX", "smtp/inet"), "no inet service called smtp"),
        (("-e", "receive_override_options=no_address_mappings"), "aliases would bounce"),
        (("-P", "pickup/unix/receive_override_options=$unmapped"), "aliases would bounce"),
    ],
)
def test_postfixs_script_stops_where_the_filter_cannot_work(postfix, change, reason):
    postfix.postconf("-e", "unmapped = no_address_mappings")
    postfix.postconf(*change)
    assert reason in postfix.set_up(status=1)
    assert "spamnb" not in postfix.postconf("-M")


@users.needs_root
@pytest.mark.parametrize("command", ["postscreen", "postscreen -o syslog_name=postfix/mx"])
def test_behind_postscreen_the_filter_is_on_the_service_that_takes_the_mail(postfix, command):
    postfix.postconf("-M", f"smtp/inet=smtp inet n - y - 1 {command}", "smtpd/pass=smtpd pass - - y - - smtpd")
    postfix.set_up()
    assert postfix.postconf("-P", "*/*/content_filter") == "smtpd/pass/content_filter = spamnb:dummy"


@users.needs_root
def test_mail_that_is_handed_back_with_8_bit_headers_reaches_dovecot(postfix, open_folder):
    server = dovecot.Dovecot(open_folder)
    postfix.postconf("-e", f"virtual_transport = lmtp:unix:{open_folder}/run/lmtp")
    postfix.postconf("-M", "lmtp/unix=lmtp unix - - n - - lmtp")
    postfix.set_up()
    postfix.postconf("-MX", "smtp/inet")  # so that port 25 is left alone
    with server.running(), server.client("bo@example.net") as client, postfix.running():
        # Only root may hand mail to a private Postfix, so this stands in for the filter's own call.
        hand_back = (required("sendmail"), "-C", postfix.config, "-G", "-i", "-f", "", "--", "bo@example.net")
        run(*hand_back, input="Subject: Grüße\n\nHello\n".encode())
        eventually(lambda: "status=" in (postfix.folder / "log").read_text())
        assert len(dovecot.messages(client, "INBOX")) == 1, (postfix.folder / "log").read_text()
