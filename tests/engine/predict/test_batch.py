import csv
import math
from datetime import datetime

import numpy as np
import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from engine.errors import Cancelled, UserError
from engine.learn.settings import Learner
from engine.predict.batch import BY_POSITION, predict_file, predict_kept
from engine.predict.case import UserNotation, plain_text
from engine.table.reading import read_table
from engine.table.recognition import match_columns
from engine.table.schema import NEW, Field, Kind, Schema
from engine.table.weights import with_weight
from engine.work import Progress
from tests.predicting import ask, bare_model, example_model, result_rows, trained, write_file
from tests.random_trees import probing_cases, seeds, trees
from tests.tables import make_table


@pytest.fixture(scope="module")
def lenses():
    return example_model("lenses")


@pytest.fixture
def predict(tmp_path):
    return lambda model, rows: predict_file(model, write_file(tmp_path / "cases.csv", rows))


def predictions(batch):
    return [row["prediction"] for row in result_rows(batch)]


def typed(field, value, random):
    if field.has_levels and value == NEW:
        return "brand new"
    text = plain_text(field, value)
    return str(random.choice([text, text, text, text, f" {text} ", text.upper(), "?", "oops"]))


@settings(max_examples=40)
@given(trees, seeds, st.booleans())
def test_a_row_gets_one_answer_on_the_form_alone_and_in_a_batch(tmp_path_factory, tree, seed, reverse):
    model, random = bare_model(tree), np.random.default_rng(seed)
    fields, path = tree.schema.features, tmp_path_factory.getbasetemp() / "agreement.csv"
    cases = np.array(probing_cases(tree, 6, seed), np.float64).T.tolist()
    rows = [
        [typed(field, value, random) for field, value in zip(fields, case, strict=True)] for case in cases
    ]

    def from_file(some):
        lines = [["id", *(field.name for field in fields)], *(["r", *row] for row in some)]
        lines = [line[len(fields) == 1 :] for line in lines]  # a lone name that is also a level could be data
        return predict_file(model, write_file(path, [line[::-1] if reverse else line for line in lines]))

    batch = from_file(rows)
    assert batch.row_count == len(rows)
    for row, outputs, result in zip(rows, batch.predictions.outputs, result_rows(batch), strict=True):
        alone = from_file([row])
        form = ask(
            model,
            {field.name: UserNotation().plain(field, text) for field, text in zip(fields, row, strict=True)},
        )
        assert form.outputs == pytest.approx(outputs) and alone.predictions.outputs[0] == pytest.approx(
            outputs
        )
        assert result["notes"] == result_rows(alone)[0]["notes"] == " ".join(note.text for note in form.notes)
        assert tree.schema.is_regression or form.text == result["prediction"] == predictions(alone)[0]
        assert (
            "blend" in form.support
            if math.isnan(result["rule"])
            else form.support.endswith(f"rule {result['rule']:.0f}")
        )


@pytest.mark.parametrize("learner", list(Learner))
def test_reordered_extra_and_fewer_categories_give_the_same_predictions(predict, learner):
    model = example_model("lenses", learner)
    names = ["age", "prescript", "astigmatic", "tearRate"]
    rows = [["young", "myope", "yes", "normal"], ["young", "myope", "no", "normal"]]
    batch = predict(
        model,
        [
            [" Tear Rate", "ASTIGMATIC", "extra", "prescript", "Age "],
            *([d, c, "x", b, a] for a, b, c, d in rows),
        ],
    )
    assert predictions(batch) == [ask(model, dict(zip(names, row, strict=True))).text for row in rows]


def test_a_file_of_one_column_is_not_split_at_its_spaces(predict):
    model = trained({"home town": ["New York", "New Delhi"], "y": list("AB")})
    assert predictions(predict(model, [["home town"], ["New Delhi"]])) == ["B"]


def test_names_match_loosely_only_where_that_is_beyond_doubt():
    fields = tuple(Field(name, Kind.NUMERIC) for name in ("x", "X", "a b", "size", "weight"))
    schema = Schema(fields, Field("y", Kind.NUMERIC), ("Weight",))
    names = ["X", "x", "A_B", "SIZE", "Size", "Weight", "Y"]
    assert match_columns(schema, names) == {"x": 1, "X": 0, "a b": 2, "y": 6}


def test_a_missing_column_is_named_unless_the_tree_never_reads_it(predict):
    model = example_model("loan")
    assert predictions(predict(model, [["has job", "owns house"], ["yes", "no"]])) == ["yes"]
    with pytest.raises(UserError, match=r"cases\.csv lacks 1 column that the model needs: “owns house”"):
        predict(model, [["age", "has job", "credit"], ["young", "yes", "good"]])


def test_a_file_without_a_header_must_have_the_training_shape(predict, lenses):
    row = ["young", "myope", "yes", "normal"]
    batch = predict(lenses, [row, row])
    assert predictions(batch) == ["hard", "hard"] and batch.messages[0].code == BY_POSITION
    assert predict(lenses, [[*row, "hard"]]).score.text.startswith("100% right")
    with pytest.raises(UserError, match="no header"):
        predict(lenses, [row[:3], row[:3]])


