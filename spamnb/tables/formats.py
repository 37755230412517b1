"""Rows of text cells from delimited text, JSON Lines, ARFF and .xlsx."""

import csv
import io
import json
import re
import zipfile
from collections import Counter
from collections.abc import Generator, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import chain, islice
from typing import IO, TYPE_CHECKING, Any, NamedTuple

from spamnb.errors import InputError, require_extra
from spamnb.tables import arff

if TYPE_CHECKING:
    from _csv import Reader

SAMPLE_ROWS = 200
LINE_CHARACTERS = 8 << 20
MOST_COLUMNS = 20_000
WORKBOOK_BYTES = 2 << 30
_BLOCK_BYTES = 1 << 16
_END = "\ud800"  # a lone surrogate, which no decoded text holds
_JSON_START = re.compile(r'\[?\s*\{\s*(?:["}]|$)')
_BINARY = re.compile(rb"[\1-\7]")
_SEPARATORS = "\t,;|"
_DECIMAL_COMMA = re.compile(r"[-+]?[\d.]+,\d+[\s%€]*")


class Row(NamedTuple):
    line: int
    cells: list[str]
    class_at: int | None = None
    """In a header, where the format itself puts the class."""
    declared: Sequence[str] = ()
    """In a header, each column's type if the format gives one: ``numeric`` or ``categorical``."""


def cell_text(value: object) -> str:
    """A typed value as it would stand in a CSV file."""
    return "" if value is None else str(value).strip()


@contextmanager
def rows(file: IO[bytes], name: str, encoding: str | None) -> Iterator[Iterator[Row]]:
    """Every row of a seekable file, empty ones too, with no spaces around its cells."""
    magic = file.read(4)
    if magic == b"\xd0\xcf\x11\xe0":
        raise InputError(f"{name} is an old .xls or a protected workbook; save it as .xlsx or CSV")
    with closing(_workbook(file, name) if magic == b"PK\x03\x04" else _text(file, name, encoding)) as found:
        yield found


def _text(file: IO[bytes], name: str, encoding: str | None) -> Generator[Row, None, None]:
    encoding = encoding or _encoding(file, name)
    try:
        with io.TextIOWrapper(file, encoding) as text:
            top = islice(filter(None, map(str.strip, _lines(text, name))), 3)
            if any(_JSON_START.match(line) for line in top):
                yield from _json_lines(text, name)
            elif arff.is_arff(_lines(text, name)):
                yield from _arff(text, name)
            else:
                yield from _delimited(text, name)
    except UnicodeError as error:
        raise InputError(f"{name} is not all {encoding} text; name its encoding with --encoding") from error
    except LookupError as error:
        raise InputError(f"{encoding!r} is not the name of a text encoding") from error


def _encoding(file: IO[bytes], name: str) -> str:
    from turbohtml.detect import Detection, detect

    file.seek(0)
    blocks = iter(lambda: file.read(_BLOCK_BYTES) + file.readline(_BLOCK_BYTES), b"")
    sample = next((block for block in blocks if not block.isascii() or b"\0" in block), b"")
    if b"\0" in sample:
        if not (wide := json.detect_encoding(sample)).startswith("utf-8"):
            return wide
        if _BINARY.search(sample):  # a stray NUL alone may be part of a message's text
            raise InputError(f"{name} is not a table: it is neither text nor .xlsx")
    return detect(sample, Detection(allowed=frozenset({"UTF-8", "windows-1252"}))).encoding or "utf-8"


def _lines(text: IO[str], name: str) -> Iterator[str]:
    """The lines from the top of the file."""
    text.seek(0)
    for number, line in enumerate(iter(lambda: text.readline(LINE_CHARACTERS), ""), 1):
        if len(line) == LINE_CHARACTERS:
            raise InputError(f"{name}, line {number}: longer than the limit of {LINE_CHARACTERS:,} characters")
        yield line.removeprefix("\ufeff")


def _arff(text: IO[str], name: str) -> Iterator[Row]:
    declared = arff.kinds(_lines(text, name))
    found = arff.rows(_lines(text, name), name)
    line, attributes = next(found)
    if len(attributes) > MOST_COLUMNS:
        raise InputError(f"{name}: more than the limit of {MOST_COLUMNS:,} columns")
    yield Row(line, attributes, len(attributes) - 1, declared)
    yield from (Row(*each) for each in found)


def _delimited(text: IO[str], name: str) -> Iterator[Row]:
    csv.field_size_limit(max(csv.field_size_limit(), LINE_CHARACTERS))
    separator = _separator(list(islice(_lines(text, name), SAMPLE_ROWS)), name)
    quoted = separator != "\t" or _tabs_are_quoted(text, name)
    lines = _lines(text, name)
    if separator == " ":
        lines = (" ".join(line.split()) for line in lines)
    # The csv module takes the end of the file for a closing quotation mark. An open one swallows this last line.
    lines = chain(lines, [_END])
    reader = _reader(lines, separator, quoted)
    line = 1
    try:
        for cells in reader:
            if len(cells) > MOST_COLUMNS:
                raise InputError(f"{name}, line {line}: more than the limit of {MOST_COLUMNS:,} columns")
            if cells and cells[-1].endswith(_END):
                if cells == [_END]:
                    return
                raise InputError(f"{name}, line {line}: a quotation mark is never closed")
            yield Row(line, list(map(str.strip, cells)))
            line = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {line}: {error}; is a quotation mark left open?") from error


