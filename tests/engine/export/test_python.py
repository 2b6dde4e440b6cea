import subprocess
import sys
from dataclasses import replace
from datetime import date

import numpy as np
import pandas as pd
import pytest
from hypothesis import given

from engine.export.portable import python_text
from engine.learn.settings import Learner
from engine.table.parsing import encode_texts
from engine.table.schema import Field, Kind
from engine.table.table import Column
from engine.tree.decision import Decision
from engine.tree.routing import tree_proba
from tests.exported import all_trees, answers_of, chain, grown, module_of, rows_of
from tests.random_trees import probing_cases


@given(all_trees)
def test_it_answers_as_the_model_does_on_every_row(tree):
    module, cases = module_of(tree), probing_cases(tree, 60)
    rows = rows_of(tree, cases)
    answers = [module["predict"](row) for row in rows]
    if tree.schema.is_regression:
        assert answers == pytest.approx(answers_of(tree, cases), rel=1e-9, abs=1e-15)
    else:
        assert answers == answers_of(tree, cases)
        shares = [list(module["probabilities"](row).values()) for row in rows]
        np.testing.assert_allclose(shares, tree_proba(tree, cases), atol=1e-12)
    as_text = [{name: "" if cell is None else str(cell) for name, cell in row.items()} for row in rows]
    assert [module["predict"](row) for row in as_text] == answers


@pytest.mark.parametrize(
    ("decision", "expected"),
    [
        (Decision(), "no"),
        (Decision(weights=(1, 4)), "yes"),
        (Decision(weights=(1, 3)), "no"),
        (Decision(weights=(1, 3), tie_order=(1, 0)), "yes"),
        (Decision(matrix=((0, 1), (4, 0))), "yes"),
        (Decision(outcome=1, cutoff=0.25), "yes"),
        (Decision(outcome=0, cutoff=0.8), "yes"),
    ],
)
def test_the_decision_rule_changes_the_answer_and_not_the_probabilities(decision, expected):
    module = module_of(replace(grown({"x": [1] * 4, "y": ["no", "no", "no", "yes"]}), decision=decision))
    assert (module["predict"]({}), module["probabilities"]({})) == (expected, {"no": 0.75, "yes": 0.25})


def test_it_runs_with_no_packages_however_deep_the_tree(tmp_path):
    (tmp_path / "model.py").write_text("".join(python_text(chain(2999))), encoding="utf-8")
    script = "import model; print(model.predict({'x': 2998.5}), model.predict({'x': 2999.5}))"
    run = subprocess.run([sys.executable, "-S", "-c", script], cwd=tmp_path, capture_output=True, text=True)
    assert run.stdout == "a b\n"


@pytest.mark.parametrize(
    ("cells", "texts"),
    [
        (["High", "Low", "AA", "Aa"], [" High ", "HIGH", "low", "aa", "Aa", "?", "", "NA", "other"]),
        (
            ["Very high", "Low.", "AA", "Aa"],
            ["very  high.", "Low", "LOW.", "AA.", "Aa.", "aa.", "Ｌｏｗ", "Low.."],
        ),
        ([0.005, 0.009, 0.3, 20.0], ["0.7%", "0.71 %", "37%", "2000%", "7e-1%", "0,7%", "0.7"]),
        (["1", "2", "00123", "2.5"], ["1.0", "123", " 2", "2.50", "NA", "none", "7", "x"]),
        (
            [1.5, 20.0, 1234.0, 5000.0],
            [
                "1,234",
                "$5,000.00",
                "20 EUR",
                "R$ 20",
                "kr. 20",
                "20%",
                "1,5",
                "1.234",
                "−3",
                "N/A",
                "1e3",
                ".5",
            ],
        ),
    ],
)
@pytest.mark.parametrize(
    "marks", [{}, {"decimal": ",", "point_groups": True}, {"percent_is_fraction": False}]
)
def test_it_reads_text_as_the_model_does(cells, texts, marks):
    tree = grown({"x": [*cells, None], "y": list("abcde")}, Learner.ID3)
    field = replace(tree.schema.features[0], **marks)
    tree = replace(tree, schema=replace(tree.schema, features=(field,)))
    exported = module_of(tree)["probabilities"]
    shares = [list(exported({"x": text}).values()) for text in texts]
    np.testing.assert_allclose(shares, tree_proba(tree, [encode_texts(field, texts)]))


def test_it_takes_the_values_that_pandas_and_python_hold():
    days = Column(Field("Start day", Kind.DATE), 86_400.0 * np.array([19_000, 19_010, np.nan]))
    exported = module_of(grown({"Start day": days, "y": ["early", "late", "unknown"]}, Learner.ID3))[
        "predict"
    ]
    assert exported({"Start day": date(2022, 1, 8)}) == "early"
    assert exported({"start_day": pd.Timestamp("2022-01-18 10:00")}) == "late"
    assert {exported({"Start day": blank}) for blank in (None, np.nan, pd.NaT, pd.NA)} == {"unknown"}
    assert exported({}) == "unknown"


def test_it_refuses_text_where_it_needs_a_number():
    exported = module_of(grown({"x": [0.5, 1.5], "y": ["a", "b"]}))["predict"]
    with pytest.raises(ValueError, match="'x' needs a number, not 'tall'"):
        exported({"x": "tall"})
