"""Mail that lies among the ham, and was never meant as ham."""

import json
import os
import shutil
import sys
import zipfile
from importlib import import_module

import pytest

from tests.support import mail
from tests.support.mail import ENVELOPE, HAM, SPAM, mbox, write
from tests.support.programs import learned, refusal, spamnb

zstd = import_module("compression.zstd" if sys.version_info >= (3, 14) else "backports.zstd")
THUNDERBIRD = b"From - Mon Mar  2 09:00:00 2026\n"


def received(number, above="", below=""):
    return above.encode() + b"Received: from a by b\n" + mail.message(f"Number {number}", headers=below)


@pytest.mark.parametrize(
    ("separator", "above", "below", "is_deleted"),
    [
        (THUNDERBIRD, "X-Mozilla-Status: 0009\n", "", True),
        (THUNDERBIRD, "X-Account-Key: account1\nX-UIDL: 7\nX-Mozilla-Status: 000b\n", "", True),
        (b"From \n", "X-Mozilla-Status: 0001\nX-Mozilla-Status2: 00200000\n", "", True),
        (THUNDERBIRD, "X-Mozilla-Status: 0001\n", "X-Mozilla-Status: 0009\n", False),
        (THUNDERBIRD, "", "Status: RO\nX-Status: D\n", False),
        (ENVELOPE, "X-Mozilla-Status: 0009\n", "", False),
        (ENVELOPE, "", "Status: RO\nX-Status: AD\nContent-Length: 9\n", True),
        (ENVELOPE, "", "Status: RO\nX-Status: A\n", False),
        (ENVELOPE, "", "X-Status: D\n", False),
        (ENVELOPE, "", "Status: RO\nX-Status: D\nTo: me\n", False),
        (ENVELOPE, "", "Status: RO\nX-Status: Delivered\n", False),
        (ENVELOPE, "", "X-Evolution: 0000002a-0012\n", True),
        (ENVELOPE, "", "X-Evolution: 0000002a-0010\n", False),
    ],
)
@pytest.mark.parametrize("newline", [b"\n", b"\r\n"])
def test_a_mark_for_deleted_mail_counts_only_as_its_program_writes_it(separator, above, below, is_deleted, newline):
    box = b"".join(separator + raw + b"\n" for raw in (received(1), received(2, above, below)))
    said = spamnb("train", write("Inbox", box.replace(b"\n", newline))).stdout
    assert learned() == (2 - is_deleted, 0)
    assert ("skipped 1: deleted" in said) == is_deleted


def emlx(raw, flags):
    return b"%d\n%s<plist><dict><key>flags</key>\n<integer>%d</integer></dict></plist>" % (len(raw), raw, flags)


@pytest.mark.parametrize(
    ("name", "data"),
    [
        ("cur/2.host:2,STa", received(2)),
        (",2", received(2)),
        ("2.emlx", emlx(received(2), 0x200000003)),
    ],
)
def test_a_deleted_file_is_learned_only_when_given_alone(name, data):
    kept, gone = write("box/1.emlx", emlx(received(1), 0x200000001)), write(f"box/{name}", data)
    spamnb("train", "--ham", "box")
    spamnb("train", "--ham", kept, gone)
    assert learned() == (1, 0)
    spamnb("train", "--spam", gone)
    assert learned() == (1, 1)


def test_a_marked_message_given_alone_is_learned():
    marked = [THUNDERBIRD + received(number, "X-Mozilla-Status: 0009\n") for number in range(4)]
    spamnb("train", "--spam", write("one", marked[0]), "-", f"{write('two', marked[1] + marked[2])}:2", input=marked[3])
    assert learned() == (0, 3)


@pytest.mark.parametrize(
    ("folder", "label"),
    [
        *((name, "spam") for name in ("[Gmail].Spam", "[Google Mail]_Spam", "INBOX.Junk", "Bulk Mail", "Junk.Old")),
        *((name, "spam") for name in ("Correo no deseado", "Courrier ind&AOk-sirable", "&V4NXPpCuTvY-", "迷惑メール")),
        ("Courrier inde\u0301sirable", "spam"),
        *((name, None) for name in ("[Gmail].Bin", "INBOX.Gel&APY-schte Elemente", "[Gmail]/Корзина", "Trash.Inbox")),
    ],
)
def test_junk_and_trash_under_other_names(folder, label):
    write("box/Posteingang/1.eml", received(1))
    write(f"box/{folder}/2.eml", received(2))
    spamnb("train", "--ham", "box")
    assert learned() == (1, 0)
    spamnb("train", "box")
    assert learned() == (1, int(label == "spam"))


