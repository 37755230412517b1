"""The review page: in a real browser, and as requests that no browser of ours would send."""

import gzip
import re
import socket
import stat
import subprocess
from contextlib import ExitStack
from io import BytesIO
from pathlib import Path

import pytest
from playwright.sync_api import expect
from werkzeug.test import Client

from spamnb import SpamFilter
from spamnb.cli import review
from spamnb.filtering.accounts import moving
from spamnb.filtering.handle import StoreHandle
from spamnb.frontends.review import app
from tests.filtering import test_padding
from tests.store.test_formats import RELEASED
from tests.support import dovecot, mail, stores
from tests.support.mail import HAM, SPAM, UNSURE
from tests.support.mailbox import SEEN, of_sample
from tests.support.programs import SPAMNB, background, eventually, learned, records, refusal, spamnb
from tests.support.reviewing import log

VIEWS = ("", "why", "misfiled", "overview")
HOSTILE = (
    'From: "=?utf-8?q?=3Cann=40friend.example=3E?= <img src=//t.example/a>" <evil@bad.example> (<bo@friend.example>)\n'
    "Subject: </a><script>document.title='run'</script>{{7*7}} \u202eelpmaxe.knab https://t.example/ "
    + "W"
    * 200
    + "\n"
    "Content-Type: text/html\n\n<img src=http://t.example/b><a href=http://t.example/c>zzz</a>"
).encode()


def press(page, *keys):
    """The last key loads a page."""
    for key in keys[:-1]:
        page.keyboard.press(key)
    with page.expect_navigation():
        page.keyboard.press(keys[-1])


def test_a_junked_message_is_rescued_and_the_next_like_it_stays(mailbox, visit):
    mailbox.put("Junk", *of_sample("spam"))
    mailbox.put("INBOX", *of_sample("ham"), flags=[SEEN])
    spamnb("imap", "add", "home", *mailbox.options)
    mailbox.put("INBOX", SPAM)
    spamnb("imap", "sweep")
    page = visit()
    for button, words, folder, other in [
        ("Not spam:", "moved it to the inbox", "INBOX", "Junk"),
        ("Undo", "moved 1 message back", "Junk", "INBOX"),
        ("Not spam:", "moved it to the inbox", "INBOX", "Junk"),
    ]:
        page.get_by_role("button", name=button).click()
        expect(page.get_by_role("status")).to_contain_text(words)
        spamnb("imap", "sweep")
        assert (mailbox[folder].count(SPAM), mailbox[other].count(SPAM)) == (1, 0)
        assert learned() == (20 + (folder == "INBOX"), 20)
    mailbox.put("INBOX", following := mail.copy_of(SPAM, 1))
    spamnb("imap", "sweep")
    assert following in mailbox["INBOX"]


def test_the_keyboard_alone_decides_selects_and_undoes(trained, visit):
    log(HAM, SPAM, UNSURE)
    page = visit()
    expect(page.locator("li .badge")).to_have_text(["Unsure", "Spam", "Real mail"])
    press(page, "j", "s")
    expect(page.get_by_role("status")).to_contain_text("It was not from a saved IMAP account, and so not moved.")
    assert (learned(), page.locator("li").count()) == ((20, 21), 2)
    press(page, "x", "j", "x", "n")
    assert learned() == (22, 21)
    press(page, "u")
    assert (learned(), page.locator("li").count()) == ((20, 21), 2)
    press(page, "/", *"lunc", "Enter")
    press(page, "j", "Enter")
    expect(page.get_by_role("heading", level=1)).to_contain_text(re.compile("lunch", re.I))


@pytest.mark.parametrize("settings", [{}, {"color_scheme": "dark", "viewport": {"width": 340, "height": 700}}])
def test_hostile_mail_stays_text_and_every_view_fits(trained, visit, settings):
    log(HOSTILE, SPAM)
    page = visit(**settings)
    for view in (*VIEWS, "why?name=log:1"):
        page.goto(view or "./")
        assert page.evaluate("document.documentElement.scrollWidth <= innerWidth"), view
        assert not page.locator("main img, main script, a[href*='t.example']").count()
        assert "\u202e" not in page.content() and page.title().endswith("spamnb")
    assert r"</script>{{7*7}} \u202eelpmaxe" in page.get_by_role("heading", level=1).inner_text()
    page.get_by_role("button", name="Block").click()
    expect(page.get_by_role("status")).to_contain_text("evil@bad.example is blocked")
    page.goto("overview")
    page.get_by_role("button", name="Remove evil@bad.example").click()
    expect(page.get_by_role("status")).to_contain_text("Removed")
    assert records("senders") == []


