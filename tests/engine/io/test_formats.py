"""Statistics files, Parquet, JSON and archives, and formats that are only named."""

import bz2
import datetime
import gzip
import itertools
import json
import lzma

import pandas as pd
import pyreadstat
import pytest

from engine import topics
from engine.errors import UserError
from engine.io import archives, text
from engine.io.formats import glimpse
from engine.io.options import ReadOptions, Source
from engine.table.parsing import encode_texts
from engine.table.reading import read_raw, read_table
from engine.table.schema import Kind, Schema
from engine.work import Cancelled, Progress
from tests.engine.io.test_workbook import xlsx, zipped
from tests.reading import contents, read_file, told

CSV, READ = b"a,b\n1.5,x\n2,y\n", {"a": [1.5, 2], "b": ["x", "y"]}


@pytest.fixture
def survey(tmp_path):
    days = [datetime.date(2024, 1, day) for day in (1, 2, 3, 4)]
    rows = {"q1": [3, 1, 9, 2], "age": [30, 1.234, 98, 41], "day": days, "town": ["Łódź", "", "Ely", "Ely"]}
    pyreadstat.write_sav(
        pd.DataFrame(rows),
        tmp_path / "survey.sav",
        column_labels={"q1": "Do you like it?"},
        variable_value_labels={
            "q1": {1: "No", 2: "A bit", 3: "Yes", 9: "Not asked"},
            "age": {98: "Withheld"},
        },
        missing_ranges={"q1": [9], "age": [{"lo": 97, "hi": 99}]},
        variable_measure={"q1": "ordinal"},
    )
    return tmp_path / "survey.sav"


def test_spss_labels_and_missing_values(survey):
    table = read_table(survey).table
    assert contents(table) == {
        "q1": ["Yes", "No", None, "A bit"],
        "age": [30, 1.234, None, 41],
        "day": ["2024-01-01", "2024-01-02", "2024-01-03", "2024-01-04"],
        "town": ["Łódź", None, "Ely", "Ely"],
    }
    field = table.columns[0].field
    assert (field.kind, field.words, field.description) == (
        Kind.ORDERED,
        ("No", "A bit", "Yes"),
        "Do you like it?",
    )
    assert encode_texts(field, ["3", "Yes", "9", "Not asked"]).tolist() == [2, 2, -1, -1]
    assert "“Not asked” is declared missing" in told(table, topics.NO_ANSWER)


@pytest.mark.parametrize("ending", ["zsav", "por"])
def test_spss_s_compressed_and_portable_files(tmp_path, ending):
    rows, path = pd.DataFrame({"AGE": [20.5, None], "TOWN": ["Ely", "Rye"]}), tmp_path / f"t.{ending}"
    if ending == "por":
        pyreadstat.write_por(rows, path, column_labels={"AGE": "In years"})
    else:
        pyreadstat.write_sav(rows, path, column_labels={"AGE": "In years"}, compress=True)
    table = read_table(path).table
    assert contents(table) == {"AGE": [20.5, None], "TOWN": ["Ely", "Rye"]}
    assert table.columns[0].field.description == "In years"


@pytest.mark.parametrize("orient", ["columns", "split", "table", "records"])
def test_json_as_pandas_writes_it(tmp_path, orient):
    rows = pd.DataFrame({"age": [20.5, None], "town": ["Ely", "Rye"]})
    read = contents(read_file(tmp_path, rows.to_json(orient=orient), "t.json").table)
    assert (read["age"], read["town"]) == ([20.5, None], ["Ely", "Rye"])


def test_a_parquet_column_of_a_library_s_own_type_does_not_refuse_the_file(tmp_path):
    months = pd.period_range("1970-01", periods=2, freq="M")
    pd.DataFrame({"month": months, "town": ["Ely", "Rye"]}).to_parquet(tmp_path / "t.parquet")
    assert contents(read_table(tmp_path / "t.parquet").table) == {"month": [0, 1], "town": ["Ely", "Rye"]}


def test_declared_missing_values_can_be_kept(survey):
    kept = contents(read_table(survey, ReadOptions(na_is_blank={"q1": False, "age": False})).table)
    assert (kept["q1"][2], kept["age"][2]) == ("Not asked", 98)


@pytest.mark.parametrize("version", [114, 118])
def test_stata(tmp_path, version):
    rows = pd.DataFrame(
        {"x": pd.Series([0.1, None], dtype="float32"), "band": pd.Categorical(["up", "down"])}
    )
    rows.to_stata(tmp_path / "t.dta", write_index=False, version=version, variable_labels={"x": "Size"})
    table = read_table(tmp_path / "t.dta").table
    assert contents(table) == {"x": [0.1, None], "band": ["up", "down"]}
    assert table.columns[0].field.description == "Size"


def test_sas_transport(tmp_path):
    pyreadstat.write_xport(pd.DataFrame(READ), tmp_path / "t.xpt")
    assert contents(read_table(tmp_path / "t.xpt").table) == READ


