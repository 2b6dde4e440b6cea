import numpy as np
import pytest

from engine import topics
from engine.errors import UserError
from engine.table import leakage
from engine.table.edits import rename_column, without_option_columns
from engine.table.inference import column_from_texts
from engine.table.recoding import in_table_order, lookalikes, merge_lookalikes
from engine.table.roles import with_default_roles, with_outcome, with_target
from engine.table.schema import Field, Kind
from engine.table.summary import describe
from engine.table.table import MOST_CLASSES, Column, Table, check_classes
from tests.reading import read_file, told
from tests.tables import make_column, make_table

ROWS = 60
RANDOM = np.random.default_rng(1)
NOISE, OTHER_NOISE = RANDOM.normal(size=(2, ROWS)).tolist()
CLASSES = RANDOM.choice(["a", "b"], ROWS).tolist()
UNIQUE_WHOLE = RANDOM.choice(10_000, ROWS, replace=False).tolist()


def with_roles(columns):
    return with_default_roles(make_table(columns, target=None))


@pytest.mark.parametrize(
    ("names", "target", "is_guess"),
    [
        (["Survived", "class", "age"], "Survived", False),
        (["age", "is_churn", "plan"], "is_churn", False),
        (["species", "size", "label"], "label", False),
        (["x", "y", "price"], "price", True),
        (["passenger class", "age", "fare"], "fare", True),
    ],
)
def test_the_target_is_named_like_an_outcome_or_is_the_last_column(names, target, is_guess):
    table = with_roles(dict.fromkeys(names, CLASSES))
    assert (table.target, table.target_is_guess) == (target, is_guess)