def test_a_dropped_file_is_explained_and_then_learned(trained, visit):
    page = visit()
    drop = """text => {
        const dataTransfer = new DataTransfer();
        dataTransfer.items.add(new File([text], "prize.eml"));
        document.dispatchEvent(new DragEvent("drop", {dataTransfer}));
    }"""
    page.evaluate(drop, SPAM.decode())
    expect(page.get_by_role("heading", name="What pulled the score")).to_be_visible()
    assert learned() == (20, 20)
    press(page, "s")
    assert learned() == (20, 21)


def test_only_the_printed_address_from_this_page_gets_in(trained, client):
    log(SPAM)
    page, say = client(), {"say": "ham log:1"}
    for path, headers in [
        ("/decide", {}),
        ("/tokén/decide", {}),
        ("/tokens/decide", {}),
        ("/token/decide", {"Host": "localhost.rebound.example"}),
        ("/token/decide", {"Origin": "http://localhost:81"}),
        ("/token/decide", {"Origin": "null"}),
    ]:
        assert page.post(path, data=say, headers=headers).status_code == 403
    assert page.get("/token/decide", query_string=say).status_code == 405
    assert "default-src 'none'" in page.get("/token/").headers["Content-Security-Policy"]
    assert learned() == (20, 20)
    done = page.post("/token/decide?view=//t.example", data=say, headers={"Origin": "http://localhost"})
    assert (done.location, learned()) == ("/token/?done=1", (21, 20))


def test_a_name_is_never_a_path_and_bad_input_is_named(trained, client):
    page = client()
    path = mail.write(Path("secret.eml"), SPAM)
    for name in (path, "log:9", "log:x", "stored:", "file:1"):
        assert page.get("/token/why", query_string={"name": name}).status_code == 400
    for data, words in [
        (mail.mbox(HAM, SPAM), "more than one"),
        (b"\x89PNG\r\n\x1a\n\0\0", "not mail"),
        (b"Shopping list\nmilk\n", "no mail header"),
    ]:
        assert words in page.post("/token/file", data={"message": (BytesIO(data), "a")}).text
    for action in ("undo", "sender", "sender/remove", "file"):
        assert page.post(f"/token/{action}").status_code == 400
    assert page.get("/token/?page=x&show=y&words=%00%22").status_code == 200


def test_why_says_when_text_that_is_not_shown_decided(db, client):
    stores.learn(db, test_padding.MAIL)
    log(test_padding.JUNKED_FOR_A_PART["attachment"], test_padding.MAIL[0][0])
    page = client()
    assert "it scored a part that you may not see" in page.get("/token/why?name=log:1").text
    assert "it scored" not in page.get("/token/why?name=log:2").text


def test_with_no_store_each_view_says_what_to_do(db, client):
    assert all("spamnb train" in client().get(f"/token/{view}").text for view in VIEWS)
    assert not db.exists()


def test_a_page_for_one_user_shows_and_teaches_only_theirs(any_db, client, tmp_path, monkeypatch):
    monkeypatch.setenv("SPAMNB_LOG", str(tmp_path / "log"))
    stores.learn(any_db, mail.SAMPLE)
    log(mail.message(subject="Anns"), user="ann")
    log(mail.message(subject="Bos"), user="bo")
    page = client("bo")
    listed = page.get("/token/?user=ann").text
    assert "Bos" in listed and "Anns" not in listed and ">ann<" not in listed
    assert page.post("/token/decide?user=ann", data={"say": "spam log:1"}).status_code == 400
    client().post("/token/decide", data={"say": "spam", "selected": ["log:1", "log:2"]})
    assert (learned(), learned("--for", "ann"), learned("--for", "bo")) == ((20, 20), (0, 1), (0, 1))


def test_pages_cover_the_log_and_a_correction_made_elsewhere_settles_an_entry(trained, client):
    log(*(mail.copy_of(SPAM, number) for number in range(60)))

    def listed():
        pages = (client().get(f"/token/?page={page}").text for page in (1, 2))
        return sorted(int(number) for text in pages for number in re.findall(r'value="log:(\d+)"', text))

    spamnb("train", "--ham", "log:60")
    assert listed() == list(range(1, 60)) and "Corrected 1" in client().get("/token/overview").text
    client().post("/token/undo", data={"run": 2})
    assert listed() == list(range(1, 61))


def test_every_view_shows_a_store_that_is_not_migrated(db, client):
    db.write_bytes(gzip.decompress((RELEASED / "0001.db.gz").read_bytes()))
    log(SPAM)
    assert {client().get(f"/token/{view}?name=log:1").status_code for view in VIEWS} == {200}
    assert records("status")[0]["format"] == "0001"


