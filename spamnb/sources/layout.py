"""What the paths in a tree of files say: which files are mail, and what their folders call it."""

import codecs
import os
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Sequence

from spamnb.sources import folders, rows, trees

_NOT_MAIL_BY_PLACE = re.compile(
    r"(?:^|/)(?:__MACOSX|Attachments/\d+|courierimap(?:keywords|hieracl)|[^/]*\.mozmsgs|\.notmuch|dovecot\.rawlog)/"
    r"|\.emlxpart$|(?:^|/)\._",
    re.I,
)
_SERVERS_OWN = re.compile(r"(?:^|/)(?:dovecot[.-]|courier(?:imap|pop3))")
_NOT_MAIL_BY_NAME = re.compile(
    r"\..*|dovecot.*|courier.*|maildir(?:folder|size)|subscriptions|cmds|table_of_contents|.*:Zone\.Identifier"
    r"|envelope index.*"
    r"|(?:readme|licen[cs]e|copying|changelog|notes|summary|(?:md5|sha\d+)sums)(?:\.txt)?"
    r"|.*\.(?:msf|dat|plist|lock|cmeta|ibex\.index(?:\.data)?|ev-summary|json|xml|html?|md|ini|cfg|conf|log|toml|ya?ml"
    r"|db|sqlite3?|js|css|ics|vcf|md5|sha\d+)(?:-wal|-shm|-journal)?",
    re.I | re.S,
)
_MAIL_SUFFIX = re.compile(r"(?i)\.(?:emlx?|mbox)(?:\.(?:gz|bz2|xz|zst))?$")
# Any folder may be called "new", but a Maildir names a message by its time of delivery, and later adds its flags.
_IN_MAILDIR = re.compile(r"(?:^|[/\\])(?:cur|new)[/\\](?:\d{9,}(?:[._]|\Z)|[^/]*[:;!]2,)[^/]*\Z")
_STRUCTURED_DATA = re.compile(rb'(?:\xef\xbb\xbf)?\s*(?:(?:\[\s*)?\{\s*"[^"\n]*"\s*:|<\?xml )')
_FIELDS_OF_MAIL = re.compile(rb"(?im)^(from|subject|received|date|message-id|return-path|delivered-to):")
_START_OF_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:From |(?:X|ARC|DKIM)-[\w-]+:)|\xff\xfe|\xfe\xff")
_STRUCTURE = re.compile(r"cur|new|messages|data|\d|[0-9a-f]{8}-[0-9a-f-]{27}", re.I)
_INDEX_START = re.compile(
    rb"(?:\xef\xbb\xbf)?(?>#.*\n|\s)*+(?:ham|spam)[ \t]+"
    rb"(?:[\w.:-]*[/\\]\S+|\S+\.[a-z0-9]+|[\w ./-]+\.eml)[ \t]*(?:[\r\n]|\Z)",
    re.I,
)
_MAIL_START = re.compile(rb"(?:\xef\xbb\xbf)?\s*(?:>?From |[\w-]+:)")
_LABELLED_ROWS = re.compile(r"(?:(?:ham|spam)[\t,;].*(?:\n|\Z)){2}")
_MOST_TITLE_LINES = 5
_INDEX_LINE = re.compile(r"(ham|spam)[ \t]+(\S.*)", re.I)


