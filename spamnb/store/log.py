"""The verdict log: an SQLite file in a folder of its own, which a user who may only read the store can write.

It is on the hook's path, so it uses the standard library alone. It never waits for the disk, and hardly for a lock.
"""

import os
import re
import sqlite3
import stat
import time
import unicodedata
import zlib
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager, nullcontext, suppress
from typing import Any, NamedTuple

from spamnb.errors import StoreError, describe
from spamnb.store import checkpoints
from spamnb.store.location import Location, default_path

# Rank is the order of review: unsure mail, junk from the least certain, ham likewise, and last what has been settled.
_RANK = """CASE verdict WHEN 'unsure' THEN 0 WHEN 'spam' THEN 1 + probability / 2 ELSE 3 - probability / 2 END
    + CASE WHEN label IS NULL THEN 0 ELSE 10 END"""
_RANKS = {"unsure": (0, 0), "spam": (1, 1.5), "ham": (2.5, 3)}
_TALLY = """INSERT INTO tallies VALUES ({row}.user, CAST({row}.time / 86400 AS INTEGER), {row}.verdict,
    coalesce({row}.label, ''), max(-20, min(19, CAST({row}.score + 1000 AS INTEGER) - 1000)), {count})
    ON CONFLICT (user, day, verdict, label, score) DO UPDATE SET count = count + {count};"""
_ADD, _TAKE = _TALLY.format(row="new", count=1), _TALLY.format(row="old", count=-1)
_FIRST_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS entries (
    id INTEGER PRIMARY KEY AUTOINCREMENT, time REAL, user TEXT, account TEXT, sender TEXT, subject TEXT,
    message_id TEXT, verdict TEXT, probability REAL, score REAL, rule TEXT, is_rejected INTEGER, digest TEXT,
    copy_digest TEXT, label TEXT, rank REAL AS ({_RANK}));
CREATE TABLE IF NOT EXISTS contents (
    id INTEGER PRIMARY KEY, date TEXT, raw_sender BLOB, tokenizer_version INTEGER, tokens BLOB, passages BLOB);
-- Not FTS5, which before SQLite 3.42 keeps deleted words in its index.
CREATE TABLE IF NOT EXISTS words (word TEXT, id INTEGER, PRIMARY KEY (word, id DESC)) WITHOUT ROWID;
CREATE TABLE IF NOT EXISTS tallies (
    user TEXT, day INTEGER, verdict TEXT, label TEXT, score INTEGER, count INTEGER,
    PRIMARY KEY (user, day, verdict, label, score)) WITHOUT ROWID;