def test_the_guess_passes_over_what_cannot_be_learnt():
    dates = column_from_texts("when", ["2024-01-01", "2024-01-02"] * (ROWS // 2))
    remarks = ["late", "lost", "late"] + [None] * (ROWS - 3)
    table = with_roles(
        {
            "x": NOISE,
            "kind": CLASSES,
            "when": dates,
            "remark": remarks,
            "same": [1] * ROWS,
            "id": UNIQUE_WHOLE,
        }
    )
    assert table.target == "kind"
    with pytest.raises(UserError, match="dates"):
        with_target(table, "when")


@pytest.mark.parametrize(
    ("name", "cells", "reason"),
    [
        ("n", range(1, ROWS + 1), "numbers the rows"),
        ("CustomerID", UNIQUE_WHOLE, "identifier"),
        ("Serial No.", UNIQUE_WHOLE, "identifier"),
        ("ticket", [f"T{row % 45}" for row in range(ROWS)], "hardly repeat"),
        ("nothing", [None] * ROWS, "empty"),
        ("Review #", range(ROWS, 0, -1), "numbers the rows"),
        ("column 1", ["see note"] + [None] * (ROWS - 1), "no name"),
        ("pid", UNIQUE_WHOLE, "identifier"),
        ("pupilNR", UNIQUE_WHOLE, "identifier"),
        ("entry", [row + row // 10 for row in range(5, ROWS + 5)], "numbers the rows"),
        ("Number", UNIQUE_WHOLE, None),
        ("income", UNIQUE_WHOLE, None),
        ("atomic number", UNIQUE_WHOLE, None),
        ("price index", UNIQUE_WHOLE, None),
        ("year", range(1950, 1950 + ROWS), None),
        ("store id", [row % 4 for row in range(ROWS)], None),
        ("acid", OTHER_NOISE, None),
    ],
)
def test_identifiers_are_ignored_with_the_reason_and_measurements_are_not(name, cells, reason):
    table = with_roles({name: list(cells), "x": NOISE, "kind": CLASSES})
    assert (name in table.why_ignored) == bool(reason)
    assert (reason or "") in told(table, topics.IGNORED)


def test_counting_numbers_are_data_where_there_is_nothing_else():
    assert with_roles({"hours": range(1, 9), "passed": list("nnnynyyy")}).ignored == ()


def test_a_column_that_gives_the_target_away_is_pointed_out():
    copy = [{"a": "left", "b": "right"}[cell] for cell in CLASSES]
    amount = [noise + 100 * (cell == "a") for noise, cell in zip(NOISE, CLASSES, strict=True)]
    table = with_roles(
        {"x": NOISE, "copy": copy, "amount": amount, "double": [2 * x for x in NOISE], "kind": CLASSES}
    )

    def named(table):
        return {notice.column for notice in table.notices if notice.code == topics.GIVEAWAY}

    assert named(table) == {"copy", "amount"}
    assert named(with_target(table, "x")) == {"double"}


def test_rows_with_no_target_are_counted_and_described():
    table = with_roles({"x": [1.5, 2, 2, None], "y": ["a", None, None, "b"]})
    described = describe(table, {"x": 0.5})
    assert described["notices"] == ["2 rows with no “y” are left out of training."]
    assert described["columns"][0] == {
        "name": "x",
        "kind": "numeric",
        "role": "feature",
        "missing": 1,
        "distinct": 2,
        "gain": 0.5,
        "lowest": 1.5,
        "highest": 2,
        "values": {"1.5": 1, "2": 2},
    }


def test_too_many_classes_are_refused():
    with pytest.raises(UserError, match="1,001 different values"):
        check_classes(make_column("y", [str(level) for level in range(MOST_CLASSES + 1)]))


def test_a_table_of_one_class_does_not_predict_its_only_feature():
    assert with_roles({"x": NOISE, "y": ["same"] * ROWS}).target == "y"


@pytest.mark.parametrize(("towns", "is_ignored"), [(250, True), (150, False)])
def test_very_many_values_need_three_rows_each(towns, is_ignored):
    table = with_roles(
        {"town": [f"T{row % towns}" for row in range(600)], "x": NOISE * 10, "y": CLASSES * 10}
    )
    assert ("town" in table.why_ignored) == is_ignored


@pytest.mark.parametrize(
    ("columns", "target"),
    [
        ({"rooms": UNIQUE_WHOLE, "price": NOISE, "depth": OTHER_NOISE}, "price"),
        ({"price": NOISE, "area": OTHER_NOISE, "furnished": CLASSES}, "price"),
        ({"area": OTHER_NOISE, "price": NOISE, "kind": CLASSES}, "kind"),
        ({"age": NOISE, "RiskLevel": CLASSES, "sex": CLASSES[::-1]}, "RiskLevel"),
        ({"age": NOISE, "kind": CLASSES, "postcode": [f"N{row % 9}" for row in range(ROWS)]}, "kind"),
        (
            {"age": NOISE, "kind": CLASSES, "why": [f"she rang on day {row % 12}" for row in range(ROWS)]},
            "kind",
        ),
        ({"smoker": CLASSES, "height": NOISE, "gender": CLASSES[::-1]}, "smoker"),
        ({"year": UNIQUE_WHOLE, "rain": NOISE, "crop": OTHER_NOISE, "plot": CLASSES}, "crop"),
        (dict.fromkeys("abcd", NOISE) | {"region": CLASSES}, "region"),
        ({"time": NOISE, "status": CLASSES, "weight loss": OTHER_NOISE}, "status"),
        ({"rooms": NOISE, "marital status": CLASSES, "rent": OTHER_NOISE}, "rent"),
        ({"rooms": NOISE, "is quality tester": CLASSES, "pay": OTHER_NOISE}, "pay"),
        ({"column 1": CLASSES, "column 2": NOISE, "column 3": NOISE, "column 4": OTHER_NOISE}, "column 1"),
        ({"column 1": CLASSES, "column 2": NOISE, "column 3": NOISE, "column 4": UNIQUE_WHOLE}, "column 4"),
    ],
)
def test_a_guess_heeds_names_and_shapes(columns, target):
    table = with_roles(columns)
    assert (table.target, table.target_is_guess) == (target, True)


@pytest.mark.parametrize(
    ("name", "top", "is_amount"), [("grade", 18, True), ("class", 18, False), ("grade", 5, False)]
)
def test_a_grade_is_an_amount_unless_named_like_a_class(name, top, is_amount):
    assert with_roles({"x": NOISE, name: [row % top for row in range(ROWS)]}).is_regression == is_amount


def test_a_few_large_whole_numbers_are_an_amount():
    assert with_roles({"x": NOISE, "heat": [175 + 10 * (row % 6) for row in range(ROWS)]}).is_regression


@pytest.mark.parametrize(
    ("cells", "is_group"),
    [
        ([1 + row // 10 for row in range(ROWS)], True),
        ([1 + row % 6 for row in range(ROWS)], False),
        ([name for name in ("art", "maths", "music", "French", "Latin", "sport") for _ in range(10)], False),
    ],
)
def test_a_few_subjects_are_people_if_numbered_and_listed_in_turn(cells, is_group):
    assert (with_roles({"Subject": cells, "x": NOISE, "kind": CLASSES}).group_column is not None) == is_group


OWNERS = np.repeat(np.arange(50), 4)


@pytest.mark.parametrize(
    ("name", "cells", "is_group"),
    [
        ("patient_id", [f"P{owner}" for owner in OWNERS], True),
        ("customer", 7919 * OWNERS, True),
        ("chick", OWNERS, True),
        ("tag", [f"T-{owner:03}" for owner in OWNERS], True),
        ("region", [f"R{owner}" for owner in OWNERS], False),
        ("age", OWNERS + 20, False),
        ("job", [chr(65 + owner % 25) * 4 for owner in OWNERS], False),
    ],
)
def test_a_repeating_identifier_groups_the_rows_and_is_no_feature(name, cells, is_group):
    height = np.array(NOISE)[OWNERS].tolist()
    table = with_roles({name: list(cells), "height": height, "ill": (CLASSES * 4)[:200]})
    assert table.group_column == (name if is_group else None)
    assert (name in table.why_ignored) == is_group


@pytest.mark.parametrize(
    ("rare", "rows", "outcome"), [(10, 100, 0), (90, 100, 1), (48, 100, None), (2, 20, None)]
)
def test_the_rarer_of_two_unequal_classes_is_the_outcome(rare, rows, outcome):
    table = make_table({"x": range(rows), "y": ["a"] * rare + ["b"] * (rows - rare)})
    assert table.outcome_code == outcome
    assert with_outcome(table, "b").outcome_code == 1 and with_outcome(table, "").outcome_code is None
    with pytest.raises(UserError, match="no class “c”"):
        with_outcome(table, "c")


@pytest.mark.parametrize(
    ("cells", "are_codes"),
    [
        ([0, 1, 2] * 5, True),
        ([0, 1], True),
        ([40, 48, 60] * 5, False),
        ([1, 2, 3, 4, 5, 6], False),
        ([0.5, 1] * 5, False),
    ],
)
def test_whole_numbers_are_codes_where_few_small_and_repeating(cells, are_codes):
    assert make_column("x", cells).with_codes_as_categories().field.has_levels == are_codes


@pytest.mark.parametrize("separator", [";", ", ", "|"])
def test_ticked_options_become_a_column_each(separator):
    ways, ticked = np.array(["Bus", "Minibus", "Train"]), RANDOM.random((ROWS, 3)) < 0.5
    table = with_roles(
        {"x": NOISE, "kind": CLASSES, "by": [separator.join(ways[row]) or None for row in ticked]}
    )
    assert table.target == "kind" and "each option" in told(table, topics.OPTIONS)
    assert [column.name for column in table.features] == ["x", "by: Bus", "by: Minibus", "by: Train"]
    assert (np.column_stack([column.values for column in table.features[1:]]) == ticked).all()
    assert rename_column(table, "by", "way").column("way: Bus").field.sources[0].name == "way"
    assert [column.name for column in without_option_columns(table, "by").features] == ["x", "by"]


@pytest.mark.parametrize(
    "texts",
    [["Paris, Texas", "Paris, France", "Lyon, France"], ["Yes, often", "Yes, once", "No", "No, never"]],
)
def test_a_comma_alone_makes_no_list_of_options(texts):
    table = with_roles({"a": (texts * ROWS)[:ROWS], "kind": CLASSES})
    assert list(table.positions) == ["a", "kind"]


def test_values_that_differ_in_accents_can_be_merged():
    column = make_column("a", ["sí", "Si", "sí", "no", "año"])
    assert lookalikes(column) == [["sí", "Si"]]
    assert merge_lookalikes(column).field.levels == ("sí", "año", "no")


def test_categories_can_follow_the_order_of_the_rows():
    column = in_table_order(make_column("a", ["sunny", None, "rain", "sunny", "cloud"]))
    assert (column.field.levels, column.values.tolist()) == (("sunny", "rain", "cloud"), [0, -1, 1, 0, 2])


@pytest.mark.parametrize("seed", range(10))
def test_the_first_look_for_giveaways_rules_out_none_that_all_the_rows_would_show(monkeypatch, seed):
    random = np.random.default_rng(seed)
    classes = random.integers(0, 3, 900).astype(np.int8)
    columns = [
        Column(Field(f"x{at}", Kind.NUMERIC), (classes + random.normal(0, spread, 900)).round(at % 3))
        for at, spread in enumerate(np.geomspace(0.15, 0.6, 30))
    ]
    table = Table("t", (*columns, Column(Field("y", Kind.CATEGORICAL, ("a", "b", "c")), classes)), "y")
    monkeypatch.setattr(leakage, "_MOST_LISTED", 30)
    found = leakage.giveaways(table)
    monkeypatch.setattr(leakage, "_SCREEN", 1_000)
    assert 0 < len(found) < 30 and found == leakage.giveaways(table)


def test_a_column_that_never_varies_is_not_the_target_for_its_name_alone(tmp_path):
    table = read_file(tmp_path, "diagnosis,fever,ill\n" + "0,1,yes\n0,0,no\n" * 5).table
    assert table.target == "ill" and not told(table, topics.NO_TARGET)
    assert "same in every row" in told(with_target(table, "diagnosis"), topics.NO_TARGET)