def test_misfiled_mail_is_relabelled_and_a_cutoff_is_moved(db, client):
    corpus = mail.generated(400, overlap=0.3)
    planted = next(raw for raw, label in corpus if label == "spam")
    stores.learn(db, [(raw, "ham" if raw == planted else label) for raw, label in corpus])
    page = client()
    [name] = re.findall(r'value="(stored:\w+)"', page.get("/token/misfiled").text)
    assert page.get(f"/token/why?name={name}").status_code == 200
    assert (
        "No learned message"
        in page.post("/token/decide?view=pages.misfiled", data={"say": f"spam {name}"}, follow_redirects=True).text
    )
    chosen = re.findall(r'name="spam" value="([\d.]+)"', page.get("/token/overview").text)[-1]
    page.post("/token/cutoffs", data={"spam": chosen})
    with SpamFilter.open() as spam_filter:
        assert spam_filter.cutoffs().spam == pytest.approx(float(chosen))


def test_the_browser_is_given_a_private_file_and_not_the_token(trained, tmp_path, monkeypatch):
    opener = mail.write(tmp_path / "opener", b'#!/bin/sh\necho "$@" > given.part; mv given.part given\n')
    Path(opener).chmod(0o700)
    monkeypatch.setenv("BROWSER", str(opener))
    with background(SPAMNB, "review", stdout=subprocess.PIPE, text=True) as server:
        address = server.stdout.readline().split()[-1]
        eventually(Path("given").exists)
        file = Path(Path("given").read_text().strip().removeprefix("file://"))
        assert address.startswith("http://127.0.0.1:") and address in file.read_text()
        assert stat.S_IMODE(file.parent.stat().st_mode) == 0o700
    assert not file.exists()


def test_a_port_in_use_is_named(trained):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        assert "--port" in refusal("review", "--port", taken.getsockname()[1])


def test_mail_that_could_not_be_moved_stays_listed_and_a_typed_password_moves_it(trained, mailbox, client, monkeypatch):
    spamnb("imap", "add", "home", *mailbox.options)
    mailbox.put("INBOX", SPAM)
    spamnb("imap", "sweep")
    monkeypatch.delenv("SPAMNB_IMAP_PASSWORD")
    say = {"data": {"say": "ham log:1"}, "follow_redirects": True}
    text = client().post("/token/decide", **say).text
    assert "no password" in text and 'value="log:1"' in text and mailbox["Junk"] == [SPAM]
    monkeypatch.setattr(review, "password_prompt", lambda: lambda _: dovecot.PASSWORD)
    with StoreHandle() as spam_filter:
        Client(app.create(spam_filter, "token", review._logins(spam_filter))).post("/token/decide", **say)
    assert (mailbox["INBOX"], mailbox["Junk"]) == ([SPAM], [])


def test_mail_stays_listed_if_the_store_goes_down_before_the_move(
    postgresql_server, postgresql_url, mailbox, client, monkeypatch
):
    def cut_off(*arguments, refile=moving.refile):
        postgresql_server.stop()
        outage.callback(postgresql_server.start)
        return refile(*arguments)

    monkeypatch.setenv("SPAMNB_DB", postgresql_url)
    stores.learn(postgresql_url, mail.SAMPLE)
    spamnb("imap", "add", "home", *mailbox.options)
    mailbox.put("INBOX", SPAM)
    spamnb("imap", "sweep")
    monkeypatch.setattr(moving, "refile", cut_off)
    with ExitStack() as outage:
        client().post("/token/decide", data={"say": "ham log:1"})
    assert 'value="log:1"' in client().get("/token/").text and mailbox["Junk"] == [SPAM]


def test_mail_stays_listed_and_unmoved_if_the_accounts_lock_is_lost(postgresql_url, mailbox, client, monkeypatch):
    monkeypatch.setenv("SPAMNB_DB", postgresql_url)
    stores.learn(postgresql_url, mail.SAMPLE)
    spamnb("imap", "add", "home", *mailbox.options)
    mailbox.put("INBOX", HAM)
    spamnb("imap", "sweep")
    with stores.losing_locks_before(postgresql_url, moving, "settle"):
        text = client().post("/token/decide", data={"say": "spam log:1"}, follow_redirects=True).text
    assert "terminating connection" in text and 'value="log:1"' in text and mailbox["INBOX"] == [HAM]


