import csv
import io
from datetime import datetime

import numpy as np
import openpyxl
import pytest

from engine.errors import Cancelled, UserError
from engine.io import writing
from engine.io.cells import Cells
from engine.io.writing import SHEET_ROWS, ColumnStyle, cell_text, write_csv, write_rows
from engine.table.inference import column_from_texts
from engine.table.output import write_table
from engine.table.reading import read_table
from engine.work import Progress
from tests.tables import make_table

AWKWARD = ["=1+1", "@cmd", "-5 to 0", "+", 'size 6"', "a,b", "色泽", "<r>x</r>", "00123", None]


@pytest.mark.parametrize("suffix", ["csv", "tsv", "xlsx"])
def test_a_saved_table_opens_the_same(tmp_path, suffix):
    days = column_from_texts("day", ["2024-02-29", "1850-01-01", "2024-03-01 12:30:05", "", "2020-01-01"] * 2)
    numbers = [0.1, -2, 1e-12, None, 123456789.125] * 2
    table = make_table({"=text": AWKWARD, "number": numbers, "day": days, "class": ["None", "+"] * 5})
    write_table(tmp_path / f"t.{suffix}", table)
    opened = read_table(tmp_path / f"t.{suffix}").table
    for before, after in zip(table.columns, opened.columns, strict=True):
        assert (after.name, after.field.kind) == (before.name, before.field.kind)
        assert [*map(after.field.show, after.values)] == [*map(before.field.show, before.values)]


def test_text_never_becomes_a_formula(tmp_path):
    texts = ["=1+1", "+A1", "-2+3", "@x", "{=1}", "-2.5", "-"]
    write_rows(tmp_path / "t.csv", ["=h"], [texts])
    write_rows(tmp_path / "t.xlsx", ["=h"], [texts])
    with (tmp_path / "t.csv").open(newline="") as stream:
        assert [row[0] for row in csv.reader(stream)] == [
            "'=h",
            "'=1+1",
            "'+A1",
            "'-2+3",
            "'@x",
            "{=1}",
            "-2.5",
            "-",
        ]
    cells = openpyxl.load_workbook(tmp_path / "t.xlsx").active["A"]
    assert [(cell.value, cell.data_type) for cell in cells] == [(text, "s") for text in ["=h", *texts]]


@pytest.mark.parametrize("separator", ",\t")
def test_text_is_written_as_the_csv_module_writes_it(separator):
    texts = ["plain", "", "a,b", "a\tb", 'size 6"', "two\nlines", " é ", "NA"]
    numbers = [0.1, -2, 1e22, 123456789012.5, 0.000025, 999999999.25, 3, 0]
    for width in (1, 3):
        written, expected = io.StringIO(), io.StringIO()
        write_csv(
            written, ["a,b"] * width, [texts, Cells.of(texts), np.array(numbers)][:width], separator=separator
        )
        spelt = [*map(repr, numbers[:4]), "0.000025", *map(repr, numbers[5:])]
        rows = zip(*[texts, texts, spelt][:width], strict=True)
        csv.writer(expected, delimiter=separator).writerows([["a,b"] * width, *rows])
        assert written.getvalue() == expected.getvalue()


def test_a_workbook_holds_real_numbers_and_dates(tmp_path):
    write_rows(
        tmp_path / "t.xlsx", ["x", "day"], [np.array([1.5]), np.array(["2024-02-29"], "datetime64[s]")]
    )
    assert [cell.value for cell in openpyxl.load_workbook(tmp_path / "t.xlsx").active[2]] == [
        1.5,
        datetime(2024, 2, 29),
    ]


def test_a_workbook_s_columns_take_their_styles(tmp_path):
    styles = {0: ColumnStyle(width=40, wraps=True), 1: ColumnStyle(number_format="0.0%")}
    write_rows(tmp_path / "t.xlsx", ["rule", "rate"], [["a"], np.array([0.5])], styles=styles)
    sheet = openpyxl.load_workbook(tmp_path / "t.xlsx").active
    assert sheet["A1"].font.bold and sheet["A2"].alignment.wrap_text
    assert (int(sheet.column_dimensions["A"].width), sheet["B2"].number_format) == (40, "0.0%")


def test_only_text_that_needs_it_gets_a_byte_order_mark(tmp_path):
    for text, start in (("plain", b"h"), ("é", b"\xef")):
        write_rows(tmp_path / "t.csv", ["h"], [[text]])
        assert (tmp_path / "t.csv").read_bytes()[:1] == start


@pytest.mark.parametrize("seed", range(5))
def test_any_mix_of_columns_is_written_in_blocks_as_it_is_row_by_row(tmp_path, monkeypatch, seed):
    """Only the last row needs the byte order mark."""
    for name, size in {
        "_TEXT_CELLS_AT_A_TIME": 1,
        "_BYTES_MOVED_AT_A_TIME": 50,
        "_DICTIONARY_BYTES_IN_A_RUN": 70,
    }.items():
        monkeypatch.setattr(writing, name, size)
    random, columns, spelt = np.random.default_rng(seed), [], []
    for kind in [*random.integers(0, 4, 12), 4]:
        texts = random.choice(["", "a", "b,c", 'd"', "long " * 3], 90).tolist()
        numbers = random.integers(-2, 3 if seed % 2 else 999, 90)
        columns.append([texts, Cells.of(texts), numbers, numbers + 0.5, [*texts[1:], "é"]][kind])
        spelt.append([*map(str, columns[-1][:])])
    header, expected = [*"abcdefghijklm"], io.StringIO()
    csv.writer(expected).writerows([header, *zip(*spelt, strict=True)])
    write_rows(tmp_path / "t.csv", header, columns)
    assert (tmp_path / "t.csv").read_bytes() == expected.getvalue().encode("utf-8-sig")


@pytest.mark.parametrize("name", ["t.csv", "t.xlsx"])
def test_cancelling_leaves_the_earlier_file(tmp_path, name):
    (tmp_path / name).write_text("earlier")
    with pytest.raises(Cancelled):
        write_rows(tmp_path / name, ["x"], [np.zeros(5)], Progress(cancelled=lambda: True))
    assert [path.read_text() for path in tmp_path.iterdir()] == ["earlier"]


@pytest.mark.parametrize("cells", [np.zeros(SHEET_ROWS), ["x" * 40_000]])
def test_what_a_sheet_cannot_hold_is_refused(tmp_path, cells):
    with pytest.raises(UserError, match="as CSV"):
        write_rows(tmp_path / "t.xlsx", ["x"], [cells])


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        (np.array([0.1, -2, np.nan, 123456789.125, 1e10]), ["0.1", "-2", "", "123456789.125", "10000000000"]),
        (np.array([1e-7, 2.5e-9]), ["1e-7", "2.5e-9"]),
        (np.array([1, 0, 1], np.uint8), ["1", "0", "1"]),
        (
            np.array(["2024-03-01", "NaT", "1850-01-01 12:30:05", "2024-03-01", "NaT"], "datetime64[s]"),
            ["2024-03-01", "", "1850-01-01 12:30:05", "2024-03-01", ""],
        ),
    ],
)
def test_a_cell_is_shown_as_it_is_saved(cells, texts):
    stream = io.StringIO()
    write_csv(stream, [], [cells, ["x"] * len(cells)])
    assert [line.removesuffix(",x") for line in stream.getvalue().splitlines()] == texts
    assert [cell_text(cells, row) for row in range(len(cells))] == texts
