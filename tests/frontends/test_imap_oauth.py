"""Signing in, with a Dovecot that asks the authorization server about each token."""

import subprocess
import webbrowser
from urllib.parse import parse_qs, urlsplit

import pytest
import requests

from spamnb.filtering.accounts import Interrupted
from spamnb.frontends.imap import oauth, saved, secrets
from tests.support import authorization, mail
from tests.support.authorization import CLIENT_ID, CLIENT_SECRET
from tests.support.mail import SPAM
from tests.support.programs import SPAMNB, background, eventually, records, refusal, spamnb


@pytest.fixture
def authority():
    with authorization.running() as server:
        yield server


@pytest.fixture
def mailbox(open_mailbox, open_folder, authority):
    mail.write(open_folder / "oauth2.conf", f"tokeninfo_url = {authority.url}/info?access_token=\n")
    return open_mailbox(more=authorization.PASSDB.format(folder=open_folder))


@pytest.fixture
def browser(monkeypatch):
    def visit(page):
        [back] = parse_qs(urlsplit(page).query)["redirect_uri"]
        assert requests.get(f"{back}/?code=forged&state=guessed").status_code == 400
        assert "close this page" in requests.get(page).text

    monkeypatch.setenv("BROWSER", "any")
    monkeypatch.setattr(webbrowser, "open", visit)


def sign_in(mailbox, authority, provider, *options, **more):
    app = "--provider", provider, "--client-id", CLIENT_ID, "--authority", authority.url
    return spamnb("imap", "add", "home", *mailbox.options, *app, *options, **more).output


def test_no_test_can_reach_a_real_provider(monkeypatch):
    for issuer in oauth.ISSUERS.values():
        assert requests.utils.get_environ_proxies(issuer.token)["https"].startswith("http://127.0.0.1:")


@pytest.mark.parametrize(("provider", "options"), [("google", []), ("microsoft", []), ("microsoft", ["--device-code"])])
def test_signs_in_and_keeps_the_tokens_private(trained, mailbox, authority, browser, tmp_path, provider, options):
    said = sign_in(mailbox, authority, provider, "--token-file", "grant", *options, input=CLIENT_SECRET + "\n")
    mailbox.put("INBOX", SPAM)
    said += spamnb("imap", "sweep").output
    assert mailbox["Junk"] == [SPAM] and ("WXYZ" in said) == bool(options)
    others = b"".join(path.read_bytes() for path in tmp_path.rglob("*") if path.is_file() and path.name != "grant")
    assert not any(secret in said or secret.encode() in others for secret in (*authority.issued, CLIENT_SECRET))
    assert (tmp_path / "grant").stat().st_mode & 0o077 == 0
    spamnb("imap", "remove", "home")
    assert not (tmp_path / "grant").exists() and records("status")[0]["accounts"] == []


@pytest.mark.parametrize("keeps", [True, False])
def test_the_grant_goes_in_a_keyring_that_works(trained, mailbox, authority, monkeypatch, keeps):
    import keyring

    kept = {}
    monkeypatch.setattr(keyring, "set_password", lambda _, name, secret: keeps and kept.update({name: secret}))
    monkeypatch.setattr(keyring, "get_password", lambda _, name: kept.get(name))
    said = sign_in(mailbox, authority, "microsoft", "--device-code", status=0 if keeps else 1)
    assert ("--token-file" in said, bool(saved.load())) == (not keeps, keeps)
    assert not keeps or saved.load()["home"].vault.read().refresh_token in authority.refresh_tokens


def test_watch_outlives_an_expiry_and_a_rotation_and_stops_at_a_revocation(trained, mailbox, authority):
    sign_in(mailbox, authority, "microsoft", "--device-code", "--token-file", "grant")
    authority.lifetime, before = 3, len(authority.issued)
    with background(SPAMNB, "imap", "watch", stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as watch:
        eventually(lambda: len(authority.issued) >= before + 4)
        mailbox.put("INBOX", SPAM)
        eventually(lambda: mailbox["Junk"])
        eventually(lambda: authority.refresh_tokens.clear() or watch.poll() is not None)
        assert b"spamnb imap login home" in watch.stderr.read()
    assert "spamnb imap login home" in spamnb("status").stdout
    spamnb("imap", "login", "home", "--device-code")
    spamnb("imap", "sweep")
    spamnb("status", "--check")


def test_an_authority_that_is_down_may_come_back(authority, tmp_path):
    (vault := secrets.Vault("any", str(tmp_path / "grant"))).write(secrets.Grant("a-token"))
    with authorization.Authority() as closed:
        client = oauth.Client("microsoft", CLIENT_ID, authority=closed.url)
    with pytest.raises(Interrupted, match="no usable answer"):
        oauth.AccessTokens(client, vault, "")()


@pytest.mark.parametrize(
    "options", [("--address", "me@Outlook.com"), ("--address", "me@x.example", "--provider", "google")]
)
def test_without_a_client_id_it_says_how_to_get_one(options):
    assert "  5. Run this command again with --client-id" in spamnb("imap", "add", "home", *options, status=1).stdout
    assert "no account" in refusal("imap", "login", "home")


def test_two_accounts_cannot_share_a_token_file(trained, mailbox, authority):
    options = "microsoft", "--device-code", "--token-file", "new/grant"
    sign_in(mailbox, authority, *options)
    app = "--provider", "microsoft", "--client-id", CLIENT_ID, "--user", "other"
    assert "sign-in of home" in refusal("imap", "add", "second", *mailbox.options, *app, *options[1:])
    spamnb("imap", "sweep")
