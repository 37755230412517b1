"""The recipe for Postfix's content filter."""

import shlex
import shutil
from functools import partial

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


@users.needs_root
@pytest.mark.parametrize(("milters", "warns"), [("", False), ("inet:127.0.0.1:8891", True)])
def test_postfixs_script_warns_that_a_signer_would_see_forged_mail(open_folder, milters, warns):
    postfix = Postfix(open_folder / "postfix")
    postfix.postconf("-M", "smtp/inet=smtp inet n - y - - smtpd")  # this Postfix is never started
    postfix.postconf("-e", f"smtpd_milters = {milters}", "non_smtpd_milters = $smtpd_milters")
    script = run(SPAMNB, "setup", "postfix", "--config-dir", postfix.config, "--user", "root").stdout
    assert (b"DKIM" in run("/bin/sh", input=script, env={"PATH": "/usr/sbin:/usr/bin:/bin"}).stderr) == warns
    assert postfix.postconf("-Ph", "smtp/inet/content_filter") == "spamnb:dummy"


@users.needs_root
@pytest.mark.parametrize(
    ("own", "with_filter"),
    [
        ("", "no_address_mappings,no_header_body_checks"),
        ("-o receive_override_options=", "no_address_mappings"),
        ("-o receive_override_options=no_milters,no_address_mappings", "no_address_mappings,no_milters"),
    ],
)
def test_postfixs_script_keeps_the_sites_options_and_can_put_them_back(open_folder, own, with_filter):
    postfix = Postfix(open_folder / "postfix")
    script = run(SPAMNB, "setup", "postfix", "--config-dir", postfix.config, "--user", "root").stdout
    run_script = partial(run, "/bin/sh", "-s", input=script, env={"PATH": "/usr/sbin:/usr/bin:/bin"})
    assert b"no inet service called smtp" in run_script(status=1).stderr
    postfix.postconf("-e", "receive_override_options = no_header_body_checks")
    postfix.postconf("-M", f"smtp/inet=smtp inet n - y - - smtpd {own}")  # this Postfix is never started
    before = postfix.postconf("-P")
    for _ in range(2):
        run_script()
    assert postfix.postconf("-Ph", "smtp/inet/receive_override_options") == with_filter
    run_script("remove")
    assert postfix.postconf("-P") == before


@users.needs_root
def test_mail_that_is_handed_back_with_8_bit_headers_reaches_dovecot(open_folder):
    postfix, server = Postfix(open_folder / "postfix"), dovecot.Dovecot(open_folder)
    postfix.postconf("-e", f"virtual_transport = lmtp:unix:{open_folder}/run/lmtp")
    postfix.postconf("-M", "lmtp/unix=lmtp unix - - n - - lmtp", "smtp/inet=smtp inet n - y - - smtpd")
    script = run(SPAMNB, "setup", "postfix", "--config-dir", postfix.config, "--user", "root").stdout
    run("/bin/sh", input=script, env={"PATH": "/usr/sbin:/usr/bin:/bin"})
    postfix.postconf("-MX", "smtp/inet")  # so that port 25 is left alone
    with server.running(), server.client("bo@example.net") as client, postfix.running():
        # Only root may hand mail to a private Postfix, so this stands in for the filter's own call.
        hand_back = (required("sendmail"), "-C", postfix.config, "-G", "-i", "-f", "", "--", "bo@example.net")
        run(*hand_back, input="Subject: Grüße\n\nHello\n".encode())
        eventually(lambda: "status=" in (postfix.folder / "log").read_text())
        assert len(dovecot.messages(client, "INBOX")) == 1, (postfix.folder / "log").read_text()