def _reader(lines: Iterable[str], separator: str, quoted: bool) -> "Reader":
    return csv.reader(
        lines, delimiter=separator, skipinitialspace=True, quoting=csv.QUOTE_MINIMAL if quoted else csv.QUOTE_NONE
    )


def _separator(sample: list[str], name: str) -> str:
    """The separator that cuts the most lines into one same number of cells. Failing all, runs of white space."""

    def regularity(separator: str) -> tuple[float, int]:
        """The share of the lines that have the commonest number of cells, and that number."""
        widths = [len(cells) for cells in _reader(filled, separator, quoted=separator != "\t")]
        commonest = Counter(width for width in widths if width > 1).most_common(1)
        if not commonest:
            return 0, 0
        width, count = commonest[0]
        covers_half = sum(width > 1 for width in widths) * 2 >= len(widths)
        return (count / len(widths), width) if covers_half or (count > 1 and separator == "\t") else (0, 0)

    filled = [line for line in sample if line.strip()]
    try:
        best = max(_SEPARATORS, key=regularity)
        if share := regularity(best)[0]:
            return ";" if best == "," and regularity(";")[0] == share and _has_decimal_commas(filled) else best
    except csv.Error as error:
        raise InputError(f"{name}: {error}") from error
    widths = Counter(len(line.split()) for line in filled)
    is_one_column = not filled or (len(filled[0].split()) == 1 and widths[1]) or name.lower().endswith(".csv")
    return "," if is_one_column and (len(widths) != 1) else " "


def _has_decimal_commas(lines: list[str]) -> bool:
    """Whether, between semicolons, each comma is a number's or has a space after it. Much of Europe saves CSV so."""
    cells = [cell for row in _reader(lines, ";", quoted=True) for cell in row if "," in cell]
    texts = [cell for cell in cells if not _DECIMAL_COMMA.fullmatch(cell)]
    return len(texts) < len(cells) and all(", " in text for text in texts)


def _tabs_are_quoted(text: IO[str], name: str) -> bool:
    """Spreadsheets quote tab-separated cells. Most other programs do not, and then a quotation mark is just text."""
    reader = csv.reader(_lines(text, name), delimiter="\t", strict=True)
    try:
        records = sum(1 for _ in reader)
    except csv.Error:
        return False
    return records == reader.line_num or len({line.count("\t") for line in _lines(text, name) if line.strip()}) > 1


def _json_lines(text: IO[str], name: str) -> Iterator[Row]:
    columns: dict[str, None] = {}
    for line, record in _objects(text, name):
        columns.update(dict.fromkeys(record))
        if len(columns) > MOST_COLUMNS:
            raise InputError(f"{name}, line {line}: more than the limit of {MOST_COLUMNS:,} columns")
    yield Row(1, list(columns))
    for line, record in _objects(text, name):
        yield Row(line, [record.get(column, "") for column in columns])


def _objects(text: IO[str], name: str) -> Iterator[tuple[int, dict[str, str]]]:
    for number, line in enumerate(_lines(text, name), 1):
        if not line.strip():
            continue
        try:
            pairs = json.loads(line, object_pairs_hook=tuple)
        except (ValueError, RecursionError):
            pairs = None
        if not isinstance(pairs, tuple):
            raise InputError(f"{name}, line {number}: not a JSON object; JSON Lines has one whole object on each line")
        record: dict[str, str] = {}
        for key, value in pairs:
            if isinstance(value, tuple | list):
                raise InputError(f"{name}, line {number}: {key!r} holds a list or an object, not one value")
            if key.strip() in record:
                raise InputError(f"{name}, line {number}: the column {key!r} is repeated")
            record[key.strip()] = cell_text(value)
        yield number, record


def _workbook(file: IO[bytes], name: str) -> Generator[Row, None, None]:
    require_extra("openpyxl", "xlsx", f"reading {name}")
    import openpyxl

    try:
        with zipfile.ZipFile(file) as archive:
            if sum(member.file_size for member in archive.infolist()) > WORKBOOK_BYTES:
                raise InputError(f"{name} expands past the limit of {WORKBOOK_BYTES >> 30} GiB; save it as CSV")
        with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as book:
            tables = [
                sheet for sheet in book.worksheets if sheet.sheet_state == "visible" and _is_table(_sheet_rows(sheet))
            ]
            if len(tables) > 1:
                titles = ", ".join(sheet.title for sheet in tables)
                raise InputError(f"{name} has a table on more than one sheet ({titles}); save the one you want alone")
            yield from _sheet_rows(tables[0] if tables else book.worksheets[0])
    except InputError:
        raise
    except (zipfile.BadZipFile, KeyError, ValueError, SyntaxError, OSError, IndexError) as error:
        raise InputError(f"{name} is not a readable .xlsx workbook: {error}") from error


def _sheet_rows(sheet: Any) -> Iterator[Row]:
    sheet.reset_dimensions()  # some programs write a wrong size, which would cut the table short
    width = 0
    for number, values in enumerate(sheet.iter_rows(values_only=True), 1):
        width = max(width, len(values))
        yield Row(number, [*map(cell_text, values), *[""] * (width - len(values))])


def _is_table(sheet: Iterable[Row]) -> bool:
    return sum(sum(map(bool, row.cells)) > 1 for row in islice(sheet, SAMPLE_ROWS)) > 1
