"""A column is read as a whole: its size, its order and a few odd cells change nothing."""

import csv
import io
import random
import re
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
import xlsxwriter

from engine import topics
from engine.io import charset, delimited, text
from engine.io.arrow import strings
from engine.io.dates import Dates, is_date
from engine.io.numerals import Numerals, _readings
from engine.io.options import Source
from engine.table.inference import column_from_texts
from engine.table.parsing import encode_texts
from engine.table.reading import read_pasted, read_raw, read_table
from engine.table.schema import Kind, Schema
from tests.reading import cells_in, contents, read_file, told

MAKERS = [
    lambda chance: f"{chance.uniform(1, 9):.3f}",
    lambda chance: f"{chance.uniform(1, 9):.3f}".replace(".", ","),
    lambda chance: f"{chance.uniform(0, 99):.1f}".replace(".", ","),
    lambda chance: f"{chance.uniform(-9, 9):.2f}",
    lambda chance: str(chance.randint(0, 4)),
    lambda chance: f"{chance.randint(0, 600):03}",
    lambda chance: f"{chance.randint(0, 100)}%",
    lambda chance: f"${chance.randint(1, 9000):,}",
    lambda chance: f"{chance.randint(1, 14):02}/{chance.randint(1, 12):02}/{chance.randint(35, 99)}",
    lambda chance: f"{chance.randint(1, 12)}/{chance.randint(1, 12)}/20{chance.randint(10, 24)}",
    lambda chance: chance.choice(["High", "high", "HIGH.", "low", "Low"]),
    lambda chance: chance.choice(["", "NA", "none", "refused", "?", "€5", "1,5", "045"]),
]


def readings(folder, rows, separator):
    """For each column: its field, and the value of each text."""
    stream = io.StringIO()
    csv.writer(stream, delimiter=separator).writerows([["a", "b", "c", "note", "class"], *rows])
    table = read_file(folder, stream.getvalue(), header=True).table
    assert table.row_count == len(rows)
    return [
        (column.field, {(row[at], value) for row, value in zip(rows, cells_in(column), strict=True)})
        for at, column in enumerate(table.columns[:3])
    ]


@pytest.mark.parametrize("seed", range(60))
def test_padding_repeating_or_shuffling_changes_no_column(tmp_path, monkeypatch, seed):
    monkeypatch.setattr(text, "_PIECE", 2_000)
    monkeypatch.setattr(delimited, "_BATCH_BYTES", 2_000)
    monkeypatch.setattr(delimited, "_BATCH_ROWS", 1)
    monkeypatch.setattr(delimited, "_SAMPLE_ROWS", 10)
    chance = random.Random(seed)
    mixes = [(chance.sample(MAKERS, 2), chance.choice([0, 0.02, 0.1, 0.5])) for _ in range(3)]
    rows = [
        [*(makers[chance.random() < share](chance) for makers, share in mixes), "n", chance.choice("ab")]
        for _ in range(chance.choice([6, 12, 40, 150]))
    ]
    separator = chance.choice(",;\t")
    expected = readings(tmp_path, rows, separator)
    padded = [[*row[:3], "n" * 200, row[4]] for row in rows]
    for other in (padded, rows * 7, chance.sample(rows, len(rows)), sorted(rows)):
        assert readings(tmp_path, other, separator) == expected


def test_arrow_reads_and_rules_out_just_what_python_does(monkeypatch):
    monkeypatch.setattr("engine.io.numerals._BATCH", 3_000)
    chance = random.Random(1)
    pieces = [*"0123456789" * 2, *"..,,--+e$% ()'/", "kr", "５", "−", "Jan", "2024", "年"]
    texts = ["".join(chance.choices(pieces, k=chance.randint(1, 8))).strip() for _ in range(20_000)]
    texts += ["9" * 400, "9" * 306 + ".123", "1," + "5" * 70, "-0.123", "-123,456", "1234.567", "1e999", ""]
    numerals = Numerals.of(strings(texts[:5_000]), strings([]), strings(texts[5_000:]))
    is_code = [
        bool(re.fullmatch("[0-9]+", text) and (re.match("0..", text) or int(text) >= 2**53)) for text in texts
    ]
    assert numerals.is_code.tolist() == is_code
    expected = np.array([_readings(text)[:2] for text in texts])
    expected[np.isinf(expected)] = np.nan
    np.testing.assert_array_equal(np.column_stack([numerals.with_point, numerals.with_comma]), expected)
    assert Dates.of(strings(texts)).readable.tolist() == [*map(is_date, texts)]


MEASURED = [f"{1 + row * 0.023:.3f}" for row in range(300)]


