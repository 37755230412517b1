"""Messages with the category that their place gives them."""

import glob
import os
import re
from collections.abc import Iterable, Iterator

from spamnb.labels import SPAM
from spamnb.sources import exports, folders, reading, trees
from spamnb.sources.items import STANDARD_INPUT, Found, Item, Skipped
from spamnb.sources.rows import Columns

_NOT_SORTED = (SPAM, folders.LEFT_OUT)
_GMAILS_VIEW = r"(?:.*/)?\[(?:Gmail|Google Mail)\][./].*"
_THUNDERBIRDS_ACCOUNT = r"^(?:.*/)?(?:ImapMail/[^/]+|Local Folders)/"
_UNNAMED = "nothing gives its category; name one with --as"


def read(paths: Iterable[str], columns: Columns, stated: str | None = None) -> Iterator[Found]:
    """Yield messages labelled with their categories, or all with the ``stated`` one."""
    for path in paths:
        for found in reading.read_listed(path, columns, needs_categories=not stated):
            yield _categorised(found, path, stated) if isinstance(found, Item) else found


def _categorised(item: Item, path: str, stated: str | None) -> Found:
    if item.label is not None:
        return item._replace(label=stated or item.label) if stated or item.label else Skipped(item.source, _UNNAMED)
    gmail = exports.GmailLabels.of(item.data)
    levels = [] if gmail.names else _levels(item, path)
    is_chosen = (
        stated and os.path.normpath(path) in map(os.path.normpath, (item.source, item.folder)) and not gmail.names
    )
    if not is_chosen and (gmail.label in _NOT_SORTED or any(folders.of_folder(each) in _NOT_SORTED for each in levels)):
        return Skipped(item.folder, "in Junk, Trash, Sent or Drafts", is_error=False, outcome=folders.LEFT_OUT)
    if not stated and re.fullmatch(_GMAILS_VIEW, "/".join(levels[-2:])):
        return Skipped(item.folder, "a view of mail that lies elsewhere", is_error=False, outcome=folders.LEFT_OUT)
    if gmail.names and not (stated or gmail.category):
        return Skipped(item.folder, "archived with no label", is_error=False, outcome=folders.LEFT_OUT)
    name = stated or gmail.category or "/".join(levels)
    if not name:
        return Skipped(item.folder, _UNNAMED)
    return item._replace(
        label="INBOX" if not stated and folders.role_of(name.rpartition("/")[2]) == folders.INBOX else name
    )


def _levels(item: Item, path: str) -> list[str]:
    """The names of a message's folder and of those above it, as far up as the path that was given."""
    if item.source == STANDARD_INPUT:
        return []
    is_mbox = folders.bare_name(item.source) != item.source and item.data.startswith(b"From ")
    if item.folder == os.curdir and item.source == path and not is_mbox:  # a loose file
        return []
    folder, top = os.path.abspath(item.source if is_mbox else item.folder), os.path.abspath(path)
    if folder.startswith(top + os.sep):
        names = re.sub(_THUNDERBIRDS_ACCOUNT, "", os.path.relpath(folder, top).replace(os.sep, "/")).split("/")
    else:
        names = [os.path.basename(folder)]
    if trees.maildir_folders(folder) and names[-1].lower() == "maildir":
        return ["INBOX"]
    if folder == top and any(trees.maildir_folders(each) for each in glob.iglob(glob.escape(folder) + "/.*")):
        return ["INBOX"]
    if names[-1].startswith("."):  # Maildir++ has all the levels in one name
        names = re.sub(r"^\.(?:INBOX\.)?", "", names[-1]).split(".")
    return [folders.decoded(folders.bare_name(name)) for name in names if name != "mbox"]