def takeout(name, *labels):
    return write(name, mbox(*(received(at, f"X-Gmail-Labels: {text}\n") for at, text in enumerate(labels))))


@pytest.mark.parametrize(
    "labels",
    [
        ("Inbox,Opened", "Spam", "Trash,Opened", "Sent"),
        ("Posteingang,Geöffnet", "Spam", "Papierkorb,Geöffnet", "Gesendet"),
        ("=?UTF-8?Q?Bo=C3=AEte_de_r=C3=A9ception,Ouvert?=", "Spam", "Corbeille", "=?UTF-8?Q?Ouvert,Envoy=C3=A9?="),
        ("Archivados", "Spam", "Papelera", "Enviados"),
    ],
)
def test_takeout(labels):
    spamnb("train", "--ham", takeout("all.mbox", *labels))
    assert learned() == (1, 0)
    spamnb("train", "all.mbox")
    assert learned() == (1, 1)


def test_a_users_own_gmail_label_is_no_verdict():
    spamnb("train", takeout("all.mbox", "Inbox,Bulk", "Archived,Junk mail 2019", '"Junk, old",Opened', "Inbox,Bin 2"))
    assert learned() == (4, 0)


def test_archived_mail_that_its_owner_labelled_bulk_is_ham():
    spamnb("train", takeout("all.mbox", "Archived,Bulk", "Bulk mail,Category Updates", "Bulk,Spam"))
    assert learned() == (2, 1)


def test_takeout_in_an_unknown_language_is_refused_unless_it_is_one_labels_file():
    assert "labels are not understood" in spamnb("train", "--ham", takeout("all.mbox", "Qa", "Qo"), status=1).stderr
    spamnb("train", "--ham", takeout("Qa.mbox", "Qa", "Qa,Qu"))
    assert learned() == (2, 0)
    spamnb("train", "--ham", takeout("english.mbox", "Work", "Work", "Work", "Inbox"))
    assert learned() == (4, 0)


def test_takeouts_file_for_one_label_takes_the_label_that_is_stated():
    spamnb("train", "--spam", takeout("Missed.mbox", "Missed,Opened", "Archived,Missed"))
    assert learned() == (0, 2)


def test_side_files_are_no_mail_and_a_name_is_no_proof():
    for number, name in enumerate([".NET news.eml", "Courier delivery.eml", "dovecot", "notes.json"]):
        write(f"box/{name}", received(number))
    write("box/texts/1.txt", "Just words")
    write("box/tmp/1.eml", received(9))
    for name, text in {
        "labels.json": "[]",
        "export": '{\n "Version": 1\n}',
        "index.html": "<p>",
        "._a.eml": "\0",
        "export.txt": "Exported on Monday",
        "1.eml.meta": "size: 12",
    }.items():
        write(f"box/{name}", text)
    spamnb("train", "--ham", "box")
    assert learned() == (6, 0)
    assert "found no mail" in refusal("train", "--ham", "box/labels.json", "box/export")
    assert "Found no mail" in spamnb("forget", write("notes/labels.json", "[]").parent).stdout


@pytest.mark.parametrize("packing", [None, "zip"])
@pytest.mark.parametrize("top", ["", "set/"])
def test_notes_beside_an_index_are_no_mail(top, packing):
    for name, data in {
        "data/1": HAM,
        "data/2": SPAM,
        "index": "ham data/1\nspam data/2\n",
        "folds": "0\n1\n",
        "origin.txt": "Collected in May",
        "unlisted": received(3),
    }.items():
        write(f"Inbox/{top}{name}", data)
    result = spamnb("train", shutil.make_archive("Inbox", packing, "Inbox") if packing else "Inbox")
    assert learned() == (2, 1)
    assert "skipped 2: an index, settings or notes" in result.stdout


def test_texts_among_those_that_an_index_lists_are_mail():
    write("ham/index", "ham 1.txt\n")
    write("ham/1.txt", "See you at six")
    write("ham/2.txt", "Running late")
    spamnb("train", "ham")
    assert learned() == (2, 0)


def test_a_second_index_is_no_note():
    write("set/index", "ham data/1\n")
    write("set/more", "spam ../other/2\n")
    write("set/data/1", HAM)
    write("other/2", SPAM)
    spamnb("train", "set")
    assert learned() == (1, 1)