CREATE INDEX IF NOT EXISTS by_rank ON entries (rank, id DESC);
CREATE INDEX IF NOT EXISTS by_user ON entries (user, rank, id DESC);
CREATE INDEX IF NOT EXISTS by_account ON entries (account, rank, id DESC);
CREATE INDEX IF NOT EXISTS by_both ON entries (user, account, rank, id DESC);
CREATE INDEX IF NOT EXISTS by_user_and_age ON entries (user);
CREATE INDEX IF NOT EXISTS by_digest ON entries (digest);
CREATE TRIGGER IF NOT EXISTS added AFTER INSERT ON entries BEGIN {_ADD} END;
CREATE TRIGGER IF NOT EXISTS labelled AFTER UPDATE ON entries BEGIN {_TAKE} {_ADD} END;
CREATE TRIGGER IF NOT EXISTS removed AFTER DELETE ON entries BEGIN {_TAKE} DELETE FROM contents WHERE id = old.id; END;
"""
# Each step brings a log from the version before it, and a new log takes them all.
_STEPS = (
    _FIRST_SCHEMA,
    """ALTER TABLE entries ADD COLUMN recipient TEXT NOT NULL DEFAULT '';
    UPDATE entries SET recipient = account WHERE account != '';
    CREATE INDEX by_recipient ON entries (user, recipient);
    UPDATE OR REPLACE words SET word = unaccented(word) WHERE word != unaccented(word);""",
)
_SERVER_FOLDER = "/var/lib/spamnb"
_DELIVERY_PATIENCE_SECONDS, _PATIENCE_SECONDS = 0.1, 30
_TRIMMED_AT_ONCE = 20
_MOST_WORDS = 40
MOST_MATCHES = 1000
"""A search looks at this many of the newest entries that have its longest word."""


class Entry(NamedTuple):
    id: int
    time: float
    user: str
    account: str
    """Both are empty where there is none."""
    sender: str
    subject: str
    message_id: str
    verdict: str
    probability: float
    score: float
    rule: str | None
    is_rejected: bool
    digest: str
    copy_digest: str
    label: str | None = None
    """What a person has since said that it is."""
    recipient: str = ""
    """Tells apart the people or the accounts that share a layer, where the front end can."""


class Content(NamedTuple):
    """What it takes to explain and to learn a message."""

    date: str
    raw_sender: bytes
    """The From field before decoding, in which a display name cannot pass for the address."""
    tokenizer_version: int
    tokens: bytes
    passages: bytes | None


class Query(NamedTuple):
    """Which entries are wanted. None, or an empty text, asks for any."""

    user: str | None = None
    account: str | None = None
    verdict: str | None = None
    sender: str = ""
    words: str = ""
    since: float = 0.0
    is_for_review: bool = False
    """Only those that are not settled, in the order of ``_RANK``. Otherwise the newest come first."""


class Tally(NamedTuple):
    day: int
    """Since 1970, in UTC."""
    verdict: str
    label: str
    score: int
    """Rounded down, from -20 to 19."""
    messages: int


_COLUMNS = ", ".join(Entry._fields)


class Log:
    """Each method but ``add`` raises StoreError for a log that is there and cannot be used."""

    def __init__(self, location: Location) -> None:
        self._store = location.path
        self.folder = os.environ.get("SPAMNB_LOG") or _default_folder(location)
        self.path, self._dropped = (os.path.join(self.folder, name) for name in ("log.db", "dropped"))

    def add(self, records: Sequence[tuple[Entry, Content]], oldest: float, most_bytes: float, may_wait: bool) -> None:
        """Record verdicts, and drop what is too old or too much. A failure drops them instead, and leaves a note."""
        try:
            if not os.path.exists(self.path):
                self.prepare()
            with self._connection(_PATIENCE_SECONDS if may_wait else _DELIVERY_PATIENCE_SECONDS, True) as connection:
                for entry, content in records:
                    repeat = "SELECT 1 FROM entries WHERE digest = ? AND +account = ? AND verdict = ?"
                    key = entry.digest, entry.account, entry.verdict
                    if entry.account and connection.execute(repeat, key).fetchone():  # a sweep may be tried again
                        continue
                    marks = ", ?" * (len(entry) - 1)
                    number = connection.execute(
                        f"INSERT INTO entries ({_COLUMNS}) VALUES (NULL{marks})", entry[1:]
                    ).lastrowid
                    connection.execute("INSERT INTO contents VALUES (?, ?, ?, ?, ?, ?)", (number, *content))
                    words = _words(f"{entry.sender} {entry.subject}")
                    connection.executemany(
                        "INSERT OR IGNORE INTO words VALUES (?, ?)", [(word, number) for word in words]
                    )
                    _trim(connection, oldest, most_bytes)
        except (StoreError, OSError) as error:
            with (
                suppress(OSError),
                open(os.open(self._dropped, os.O_WRONLY | os.O_CREAT | os.O_TRUNC, self._mode()), "w") as note,
            ):
                note.write(describe(error))

    def _mode(self) -> int:
        """Whoever may read the store may write the log, and nobody else may read it."""
        source = self._store or self.folder
        return 0o660 if os.stat(source).st_mode & stat.S_IRGRP else 0o600

    def prepare(self) -> None:
        """Make the log if need be, and give it the store's owner and group. Raises OSError if that is not allowed."""
        os.makedirs(self.folder, 0o700, exist_ok=True)
        mode, model = self._mode(), os.stat(self._store or self.folder)
        os.close(os.open(self.path, os.O_WRONLY | os.O_CREAT, mode))
        for path, wanted in ((self.folder, 0o2770 if mode & stat.S_IRGRP else 0o700), (self.path, mode)):
            with suppress(PermissionError, AttributeError):  # it is someone else's, or this system has no owners
                os.chown(path, model.st_uid if os.geteuid() == 0 else -1, model.st_gid)
                os.chmod(path, wanted)

    @contextmanager
    def _connection(
        self, patience: float = _PATIENCE_SECONDS, is_writing: bool = False
    ) -> Iterator[sqlite3.Connection]:
        try:
            connection = sqlite3.connect(self.path, timeout=patience, isolation_level=None)
            try:
                connection.executescript("PRAGMA synchronous = OFF; PRAGMA secure_delete = ON")
                connection.create_function("has_words", 2, _has_words)
                _bring_up_to_date(connection)
                with checkpoints.alone(self.path, patience) if is_writing else nullcontext():
                    connection.execute("BEGIN IMMEDIATE" if is_writing else "BEGIN")
                    yield connection
                    connection.execute("COMMIT")
            finally:
                connection.close()
        except sqlite3.Error as error:
            hint = "; is the disk full, or over its quota?" * _is_disk_error(error)
            raise StoreError(f"the log {self.path} cannot be used: {error}{hint}") from error

    def _exists(self) -> bool:
        try:
            return bool(os.stat(self.path))
        except (FileNotFoundError, NotADirectoryError):
            return False
        except OSError as error:
            raise StoreError(f"the log {self.path} cannot be used: {error.strerror}") from error

    def _rows(self, query: str, parameters: Sequence[object] = ()) -> list[Any]:
        if not self._exists():
            return []
        with self._connection() as connection:
            return connection.execute(query, parameters).fetchall()

    def entries(self, query: Query, most: int, skipped: int = 0) -> list[Entry]:
        conditions: dict[str, Sequence[object]] = {"+time >= ?": [query.since]}
        # A plus sign keeps SQLite from an index, where the search for a word is the shorter way.
        has_words = bool(query.words.strip())
        plus = "+" * (has_words or not query.is_for_review)
        for name in ("user", "account", "verdict"):
            if (value := getattr(query, name)) is not None:
                conditions[f"{plus * (has_words or name != 'user')}{name} = ?"] = [value]
        if query.is_for_review:
            conditions[f"{plus}rank BETWEEN ? AND ?"] = _RANKS.get(query.verdict or "", (0, 3))
        if query.sender:
            conditions["instr(lower(sender), lower(?))"] = [query.sender]
        if words := sorted(_words(query.words), key=len):
            matches = f"SELECT id FROM words WHERE word BETWEEN ? AND ? ORDER BY word, id DESC LIMIT {MOST_MATCHES}"
            conditions[f"id IN ({matches})"] = [words[-1], words[-1] + "\U0010ffff"]
            conditions["has_words(sender || ' ' || subject, ?)"] = [" ".join(words[:-1])]
        order = f"{plus}rank, id DESC" if query.is_for_review else "id DESC"
        found = self._rows(
            f"SELECT {_COLUMNS} FROM entries WHERE {' AND '.join(conditions)} ORDER BY {order} LIMIT ? OFFSET ?",
            [*(value for values in conditions.values() for value in values), most, skipped],
        )
        return [Entry(*row) for row in found]

    def find(self, number: int) -> tuple[Entry, Content] | None:
        query = f"SELECT {_COLUMNS}, {', '.join(Content._fields)} FROM entries JOIN contents USING (id) WHERE id = ?"
        size = len(Entry._fields)
        return next(((Entry(*row[:size]), Content(*row[size:])) for row in self._rows(query, [number])), None)

    def recipients_of(self, digests: Sequence[str], user: str | None) -> set[tuple[str, str]]:
        """Return the user and the recipient of each entry of a message. ``user`` keeps that to one user's."""
        query = f"SELECT user, recipient FROM entries WHERE digest IN ({', '.join('?' * len(digests))})"
        return set(self._rows(f"{query} AND user = coalesce(?, user)", [*digests, user]))

    def standing(self, user: str, recipient: str, since: float, until: float, most: int) -> list[Entry]:
        """Return the latest sure verdicts that no rule gave, and that nobody has corrected."""
        query = f"""SELECT {_COLUMNS} FROM entries WHERE user = ? AND recipient = ? AND time BETWEEN ? AND ?
            AND verdict != 'unsure' AND rule IS NULL AND label IS NULL AND NOT is_rejected ORDER BY id DESC LIMIT ?"""
        return [Entry(*row) for row in self._rows(query, [user, recipient, since, until, most])]

    def tallies(self, user: str | None, since: float) -> list[Tally]:
        query = "SELECT day, verdict, label, score, sum(count) FROM tallies WHERE day >= ? AND user = coalesce(?, user)"
        return [Tally(*row) for row in self._rows(f"{query} AND count > 0 GROUP BY 1, 2, 3, 4", [since // 86400, user])]

    def distinct(self, column: str, user: str | None = None) -> list[str]:
        """Return the users or the accounts that have entries, hopping through the index from each to the next."""
        following = f"SELECT min({column}) FROM entries WHERE {'' if user is None else 'user = ?1 AND'} {column} >"
        query = (
            f"WITH RECURSIVE found(name) AS ({following} '' UNION SELECT ({following} name) FROM found WHERE name > '')"
        )
        return [
            name
            for (name,) in self._rows(f"{query} SELECT name FROM found WHERE name > ''", [user] * (user is not None))
        ]

    def set_labels(self, labels: Iterable[tuple[str, str | None]], user: str | None) -> None:
        """Note what a person has said of messages, by digest. ``user`` keeps that to one user's entries."""
        if self._exists():
            with self._connection(is_writing=True) as connection:
                statement = "UPDATE entries SET label = ? WHERE digest = ? AND user = coalesce(?, user)"
                connection.executemany(statement, ((label, digest, user) for digest, label in labels))

    def remove(self, digests: Iterable[str] | None, user: str | None) -> int:
        """Remove the entries of these messages, or of any, and leave no trace. Return how many there were."""
        if not self._exists():
            return 0
        query = "SELECT id, sender, subject FROM entries WHERE user = coalesce(?, user)"
        with self._connection(is_writing=True) as connection:
            if digests is None:
                rows = connection.execute(query, [user]).fetchall()
            else:
                rows = [
                    row for each in set(digests) for row in connection.execute(f"{query} AND digest = ?", [user, each])
                ]
            _delete(connection, rows)
            connection.execute("DELETE FROM tallies WHERE count = 0")
            if rows:  # pages keep copies of rows that have moved
                connection.executescript("VACUUM; PRAGMA wal_checkpoint(TRUNCATE); BEGIN")
        return len(rows)

    def expire(self, oldest: float) -> None:
        """Remove the entries from before a time. ``add`` does so too, a few at a time."""
        if rows := self._rows("SELECT id, sender, subject FROM entries WHERE time < ?", [oldest]):
            with self._connection(is_writing=True) as connection:
                _delete(connection, rows)

    def rename_users(self, names: Iterable[tuple[str, str]]) -> None:
        if self._exists():
            with self._connection(is_writing=True) as connection:
                connection.executemany("UPDATE entries SET user = ?2 WHERE user = ?1 AND ?1 != ?2", names)

    def trouble(self) -> str | None:
        """Return why entries are being dropped, or would be, if they are."""
        remedy = "run 'spamnb log --prepare' as the store's owner"
        if not os.path.lexists(self.folder):
            can_be_made = not self._store or os.access(os.path.dirname(self.folder), os.W_OK)
            return None if can_be_made else f"with --log, this user could not make the log {self.folder}; {remedy}"
        try:
            self._rows("SELECT 1 FROM entries LIMIT 1")
            if not (os.path.isdir(self.folder) and os.access(self.path if self._exists() else self.folder, os.W_OK)):
                return f"this user cannot write the log {self.folder}; {remedy}"
            if self._exists() and stat.S_IMODE(os.stat(self.path).st_mode) != self._mode():
                return f"the log {self.path} is not open to the same users as the store; {remedy}"
            with suppress(FileNotFoundError), open(self._dropped, errors="replace") as note:
                if os.fstat(note.fileno()).st_mtime > time.time() - 86400:
                    return (
                        f"a verdict was dropped from the log in the last day: {note.read(300) or 'the disk was full'}"
                    )
        except (StoreError, OSError) as error:
            if _is_disk_error(error.__cause__):
                return describe(error)
            return f"{describe(error)}; if it is damaged, delete {self.folder}, and otherwise {remedy}"
        return None


def _version(connection: sqlite3.Connection) -> int:
    return int(connection.execute("PRAGMA user_version").fetchone()[0])


def _bring_up_to_date(connection: sqlite3.Connection) -> None:
    if (version := _version(connection)) == 0:
        connection.executescript("PRAGMA auto_vacuum = FULL; PRAGMA journal_mode = WAL")
    if version < len(_STEPS):
        connection.create_function("unaccented", 1, _unaccented)
        try:
            steps = "".join(_STEPS[version:])
            connection.executescript(f"BEGIN IMMEDIATE; {steps} PRAGMA user_version = {len(_STEPS)}; COMMIT")
        except sqlite3.OperationalError:
            connection.rollback()
            if _version(connection) == version:  # otherwise whoever had the lock before us has done it
                raise


def _is_disk_error(error: BaseException | None) -> bool:
    """Whether an error of SQLite's comes from the disk, so that the log itself may be sound."""
    return getattr(error, "sqlite_errorcode", 0) & 0xFF in (sqlite3.SQLITE_FULL, sqlite3.SQLITE_IOERR)


def _default_folder(location: Location) -> str:
    if location.path:
        above, name = os.path.split(location.path)
        return os.path.join(above, f"log-{name}")
    above = _SERVER_FOLDER if os.path.isdir(_SERVER_FOLDER) else os.path.dirname(default_path())
    folder = os.path.join(above, f"log-postgresql-{zlib.crc32(location.identity.encode(errors='replace')):08x}")
    released = os.path.join(above, f"log-postgresql-{location.fingerprint}")  # named after the URL as it was spelled
    with suppress(OSError):
        os.rename(released, folder)
    return released if os.path.isdir(released) and not os.path.isdir(folder) else folder


def _words(text: str) -> list[str]:
    """In scripts without spaces, each character is a word."""
    found = re.findall(r"[0-9a-z]+" if text.isascii() else r"[^\W_\u0e00-\U0010ffff]+|[^\W_]", text.casefold())
    return list(map(_unaccented, dict.fromkeys(word[:30] for word in found)))[:_MOST_WORDS]


def _unaccented(word: str) -> str:
    if word.isascii():
        return word
    return unicodedata.normalize("NFC", re.sub("[\u0300-\u036f]", "", unicodedata.normalize("NFD", word)))


def _has_words(text: str, starts: str) -> bool:
    words = _words(text)
    return all(any(word.startswith(start) for word in words) for start in starts.split())


def _trim(connection: sqlite3.Connection, oldest: float, most_bytes: float) -> None:
    query = "SELECT page_count * page_size FROM pragma_page_count, pragma_page_size"  # free pages are given back
    is_full = connection.execute(query).fetchone()[0] > most_bytes
    first = connection.execute(f"SELECT id, sender, subject, time FROM entries ORDER BY id LIMIT {_TRIMMED_AT_ONCE}")
    if doomed := [row[:3] for row in first.fetchall()[:-1] if is_full or row[3] < oldest]:
        _delete(connection, doomed)
        connection.execute("DELETE FROM tallies WHERE day < ?", [oldest // 86400 - 1])


def _delete(connection: sqlite3.Connection, rows: Sequence[tuple[int, str, str]]) -> None:
    words = ((word, number) for number, sender, subject in rows for word in _words(f"{sender} {subject}"))
    connection.executemany("DELETE FROM words WHERE word = ? AND id = ?", words)
    connection.executemany("DELETE FROM entries WHERE id = ?", [row[:1] for row in rows])
