"""Sorting, from the library, the commands and the hook."""

import os

import pytest

from spamnb import Sorter, SpamnbError
from tests.support import mail, stores
from tests.support.filed import FILED, filed
from tests.support.people import BO
from tests.support.programs import HOOK, records, refusal, run, spamnb

NEW = filed(30, seed=1)


def teach(address=None, user=None):
    with Sorter.open(address, user=user) as sorter:
        return sorter.learn_many(FILED)


def sizes(*before):
    return {each["category"]: each["messages"] for each in records(*before, "sort", "list")}


def test_learns_moves_and_forgets_and_changes_no_spam_score(store):
    before, (raw, category) = stores.scores(store), NEW[0]
    assert (teach().learned, teach().known) == (len(FILED), len(FILED))
    with Sorter.open() as sorter:
        results = sorter.classify_many(raw for raw, _ in NEW)
        assert [each.category for each in results] == [name for _, name in NEW] and sum(
            each.is_sure for each in results
        ) > 20
        assert not sorter.classify("nothing like the rest").is_sure
        other = next(name for name in sizes() if name != category)
        assert [sorter.learn(raw, name) for name in (category, category, other)] == ["learned", "known", "moved"]
        spamnb("check")
        assert sorter.forget(raw) and not sorter.forget(raw)
        assert sorter.classify_many(raw for raw, _ in NEW) == results
        assert sorter.explain(raw).pulls[0].pull > 0
    assert stores.scores(store) == before


def test_it_is_never_sure_of_categories_that_it_cannot_tell_apart(db):
    with Sorter.open() as sorter:
        sorter.learn_many((raw, str(at % 3)) for at, (raw, _) in enumerate(FILED))
        assert not any(each.is_sure for each in sorter.classify_many(raw for raw, _ in NEW))


def test_the_limit_and_a_bad_name_are_refused(db):
    with Sorter.open() as sorter:
        assert sorter.learn_many((f"word{at}", str(at)) for at in range(500)).learned == 500
        for name, cause in (("one more", "limit is 500"), ("a\nX-Spamnb: ham", "one line")):
            with pytest.raises(SpamnbError, match=cause):
                sorter.learn("text", name)


def test_categories_come_from_folders_labels_indexes_and_tables(db):
    raws = iter(raw for raw, _ in FILED)
    for folder in ("", ".Lists.Python", ".Junk", ".Sent", ".B&APw-ro"):
        os.makedirs(f"Maildir/{folder}/new")
        mail.write(f"Maildir/{folder}/cur/1.host:2,S", next(raws))
    labels = (b"Inbox,Opened", b"Archived,Category Updates,Travel", b"Spam", b"Sent,Travel")
    mail.write("takeout.mbox", mail.mbox(*(b"X-Gmail-Labels: %s\n" % each + next(raws) for each in labels)))
    mail.write("listed/data/1.eml", next(raws))
    mail.write("listed/index", "Big deals data/1.eml\n")
    mail.write("notes.csv", "category,text\nBills,pay this\nBills,and this\n")
    spamnb("sort", "train", "Maildir", "takeout.mbox", "listed", "notes.csv")
    spamnb("sort", "train", "--text", "hello", "--as", "Travel")
    assert sizes() == {"Big deals": 1, "Bills": 2, "Büro": 1, "INBOX": 2, "Lists/Python": 1, "Travel": 2}
    spamnb("sort", "rename", "bills", "Travel")
    assert sizes()["Travel"] == 4 and "towards" in spamnb("sort", "explain", "--text", "pay this").stdout
    assert list(records("sort", "classify", "--text", "pay")[0]) == ["source", "category", "probability", "is_sure"]


def test_an_accounts_own_folders_are_no_part_of_a_name(db):
    places = "ImapMail/imap.example/Receipts", "Mail/Local Folders/Inbox", "work/INBOX", "[Gmail]/All Mail"
    for place, (raw, _) in zip(places, FILED, strict=False):
        mail.write(f"profile/{place}/1.eml", raw)
    spamnb("sort", "train", "profile")
    assert sizes() == {"INBOX": 2, "Receipts": 1}
    assert "--as" in spamnb("sort", "train", mail.write("loose.eml", mail.HAM), status=1).stderr


def test_evaluate_touches_no_store(db):
    [found] = records("sort", "evaluate", mail.write_corpus("mail", FILED))
    assert found["sure_and_right"] > 0.9 * found["sure"] > 0 and not db.exists()


def test_export_import_check_and_removing_a_user_cover_it(any_db):
    teach(user="bo")
    expected = records(*BO, "sort", "classify", input=NEW[0][0])
    for before in ((), BO):
        spamnb(*before, "export", "backup")
        spamnb(*before, "import", "backup", "--replace")
        assert records(*BO, "sort", "classify", input=NEW[0][0]) == expected
        os.remove("backup")
    stores.sql(any_db, "DELETE FROM sorter_tokens WHERE token = 'any0'")
    assert "sorter" in spamnb("check", status=1).output
    spamnb("check", "--repair")
    spamnb("check")
    spamnb("users", "remove", "bo")
    assert "two categories" in refusal(*BO, "sort", "classify", input=NEW[0][0])
    assert stores.sql(any_db, "SELECT count(*) FROM sorter_tokens") == [(0,)]


def test_the_hook_names_the_category_of_sure_ham_and_removes_a_forged_one(trained):
    stores.learn(trained, [(raw, "ham") for raw, _ in FILED])
    teach()
    spamnb("sort", "rename", "Receipts", "Belege für 2027")
    raw, forged = next(raw for raw, name in NEW if name == "Receipts"), b"X-Spamnb-Category: Trash\n"
    assert run(HOOK, input=forged + raw).stdout.endswith(
        b"\nX-Spamnb-Category: =?utf-8?b?QmVsZWdlIGbDvHIgMjAyNw==?=\n" + raw
    )
    assert b"Category" not in run(HOOK, input=forged + mail.SPAM).stdout
