from dataclasses import replace

import pytest

from engine import topics
from engine.io.cells import Cells
from engine.io.options import AUTOMATIC, ReadOptions
from engine.io.rows import RawColumns
from engine.table.inference import column_from_texts, retype, type_columns
from engine.table.roles import with_target
from engine.table.schema import Kind
from engine.table.spelling import case_is_merged, na_is_blank, switch_case, switch_na, with_na
from tests.reading import cells_in, contents, read_file, told


@pytest.mark.parametrize(
    ("texts", "expected"),
    [
        (["01", "02", "12"], [1, 2, 12]),
        (["00123", "45678"], ["00123", "45678"]),
        (["12345678901234567890", "12345678901234567891"], ["12345678901234567890", "12345678901234567891"]),
        (["1", "NA", "?", "", "n/a", "#DIV/0!", "-"], [1] + [None] * 6),
        (["None", "red", "?", "NA"], ["None", "red", None, "NA"]),
        (["None", "1", "2", "1", "2"], ["None", "1", "2", "1", "2"]),
        (["None", "1.5", "2.25"], [None, 1.5, 2.25]),
        (["2", "4", "more"] * 30, ["2", "4", "more"] * 30),
        (["4", "6"] * 30 + ["rotary"], ["4", "6"] * 30 + ["rotary"]),
        (["−3", "(4.5)", "7-", "+2", "1e3", ".5", "1,5E-1"], [-3, -4.5, -7, 2, 1000, 0.5, 0.15]),
        (["12,34,567", "1,234,567.5"], [1234567, 1234567.5]),
        (["12%", "7.5 %"], [0.12, 0.075]),
        (["$5", "€5"], ["$5", "€5"]),
        (["1_000", "0x1F"], ["1_000", "0x1F"]),
        (["1.5", "inf", "1e999"] + ["2.5"] * 5, [1.5, None, None] + [2.5] * 5),
        (["126/83", "120/80"], ["126/83", "120/80"]),
        (["1.2.10", "1.3.11"], ["1.2.10", "1.3.11"]),
        (["2024-02-29", ""], ["2024-02-29", None]),
        (["2024-03-01T10:00:00+02:00", "2024/3/1 1:05 pm"], ["2024-03-01 08:00:00", "2024-03-01 13:05:00"]),
        (["01/02/2024", "25/12/2024"], ["2024-02-01", "2024-12-25"]),
        (["01/02/2024", "12/25/24"], ["2024-01-02", "2024-12-25"]),
        (["5 Jan 2024", "Friday, March 1st, 2024", "07-Sep-99"], ["2024-01-05", "2024-03-01", "1999-09-07"]),
        (["High", "HIGH", "High", " low "], ["High", "High", "High", "low"]),
        (["y", "Y", "y", "n", "N"], ["y", "y", "y", "n", "n"]),
        (["No", "NO", "Yes"], ["No", "No", "Yes"]),
        (["Ｎｏｒｔｈ", "North", "far  east", "far east"], ["North", "North", "far east", "far east"]),
        (["2024-01", "Feb 2024"], ["2024-01-01", "2024-02-01"]),
        (["$   1,200.50", "$(4.00)", "($3.00)", "$ -"], [1200.5, -4, -3, 0]),
        (['="00123"', '="45678"'], ["00123", "45678"]),
        (["02/2024", "2024. 1. 5."], ["2024-02-01", "2024-01-05"]),
        (["2024/01/05 3:05:11 PM GMT+1"], ["2024-01-05 14:05:11"]),
        (["AA", "Aa", "aa"], ["AA", "Aa", "aa"]),
        (["AaBb", "AABB", "Aaa", "AAA"], ["AaBb", "AABB", "Aaa", "AAA"]),
        (["y", "Y", "n", "k"], ["y", "Y", "n", "k"]),
        (["café", "cafe\u0301", "'=A1"], ["café", "café", "=A1"]),
    ],
)
def test_cells_get_their_kind_and_value(texts, expected):
    assert cells_in(column_from_texts("x", texts)) == expected


def test_stray_text_among_measurements_is_named(tmp_path):
    content = "x,y\n" + "".join(f"{row}.5,a\n" for row in range(20)) + "twelve,b\n"
    table = read_file(tmp_path, content).table
    assert contents(table)["x"][-2:] == [19.5, None]
    assert "“twelve”" in told(table, topics.STRAY)
    assert contents(read_file(tmp_path, content, kinds={"x": Kind.CATEGORICAL}).table)["x"][-1] == "twelve"


@pytest.mark.parametrize(
    ("content", "choice", "read", "other"),
    [
        ("x\ty\n1,234\ta\n950\tb\n", {"decimal": ","}, 1234, 1.234),
        ("x;y\n1.234;a\n950;b\n", {"decimal": ","}, 1.234, 1234),
        ("x,y\n01/02/2024,a\n03/04/2024,b\n", {"day_first": True}, "2024-01-02", "2024-02-01"),
    ],
)
def test_a_cell_that_reads_two_ways_is_named_until_the_user_chooses(tmp_path, content, choice, read, other):
    table = read_file(tmp_path, content).table
    assert contents(table)["x"][0] == read
    assert f"read as {read}, but could mean {other}" in told(table, topics.AMBIGUOUS)
    table = read_file(tmp_path, content, **choice).table
    assert (contents(table)["x"][0], told(table, topics.AMBIGUOUS)) == (other, "")


