"""Arrow splits text in batches. With tiny ones, it must give the cells that Python's csv module does."""

import io
import random

import pytest

from engine.errors import UserError
from engine.io import delimited, text
from engine.io.formats import read_columns
from engine.io.options import ReadOptions, Source
from engine.table.schema import Kind
from engine.work import NO_PROGRESS
from tests.reading import contents, read_file, told

RANDOM = random.Random(1)
LINES = ["n,size,code,kind,day,y"] + [
    f"{row},{RANDOM.random() * 100!r},{row % 7:04},{RANDOM.choice(['a b', 'None', 'TRUE'])},"
    f"2024-01-{row % 28 + 1:02},{row % 2}"
    for row in range(300)
]


def changed(line):
    return "\n".join([*LINES[:200], line, *LINES[200:]])


@pytest.fixture
def cut_small(monkeypatch):
    def cut():
        monkeypatch.setattr(text, "_PIECE", 3_000)
        monkeypatch.setattr(delimited, "_BATCH_BYTES", 1_000)
        monkeypatch.setattr(delimited, "_BATCH_ROWS", 1)
        monkeypatch.setattr(delimited, "_SAMPLE_ROWS", 20)

    return cut


@pytest.mark.parametrize(
    "content",
    [
        "Title\n\n" + "\n".join(LINES) + "\nTotal,1,,,,\n",
        "\n".join(LINES).replace(",", ";").replace(".", ","),
        "\n".join(LINES).replace("a b", "ab").replace(",", "  "),
        "\n".join(LINES).replace(",", " , "),
        changed(""),
        changed(",,,,,"),
        changed(LINES[0]),
        changed("5,NA,0001,NA,,1"),
        changed('5,NA,0001,"NA",,1'),
        changed("5,twelve,0001,Zürich,,more"),
        changed("5,inf,0001,a b,,1"),
        changed('5,1,0001,"two\nlines, even",,1'),
        changed('5,1,0001,size 6",,1'),
        changed("5,1,0001"),
        changed("5,1,0001,exactly8,,1"),
        changed("5,1,0001,1234567ü,,1"),
        changed(f"5,1,0001,{'far longer ' * 9},,1"),
        changed('5,"NA",0001,NA,,1\n5,NA,0001,"NA",,1\n5,1,0001,"null",,1'),
        "\r\n".join('"' + line.replace(",", '","') + '"' for line in LINES).replace("None", "NA"),
    ],
    ids=range(19),
)
def test_batches_read_as_rows_do(tmp_path, cut_small, monkeypatch, content):
    cut_small()
    table = read_file(tmp_path, content).table
    monkeypatch.setattr(delimited, "_suits_arrow", lambda dialect, blocks: False)
    by_rows = read_file(tmp_path, content).table
    assert contents(table) == contents(by_rows)
    assert told(table) == told(by_rows)
    assert table.column("size").field == by_rows.column("size").field


@pytest.mark.parametrize("separator", ",; ")
def test_damaged_rows_split_as_the_csv_module_splits_them(monkeypatch, separator):
    def outcome(content):
        options = ReadOptions(separator=separator, quote='"', header=True, skip_rows=0, skip_long_rows=True)
        try:
            raw = read_columns(Source.pasted(content), options, NO_PROGRESS)[0]
        except UserError as error:
            return str(error)
        return [[*map(str.strip, cells.tolist())] for cells in raw.columns], raw.notices

    chance = random.Random(separator)
    pieces = [
        *"1a \n\n",
        separator,
        separator,
        '"',
        '"x\ny"',
        '"NA"',
        "é",
        "\n1,2,3\n".replace(",", separator),
    ]
    for _ in range(150):
        content = separator.join("abc") + "\n" + "".join(chance.choices(pieces, k=chance.randint(1, 20)))
        by_arrow = outcome(content)
        with monkeypatch.context() as patch:
            patch.setattr(delimited, "_suits_arrow", lambda dialect, blocks: False)
            assert outcome(content) == by_arrow, content


@pytest.mark.parametrize("ending", ["", "\n", "\n\n\n", "\n\n9,z\n"])
def test_repeating_columns_hold_their_own_texts_and_no_others(cut_small, ending):
    cut_small()
    rows = [(f"{row % 3}", "a" if row < 100 else f"b{row}") for row in range(900)]
    content = "\n".join(map(",".join, [("n", "late"), *rows])) + ending
    rows += [("9", "z")] * ("z" in ending)
    raw = read_columns(Source.pasted(content), ReadOptions(), NO_PROGRESS)[0]
    for cells, written in zip(raw.columns, zip(*rows, strict=True), strict=True):
        assert cells.tolist() == [*written]
        assert cells.texts == [*dict.fromkeys(written)]


def test_a_file_that_shrinks_while_it_is_read_is_refused(cut_small):
    class Shrinking(io.BytesIO):
        def read(self, size):
            self.truncate(4_000)
            return super().read(size)

    cut_small()
    with pytest.raises(UserError, match="changed while it was read"):
        text.read_text("a.csv", Shrinking("\n".join(LINES).encode()), None, NO_PROGRESS)


