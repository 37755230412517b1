import csv
import io
import math
import os
import tracemalloc
import unicodedata

import pytest

from spamnb.tables import formats
from tests.support import mail
from tests.support.programs import ROOT, SPAMNB, records, refusal, run, spamnb

DETECTIVE = ROOT / "corpora" / "detective.txt"


def categorical(*arguments, **options):
    return spamnb("categorical", *arguments, **options)


def rows_learned():
    return {model["model"]: model["rows"] for model in records("categorical", "list")}


@pytest.fixture
def detective():
    categorical("train", DETECTIVE)


def test_the_worked_example(any_db, detective):
    assert categorical("classify", "--alpha", 0, "--unnormalized", "Tall", "Slim").stdout == "Detective 0.47619047619\n"
    assert records("categorical", "classify", "--alpha", 0, "Tall", "Slim") == [
        {"label": "Detective", "probabilities": pytest.approx({"Detective": 6 / 11, "Brute": 5 / 11})}
    ]


def test_the_pulls_add_up_to_the_log_odds(detective):
    [result] = records("categorical", "explain", "Tall", "Smart=no")
    odds = result["probabilities"]["Brute"] / result["probabilities"]["Detective"]
    assert sum(part["pull"] for part in result["pulls"]) == pytest.approx(math.log(odds))


def test_a_file_is_never_counted_twice():
    for text, options, rows in [
        ("c,x\na,1\nb,0\n", [], 2),
        ("c;x\r\na;1\r\nb;0\r\n", [], 2),
        ("c,x\na,1\nb,0\nb,0\n", [], 3),
        ("c,x\nb,1\n", ["--add"], 4),
        ("c,x\na,0\n", ["--replace"], 1),
    ]:
        categorical("train", mail.write("t.csv", text), *options)
        assert rows_learned() == {"default": rows}
    assert "--replace" in refusal("categorical", "train", mail.write("t.csv", "c,x\nb,0\n"))


def test_doubts_a_first_row_that_is_no_header_and_a_sorted_copy():
    assert "is a title" in refusal("categorical", "train", mail.write("t.csv", "Survey,2024,\nc,x,y\na,1,0\n"))
    assert "must name the columns" in categorical("train", mail.write("t.csv", "a,x\na,y\nb,x\n")).stderr
    assert "the same data" in categorical("train", mail.write("sorted.csv", "a,x\nb,x\na,y\n")).stderr


def test_named_models_are_shown_and_deleted(detective):
    categorical("train", DETECTIVE, "--model", "wits", "--label", "Smart")
    assert records("categorical", "show", "--alpha", 0)[0]["likelihoods"]["Tall"]["true"]["Detective"] == pytest.approx(
        0.5
    )
    categorical("delete", "default")
    assert rows_learned() == {"wits": 50}
    assert "wits" in refusal("categorical", "classify", "Tall")


def test_later_rows_can_change_what_a_column_is():
    categorical("train", mail.write("1.csv", "c,colour\na,y\nb,n\n"))
    assert categorical("classify", "colour").stdout.startswith("a ")
    categorical("train", mail.write("2.csv", "c,colour\nb,g\n"))
    assert set(records("categorical", "show")[0]["likelihoods"]["colour"]) == {"y", "n", "g"}


def test_classifies_a_file_in_order_and_writes_no_formula():
    categorical("train", mail.write("t.csv", "c,x\n=a(),@y\nb,z\n"))
    file = mail.write("new.csv", "x,c\nz,wrong\n@y,wrong\n")
    assert [row["label"] for row in records("categorical", "classify", "--file", file)] == ["b", "=a()"]
    written = list(csv.reader(io.StringIO(categorical("classify", "--file", file).stdout)))
    assert [(row[0], row[2]) for row in written] == [("label", "x"), ("b", "z"), ("'=a()", "'@y")]


def test_evaluate_is_seeded_and_needs_no_store(db):
    [result] = records("categorical", "evaluate", DETECTIVE)
    assert [result] == records("categorical", "evaluate", DETECTIVE)
    assert {label: sum(row.values()) for label, row in result["confusion"].items()} == {"Brute": 30, "Detective": 20}
    assert result["accuracy"] == sum(row[label] for label, row in result["confusion"].items()) / 50 > 0.6
    assert not db.exists()


def test_a_misspelt_attribute_is_an_error_and_a_new_value_a_warning(detective):
    assert "did you mean 'Tall'?" in refusal("categorical", "classify", "Tal")
    result = categorical("classify", "Tall=sometimes")
    assert "sometimes" in result.stderr and result.stdout == categorical("classify").stdout


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("c,x,y\na,1,1\nb,0\na,1,1\n", "line 3"),
        ("c,x,x\na,1,1\n", "'x' is repeated"),
        ("c,x\n", "no row"),
        ('# note\n{"c": "a", "x": 1}\n', "line 1: not a JSON object"),
        ('[\n {\n  "c": "a"\n }\n]', "JSON Lines"),
    ],
)
def test_a_failed_train_stores_nothing(detective, text, cause):
    assert cause in refusal("categorical", "train", "--replace", mail.write("t.csv", text))
    assert rows_learned() == {"default": 50}