def test_every_input_row_and_cell_is_kept(predict, tmp_path):
    model = trained({"x": [1.5, 2.5], "y": list("AB")})
    rows = [
        ["code", "x", "prediction", "remark"],
        ["007", "1.50", "old", " two\nlines "],
        ["1e3", "NA", "", '色泽, "quoted"'],
        ["", "", "", ""],
        ["008", " 2.5", "old", "None"],
        ["Total", "4.0", "", ""],
    ]
    predict(model, rows).save(tmp_path / "out.csv")
    with (tmp_path / "out.csv").open(encoding="utf-8-sig", newline="") as stream:
        saved = list(csv.reader(stream))
    assert [row[:4] for row in saved] == rows
    assert saved[0][4:] == ["prediction (2)", "probability of A", "probability of B", "rule", "notes"]
    assert saved[1][4:8] == ["A", "1", "0", "1"]


def test_text_never_becomes_a_formula_and_numbers_stay_numbers(predict, tmp_path):
    model = trained({"x": [1.5, 2.5], "y": ["=1+1", "B"]})
    batch = predict(model, [["x", "code", "remark"], ["1.5", "007", "=SUM(A1)"], ["3", "8", "@x"]])
    batch.save(tmp_path / "out.xlsx")
    batch.save(tmp_path / "out.csv")
    cells = openpyxl.load_workbook(tmp_path / "out.xlsx").active[2][:4]
    assert [(cell.value, cell.data_type) for cell in cells] == [
        (1.5, "n"),
        ("007", "s"),
        ("=SUM(A1)", "s"),
        ("=1+1", "s"),
    ]
    assert "1.5,007,'=SUM(A1),'=1+1," in (tmp_path / "out.csv").read_text("utf-8-sig")


def test_true_classes_are_scored(predict, lenses):
    target = lenses.schema.target.name
    header = ["age", "prescript", "astigmatic", "tearRate", target]
    batch = predict(
        lenses,
        [
            header,
            *(["young", "myope", "yes", "normal", truth] for truth in ("hard", "hard", "soft", "odd", "")),
        ],
    )
    assert batch.score.text.startswith(f"50% right on the 4 rows with a known {target}")
    assert batch.score.text.endswith("1 row has a class that the model never saw.")
    assert batch.is_wrong.tolist() == [False, False, True, True, False]


def test_true_numbers_are_scored(predict):
    model = trained(make_table({"x": list("ab"), "y": [1.5, 10.5]}, target_as_number=True))
    batch = predict(model, [["x", "y"], ["a", "4.5"], ["b", "7.5"], ["b", ""]])
    assert predictions(batch) == [1.5, 10.5, 10.5]
    assert batch.score.text.startswith("RMSE 3 on the 2 rows")


def test_kept_cases_read_back_the_same_under_a_decimal_comma(tmp_path):
    (tmp_path / "table.csv").write_text("x;y\n1,2;A\n1,3;A\n1.500,5;B\n1.000;B\n")
    model = trained(read_table(tmp_path / "table.csv").table)
    batch = predict_kept(model, [{"x": "1.234", "gone": "kept"}, {"x": "1234"}])
    batch.save(tmp_path / "kept.csv")
    assert predictions(batch) == ["A", "B"] and result_rows(batch)[0]["gone"] == "kept"
    assert predict_file(model, tmp_path / "kept.csv").answers.tolist() == [0, 1]


def test_cancel_stops_a_batch(tmp_path, lenses):
    path = write_file(tmp_path / "cases.csv", [["young", "myope", "yes", "normal"]])
    with pytest.raises(Cancelled):
        predict_file(lenses, path, progress=Progress(cancelled=lambda: True))


def test_dates_stay_dates_in_a_workbook(predict, tmp_path):
    model = trained({"x": [1.5, 2.5], "y": ["A", "B"]})
    rows = [["x", "day", "typo"], ["1", "2024-01-05", "2024-02-30"], ["3", "", "2024-02-01"]]
    predict(model, rows).save(tmp_path / "out.xlsx")
    saved = [row[1:3] for row in openpyxl.load_workbook(tmp_path / "out.xlsx").active.values]
    assert saved[1:] == [(datetime(2024, 1, 5), "2024-02-30"), (None, "2024-02-01")]


def test_a_file_is_scored_by_its_own_counts_as_its_repeated_rows_would_be(predict):
    counts = make_table({"x": list("aabb"), "n": [30, 10, 5, 55], "y": list("pqpq")})
    model = trained(with_weight(counts, "n"))
    rows = [["a", "p", 6], ["a", "q", 3], ["b", "q", 11], ["b", "p", 0]]
    counted = predict(model, [["x", "y", "N"], *rows]).score.text
    repeated = predict(model, [["x", "y"], *(row[:2] for row in rows for _ in range(row[2]))]).score.text
    assert "85% right on the 3 rows with a known y, weighted by n" in counted
    assert counted.replace("3 rows", "20 rows").replace("weighted by n", "unweighted") == repeated
    assert "unweighted" in predict(model, [["x", "y", "n"], ["a", "p", -1]]).score.text


def test_a_file_is_scored_by_the_models_costs(tmp_path):
    model = trained({"x": ["a"] * 5 + ["b"] * 5, "y": ["no"] * 5 + ["yes"] * 5}, class_weights=(("yes", 4),))
    (path := tmp_path / "cases.csv").write_text("x,y\n" + "a,no\n" * 6 + "a,yes\n" + "b,yes\n" * 2 + "b,no\n")
    # One miss and one false alarm in ten rows; always "yes" would raise seven false alarms.
    assert predict_file(model, path).score.text.startswith("Cost 0.500 a row, against 0.700 for the cheapest")
