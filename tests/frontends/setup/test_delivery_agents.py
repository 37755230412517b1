"""The recipes for procmail and maildrop."""

import json

import pytest

from tests.support import mail, users
from tests.support.programs import AWKWARD, eventually, required, run, spamnb


def maildir(path):
    folders = [path, *(path / name for name in ("cur", "new", "tmp"))]
    for folder in folders:
        folder.mkdir(exist_ok=True)
    users.hand_over(*folders)
    return path


def delivered(folder):
    return [path.read_bytes().rstrip(b"\n") + b"\n" for path in folder.glob("new/*")]


def deliver_by(system, recipe, folder, *messages):
    """Deliver with ``folder`` as the home folder, and return the inbox."""
    inbox = maildir(folder / "inbox")
    rules = mail.write(folder / "rules", f'HOME="{folder}"\nDEFAULT="{inbox}/"\n'.encode() + recipe)
    if system == "procmail":
        rules.write_bytes(rules.read_bytes() + b"\n:0\n$DEFAULT\n")
    rules.chmod(0o600)
    users.hand_over(rules)
    for raw in messages:
        run(required(system), *["-m"] * (system == "procmail"), rules, input=raw, env={}, **users.UNPRIVILEGED)
    return inbox


@pytest.mark.parametrize("fault", [None, "damaged store", "no hook"])
@pytest.mark.parametrize("system", ["procmail", "maildrop"])
def test_a_delivery_agent_files_spam_and_loses_nothing(system, fault, open_folder, store, as_user):
    junk = store.parent / "junk"
    recipe = as_user("setup", system, "--junk", f"{junk}/")
    if fault == "damaged store":
        store.write_bytes(b"damage" * 1000)
    elif fault == "no hook":
        recipe = recipe.replace(b"spamnb-hook", b"spamnb-gone")
    inbox = deliver_by(system, recipe, open_folder, mail.HAM, mail.SPAM)
    if fault:
        assert (sorted(delivered(inbox)), delivered(junk)) == (sorted([mail.HAM, mail.SPAM]), [])
    else:
        assert [list(map(mail.untagged, delivered(each))) for each in (inbox, junk)] == [[mail.HAM], [mail.SPAM]]


@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
@pytest.mark.parametrize("system", ["procmail", "maildrop"])
def test_the_tag_of_an_attached_message_files_nothing(system, newline, open_folder, store, as_user):
    forwarded = (
        b"Subject: Is this real?\nMIME-Version: 1.0\nContent-Type: multipart/mixed; boundary=b\n\n In MIME.\n--b\n"
        b"Content-Type: message/rfc822\n\nX-Spamnb: spam; probability=0.9990; score=7.00\n%s\n--b--\n" % mail.HAM
    )
    recipe, messages = as_user("setup", system), [raw.replace(b"\n", newline) for raw in (forwarded, mail.SPAM)]
    maildir(open_folder / "Maildir")
    assert len(delivered(deliver_by(system, recipe, open_folder, *messages))) == 1
    store.unlink()  # so that both pass untagged
    assert len(delivered(deliver_by(system, recipe, open_folder, *messages))) == 3


@pytest.mark.parametrize("home", ["~", "$HOME"])
@pytest.mark.parametrize("system", ["procmail", "maildrop"])
def test_junk_may_be_named_from_the_home_folder(system, home, open_folder, as_user):
    deliver_by(system, as_user("setup", system, f"--junk={home}/{AWKWARD}/.Spam/"), open_folder, mail.SPAM)
    assert len(delivered(open_folder / AWKWARD / ".Spam")) == 1


@pytest.mark.parametrize("system", ["procmail", "maildrop"])
def test_junk_with_no_slash_is_an_mbox_unless_it_is_a_maildir(system, open_folder, as_user):
    mbox, folder = open_folder / "spam", maildir(open_folder / "junk")
    recipe = as_user("setup", system, "--junk", mbox)
    deliver_by(system, recipe, open_folder, mail.SPAM)
    assert b"X-Spamnb: spam;" in mbox.read_bytes() and "an mbox file" in spamnb("setup", system, "--junk", mbox).stderr
    done = spamnb("setup", system, "--junk", folder)
    assert f"{folder}/" in done.stdout and "mbox" not in done.stderr


@pytest.mark.parametrize("system", ["procmail", "maildrop"])
def test_a_recipe_logs_in_the_folder_that_the_environment_names(system, open_folder, store, as_user, monkeypatch):
    monkeypatch.setenv("SPAMNB_LOG", str(store.parent / "elsewhere"))
    deliver_by(system, as_user("setup", system, "--log"), open_folder, mail.HAM)
    assert json.loads(eventually(lambda: as_user("log", "--json")))["verdict"] == "ham"
