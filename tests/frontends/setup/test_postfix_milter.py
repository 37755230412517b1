"""The recipe for Postfix's milter."""

import pytest

from tests.support import mail, users
from tests.support.postfix import Postfix
from tests.support.programs import required, run
from tests.support.servers import serving

pytestmark = [users.needs_root, pytest.mark.usefixtures("trained")]
THEIRS = "inet:127.0.0.1:8891, { unix:a, default_action=reject, command_timeout=${stress?{10}:{30}}s }"


@pytest.fixture
def postfix(open_folder):
    return Postfix(open_folder / "postfix")


def add_milter(postfix, *options, status=0):
    return postfix.set_up("--milter", "--socket", postfix.socket, *options, status=status)


def test_the_script_keeps_other_milters_and_takes_itself_out(postfix):
    postfix.postconf("-e", f"smtpd_milters = {THEIRS}")
    assert "cannot" in add_milter(postfix, "--user", "nobody", status=1)
    assert [add_milter(postfix), add_milter(postfix)] == ["", ""]
    assert postfix.postconf("-h", "smtpd_milters") == THEIRS + ", { unix:spamnb/milter.sock, default_action=accept }"
    assert "has no inet:127.0.0.1:889." in postfix.set_up("--milter", "--port", "889", "--remove")
    assert add_milter(postfix, "--remove") == ""
    assert postfix.postconf("-h", "smtpd_milters") == THEIRS


@pytest.mark.parametrize("ours", ["unix:spamnb/milter.sock", "{unix:spamnb/milter.sock,default_action=tempfail}"])
def test_an_entry_that_the_site_has_changed_is_still_ours(postfix, ours):
    postfix.postconf("-e", f"smtpd_milters = {ours} {THEIRS}")
    add_milter(postfix)
    assert postfix.postconf("-h", "smtpd_milters") == f"{THEIRS}, {ours}"
    add_milter(postfix, "--remove")
    assert postfix.postconf("-h", "smtpd_milters") == THEIRS


@pytest.mark.parametrize(("level", "chroot", "status"), [("3.6", "y", 1), ("0", "-", 1), ("3.6", "-", 0)])
def test_a_socket_outside_the_chroot_is_refused(postfix, open_folder, level, chroot, status):
    postfix.postconf("-e", f"compatibility_level = {level}")
    postfix.postconf("-F", f"*/inet/chroot={chroot}")
    said = postfix.set_up("--milter", "--socket", open_folder / "elsewhere" / "milter.sock", status=status)
    assert ("cannot reach" in said) == bool(status)


def test_mail_from_local_programs_keeps_its_milters_and_is_not_judged(postfix, open_folder):
    signer = f"{{ unix:{open_folder}/signer, default_action=accept }}"
    postfix.postconf("-e", f"smtpd_milters = {signer}", "non_smtpd_milters = $smtpd_milters")
    assert "non_smtpd_milters" in add_milter(postfix)
    assert postfix.postconf("-xh", "non_smtpd_milters") == signer
    with serving(open_folder, "--socket", postfix.socket, command="milter"), postfix.running():
        run(required("sendmail"), "-C", postfix.config, "-f", "", "bo@example.net", input=mail.SPAM)
        assert b"X-Spamnb" not in postfix.take()[0]
        postfix.send(mail.SPAM)
        assert b"X-Spamnb: spam" in postfix.take()[0]


@pytest.mark.parametrize(
    ("flag", "setting", "warning"),
    [
        ("-P", "pickup/unix/receive_override_options=no_milters", "pickup/unix/receive_override_options"),
        ("-e", "receive_override_options=no_milters", "receive_override_options = no_milters"),
        ("-M", "submission/inet=submission inet n - y - - smtpd -o smtpd_milters=unix:a", "submission/inet"),
        ("-M", "submission/inet=submission inet n - y - - smtpd -o smtpd_milters=unix:spamnb/milter.sock", ""),
        ("-e", "smtpd_milter_maps=inline:{192.0.2.1=DISABLE}", "smtpd_milter_maps"),
        (
            "-M",
            "submission/inet=submission inet n - y - - smtpd -o smtpd_milter_maps=static:DISABLE",
            "submission/inet",
        ),
        ("-M", "submission/inet=submission inet n - y - - smtpd -o smtpd_milter_maps=", ""),
        ("-e", "milter_mail_macros=i {mail_addr}", "{auth_authen}"),
    ],
)
def test_the_script_names_a_setting_that_works_against_the_milter(postfix, flag, setting, warning):
    postfix.postconf(flag, setting)  # this Postfix is never started
    said = add_milter(postfix)
    assert warning in said and bool(said) == bool(warning)


def test_the_script_warns_of_a_folder_whose_socket_postfix_could_not_use(postfix):
    postfix.socket.parent.mkdir()
    assert "mode 2750" in add_milter(postfix)
