import math
import random
from datetime import date, timedelta

import numpy as np
import pytest

from engine.errors import UserError
from engine.storage.project import Project
from engine.storage.saved_files import load_project, save_project
from engine.table.computed import derive, expression_of, formula_column, input_fields
from engine.table.edits import (
    delete_columns,
    delete_rows,
    mark_validation_rows,
    rename_column,
    set_formula,
    use_columns,
    with_columns,
)
from engine.table.entry import fill_cells
from engine.table.formula import parse, printed
from engine.table.formula_recipes import RECIPES
from engine.table.inference import column_from_texts
from engine.table.recoding import merge_levels
from engine.table.roles import with_outcome, with_target
from engine.table.schema import Kind
from engine.table.weights import with_weight
from tests.tables import make_table

TABLE = make_table(
    {
        "weight": [90, 60, None],
        "height": [1.5, 2, 0],
        "sex": ["male", "female", None],
        "ways [all]": ["Bus; Train", "Minibus", None],
        "start": column_from_texts("start", ["2024-02-28", "1969-12-31 23:30:00", ""]),
        "end": column_from_texts("end", ["2024-03-01", "1970-01-01 11:30:00", "2020-01-01"]),
        "ill": ["yes", "no", "no"],
    }
)


def shown(column):
    return [column.field.show(value) for value in column.values]


@pytest.mark.parametrize(
    ("formula", "cells"),
    [
        ("[weight] / [height] ^ 2", ["40", "15", ""]),
        ("Weight ÷ height**2", ["40", "15", ""]),
        ("-height ^ 2 + 2 ^ 3 ^ 0 - 1 - 1", ["-2.25", "-4", "0"]),
        ("3 / height", ["2", "1.5", ""]),
        ("weight ^ 0", ["1", "1", ""]),
        ("log(height * 50)", [str(math.log10(75)), "2", ""]),
        ("round(height) + round(height / 3, 1)", ["2.5", "2.7", "0"]),
        ("max(height; 1.7; -3)", ["1.7", "2", "1.7"]),
        ("(weight > 70) + (height > 1)", ["2", "1", ""]),
        ("weight > 70 or height = 0", ["yes", "no", "yes"]),
        ("weight > 70 and height = 0", ["no", "no", ""]),
        ("not isblank(sex) and sex <> 'MALE'", ["no", "yes", "no"]),
        ('if(weight >= 90, sex, "light")', ["male", "light", ""]),
        ("bands(height, 2, 1.5)", ["1.5 to under 2", "2 or more", "under 1.5"]),
        ('contains([ways [all]]], "BUS")', ["yes", "yes", "no"]),
        ('has([ways [all]]], "bus") and has([ways [all]]], "Train")', ["yes", "no", "no"]),
        ("days(start, end)", ["2", "0.5", ""]),
        ("end - start", ["2", "0.5", ""]),
        ("hour(start)", ["0", "23", ""]),
        ("dayname(start)", ["Wednesday", "Wednesday", ""]),
        ("monthname(start)", ["February", "December", ""]),
        ('end > "2020-01-01"', ["yes", "no", "no"]),
    ],
)
def test_a_formula_gives_what_it_says_and_prints_as_itself(formula, cells):
    column = formula_column(TABLE, "new", formula)
    assert shown(column) == cells
    assert shown(formula_column(TABLE, "new", column.field.formula)) == cells


def test_parts_of_dates_agree_with_python():
    days = [date(1890, 1, 1) + timedelta(days) for days in range(0, 60_000, 37)]
    table = make_table({"d": column_from_texts("d", [*map(str, days)]), "y": [0] * len(days)})
    for part in ("year", "month", "day"):
        assert formula_column(table, "n", f"{part}(d)").values.tolist() == [
            getattr(day, part) for day in days
        ]
    assert formula_column(table, "n", "weekday(d)").values.tolist() == [*map(date.isoweekday, days)]


@pytest.mark.parametrize(
    ("formula", "told"),
    [
        ("", "Write a formula"),
        ("[wieght] * 2", "Did you mean “weight”"),
        ("[weight * 2", "never closed"),
        ("(weight * 2", "closing bracket"),
        ("weight *", "ends where"),
        ("body weight", "square brackets"),
        ("1 < height < 2", "“and”"),
        ("sex + 1", "needs a number"),
        ('sex = "mael"', "has no value “mael”"),
        ("year(weight)", "needs a date"),
        ("if(weight, 1, 2)", "needs a condition"),
        ("log(weight, 2)", "like this"),
        ("bands(weight, height)", "plain values"),
        ("__import__('os')", "needs a column"),
        ("open(weight)", "no function"),
        ("weight * 1e999", "too large"),
        ("(" * 500 + "weight" + ")" * 500, "too large"),
        ("-" * 500 + "weight", "too large"),
        ("weight" + "+1" * 500, "too large"),
    ],
)
def test_a_wrong_formula_is_explained(formula, told):
    with pytest.raises(UserError, match=told):
        formula_column(TABLE, "new", formula)