@pytest.mark.parametrize("name", ["cur/1:2,S", "cur/1;2,", "new/1772442000.M1P2.host"])
@pytest.mark.parametrize("maildir", ["Inbox", "Inbox/2025"])
def test_notes_at_the_root_of_a_maildir_are_no_mail(maildir, name):
    write(f"{maildir}/{name}", HAM)
    write(f"{maildir}/saved", received(1))
    write(f"{maildir}/uidvalidity", "1772442000\n")
    write(f"{maildir}/todo.txt", "Copy to the laptop")
    spamnb("train", "Inbox")
    assert learned() == (2, 0)


def test_a_folder_called_new_makes_no_maildir():
    write("ham/1.txt", "See you at six")
    write("ham/new/2.txt", "Running late")
    spamnb("train", "ham")
    assert learned() == (2, 0)


@pytest.mark.parametrize("name", ["notes.txt", "CHANGELOG", "COPYING", "SHA256SUMS", "mail.md5"])
def test_notes_are_known_by_name_in_any_folder(name):
    write("ham/2025/1", HAM)
    write(f"ham/{name}", "Sorted in May")
    write(f"ham/2025/{name}", received(1))
    spamnb("train", "ham")
    assert learned() == (2, 0)


def test_protons_labels():
    for number, label in enumerate("0437"):
        write(f"export/{number}.eml", received(number))
        write(f"export/{number}.metadata.json", json.dumps({"Payload": {"LabelIDs": ["5", label]}}))
    spamnb("train", "--ham", "export")
    assert learned() == (1, 0)
    spamnb("train", "export")
    assert learned() == (1, 1)


@pytest.mark.parametrize("quote", [b">", b">>"])
def test_a_quoted_from_line_after_the_separator(quote):
    spamnb("train", "--ham", write("box", b"".join(ENVELOPE + quote + mbox(received(number)) for number in range(3))))
    assert learned() == (3, 0)
    assert "Forgot 1" in spamnb("forget", "-", input=received(0)).stdout


def test_a_maildir_compressed_with_zstd():
    packed = zstd.compress(HAM)
    write("Inbox/cur/1:2,S", packed)
    write("Inbox/cur/2:2,S", packed[:4] + b"damage" * 9)
    assert "2:2,S: is damaged" in spamnb("train", "Inbox", status=1).stderr
    assert "Forgot 1" in spamnb("forget", "-", input=HAM).stdout


def test_zstd_may_start_with_a_skippable_frame():
    spamnb("train", "--ham", write("pzstd", b"P*M\x18\4\0\0\0size" + zstd.compress(HAM)))
    assert "Forgot 1" in spamnb("forget", "-", input=HAM).stdout


def report(*parts):
    head = b"From: colleague@example.org\nContent-Type: multipart/mixed; boundary=zz\n\n--zz\n\nLook at this\n"
    return head + b"".join(b"--zz\nContent-Type: %s\n\n%s\n" % part for part in parts) + b"--zz--\n"


def test_reported_spam():
    other = mail.copy_of(SPAM, 1)
    write("reports/1.eml", report((b"message/rfc822", SPAM), (b"application/octet-stream; name=x.eml", other)))
    write("reports/2.eml", report((b"message/rfc822", SPAM)))
    write("reports/3.eml", received(3))
    assert "--attached" in spamnb("train", "--spam", "reports").stderr
    spamnb("undo")
    assert "skipped 1: has no message attached" in spamnb("train", "--attached", "--spam", "reports").stdout
    assert learned() == (0, 2)
    assert "Forgot 2" in spamnb("forget", write("originals", mbox(SPAM, other))).stdout


def test_an_attached_message_goes_by_its_name():
    write("reports/1.eml", report((b"message/rfc822", b""), (b"message/rfc822", SPAM)))
    write("reports/2.eml", b"From: colleague@example.org\nContent-Type: message/rfc822\n\n" + mail.copy_of(SPAM, 1))
    spamnb("train", "--attached", "--spam", "reports")
    assert learned() == (0, 2)
    assert "Forgot 2" in spamnb("forget", "reports/1.eml#1", "reports/2.eml#1").stdout
    assert "no such attachment" in refusal("explain", "reports/1.eml#2")


def test_a_dry_run_lists_the_folders_and_learns_nothing(db):
    for number, name in enumerate(["cur/1", "new/2", "cur/3:2,T", ".Junk/cur/4", ".Trash/cur/5"]):
        write(f"Maildir/{name}", received(number))
    rows = [line.rsplit(None, 2) for line in spamnb("train", "--dry-run", "Maildir").stdout.splitlines()[1:5]]
    assert sorted(rows) == [
        ["deleted", "1", "Maildir"],
        ["ham", "2", "Maildir"],
        ["left out", "1", "Maildir/.Trash"],
        ["spam", "1", "Maildir/.Junk"],
    ]
    assert not db.exists()


