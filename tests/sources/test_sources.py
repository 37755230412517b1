import bz2
import gzip
import lzma
import os
import shutil
import tarfile
import zipfile
from itertools import count
from pathlib import Path

import pytest

from spamnb.message import limits
from spamnb.message.canonical import Message
from spamnb.sources import reading
from spamnb.sources.items import Item
from tests.support.mail import ENVELOPE, mbox, message, write
from tests.support.programs import SPAMNB, files_of_at_most, refusal, run

ONE, TWO, THREE = (message(f"Body\n\nFrom the {name} message", name) for name in ("one", "two", "three"))


def read(path, stated=None):
    """The label of each subject, and the reasons for what was skipped."""
    found = list(reading.read_labelled([(str(path), stated)]))
    labels = {Message(each.data).header("subject"): each.label for each in found if isinstance(each, Item)}
    return labels, [each.reason for each in found if not isinstance(each, Item)]


def digests(path):
    return [Message(item.data).digest for item in reading.read([str(path)])]


@pytest.mark.parametrize(
    "data",
    [
        mbox(ONE, TWO),
        mbox(ONE, TWO).replace(b"\n", b"\r\n"),
        ENVELOPE + ONE + b"\n" + ENVELOPE + TWO,
        b"From - \n" + ONE + b"\nFrom - \n" + TWO,
        b"\xef\xbb\xbf" + mbox(ONE, TWO),
        gzip.compress(mbox(ONE, TWO), mtime=0),
    ],
    ids=["quoted", "CRLF", "unquoted", "Thunderbird", "byte-order mark", "gzipped"],
)
def test_mbox_variants(data):
    assert digests(write("Inbox", data)) == [Message(ONE).digest, Message(TWO).digest]


def test_content_length_protects_a_body_that_looks_like_a_message():
    body = ENVELOPE + b"Subject: quoted\n\nHi\n"
    first = b"Subject: a\nContent-Length: %d\n\n%s" % (len(body), body)
    assert len(digests(write("box", ENVELOPE + first + b"\n" + mbox(TWO)))) == 2


def test_an_mbox_of_many_blocks():
    assert len(set(digests(write("box", mbox(*(message("word " * 600, n) for n in range(1000))))))) == 1000


def test_emlx_leaves_out_its_property_list():
    assert digests(write("1.emlx", b"%d  \n%s<?xml?><plist/>" % (len(ONE), ONE))) == [Message(ONE).digest]


@pytest.mark.parametrize(
    ("folder", "label"),
    [("easy_ham", "ham"), ("Inbox", "ham"), ("not-spam", "ham"), ("spam_2", "spam"), ("Junk E-mail", "spam")],
)
def test_labels_from_folder_names(folder, label):
    write(f"mail/{folder}/1", ONE)
    assert read("mail") == ({"one": label}, [])


@pytest.mark.parametrize("folder", ["Archive", "spam-or-ham", "hamburg"])
def test_it_never_guesses(folder):
    write(f"mail/{folder}/1", ONE)
    labels, [reason] = read("mail")
    assert not labels
    assert "--ham or --spam" in reason


@pytest.fixture
def maildir():
    write("Maildir/cur/1:2,S", ONE)
    write("Maildir/.Junk/new/2", gzip.compress(TWO))
    for name in (".Trash/cur/3", "tmp/4", "dovecot.index", "dovecot-uidlist"):
        write(f"Maildir/{name}", THREE)
    return "Maildir"


def test_maildir_plus_plus(maildir):
    assert read(maildir)[0] == {"one": "ham", "two": "spam"}


def test_the_root_as_ham_takes_in_no_other_folder(maildir):
    write("Maildir/.Pourriel/cur/5", THREE)
    assert read(maildir, "ham")[0] == {"one": "ham"}


def test_a_file_that_is_renamed_while_we_read():
    write("box/cur/1:2,", ONE)
    write("box/new/2", TWO)
    found = reading.read(["box"])
    next(found)
    os.rename("box/new/2", "box/cur/2:2,S")
    assert next(found).data == TWO


