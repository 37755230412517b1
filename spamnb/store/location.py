"""Where a store is: an SQLite file or a PostgreSQL URL."""

import os
import re
from urllib.parse import parse_qsl, unquote

from spamnb.errors import StoreError

_URL = re.compile(r"([a-z][a-z0-9]+)(?:\+\w+)?://(.*)", re.I | re.S)
# These are compiled at first use, since mail waits for every import.
_PASSWORD_SETTING = r"(?i)(?<=[?&;])(?:ssl)?password=((?:[^&]|&(?!\w+=))*)"
_PASSWORD_AFTER_USER = r"""(?sx)
      ^\w+:// [^:/?]* : ( [^?]* (?:\?[^=]*)? ) @ (?! [^/?]* @ )  # up to the last @ that is in no setting
    | ^\w+:// [^:/?[]* : (?! \d*[/?,] ) (.*) @  # or else whatever cannot be a port
    | ^\w+:// [^:/?@]* : (?! \d*\?password= ) ( [^/]* ) @  # or can, but is a password to libpq
"""
_PASSWORDS = _PASSWORD_SETTING, _PASSWORD_AFTER_USER
_LEFT_OUT_OF_FINGERPRINT = r"(?s)(?<=[?&])(?:ssl)?password=([^&]*)|^[^:/]*://[^:/?]*:([^?]*|[^=]*)@"
_RELATIVE_FILES = r"[?&](passfile|ssl(?:rootcert|cert|key|crl|crldir))=(?!/|%2[Ff]|(?:system)?(?:&|$))"


class Location:
    """Prints without its password.

    >>> print(Location("postgresql://mail:s3cret@db.example/spam"))
    postgresql://mail:***@db.example/spam
    """

    def __init__(self, path_or_url: str | os.PathLike[str] | None = None) -> None:
        """Without an argument: SPAMNB_DB, or else the user's data folder."""
        given = os.fspath(path_or_url or os.environ.get("SPAMNB_DB") or default_path())
        self.url = self.path = ""
        url = _URL.match(given)
        if not url and _is_meant_for_postgresql(given):
            raise StoreError("a PostgreSQL store is a URL that starts with postgresql://, with nothing before that")
        if not url:
            self.path = os.path.abspath(os.path.expanduser(given))
        elif url[1].lower() in ("postgresql", "postgres"):
            self.url = "postgresql://" + url[2]
        elif url[1].lower() == "sqlite" and url[2].startswith("/"):
            self.path = os.path.abspath(url[2][1:])
        else:
            raise StoreError(f"a store is a file, a sqlite:/// URL or a postgresql:// URL, not {url[1]}://...")

    @property
    def address(self) -> str:
        """What opens this store again. It may hold a password."""
        return self.url or self.path

    @property
    def identity(self) -> str:
        """What is the same however a store is named."""
        if self.path:
            return os.path.realpath(self.path)
        user, hosts, name, query = re.findall(r"(?s)://(?:([^:@/]*)(?::\*\*\*)?@)?([^/?]*)/?([^?]*)\??(.*)", str(self))[
            0
        ]
        given = {"user": unquote(user), "dbname": unquote(name), **dict(parse_qsl(query))}
        server = given.get("host", unquote(hosts)) + (f":{given['port']}" if "port" in given else "")
        named = [given["dbname"] or given["user"], *(given.get(key, "") for key in ("service", "options"))]
        return "/".join([server.lower().replace(":5432", ""), *named])

    @property
    def without_password(self) -> str:
        return self.path or re.sub(r":\*\*\*(?=@)|(?<=[?&])(?:ssl)?password=\*\*\*&?", "", str(self)).rstrip("?&")

    @property
    def fingerprint(self) -> str:
        """Tells one URL from another in a folder's name, so no release may change it."""
        import zlib

        return f"{zlib.crc32(_masked(self.url, _LEFT_OUT_OF_FINGERPRINT).encode()):08x}"

    @property
    def is_absent(self) -> bool:
        """Whether this is a file that certainly does not exist. One that is out of reach may well be there."""
        try:
            os.stat(self.path)
        except OSError as error:
            return bool(self.path) and isinstance(error, FileNotFoundError)
        return False

    @property
    def has_password(self) -> bool:
        return bool(self._passwords())

    @property
    def relative_files(self) -> list[str]:
        """The settings of the URL whose files are looked for in the current folder."""
        return re.findall(_RELATIVE_FILES, self.url)

    def _passwords(self) -> list[str]:
        return [self.url[start:end] for start, end in _spans(self.url, *_PASSWORDS) if start < end]

    def __str__(self) -> str:
        return self.path or _masked(self.url, *_PASSWORDS)

    def redact(self, text: str) -> str:
        """``text`` less the password. A driver that misreads an unescaped one quotes it in pieces."""
        for password in self._passwords():
            pieces = {password, unquote(password), *re.split(r"[@/:?#&=]", password)}
            for piece in sorted(pieces, key=len, reverse=True):
                text = re.sub(rf"(?<!\w){re.escape(piece)}(?!\w)", "***", text) if piece else text
        return text


def _spans(url: str, *patterns: str) -> list[tuple[int, int]]:
    return sorted(match.span(match.lastindex or 0) for pattern in patterns for match in re.finditer(pattern, url))


def _masked(url: str, *patterns: str) -> str:
    shown, at = "", 0
    for start, end in _spans(url, *patterns):
        if start >= at:  # one password may lie within another
            shown += url[at:start] + "***"
        at = max(at, end)
    return shown + url[at:]


def default_path() -> str:
    import platformdirs

    return os.path.join(platformdirs.user_data_dir("spamnb", appauthor=False), "spamnb.db")


def _is_meant_for_postgresql(given: str) -> bool:
    """A mistyped URL, or libpq's other form. As a file's name, it would be printed with its password."""
    if given.startswith(("/", ".", "~")) or os.path.exists(given):
        return False
    return bool(re.search(r"postg[\w+]*(?::/|[:/]+[^/]*:.*@)|\b(?:dbname|password)\s*=", given, re.I))