def test_other_columns_settle_what_one_leaves_open(tmp_path):
    table = read_file(tmp_path, "a\tb\tc\td\te\n1,234\t2,5\t1.500\t01/02/2024\t30/01/2024\n").table
    assert [cells[0] for cells in contents(table).values()] == [1.234, 2.5, 1500, "2024-02-01", "2024-01-30"]
    assert told(table, topics.AMBIGUOUS) == ""


def test_na_in_text_is_a_category_unless_the_file_uses_it_for_blanks(tmp_path):
    table = read_file(tmp_path, "land,n,y\nNA,1,a\nEU,2,b\n").table
    assert contents(table)["land"] == ["NA", "EU"]
    assert "as a category" in told(table, topics.NA)
    table = read_file(tmp_path, 'land,n,y\nNA,NA,a\n"NA",2,b\n"EU",3,b\n').table
    assert contents(table)["land"] == [None, "NA", "EU"]
    assert "as blank (1 cell)" in told(table, topics.NA)


def test_na_never_costs_the_target_a_row_and_switches_both_ways(tmp_path):
    table = read_file(tmp_path, "land,n,y\nNA,NA,NA\nEU,2,b\n,3,b\n").table
    assert contents(table)["y"] == ["NA", "b", "b"]
    assert contents(with_target(table, "land"))["land"] == ["NA", "EU", None]
    blanked = switch_na(table, "y", True)
    assert (contents(blanked)["y"], na_is_blank(blanked.column("y"))) == ([None, "b", "b"], True)
    assert contents(switch_na(blanked, "y", False)) == contents(table)


def test_merged_spellings_can_be_kept_apart_and_merged_again(tmp_path):
    table = read_file(tmp_path, "risk,y\nHigh,a\nHIGH,b\nHigh,a\nlow,b\n").table
    apart = switch_case(table, "risk", False)
    assert (contents(apart)["risk"], told(apart, topics.CASE)) == (["High", "HIGH", "High", "low"], "")
    assert case_is_merged(apart.column("risk")) is False
    assert contents(switch_case(apart, "risk", True)) == contents(table)


def test_a_switch_keeps_the_order_of_an_ordered_column():
    column = column_from_texts("x", ["low", "NA", "high"], Kind.ORDERED)
    ordered = replace(column, field=replace(column.field, levels=("NA", "low", "high")))
    assert with_na(ordered, True).field.levels == ("low", "high")


def test_retyping_counts_the_cells_that_it_loses():
    words = column_from_texts("x", ["10", "9", "many", ""])
    numbers, lost = retype(words, Kind.NUMERIC)
    assert (cells_in(numbers), lost) == ([10, 9, None, None], 1)
    again, lost = retype(numbers, Kind.ORDERED)
    assert (again.field.kind, again.field.levels, lost) == (Kind.ORDERED, ("9", "10"), 0)
    assert cells_in(retype(column_from_texts("x", ["20240131"]), Kind.DATE)[0]) == ["2024-01-31"]


def test_a_spreadsheets_serial_dates_are_pointed_out_and_become_dates_when_asked(tmp_path):
    rows = (f"{45322 + day},{32874 + day / 2},{30_000 + 900 * day},{day % 2}\n" for day in range(30))
    content = "joined,birth date,salary,y\n" + "".join(rows)
    table = read_file(tmp_path, content).table
    assert {notice.column for notice in table.notices if "spreadsheet" in notice.text} == {
        "joined",
        "birth date",
    }
    assert cells_in(retype(table.column("joined"), Kind.DATE)[0])[:2] == ["2024-01-31", "2024-02-01"]
    stated = read_file(tmp_path, content, kinds={"birth date": "date"}).table
    assert cells_in(stated.column("birth date"))[:2] == ["1990-01-01", "1990-01-01 12:00:00"]


@pytest.mark.parametrize(
    "levels", [("jan", "feb", "Sept", "December"), ("Mon", "Tues", "Thur", "Sun"), ("April", "June", "Zoe")]
)
def test_months_and_weekdays_are_listed_as_the_calendar_has_them(levels):
    field = column_from_texts("x", levels[::-1]).field
    assert (field.kind, field.levels) == (Kind.CATEGORICAL, levels)


def test_each_column_of_a_wide_table_is_read_by_its_own_cells():
    kinds = [
        (["2024-01-05", "5 Feb 2024"] * 6, ["2024-01-05", "2024-02-05"] * 6),
        ([f"{weight} kg" for weight in range(60, 71)] + ["NA"], [*range(60, 71), None]),
        (["09:30", "10:45"] * 6, [34_200, 38_700] * 6),
        (["1.5", "2"] * 6, [1.5, 2] * 6),
        (["red", "-", "blue"] * 4, ["red", None, "blue"] * 4),
        (["+", "-", "++"] * 4, ["+", "-", "++"] * 4),
        (["same"] * 12, ["same"] * 12),
    ] * 70
    cells = [Cells.of(texts) for texts, _ in kinds]
    raw = RawColumns([f"q{at}" for at in range(len(kinds))], cells, AUTOMATIC)
    columns = type_columns(raw).columns
    assert [cells_in(column) for column in columns] == [expected for _, expected in kinds]
    assert [bool(column.field.clock) for column in columns] == [at % 7 == 2 for at in range(len(kinds))]


def test_a_number_in_another_currency_can_be_given_a_meaning():
    raw = RawColumns(["price"], [Cells.of([f"${price}" for price in range(60)] + ["€5"])], AUTOMATIC)
    (column,) = type_columns(raw, ReadOptions(meanings={"price": {"€5": 5.5}})).columns
    assert cells_in(column) == [*range(60), 5.5]