def test_an_identifier_gets_a_warning_and_can_be_left_out():
    file = mail.write("t.csv", "c,id,x\n" + "".join(f"{'ab'[n % 2]},{n},{n % 2}\n" for n in range(30)))
    assert "--ignore 'id'" in categorical("train", file).stderr
    assert "dropped all that the model had learned of id" in categorical("train", file, "--ignore", "id").stderr
    assert categorical("train", file, "--ignore", "id").stderr == ""
    assert list(records("categorical", "show")[0]["likelihoods"]) == ["x"]


@pytest.mark.parametrize(("typed", "is_doubtful"), [("cafe\u0301", False), ("CAFÉ", True), ("café.", True)])
def test_a_value_typed_another_way_is_folded_or_named(typed, is_doubtful):
    warnings = categorical("train", mail.write("t.csv", f"c,x\na,café\nb,{typed}\n")).stderr
    assert ("has both" in warnings) == is_doubtful
    assert len(records("categorical", "show")[0]["likelihoods"]["x"]) == 1 + is_doubtful


def test_impossible_evidence_is_a_message():
    categorical("train", mail.write("t.csv", "c,x,y\na,1,0\nb,0,1\n"))
    assert "impossible" in refusal("categorical", "classify", "--alpha", 0, "x", "y")


WEATHER = """% A comment
@RELATION the weather
@attribute 'the sky'\t{sunny, 'light rain'}
@attribute day date "yyyy-MM-dd"
@attribute wind integer
@attribute play {yes, no}

@data
sunny, 2026-01-01, 1, yes
'light rain', ?, 2.5, no
{1 2026-01-01, 3 no}
"""


def test_arff_has_its_class_last_unless_told():
    assert "in 'play': no, yes" in categorical("train", mail.write("weather", WEATHER)).stdout
    values = {name: list(table) for name, table in records("categorical", "show")[0]["likelihoods"].items()}
    assert values == {"the sky": ["light rain", "sunny"], "day": ["2026-01-01"], "wind": ["any number"]}
    assert "in 'wind'" in categorical("train", "weather", "--label", "wind", "--replace").stdout


@pytest.mark.parametrize(
    ("usual", "other"),
    [
        ("play {yes, no}", "play{yes no} % it's a note"),
        ("sunny, 2026-01-01, 1, yes", "sunny\t2026-01-01 1  yes"),
        ("'light rain', ?, 2.5, no", "'light rain' ? 2.5 no % 50% of days"),
    ],
)
def test_arff_as_weka_reads_it(usual, other):
    models = []
    for text in (WEATHER, WEATHER.replace(usual, other)):
        categorical("train", mail.write("weather.arff", text), "--replace")
        models.append(records("categorical", "show")[0]["likelihoods"])
    assert models[0] == models[1]


@pytest.mark.parametrize(
    "row", [r"sunny, 'C:\dir', 1, no", "snow, ?, 1, no", "sunny, no", "sunny, ?, 1, no, {3}", "'sunny, ?, 1, no"]
)
def test_a_bad_arff_row_is_named(row):
    assert "line 12" in refusal("categorical", "train", mail.write("weather.arff", WEATHER + row))


def test_a_column_named_like_the_class_is_pointed_out():
    file = mail.write("t.csv", "x,Target\na,1\nb,0\n")
    assert "--label Target" in categorical("train", file).stderr
    assert categorical("train", file, "--label", "x", "--replace").stderr == ""


def test_normal_forms_are_one_in_classes_and_names_too():
    categorical("train", mail.write("1.csv", "c,thé\nnoël,é\nb,x\n"))
    categorical("train", mail.write("2.csv", unicodedata.normalize("NFD", "c,thé\nnoël,é\n")))
    [shown] = records("categorical", "show")
    assert (len(shown["priors"]), list(shown["likelihoods"]["thé"])) == (2, ["x", "é"])
    assert records("categorical", "classify", "the\u0301=e\u0301") == records("categorical", "classify", "thé=é")


def test_an_ascii_locale_changes_nothing():
    categorical("train", mail.write("t.csv", "c,thé\nnoël,é\nb,x\n"))
    ascii_locale = {**os.environ, "LC_ALL": "C", "PYTHONCOERCECLOCALE": "0", "PYTHONUTF8": "0"}
    done = run(SPAMNB, "categorical", "classify", "thé=é", env=ascii_locale)
    assert (done.stdout.decode().split()[0], done.stderr) == ("noël", b"")


def test_an_overlong_line_is_refused_before_it_is_held(monkeypatch):
    monkeypatch.setattr(formats, "LINE_CHARACTERS", 1000)
    file = mail.write("t.csv", b"c,x\na," + b"x" * 20_000_000)
    tracemalloc.start()
    try:
        assert "line 2: longer than the limit" in refusal("categorical", "train", file)
        assert tracemalloc.get_traced_memory()[1] < 15_000_000
    finally:
        tracemalloc.stop()
