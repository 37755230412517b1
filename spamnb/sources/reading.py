"""Every message in a path, whatever holds it, with where it came from and what its place calls it."""

import os
import posixpath
import re
import sys
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import nullcontext
from functools import partial
from itertools import chain, islice
from typing import IO, Any, NamedTuple, cast

from spamnb import labels
from spamnb.errors import InputError
from spamnb.message import limits
from spamnb.message.texts import text_as_message
from spamnb.sources import attached, deleted, exports, folders, foreign, layout, mbox, streams, trees
from spamnb.sources.items import STANDARD_INPUT, Found, Item, Skipped
from spamnb.sources.rows import Columns, text_rows
from spamnb.tables import table

UNLABELLED = "nothing says whether this is ham or spam; give it after --ham or --spam"
_UNKNOWN_LANGUAGE = (
    "its Gmail labels are not understood, so it may be Spam or Trash; "
    "export each label as a file of its own, and give those after --ham or --spam"
)
_SIDE_FILE = "an index, settings or notes, not mail"
_SHOWS_LANGUAGE = 20  # messages


def read(paths: Iterable[str], columns: Columns | None = None) -> Iterator[Found]:
    """Yield every message, in order, with no regard to labels. What cannot be read is yielded as Skipped."""
    for path in paths:
        yield from _Reader(columns or Columns(), needs_labels=False, stated=None).path(path)


def read_labelled(paths: Sequence[tuple[str, str | None]], columns: Columns | None = None) -> Iterator[Found]:
    """Yield every message that has a label: the one paired with its path, or else the one that its place gives it.

    Mail that is deleted, unlabelled, or neither ham nor spam is yielded as Skipped, like what cannot be read.
    """
    sizes = Counter(stated for _, stated in paths)
    for path, stated in paths:
        yield from _Reader(columns or Columns(), True, stated, is_only_path=sizes[stated] == 1).path(path)


def read_listed(path: str, columns: Columns, needs_categories: bool) -> Iterator[Found]:
    """Yield every message that is not deleted. Only an index or a table gives a label, which may be any text."""
    reader = _Reader(columns, needs_labels=False, stated=None)
    reader._skips_deleted, reader._sorts, reader._needs_categories = True, True, needs_categories
    yield from reader.path(path)


class _Place(NamedTuple):
    source: str
    label: str | None
    group: str
    """What to name to the user if this has no label: its folder, so that a thousand files make one complaint."""
    depth: int = 0
    allowance: streams.Allowance | None = None
    is_one_message: bool = False
    has_thunderbird_index: bool = False
    is_named_by_user: bool = False
    is_among_mail: bool = False
    is_above_mail: bool = False