@pytest.mark.parametrize("packing", [None, "zip", "tar", "gztar", "bztar", "xztar"])
def test_an_index(packing):
    write("corpus/data/1.eml", ONE)
    write("corpus/data/2.eml", TWO)
    write("corpus/index", "spam data/2.eml\r\nham data/1.eml\r\n")
    labels, skipped = read(shutil.make_archive("packed", packing, ".", "corpus") if packing else "corpus/index")
    assert (list(labels.items()), skipped) == ([("two", "spam"), ("one", "ham")], [])


def test_google_takeout():
    names = ("Inbox,Opened", "Archived", "Spam,Unread", "Trash,Opened", "Sent", "Drafts", "Chat")
    path = write("All mail.mbox", mbox(*(b"X-Gmail-Labels: %s\n" % n.encode() + message("x", n) for n in names)))
    assert read(path)[0] == {"Inbox,Opened": "ham", "Archived": "ham", "Spam,Unread": "spam"}


def tar_of(*messages):
    """Each member takes 1,024 bytes."""
    with tarfile.open("whole.tar", "w", format=tarfile.GNU_FORMAT) as tar:
        for number, raw in enumerate(messages):
            tar.add(write(f"{number}.eml", raw))
    return Path("whole.tar").read_bytes()


@pytest.mark.parametrize(
    "damage",
    [
        lambda tar: tar[:1029] + b"XXXX" + tar[1033:],
        lambda tar: tar[:1024] + bytes(512) + tar[1536:],
        lambda tar: tar[:1024],
        lambda tar: tar[:1100],
    ],
    ids=["a damaged header", "a blank header", "cut between members", "cut in a header"],
)
def test_a_tar_that_ends_early_is_an_error(damage):
    labels, [reason] = read(write("mail.tar", damage(tar_of(ONE, TWO, THREE))), "ham")
    assert labels == {"one": "ham"} and "cut short" in reason


def test_a_message_with_the_word_that_marks_a_tar_is_mail():
    raw = b"Subject: one\nX-Note: ".ljust(256, b"x") + b"Gustar el vino\n\nBody\n"
    assert read(write("one.eml", raw), "ham") == ({"one": "ham"}, [])


def test_a_zip_with_a_password_is_one_error():
    with zipfile.ZipFile("mail.zip", "w") as zipped:
        for name in ("1.eml", "2.eml"):
            zipped.writestr(name, ONE)
            zipped.getinfo(name).flag_bits |= 1
    assert read("mail.zip", "ham") == ({}, ["is protected by a password; unpack it first"])


@pytest.mark.parametrize("compress", [gzip.compress, bz2.compress, lzma.compress])
def test_a_compressed_file_that_fails_its_check_is_called_damaged(compress):
    packed = compress(ONE)
    _, [reason] = read(write("one", packed[:-8] + b"XXXX" + packed[-4:]), "ham")
    assert reason.startswith("is damaged or cut short")


def test_compressed_standard_input_is_refused_even_if_it_starts_like_a_field():
    copies = (bz2.compress(ONE + b"%d" % number) for number in count())
    packed = next(each for each in copies if each[10:11] == b":")
    assert "give it by its path" in refusal("classify", input=packed)


def test_a_temporary_folder_with_no_room_is_named():
    path = write("mail.tar", tar_of(ONE, TWO))
    said = run(SPAMNB, "train", "--dry-run", "--ham", path, preexec_fn=files_of_at_most(1000), status=1).stderr
    assert b"TMPDIR can name another folder" in said


def test_an_archive_that_expands_past_the_limit(monkeypatch):
    monkeypatch.setattr(limits, "EXPANSION_ALLOWANCE", 1000)
    _, [reason] = read(write("bomb.gz", gzip.compress(b"Subject: x\n\n" + b"a" * 5_000_000)), "ham")
    assert "past the limit" in reason


def test_archives_nested_past_the_limit():
    data = ONE
    for _ in range(limits.ARCHIVE_NESTING + 1):
        data = gzip.compress(data)
    assert "nested past the limit" in read(write("deep.gz", data), "ham")[1][0]