@pytest.mark.parametrize(
    ("usual", "odd", "value"),
    [
        (MEASURED, "1,5", 1.5),
        (MEASURED, "1.234.567", 1234567),
        ([str(row) for row in range(100, 400)], "045", 45),
        (["0"] * 12_000 + [str(row) for row in range(100, 400)], "refused", None),
        ([f"${row}" for row in range(300)], "€5", None),
        ([f"{row}.250,5" for row in range(1, 150)] + [f"{row}.250" for row in range(1, 150)], "1.5", 1.5),
        ([f"{row}%" for row in range(100)], "45", 0.45),
        ([str(row) for row in range(100)], "45%", 45),
    ],
    ids=range(8),
)
def test_one_odd_cell_leaves_the_rest_as_they_were(usual, odd, value):
    column = column_from_texts("x", [*usual, odd])
    assert column.field.kind is Kind.NUMERIC
    assert cells_in(column) == [*cells_in(column_from_texts("x", usual)), value]


def test_one_odd_cell_rescales_no_other_column(tmp_path):
    rows = [f"{size}\t{'1,5' if row == 7 else row}\n" for row, size in enumerate(MEASURED)]
    assert contents(read_file(tmp_path, "size\tcount\n" + "".join(rows)).table)["size"][1] == 1.023


def test_a_percentage_is_the_same_from_every_source(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet, shown = book.add_worksheet(), book.add_format({"num_format": "0.0%"})
        sheet.write_row(0, 0, ["share", "y"])
        sheet.write_column(1, 0, [0.071, 1.2, 1.375], shown)
        sheet.write_column(1, 1, [*"aba"])
    content = "share\ty\n7.1%\ta\n120%\tb\n137.5%\ta\n"
    for reading in (read_table(tmp_path / "t.xlsx"), read_file(tmp_path, content), read_pasted(content)):
        column = reading.table.column("share")
        assert cells_in(column) == [0.071, 1.2, 1.375]
        assert encode_texts(column.field, ["37%", "0.37"]).tolist() == [0.37, 0.37]
    assert encode_texts(replace(column.field, percent_is_fraction=False), ["37%"]).tolist() == [37]


def test_a_workbook_s_number_is_never_a_thousand(tmp_path):
    with xlsxwriter.Workbook(tmp_path / "t.xlsx") as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([["x", "typed"], [1.234, "2,5"], [2.125, "3,75"]]):
            sheet.write_row(number, 0, row)
    assert contents(read_table(tmp_path / "t.xlsx").table) == {"x": [1.234, 2.125], "typed": [2.5, 3.75]}


@pytest.mark.parametrize(
    ("years", "new"),
    [
        (range(1935, 2000), 1930),
        (range(1928, 2006), 2009),
        (range(1950, 1990), 1949),
        (range(2019, 2025), 2030),
        (range(2025, 2056), 2060),
        ([1960, 1999, 2024], 2025),
    ],
)
def test_short_years_stay_together_and_the_field_remembers_how(years, new):
    column = column_from_texts("day", [f"21/09/{year % 100:02}" for year in years])
    assert cells_in(column) == [f"{year}-09-21" for year in years]
    assert column.field.show(encode_texts(column.field, [f"21/09/{new % 100:02}"])[0]) == f"{new}-09-21"


@pytest.mark.parametrize(
    ("encoding", "words"),
    [
        ("cp1250", ("Łódź", "Gdańsk", "wyższe wykształcenie")),
        ("cp1251", ("Самара", "Пермь", "среднее образование")),
        ("cp1252", ("Málaga", "Besançon", "größere Städte")),
        ("cp1252", ("élevé", "très bien", "moyen")),
        ("cp1252", ("Niño", "Niña", "Adulto")),
        ("cp1253", ("Αθήνα", "Πάτρα", "ανώτατη εκπαίδευση")),
        ("cp1254", ("Muğla", "Şırnak", "çalışmıyor değil")),
        ("cp1256", ("القاهرة", "دمشق", "التعليم العالي")),
    ],
)
def test_a_code_page_opens_right_and_shows_some_words(tmp_path, encoding, words):
    content = "place;y\n" + "".join(f"{words[row % 3]};{row % 2}\n" for row in range(30))
    table = read_file(tmp_path, content.encode(encoding)).table
    assert set(table.column("place").field.levels) == set(words)
    assert f"{charset.ENCODINGS[encoding]}: “{words[0]}”" in told(table, topics.ENCODING)
    schema = Schema((table.columns[0].field,), table.columns[1].field)
    (notice,) = read_raw(Source.of(tmp_path / "table.csv"), schema).notices
    assert (notice.code, notice.values["encoding"]) == (topics.ENCODING, encoding)


def test_prediction_matches_the_spellings_that_training_would_merge():
    field = column_from_texts("level", ["Low", "Very high"]).field
    assert encode_texts(field, ["very high", "Very high.", "Very  high", "Ｌｏｗ"]).tolist() == [1, 1, 1, 0]


def test_reading_and_writing_import_no_pandas(tmp_path):
    (tmp_path / "t.csv").write_text('x,day,y\n1.5,5 Jan 24,"NA"\n$2,,High\n3,6 Jan 24\n4,,high\n')
    program = (
        "import sys, pathlib; from engine.table import output, reading; path = pathlib.Path(sys.argv[1]); "
        "output.write_table(path, reading.read_table(path).table); sys.exit('pandas' in sys.modules)"
    )
    subprocess.run(
        [sys.executable, "-c", program, tmp_path / "t.csv"], cwd=Path(__file__).parents[3], check=True
    )