class Layout:
    def __init__(self, names: Iterable[str], known_folders: Iterable[str]) -> None:
        self._names = set(names)
        parents = map(posixpath.split, {*known_folders, *map(posixpath.dirname, self._names)})
        self._maildirs = {above for above, folder in parents if folder in ("cur", "new")}
        self._inboxes = {above for above, folder in map(posixpath.split, self._maildirs) if folder.startswith(".")}
        mail = Counter(posixpath.dirname(name) for name in self._names if _MAIL_SUFFIX.search(name))
        texts = Counter(posixpath.dirname(name) for name in self._names if name.endswith(".txt"))
        self._mail_folders = {folder for folder, count in mail.items() if count >= texts[folder]}
        self._is_thunderbirds = any(name.endswith(".msf") for name in self._names)

    def __contains__(self, name: str) -> bool:
        return name in self._names

    def is_never_mail(self, name: str) -> bool:
        """Whether a file lies among a mail program's own files, or is still being delivered to a Maildir."""
        if _NOT_MAIL_BY_PLACE.search(name):
            return True
        holder = posixpath.basename(posixpath.dirname(name))
        if holder in ("cur", "new") or _MAIL_SUFFIX.search(name):
            return False
        return holder == "tmp" or any(name[: own.start()] in self._maildirs for own in _SERVERS_OWN.finditer(name))

    def has_thunderbird_index(self, name: str) -> bool:
        """Whether a file is one of Thunderbird's folders, which is empty if it has no mail."""
        return name + ".msf" in self._names

    def is_among_mail(self, name: str) -> bool:
        """Whether a file lies among .eml files or mboxes, where plain text is a note and not a message."""
        return self._is_thunderbirds or posixpath.dirname(name) in self._mail_folders

    def folders_above_mail(self, indexes: Iterable[str], listed: Iterable[str]) -> set[str]:
        """The folders whose mail is known to lie elsewhere, so that plain text in them is a note.

        They are each Maildir's root, and the folder of each of the ``indexes`` unless a ``listed`` file is there too.
        """
        maildirs = {name[: found.start()] for name in self._names if (found := _IN_MAILDIR.search(name))}
        return maildirs | (set(map(posixpath.dirname, indexes)) - set(map(posixpath.dirname, listed)))

    def is_in_inbox(self, name: str) -> bool:
        """Whether a file is at the root of a Maildir++, which that format defines to be the inbox."""
        above, folder = posixpath.split(posixpath.dirname(name))
        return folder in ("cur", "new") and above in self._inboxes


def is_side_file(name: str, start: bytes, needs_header: bool) -> bool:
    """Whether a file is an index, settings or an exporter's notes. Its name alone is no proof."""
    if _MAIL_SUFFIX.search(name) or (starts_like_mail(start) and len(set(_FIELDS_OF_MAIL.findall(start))) > 1):
        return False
    if needs_header and start.strip() and not (_FIELDS_OF_MAIL.search(start) or _START_OF_HEADER.match(start)):
        return True
    return bool(_NOT_MAIL_BY_NAME.fullmatch(name) or _STRUCTURED_DATA.match(start))


def holds_one_message(path: str) -> bool:
    """Whether a file is one message even if it starts with a ``From`` line."""
    if re.search(r"(?i)\.emlx?(?:\.\w+)?$", path) or _IN_MAILDIR.search(path):
        return True
    above, holder = os.path.split(os.path.dirname(path))
    return holder in ("cur", "new") and bool(trees.maildir_folders(above))


def label_of_place(path: Sequence[str]) -> str | None:
    """What the folder that holds something says, looking past the likes of ``cur``. Those further up do not count."""
    holder = next((folder for folder in reversed(path) if not _STRUCTURE.fullmatch(folder)), "")
    return folders.of_folder(holder)


def is_index(start: bytes) -> bool:
    """Whether a file is a TREC index, whose lines are like ``spam data/1.eml``."""
    return _INDEX_START.match(start) is not None


def is_index_of_categories(start: bytes) -> bool:
    """Whether a file is like a TREC index, but with any labels."""
    return re.match(rb"(?:\xef\xbb\xbf)?[^:\n]+[ \t]\S+[/.]\S+[ \t]*(?:[\r\n]|\Z)", start) is not None


def category_entry(line: str) -> tuple[str, str] | None:
    match = re.fullmatch(r"([^#].*?)[ \t]+(\S+)", line.strip())
    return (match[1], match[2].replace("\\", "/")) if match else None


def is_table_of_labels(start: bytes) -> bool:
    """Whether a file is labels and text under another name, such as the .txt that a spreadsheet gives it."""
    is_utf16 = start.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE))
    text = start.decode("utf-16" if is_utf16 else "utf-8-sig", "replace").lower()
    top = (
        {cell.strip(' "') for cell in re.split("[\t,;]", line)} for line in text.splitlines()[: _MOST_TITLE_LINES + 1]
    )
    has_header = any(cells & set(rows.LABEL_NAMES) and cells & set(rows.TEXT_NAMES) for cells in top)
    return has_header or _LABELLED_ROWS.match(text) is not None


def starts_like_mail(start: bytes) -> bool:
    return _MAIL_START.match(start) is not None


def index_entry(line: str) -> tuple[str, str] | None:
    """The label and the path on a line of an index."""
    match = _INDEX_LINE.fullmatch(line.strip())
    return (match[1].lower(), match[2].replace("\\", "/")) if match else None