@pytest.mark.parametrize(
    ("flag", "path", "folder", "warning"),
    [
        ("--ham", "mail", "mail/Old Spam", "mail/Old Spam as ham, though its name says spam"),
        ("--ham", "mail", "mail/not spam yet", None),
        ("--ham", "Junk", "Junk/May", "Junk as ham, though its name says spam"),
        ("--ham", "Maildir/.Junk/cur", "Maildir/.Junk/cur", "Maildir/.Junk as ham, though its name says spam"),
        ("--ham", "Deleted Messages", "Deleted Messages", "Deleted Messages as ham, though its name says trash"),
        ("--ham", "spam-filter/data", "spam-filter/data", None),
        ("--ham", "mail", "mail/Bulk orders", None),
        ("--spam", "Inbox.mbox/mbox", "Inbox.mbox/mbox", "Inbox.mbox/mbox as spam, though its name says ham"),
        ("--spam", "mail", "mail/Spam from inbox", None),
    ],
)
def test_a_name_that_speaks_against_the_label_gets_a_warning(flag, path, folder, warning):
    for number in range(2):
        write(f"{folder}/{number}.eml", received(number))
    for options in (["--dry-run"], []):
        said = spamnb("train", *options, flag, path).stderr
        assert (warning in said) if warning else ("though its name" not in said)


def test_messages_that_are_corrected_where_they_lie_get_no_warning():
    files = [write(f"Inbox/cur/{number}:2,S", received(number)) for number in range(2)]
    assert "though its name" not in spamnb("train", "--spam", *files).stderr


def test_a_folder_that_is_given_file_by_file_gets_the_warning():
    files = [write(f"Junk/cur/{number}:2,S", received(number)) for number in range(11)]
    assert "learned Junk as ham, though its name says spam" in spamnb("train", "--ham", *files).stderr


def test_the_working_folder_has_a_name_too(monkeypatch):
    write("Junk/May/1.eml", received(1))
    monkeypatch.chdir("Junk")
    assert "learned . as ham, though its name says spam" in spamnb("train", "--ham", ".").stderr


def test_one_message_that_gmail_labelled_does_not_silence_the_warning():
    write("Inbox", mbox(received(1), received(2), received(3, above="X-Gmail-Labels: Archived\n")))
    assert "learned Inbox as spam" in spamnb("train", "--spam", "Inbox").stderr


def test_takeouts_file_for_one_label_gets_the_warning():
    path = takeout("Old Spam.mbox", "Archived,Old Spam", "Old Spam")
    assert "though its name says spam" in spamnb("train", "--ham", path).stderr


def test_a_folder_that_gave_no_report_gets_no_warning():
    write("Inbox/1.eml", received(1))
    write("Reports/1.eml", report((b"message/rfc822", SPAM)))
    assert "though its name" not in spamnb("train", "--attached", "--spam", "Inbox", "Reports").stderr


def test_a_report_that_is_learned_where_it_lies_gets_no_warning():
    path = write("Inbox/report.eml", report((b"message/rfc822", SPAM)))
    assert "though its name" not in spamnb("train", "--attached", "--spam", path).stderr


@pytest.mark.parametrize("name", ["All mail Including Spam and Trash", "Todo el correo, con Spam y Papelera"])
def test_a_whole_takeout_gets_no_warning_of_its_name(name):
    takeout(f"Takeout/{name}.mbox", "Inbox", "Archived", "Work", "Spam")
    assert "though its name" not in spamnb("train", "--ham", "Takeout").stderr


def test_an_mbox_without_its_first_line_is_refused():
    mail.write("Junk", mail.mbox(mail.SPAM, mail.HAM).partition(b"\n")[2])
    assert "damaged start" in spamnb("train", "--spam", "Junk", status=1).stderr


def test_an_archive_of_outlook_for_mac_is_refused():
    with zipfile.ZipFile("Export.olm", "w") as archive:
        archive.writestr("Accounts/bo/com.microsoft.__Messages/Inbox/com.microsoft.__Attachments/a", "milk")
    assert ".eml files" in spamnb("train", "Export.olm", status=1).stderr


def test_the_root_of_a_maildir_is_ham_while_its_subfolders_are_empty():
    os.makedirs("Maildir/.Junk/cur")
    mail.write("Maildir/cur/1.host:2,S", mail.HAM)
    assert "Learned 1 ham" in spamnb("train", "Maildir").stdout