class _Reader:
    def __init__(self, columns: Columns, needs_labels: bool, stated: str | None, is_only_path: bool = True) -> None:
        self._columns, self._needs_labels, self._stated = columns, needs_labels, stated
        self._is_only_path, self._skips_deleted = is_only_path, needs_labels
        self._sorts = self._needs_categories = False

    def _is_index(self, name: str, start: bytes) -> bool:
        return layout.is_index(start) or (self._sorts and name == "index" and layout.is_index_of_categories(start))

    def path(self, path: str) -> Iterator[Found]:
        if path == STANDARD_INPUT:
            place = _Place(path, self._stated, path, is_one_message=True)
            yield from self._file(place, lambda: nullcontext(sys.stdin.buffer), sniff=False)
            return
        is_part = not os.path.lexists(path)
        if is_part and (carrier := re.fullmatch(r"(?s)(.+)#\d+", path)):
            found = attached.unwrapped(self.path(carrier[1]))
            yield next(
                (each for each in found if each.source in (path, carrier[1])), Skipped(path, "no such attachment")
            )
            return
        if is_part and (holder := _holder(path)):
            yield from self._part(holder, path)
            return
        names = os.path.abspath(path).split(os.sep)
        is_folder = os.path.isdir(path)
        label = self._stated or (
            layout.label_of_place(names if is_folder else names[:-1]) if self._needs_labels else None
        )
        place = _Place(path, label, path, has_thunderbird_index=os.path.exists(path + ".msf"), is_named_by_user=True)
        if is_folder:
            errors: list[OSError] = []
            tree = trees.folder(path, errors.append)
            yield from (Skipped(error.filename, error.strerror or "cannot be read") for error in errors)
            yield from self._tree(place, tree, beside=partial(os.path.join, path))
        else:
            yield from self._file(place, lambda: open(path, "rb"))  # noqa: SIM115

    def _part(self, holder: str, path: str) -> Iterator[Found]:
        """A message or a folder inside a file, named as classify prints it."""
        missing: Skipped | None = Skipped(path, f"{holder} holds no such message")
        # A stated label is about this part, whatever the rest of the file is called.
        reader = _Reader(self._columns, self._needs_labels and not self._stated, None)
        reader._skips_deleted = False
        for found in reader.path(holder):
            if found.source == path or found.source.startswith((path + ":", path.rstrip("/") + "/")):
                missing = None
                yield found._replace(label=self._stated) if self._stated and isinstance(found, Item) else found
            elif missing and isinstance(found, Skipped) and found.source == holder:
                missing = found
            if found.source == path:
                return
        if missing:
            yield missing

    def _file(self, place: _Place, opener: Callable[[], Any], sniff: bool = True) -> Iterator[Found]:
        try:
            with opener() as stream:
                peeked = streams.Peeked(stream, place.allowance)
                yield from self._contents(place, peeked) if sniff else self._message(place, peeked.read())
        except streams.READ_ERRORS as error:
            yield Skipped(place.source, streams.reason_for(error).removeprefix(place.source).lstrip(":, "))

    def _contents(self, place: _Place, stream: streams.Peeked) -> Iterator[Found]:
        start, readable = stream.start, cast(IO[bytes], stream)
        name = re.sub(r"\.(?:gz|bz2|xz|zst)$", "", os.path.basename(place.source).lower())
        is_one_of_many = not place.is_named_by_user or (self._needs_labels and not self._is_only_path)
        if decompressor := streams.decompressor(start):
            yield from self._file(self._inside(place), lambda: decompressor(stream))
        elif is_one_of_many and self._skips_deleted and deleted.by_name(place.source):
            yield self._deleted(_folder_of(place.source))
        elif self._is_side_file(place, name, start, is_one_of_many):
            yield Skipped(place.source, _SIDE_FILE, is_error=False)
        elif name.endswith(table.SUFFIXES) or self._is_table(place, start):
            yield from self._table(place, readable)
        elif trees.is_archive(start):
            inside = self._inside(self._named_container(place))
            with trees.archive(stream) as tree:
                yield from self._tree(inside, tree)
        elif self._is_index(name, start):
            folder = os.path.dirname(place.source)
            if not os.path.isfile(place.source):
                raise InputError("an index is read only under the name 'index' when it is inside an archive")
            yield from self._index(place, stream.read(), lambda path: _on_disk(os.path.join(folder, path)))
        elif mbox.is_mbox(start) and not (place.is_one_message or layout.holds_one_message(place.source)):
            yield from self._mbox(self._named_container(place), readable)
        elif name.endswith(".emlx") and (length := re.match(rb"(\d{1,12}) *\r?\n", start)):
            data, end = stream.read(), length.end() + int(length[1])
            if is_one_of_many and self._skips_deleted and deleted.in_emlx(data[end:]):
                yield self._deleted(_folder_of(place.source))
            else:
                yield from self._message(place, data[length.end() : end])
        elif start or not place.has_thunderbird_index:
            yield from self._message(place, stream.read())

    def _is_side_file(self, place: _Place, name: str, start: bytes, is_one_of_many: bool) -> bool:
        if not is_one_of_many or place.is_one_message or (name.endswith(table.SUFFIXES) and name[0] != "."):
            return False
        # Among mail, an index under another name would give each message a second time. Above it, it may list more.
        may_be_note = place.is_among_mail or (place.is_above_mail and not layout.is_index(start))
        needs_header = may_be_note and not self._is_table(place, start)
        is_named_table = place.is_named_by_user and self._is_table(place, start)
        return not (is_named_table or trees.is_archive(start)) and layout.is_side_file(name, start, needs_header)

    def _is_table(self, place: _Place, start: bytes) -> bool:
        if layout.starts_like_mail(start) or layout.is_index(start) or trees.is_archive(start):
            return False
        has_named_columns = place.is_named_by_user and bool(self._columns.label or self._columns.text)
        return has_named_columns or layout.is_table_of_labels(start)

    def _inside(self, place: _Place) -> _Place:
        if place.depth >= limits.ARCHIVE_NESTING:
            raise InputError(f"archives are nested past the limit of {limits.ARCHIVE_NESTING}")
        size = os.path.getsize(place.source) if place.allowance is None else 0
        return place._replace(depth=place.depth + 1, allowance=place.allowance or streams.Allowance(size))

    def _named_container(self, place: _Place) -> _Place:
        """An mbox or an archive is a folder too, so its own name counts."""
        if not self._needs_labels or (self._stated and place.is_named_by_user):
            return place
        return place._replace(label=self._below(place.label, folders.of_folder(os.path.basename(place.source))))

    def _below(self, outer: str | None, inner: str | None) -> str | None:
        """The label inside a folder that says ``inner``. Against a stated label, it is set aside, not believed."""
        if outer == folders.LEFT_OUT or (self._stated and inner not in (None, self._stated)):
            return folders.LEFT_OUT
        return inner or outer

    def _tree(self, place: _Place, tree: trees.Tree, beside: Callable[[str], str] | None = None) -> Iterator[Found]:
        """``beside`` gives the path on disk of a name. An archive has none."""
        files = layout.Layout(tree.names, tree.folders)
        source_of = beside or partial(posixpath.join, place.source)
        unread = dict.fromkeys(tree.names)
        if not unread:
            yield Skipped(place.source, "holds no files", is_error=False)

        def locate(folder: str, path: str) -> tuple[str, Callable[[], IO[bytes]]] | None:
            name = posixpath.normpath(posixpath.join(folder, path))
            if name in files and name not in unread:
                return None  # another index has listed it
            unread.pop(name, None)
            return source_of(name), partial(tree.open, name)

        indexes = set()
        for name in [name for name in tree.names if posixpath.basename(name) == "index"]:
            if self._is_index("index", (text := _contents_of(partial(tree.open, name)))[:2048]):
                del unread[name]
                indexes.add(name)
                at = place._replace(source=source_of(name))
                yield from self._index(at, text, partial(locate, posixpath.dirname(name)))
        above_mail = files.folders_above_mail(indexes, listed=set(tree.names) - unread.keys() - indexes)
        for name in unread:
            if place.allowance and place.allowance.is_spent:
                return
            if files.is_never_mail(name):
                yield Skipped(source_of(name), _SIDE_FILE, is_error=False)
                continue
            label = place.label
            for folder in name.split("/")[:-1]:
                # No table has every name for Junk, so a stated label reaches no other Maildir++ folder.
                unnamed = folders.LEFT_OUT if self._stated and folder.startswith(".") else None
                label = self._below(label, folders.of_folder(folder) or unnamed)
            label = label or (labels.HAM if files.is_in_inbox(name) else None)
            if (metadata := name.removesuffix(".eml") + exports.PROTON_METADATA) in files:
                label = self._below(label, exports.proton_label(_contents_of(partial(tree.open, metadata))))
            source = source_of(name)
            at = _Place(source, None if self._sorts else label, _folder_of(source), place.depth, place.allowance)
            at = at._replace(
                has_thunderbird_index=files.has_thunderbird_index(name),
                is_among_mail=files.is_among_mail(name),
                is_above_mail=posixpath.dirname(name) in above_mail,
            )
            yield from self._file(at, partial(tree.open, name))

    def _index(
        self, place: _Place, text: bytes, locate: Callable[[str], tuple[str, Callable[[], IO[bytes]]] | None]
    ) -> Iterator[Found]:
        for number, line in enumerate(text.decode("utf-8-sig", "surrogateescape").splitlines(), 1):
            if entry := layout.category_entry(line) if self._sorts else layout.index_entry(line):
                if located := locate(entry[1]):
                    label = self._below(self._stated, entry[0])
                    at = _Place(located[0], label, place.source, place.depth, place.allowance, is_one_message=True)
                    yield from self._file(at, located[1])
            elif line.strip() and not line.startswith("#"):
                yield Skipped(f"{place.source}:{number}", "not a line of an index, which is 'ham' or 'spam' and a path")

    def _mbox(self, place: _Place, stream: IO[bytes]) -> Iterator[Found]:
        messages = mbox.split(stream)
        ahead = list(islice(messages, 2))
        if is_takeout := self._needs_labels and bool(ahead and exports.GmailLabels.of(ahead[0]).names):
            ahead += islice(messages, _SHOWS_LANGUAGE)
        is_foreign = is_takeout and exports.is_in_unknown_language(ahead)
        is_alone = len(ahead) == 1 and place.is_named_by_user and not place.has_thunderbird_index
        folder = place.group if len(ahead) == 1 and not place.has_thunderbird_index else place.source
        for number, data in enumerate(chain(ahead, messages), 1):
            if self._skips_deleted and not is_alone and deleted.in_mbox(data, place.has_thunderbird_index):
                yield self._deleted(folder)
                continue
            label = place.label if is_alone and self._stated else self._label_in_mbox(place, data, is_foreign)
            if label is None and is_foreign:
                yield Skipped(folder, _UNKNOWN_LANGUAGE, outcome="no label")
                continue
            source = f"{place.source}:{number}" if len(ahead) > 1 else place.source
            yield self._labelled(Item(source, data, label, folder), folder)

    def _label_in_mbox(self, place: _Place, data: bytes, is_foreign: bool) -> str | None:
        gmail = exports.GmailLabels.of(data if self._needs_labels else b"")
        if not self._stated:
            return gmail.label or place.label
        # Takeout writes a file for each label. Whoever names that file has said what the label means.
        if place.is_named_by_user and folders.bare_name(os.path.basename(place.source)) in gmail.names:
            return place.label
        return None if is_foreign and gmail.names and not gmail.label else self._below(place.label, gmail.label)

    def _table(self, place: _Place, stream: IO[bytes]) -> Iterator[Found]:
        needs_labels = self._needs_labels and not self._stated
        with table.read_table(stream, place.source, self._columns.encoding) as rows:
            for row in text_rows(rows, self._columns, needs_labels or self._needs_categories):
                source = f"{place.source}:{row.line}"
                if needs_labels and not row.label:
                    cell = row.label_cell[:30]
                    fix = f"say which it is with --map '{cell}=spam' or --map '{cell}=ham'" if cell else "fill it in"
                    yield Skipped(source, f"the label {cell!r} is neither ham nor spam; {fix}")
                elif self._needs_labels and not row.text.strip():
                    yield Skipped(source, "a row with no text", is_error=False)
                else:
                    label = self._below(place.label, row.label) if self._stated else row.label
                    label = row.label_cell.strip() if self._sorts else label
                    yield self._labelled(
                        Item(source, text_as_message(row.text, row.fields), label, place.source), place.source
                    )

    def _message(self, place: _Place, data: bytes) -> Iterator[Found]:
        may_be_mailbox = not (place.is_one_message or layout.holds_one_message(place.source))
        if what := foreign.kind_of(data) or (may_be_mailbox and foreign.kind_of_mailbox(place.source, data)):
            raise InputError(f"is {what}")
        folder = _folder_of(place.source) if place.is_named_by_user else place.group
        yield self._labelled(Item(place.source, data, place.label, folder), place.group)

    def _labelled(self, item: Item, group: str) -> Found:
        if not self._needs_labels or item.label in labels.LABELS:
            return item
        if item.label is None:
            return Skipped(group, UNLABELLED, outcome="no label")
        reason = "in Trash, Sent, Drafts or chats, which are neither ham nor spam"
        if self._stated:
            reason = f"its folder or label is not {self._stated}; to learn such a folder, name it itself"
        return Skipped(group, reason, is_error=False, outcome=folders.LEFT_OUT)

    def _deleted(self, folder: str) -> Skipped:
        return Skipped(folder, "deleted, or moved to another folder", is_error=False, outcome="deleted")


def _folder_of(path: str) -> str:
    above, name = os.path.split(folder := os.path.dirname(path))
    return (above if name in ("cur", "new") else folder) or os.curdir


def _holder(path: str) -> str | None:
    """The file of which ``inbox.mbox:3`` or ``mail.zip/Inbox/1.eml`` is a part."""
    starts = (path[: cut.start()] for cut in re.finditer(r"/|:\d+$", path))
    return next(filter(os.path.isfile, starts), None)


def _on_disk(path: str) -> tuple[str, Callable[[], IO[bytes]]]:
    return os.path.normpath(path), partial(trees.open_file, path)


def _contents_of(opener: Callable[[], IO[bytes]]) -> bytes:
    """What cannot be read is left to be met, and reported, as an ordinary file."""
    try:
        with opener() as stream:
            return stream.read(limits.MESSAGE_BYTES)
    except streams.READ_ERRORS:
        return b""
