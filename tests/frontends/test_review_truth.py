"""The review page says only what happened, to the person whom it concerns."""

import re

import pytest
from playwright.sync_api import expect

from spamnb import SpamFilter
from spamnb.errors import printable
from tests.support import mail, stores
from tests.support.mail import SPAM
from tests.support.mailbox import SEEN, add
from tests.support.programs import learned, records, spamnb
from tests.support.reviewing import log

GOOD = mail.generated(300)
PLANTED = [raw for raw, _ in mail.generated(8, seed=1, overlap=0.3, spam_share=1)]


def test_the_cutoff_table_counts_what_classify_would_junk(db, visit):
    stores.learn(db, [*GOOD, *((raw, "ham") for raw in PLANTED)])
    with SpamFilter.open(db) as spam_filter:
        results = spam_filter.classify_many([*PLANTED, *(raw for raw, label in GOOD if label == "ham")])
    junked = sum(each.verdict == "spam" for each in results)
    (page := visit()).goto("overview")
    assert junked > 0
    expect(page.locator("tr.current td").nth(1)).to_have_text(str(junked))


def test_a_users_page_shows_their_own_account_alone(trained, mailbox, client, monkeypatch):
    for name in ("ann", "bo"):
        with mailbox.server.client(f"{name}-login") as own:
            own.append("INBOX", mail.message(name))
        add(mailbox, name, "--user", f"{name}-login", "--layer", name)
    monkeypatch.setenv("SPAMNB_IMAP_PASSWORD", "wrong")
    spamnb("imap", "sweep", status=1)
    page = client("ann").get("/token/overview").text
    assert "ann-login" in page and "bo-login" not in page


def test_enter_on_a_box_shows_why_and_the_keyboard_keeps_its_place(trained, visit):
    log(*(mail.copy_of(SPAM, number) for number in range(3)))
    page = visit()
    page.get_by_label("Select all").check()
    page.keyboard.press("Enter")
    page.locator("li input").nth(1).press("Enter")
    expect(page).to_have_url(re.compile("why"))
    page.go_back()
    expect(page.locator("li a").nth(1)).to_be_focused()
    assert learned() == (20, 20)


def test_quick_keys_are_all_kept_and_a_double_click_decides_once(trained, visit):
    log(*(mail.copy_of(SPAM, number) for number in range(5)))
    page = visit()
    page.keyboard.type("jsssu")
    expect(page.get_by_role("status")).to_contain_text("Took back")
    expect(page.locator("li a").first).to_be_focused()
    page.locator("li").first.get_by_role("button", name="Not spam").dblclick(delay=150)
    expect(page.get_by_role("status")).to_contain_text("Learned 1")
    assert learned() == (21, 22)


def test_misfiled_shows_the_subject_moves_the_mail_and_can_be_undone_after_an_outage(db, mailbox, visit, monkeypatch):
    lost = [raw for raw, _ in mail.generated(8, seed=2, overlap=0.3, spam_share=0)]
    mailbox.put("INBOX", *(raw for raw, label in GOOD if label == "ham"), flags=[SEEN])
    mailbox.put("Junk", *lost, *(raw for raw, label in GOOD if label == "spam"))
    add(mailbox)
    junk, page = len(mailbox["Junk"]), visit()
    page.goto("misfiled?page=2")
    expect(page.locator("li .sender").first).to_have_text("sender@example.org")
    page.keyboard.type("jn")
    expect(page.get_by_role("status")).to_contain_text("moved it to the inbox")
    mailbox.line.cut(b"LOGIN")
    page.keyboard.press("u")
    expect(page.get_by_role("status")).to_contain_text("not undone yet")
    page.keyboard.press("u")
    expect(page.get_by_role("status")).to_contain_text("moved 1 message back")
    assert len(mailbox["Junk"]) == junk


def test_a_sender_is_added_shown_in_why_and_removed_alone(trained, visit):
    log(SPAM)
    spamnb("senders", "own", address := "notify@mega-sweepstake.example")
    (page := visit()).goto("overview")
    page.get_by_label("Address or domain").fill(address)
    page.get_by_role("button", name="Allow").click()
    expect(page.get_by_role("status")).to_contain_text("allowed")
    page.goto("why?name=log:1")
    expect(page.locator("main")).to_contain_text("is now allowed. That did not help")
    spamnb("senders", "remove", address)
    assert records("senders") == [{"entry": address, "kind": "own"}]


def test_resetting_a_users_cutoff_tells_of_the_shared_one(trained, client):
    spamnb("cutoffs", "--spam", 0.95)
    assert "still holds" in client("bo").post("/token/cutoffs", follow_redirects=True).text


@pytest.mark.parametrize("words", ["invoice north", "muller", "MÜLL inv"])
def test_a_search_takes_the_starts_of_words_without_their_accents(trained, client, words):
    log(mail.message(subject="Invoice from Northwind for Müller"))
    assert "Northwind" in client().get("/token/", query_string={"words": words}).text


def test_only_what_can_disguise_text_is_spelled_out():
    honest = "a\xa0b\u3000می\u200cخواهم 👩\u200d💻 \U0001fae8"
    assert (printable(honest), printable("pay\u200dpal\u202e")) == (honest, "pay\\u200dpal\\u202e")