def test_random_text_is_a_column_or_a_refusal():
    pieces = 'weight sex start 1 "male" ( ) , + - ^ < = and not if( bands( has( days( min( round( isblank('
    chance, made = random.Random(0), 0
    for _ in range(6000):
        formula = " ".join(chance.choices(pieces.split(), k=chance.randint(1, 6)))
        try:
            formula_column(TABLE, "new", formula)
        except UserError:
            continue
        assert parse(printed(parse(formula))) == parse(formula)
        made += 1
    assert made > 100


def test_columns_that_double_each_other_reach_a_limit():
    table = derive(TABLE, "c0 = weight")
    with pytest.raises(UserError, match="too large"):
        for step in range(30):
            table = derive(table, f"c{step + 1} = c{step} + c{step}")


def test_computed_columns_follow_edits_and_renames():
    table = derive(derive(TABLE, "BMI = weight / height ^ 2"), 'big man = BMI > 30 and sex = "male"')
    table = fill_cells(table, np.array([0]), ["height"], "3")
    assert (shown(table.column("BMI"))[0], shown(table.column("big man"))[0]) == ("10", "no")
    table = with_columns(table, [merge_levels(table.column("sex"), ["male"], "M")])
    table = rename_column(rename_column(table, "BMI", "index"), "weight", "kg")
    assert table.column("big man").field.formula == '[index] > 30 and [sex] = "M"'
    table = delete_rows(set_formula(table, "index", "mass", "kg"), np.array([2]))
    field = table.column("big man").field
    assert shown(table.column("big man")) == ["yes", "no"]
    assert [each.name for each in input_fields([field])] == expression_of(field).columns == ["kg", "sex"]


def test_computed_columns_are_deleted_with_their_source():
    table = derive(derive(TABLE, "a = weight * 2"), "b = a + 1")
    assert set(delete_columns(table, ["weight"]).positions) == set(TABLE.positions) - {"weight"}
    assert delete_columns(with_target(table, "b"), ["b"]).ignored == TABLE.ignored


def test_using_all_columns_leaves_out_those_behind_the_target():
    table = with_target(derive(TABLE, "heavy = weight > 70"), "heavy")
    assert "weight" in use_columns(table, table.positions, True).why_ignored
    assert "weight" not in use_columns(table, ["weight"], True).why_ignored


def test_what_would_break_a_formula_is_refused():
    table = derive(derive(TABLE, "a = weight * 2"), "b = a + 1")
    for change, told in [
        (lambda: fill_cells(table, np.array([0]), ["a"], "1"), "is computed"),
        (lambda: fill_cells(table, np.array([0]), ["weight"], "heavy"), "no longer"),
        (lambda: set_formula(table, "a", "a", "b - 1"), "from itself"),
        (lambda: derive(table, "height = weight"), "already"),
    ]:
        with pytest.raises(UserError, match=told):
            change()


def test_formulas_never_leak_the_target():
    table = derive(derive(TABLE, "twice = weight * 2"), "heavy = bands(weight, 70)")
    assert table.column("heavy").field.kind is Kind.ORDERED
    assert set(with_target(table, "heavy").why_ignored) == {"weight", "twice"}
    assert set(derive(with_target(table, "heavy"), "half = weight / 2").why_ignored) == {
        "weight",
        "twice",
        "half",
    }
    assert set(with_target(table, "weight").why_ignored) == {"heavy", "twice"}
    assert not with_target(with_target(table, "heavy"), "ill").ignored
    with pytest.raises(UserError, match="computed from the target"):
        use_columns(with_target(table, "weight"), ["twice"], True)


def test_a_project_keeps_formulas_weights_and_marks(tmp_path):
    table = with_weight(derive(derive(TABLE, "BMI = weight / height ^ 2"), "big = BMI > 30"), "height")
    table = with_outcome(mark_validation_rows(table, np.array([1]), True), "yes")
    save_project(Project(table), tmp_path / "a.treewright")
    opened = load_project(tmp_path / "a.treewright").table
    assert (opened.weight, opened.outcome_code, opened.validation_rows.tolist()) == ("height", 1, [1])
    assert shown(fill_cells(opened, np.array([1]), ["weight"], "200").column("big")) == ["yes", "yes", ""]


def test_times_are_compared_and_banded_as_times():
    table = make_table({"at": column_from_texts("at", ["08:00", "09:30", "17:15"]), "y": [0, 1, 1]})
    assert shown(formula_column(table, "n", 'at > "9:00"')) == ["no", "yes", "yes"]
    bands = RECIPES[0]
    assert bands.suggestion(table.column("at")) == "08:45; 09:30; 13:22"
    cells = shown(formula_column(table, *bands.write("at", "09:00 12:00")))
    assert cells == ["under 09:00", "09:00 to under 12:00", "12:00 or more"]