def test_mail_stays_listed_if_a_later_users_correction_fails(trained, mailbox, client):
    spamnb("imap", "add", "home", *mailbox.options)
    mailbox.put("INBOX", SPAM)
    spamnb("imap", "sweep")
    log(UNSURE, user="bo")
    stores.sql(trained, "CREATE TRIGGER full BEFORE INSERT ON user_messages BEGIN SELECT raise(FAIL, 'no room'); END")
    assert "no room" in client().post("/token/decide", data={"say": "ham", "selected": ["log:1", "log:2"]}).text
    assert 'value="log:1"' in client().get("/token/").text and (mailbox["Junk"], learned()) == ([SPAM], (21, 20))


def test_a_test_message_is_moved_and_settled_but_never_learned(trained, mailbox, client):
    spamnb("imap", "add", "home", *mailbox.options)
    for raw in (mail.GTUBE, SPAM):
        mailbox.put("INBOX", raw)
        spamnb("imap", "sweep")
    page, junk = client(), mailbox["Junk"]
    text = page.post("/token/decide", data={"say": "spam log:1"}, follow_redirects=True).text
    assert "It was not learned" in text and 'value="log:1"' not in text and learned() == (20, 20)
    assert 'value="log:1"' in page.post("/token/undo", data={"notice": 1}, follow_redirects=True).text
    page.post("/token/decide", data={"say": "ham", "selected": ["log:1", "log:2"]})
    spamnb("imap", "sweep")
    assert (mailbox["INBOX"], mailbox["Junk"], learned()) == (junk, [], (21, 20))
    assert records("explain", "log:1")[0]["rule"] == "gtube" and "gtube, marked as ham" in spamnb("log").stdout
    stores.sql(
        trained.parent / "log-spamnb.db/log.db",
        "CREATE TRIGGER full BEFORE UPDATE ON entries BEGIN SELECT raise(FAIL, 'no room'); END",
    )
    page.post("/token/undo", data={"notice": 3})
    assert (mailbox["INBOX"], mailbox["Junk"], learned()) == ([], junk, (20, 20))


def test_a_test_message_that_waits_in_the_inbox_stays_once_vouched_for(trained, mailbox, client):
    spamnb("imap", "add", "home", *mailbox.options)
    mailbox.put("INBOX", mail.GTUBE, SPAM)
    refusal("imap", "sweep", "--limit", 0)
    page = client()
    page.post("/token/decide", data={"say": "ham log:1"})
    page.post("/token/decide", data={"say": "ham log:2"})
    page.post("/token/undo", data={"notice": 2})
    spamnb("imap", "sweep")
    spamnb("imap", "sweep", "--all")
    assert (mailbox["INBOX"], mailbox["Junk"], learned()) == ([mail.GTUBE], [SPAM], (20, 20))


def test_vouching_for_a_copy_of_a_junked_test_message_keeps_the_sweeps_record(trained, mailbox, client):
    spamnb("imap", "add", "home", *mailbox.options)
    mailbox.put("INBOX", mail.GTUBE)
    spamnb("imap", "sweep")
    mailbox.put("INBOX", mail.GTUBE)
    client().post("/token/decide", data={"say": "ham log:1"})
    mailbox.put("INBOX", SPAM)
    assert "imap undo 2" in spamnb("imap", "sweep", "--all").stdout
    assert mailbox["INBOX"] == [mail.GTUBE] and "gtube, marked as ham" in spamnb("log").stdout


def test_a_mistyped_password_is_named_at_the_start(trained, mailbox, monkeypatch, capsys):
    spamnb("imap", "add", "home", *mailbox.options)
    monkeypatch.delenv("SPAMNB_IMAP_PASSWORD")
    monkeypatch.setattr(review, "password_prompt", lambda: lambda _: "wrong")
    with StoreHandle() as spam_filter:
        assert review._logins(spam_filter) == {}
    assert "refused the login" in capsys.readouterr().err


def test_the_page_says_why_mail_was_not_moved(trained, mailbox, client):
    spamnb("imap", "add", "home", *mailbox.options)
    deleted = mail.copy_of(SPAM, 1)
    mailbox.put("INBOX", HAM, SPAM, deleted)
    spamnb("imap", "sweep")
    mailbox.move("Junk", deleted, "Trash")
    log(UNSURE)
    form = {"say": "ham", "selected": [f"log:{number}" for number in (1, 2, 3, 4)]}
    assert (
        "Learned 4 messages as not spam, and moved 1 to the inbox. 1 was already in the inbox. "
        "1 was no longer in the inbox or Junk, and so not moved. 1 was not from a saved IMAP account"
    ) in client().post("/token/decide", data=form, follow_redirects=True).text
    assert (mailbox["INBOX"], mailbox["Trash"]) == ([HAM, SPAM], [deleted])