def test_a_cut_archive_is_named_as_an_error():
    [skipped] = reading.read([str(write("cut.gz", gzip.compress(ONE)[:-12]))])
    assert (skipped.source, skipped.is_error) == ("cut.gz", True)


@pytest.mark.parametrize("packing", [None, "gztar"])
@pytest.mark.parametrize("name", ["dovecot.mbox", "dovecot-users/1", "courierimap-list/1", "tmp/saved/1", "tmp/a.mbox"])
def test_mail_is_read_under_a_name_that_a_maildir_has_for_its_own_files(name, packing):
    write(f"Inbox/{name}", mbox(ONE))
    write("Inbox/dovecot-backup/cur/1:2,S", TWO)
    for own in ("dovecot-backup/dovecot.rawlog/1.in", "dovecot-backup/dovecot.index", "empty/tmp/msg.abc"):
        write(f"Inbox/{own}", THREE)
    write("Inbox/MailData/Envelope Index", b"SQLite format 3\0")
    labels, reasons = read(shutil.make_archive("Inbox", packing, "Inbox") if packing else "Inbox")
    assert (labels, reasons) == ({"one": "ham", "two": "ham"}, ["an index, settings or notes, not mail"] * 4)


def test_dovecots_raw_logs_are_no_mail_beside_a_maildir_either():
    write("Inbox/Maildir/cur/1:2,S", ONE)
    write("Inbox/dovecot.rawlog/20260302-090000-1.in", "a LOGIN me s3cret")
    assert read("Inbox") == ({"one": "ham"}, ["an index, settings or notes, not mail"])


@pytest.mark.parametrize(
    ("name", "count"),
    [
        ("new/Junk.mbox", 2),
        ("cur/2024", 2),
        ("new/1772442000.M1P2.host", 1),
        ("cur/a:2,S", 1),
        ("cur/1423500456789000", 1),
    ],
)
def test_only_a_maildirs_own_file_is_never_split(name, count):
    assert len(digests(write(f"export/{name}", mbox(ONE, TWO)))) == count


@pytest.mark.parametrize(
    ("name", "data", "cause"),
    [
        ("box", b"end of a body\n\n" + mbox(ONE, TWO), "at line 3"),
        ("box.mbox", b"To: the end of a header\n\nHi\n\n" + mbox(ONE, TWO), "at line 5"),
        ("box", ENVELOPE + b"\n" + mbox(ONE, TWO), "at line 3"),
        ("box", mbox(ONE, TWO).decode().encode("utf-16"), "UTF-16"),
        ("box", b"".join(b"\1\1\1\1\n%s\1\1\1\1\n" % raw for raw in (ONE, TWO)), "MMDF"),
        ("box", b"BABYL OPTIONS:\nVersion: 5\n\x1f\x0c\n1,,\n" + ONE, "Babyl"),
    ],
    ids=["cut in a body", "cut in a header", "empty entry", "UTF-16", "MMDF", "Babyl"],
)
def test_a_mailbox_that_cannot_be_split_is_not_taken_for_one_message(name, data, cause):
    labels, [reason] = read(write(name, data), "ham")
    assert not labels and cause in reason


@pytest.mark.parametrize(
    ("name", "start"), [("1.eml", b""), ("1.eml", b">" + ENVELOPE), ("new/a", ENVELOPE), ("1.emlx", ENVELOPE)]
)
def test_a_message_may_quote_an_mbox(name, start):
    os.makedirs("box/cur")
    raw = start + b"Subject: Look\n\n" + mbox(ONE, TWO)
    assert len(digests(write(f"box/{name}", b"%d\n%s" % (len(raw), raw) if name == "1.emlx" else raw))) == 1


def test_a_row_is_empty_when_all_its_text_columns_are():
    labels, reasons = read(write("rows.csv", "label,subject,body\nspam,,\nham,Hi,Lunch?\n"))
    assert (list(labels.values()), reasons) == (["ham"], ["a row with no text"])
