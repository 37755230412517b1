import io

import openpyxl
import pytest

from spamnb import SpamnbError
from spamnb.tables.table import read_table
from spamnb.tables.writing import row_writer

ROWS = [["Class", "Tall", "Café"], ["elf", "yes", "thé"], ["dwarf", "no", "bière"]]
CSV = "".join(",".join(row) + "\n" for row in ROWS)


def workbook(rows):
    book, file = openpyxl.Workbook(), io.BytesIO()
    for row in rows:
        book.active.append(row)
    book.save(file)
    return file.getvalue()


def cells(data):
    with read_table(io.BytesIO(data.encode() if isinstance(data, str) else data), "table") as table:
        return [table.first.cells, *(row.cells for row in table.rest)]


SAVED = {
    "semicolons": CSV.replace(",", ";"),
    "tabs": CSV.replace(",", "\t"),
    "white space": CSV.replace(",", "   "),
    "spaces around cells": CSV.replace(",", " , "),
    "CRLF": CSV.replace("\n", "\r\n"),
    "quoted": "".join(",".join(f'"{cell}"' for cell in row) + "\n" for row in ROWS),
    "empty rows": CSV.replace("\n", "\n\n,,\n"),
    "title": "Survey of 2026\n\n" + CSV,
    "padded title": "Survey,,\n" + CSV,
    **{encoding: CSV.encode(encoding) for encoding in ("utf-8-sig", "utf-16", "cp1252")},
    "JSON Lines": '{"Class": "elf", "Tall": "yes", "Café": "thé"}\n{"Tall": "no", "Class": "dwarf", "Café": "bière"}\n',
    "xlsx": workbook([["Survey"], [], *ROWS]),
}


@pytest.mark.parametrize("how", SAVED)
def test_files_as_people_save_them(how):
    assert cells(SAVED[how]) == ROWS


def test_a_stray_nul_is_text():
    assert cells("label,text\nspam,win a\0b\nham,thé\n") == [["label", "text"], ["spam", "win a\0b"], ["ham", "thé"]]


def test_a_quotation_mark_in_unquoted_tabs_is_text():
    assert cells('ham\t"Hi\nspam\tWin\nham\tBye"\n') == [["ham", '"Hi'], ["spam", "Win"], ["ham", 'Bye"']]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (CSV + "orc,yes\n", "line 4: 2 cells"),
        (CSV + 'orc,"yes,tea\n', "line 4: a quotation mark is never closed"),
        ('{"a": 1}\n{"a": [1]}\n', "line 2"),
        ("\n\n", "is empty"),
        (b"\xd0\xcf\x11\xe0", "old .xls"),
        (b"\x89PNG\r\n\x1a\n\0\0\0\rIHDR\0\0\0\1", "neither text nor"),
        (b"PK\x03\x04cut", "not a readable .xlsx"),
    ],
)
def test_bad_tables(data, cause):
    with pytest.raises(SpamnbError, match=cause):
        cells(data)


def test_no_cell_that_we_write_is_a_formula():
    written = io.StringIO()
    row_writer(written)(["=1+1", "+A1", "-2+3", "@SUM(A1)", "\t=1", "-2.5", "plain"])
    assert written.getvalue() == "'=1+1,'+A1,'-2+3,'@SUM(A1),'\t=1,-2.5,plain\n"


@pytest.mark.parametrize(
    "rows",
    [
        [["Class", "Weight, kg"], ["elf", "41,5"], ["dwarf", "-1.070,25"]],
        [["Height, m", "Weight, kg"], ["1,9", "41,5"], ["1,2", "70,2"]],
    ],
)
@pytest.mark.parametrize("title", ["", "Survey\n"])
def test_decimal_commas_do_not_separate_cells(rows, title):
    assert cells(title + "".join(";".join(row) + "\n" for row in rows)) == rows


def test_semicolons_inside_comma_separated_cells_are_text():
    assert cells("Class,lat;lon\n1,5;6\n2,7;8\n") == [["Class", "lat;lon"], ["1", "5;6"], ["2", "7;8"]]