@pytest.mark.parametrize("form", ["parquet", "feather"])
def test_parquet_and_feather(tmp_path, form):
    rows = {
        "x": [1.234, None],
        "size": pd.Categorical(["S", "L"], ["S", "M", "L"], ordered=True),
        "at": pd.to_datetime(["2024-01-05 09:30:00.5", None]).tz_localize("Europe/Paris"),
        "took": pd.to_timedelta([90, 7200], "s"),
        "ok": [True, False],
        "tags": [["a"], []],
    }
    getattr(pd.DataFrame(rows), f"to_{form}")(tmp_path / "t")
    table = read_table(tmp_path / "t").table
    assert contents(table) == {
        "x": [1.234, None],
        "size": ["S", "L"],
        "at": ["2024-01-05 08:30:00", None],
        "took": [90, 7200],
        "ok": ["true", "false"],
    }
    assert table.column("size").field.kind is Kind.ORDERED and "“tags”" in told(table)


def test_a_cut_off_file_is_refused_in_words(tmp_path, survey):
    for content in (
        survey.read_bytes()[:300],
        pd.DataFrame(READ).to_parquet()[:200],
        gzip.compress(CSV)[:20],
    ):
        with pytest.raises(UserError, match=r"cannot be (read|unpacked)"):
            read_file(tmp_path, content)


RECORDS = [{"n": 1.234, "who": {"town": "Ely"}, "ok": True}, {"n": None, "who": None, "by": ["Bus", "Car"]}]


@pytest.mark.parametrize(
    "content",
    [
        json.dumps(RECORDS),
        json.dumps({"count": 2, "data": RECORDS}, indent=1),
        "\n".join(map(json.dumps, RECORDS)),
    ],
    ids=["list", "wrapped", "lines"],
)
def test_json_records(tmp_path, monkeypatch, content):
    monkeypatch.setattr(text, "_PIECE", 20)
    monkeypatch.setattr(text, "MOST_LINE_LENGTH", 30)
    assert contents(read_file(tmp_path, content, "t.json").table) == {
        "n": [1.234, None],
        "who.town": ["Ely", None],
        "ok": ["true", None],
        "by": [None, "Bus;Car"],
    }


@pytest.mark.parametrize(
    "pack", [gzip.compress, bz2.compress, lzma.compress, lambda part: zipped({"t.csv": part})]
)
def test_a_packed_table_is_held_to_the_limit(tmp_path, monkeypatch, pack):
    assert contents(read_file(tmp_path, pack(CSV)).table) == READ
    monkeypatch.setattr(archives, "MOST_UNPACKED_BYTES", 1_000)
    with pytest.raises(UserError, match="unpacks to more"):
        read_file(tmp_path, pack(CSV * 1_000))


def test_a_zip_s_tables_are_chosen_like_sheets(tmp_path):
    parts = {"README.txt": "Words " * 2_000, "d/t.csv": CSV, "book.xlsx": xlsx(), "__MACOSX/._t.csv": "x"}
    reading = read_file(tmp_path, zipped(parts), "all.zip")
    assert (reading.sheets, reading.decided.sheet) == (("README.txt", "d/t.csv", "book.xlsx"), "book.xlsx")
    assert "“d/t.csv”" in told(reading.table)
    assert contents(read_file(tmp_path, zipped(parts), "all.zip", sheet="d/t.csv").table) == READ
    assert glimpse(Source.of(tmp_path / "all.zip"), ReadOptions(sheet="gone"), 1).sheets == reading.sheets


@pytest.mark.parametrize(
    ("content", "words"),
    [
        (b"%PDF-1.7\n1 0 obj", "a PDF. Copy"),
        (gzip.compress(b"RDX3\nX\n\0\0\0\3"), "write.csv"),
        (b"SQLite format 3\0", "SQLite"),
        (zipped({"word/document.xml": "<w/>"}), "a Word document"),
        (zipped({"photo.png": "x"}), "a zip with no table in it. It holds “photo.png”"),
        (b'{"a": 1}', "no list of records"),
        (b'[{"a": 1},\n{"a": }]', "damaged JSON: see line 2"),
    ],
    ids=range(7),
)
def test_a_format_that_is_not_read_is_named(tmp_path, content, words):
    with pytest.raises(UserError, match=words):
        read_file(tmp_path, content)


def test_a_file_to_predict_is_matched_by_its_labels_and_not_its_codes(tmp_path, survey):
    q1, age = (column.field for column in read_table(survey).table.columns[:2])
    pyreadstat.write_sav(
        pd.DataFrame({"q1": [1, 3, 7], "age": [40, 555, 41]}),
        tmp_path / "later.sav",
        variable_value_labels={"q1": {1: "Yes", 3: "No", 7: "Skipped"}},
        missing_ranges={"q1": [7], "age": [555]},
    )
    raw = read_raw(Source.of(tmp_path / "later.sav"), Schema((q1,), age))
    assert [cells.tolist() for cells in raw.columns] == [["Yes", "No", ""], ["40", "", "41"]]


def test_cancel_stops_a_statistics_file(survey):
    looks = itertools.count()
    with pytest.raises(Cancelled):
        read_table(survey, progress=Progress(cancelled=lambda: next(looks) > 3))