def test_a_heading_of_two_lines_is_no_row(tmp_path):
    table = read_file(tmp_path, '"net\npay",y\n1.5,a\n2.5,b\n').table
    assert contents(table) == {"net pay": [1.5, 2.5], "y": ["a", "b"]}


@pytest.mark.parametrize("line", ["1,2,3,4,5,6,7", '1,2,"3,4,5,6'])
def test_damage_in_a_later_block_names_its_line(tmp_path, cut_small, line):
    cut_small()
    with pytest.raises(UserError, match="Line 201 ") as refusal:
        read_file(tmp_path, changed(line))
    assert refusal.value.line == 201


def lines_of(header, cycle, rows=1_200):
    return [header, *(cycle[row % len(cycle)] for row in range(rows))]


def test_each_word_for_no_value_stays_itself(tmp_path, cut_small):
    cut_small()
    lines = lines_of("children,y", ["1,a", "2,b", "none,a", ",b", "unknown,a", "3,b"])
    children = contents(read_file(tmp_path, "\n".join(lines)).table)["children"]
    assert children == ["1", "2", "none", None, "unknown", "3"] * 200


def test_an_empty_row_is_left_out_where_numbers_have_na(tmp_path, cut_small):
    cut_small()
    table = read_file(tmp_path, "\n".join(lines_of("size,y", ["1.5,a", ",", "NA,b", "2.5,b"]))).table
    assert contents(table)["size"] == [1.5, None, 2.5] * 300


def test_na_among_numbers_shows_that_it_is_a_blank_elsewhere(tmp_path, cut_small):
    cut_small()
    lines = lines_of("size,colour,y", ["1.5,red,a", "missing,NA,a", "NA,blue,b"])
    assert contents(read_file(tmp_path, "\n".join(lines)).table)["colour"] == ["red", None, "blue"] * 400


def test_numbers_chosen_as_categories_keep_their_spelling(tmp_path, cut_small):
    cut_small()
    lines = lines_of("diagnosis,y", ["250.1,a", "250.10,b", "401.0,b"])
    table = read_file(tmp_path, "\n".join(lines), kinds={"diagnosis": Kind.CATEGORICAL}).table
    assert contents(table)["diagnosis"] == ["250.1", "250.10", "401.0"] * 400


def test_numbers_declared_as_categories_keep_their_spelling(tmp_path, cut_small):
    cut_small()
    lines = lines_of("dose\ty\n0.50 1.0\td\n\tclass", ["0.50\ta", "1.0\tb"])
    assert read_file(tmp_path, "\n".join(lines), "doses.tab").table.column("dose").field.levels == (
        "0.50",
        "1.0",
    )


@pytest.mark.parametrize("code", ["02134", "12345678901234567"])
def test_codes_far_down_a_column_of_numbers_keep_their_digits(tmp_path, cut_small, code):
    cut_small()
    lines = lines_of("zip,y", ["90210,a", "10001,b"]) + [f"{code},b"] * 90
    assert set(contents(read_file(tmp_path, "\n".join(lines)).table)["zip"]) == {"90210", "10001", code}


def test_a_list_in_a_column_of_text_is_no_sign_of_a_decimal_comma(tmp_path, cut_small):
    cut_small()
    lines = lines_of("ticked\tweight\ty", ["all\t1.250\ta", "1,2\t3.125\tb", "other\t2.500\tb"])
    assert contents(read_file(tmp_path, "\n".join(lines)).table)["weight"] == [1.25, 3.125, 2.5] * 400


def test_a_decimal_point_in_one_column_settles_another(tmp_path, cut_small):
    cut_small()
    table = read_file(tmp_path, "\n".join(lines_of("size;pay;y", ["1.5;1,250;a", "2.25;3,125;b"]))).table
    assert contents(table)["pay"] == [1250, 3125] * 600
    assert "could mean" not in told(table)


def test_a_cell_of_several_lines_stays_whole_where_quotes_are_escaped(tmp_path, cut_small):
    cut_small()
    reviews = random.Random(1).choices(['a 6" pipe', "long,\nwide\nand\nround", "in C:\\"], k=2_000)
    escaped = (review.replace("\\", "\\\\").replace('"', '\\"') for review in reviews)
    content = "review,y\n" + "".join(f'"{review}",{row % 2}\n' for row, review in enumerate(escaped))
    assert contents(read_file(tmp_path, content).table)["review"] == reviews


@pytest.mark.parametrize("separator", ";,\t")
@pytest.mark.parametrize("late", ["1.234", "1.000", '"1,234"', "1.5", '"1,5"'])
def test_the_first_decimal_mark_may_come_late(tmp_path, cut_small, separator, late):
    rows = [
        ("amount", "y"),
        *((late if row == 1500 else str(row % 90), "ab"[row % 2]) for row in range(2000)),
    ]
    content = "\n".join(map(separator.join, rows))
    whole = read_file(tmp_path, content).table
    cut_small()
    table = read_file(tmp_path, content).table
    assert (contents(table), told(table)) == (contents(whole), told(whole))
