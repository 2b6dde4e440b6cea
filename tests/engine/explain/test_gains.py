from dataclasses import replace

import numpy as np
import pytest

from data.examples import load_example
from engine.diagram.chart import drawing
from engine.diagram.palette import LIGHT
from engine.diagram.table_charts import breakdown_chart, gain_chart
from engine.evaluate.validation import training_rows
from engine.explain.breakdown import MOST_CLASSES, MOST_VALUES, break_down
from engine.explain.gains import GainMeasure, find_gains
from engine.table.edits import use_columns
from engine.table.entry import put_block
from tests.tables import make_table


def scores(table, rows=None, measure=GainMeasure.GAIN, earlier=None):
    return dict(find_gains(table, rows, measure, earlier).ranking(measure))


def test_loan_gains():
    table = load_example("loan").table
    expected = {"owns house": 0.420, "credit": 0.363, "has job": 0.324, "age": 0.083}
    assert list(scores(table)) == list(expected)
    assert scores(table) == pytest.approx(expected, abs=5e-4)
    house = table.column("owns house")
    no_house = np.flatnonzero(house.values == house.field.code_of["no"])
    expected = {"has job": 0.918, "credit": 0.474, "age": 0.252, "owns house": 0}
    assert scores(table, no_house) == pytest.approx(expected, abs=5e-4)


def test_lenses_gains():
    expected = {"tearRate": 0.5488, "astigmatic": 0.3770, "prescript": 0.0395, "age": 0.0394}
    assert scores(load_example("lenses").table) == pytest.approx(expected, abs=5e-5)


def test_mushroom_gains():
    table, _, validation = load_example("mushrooms")
    assert scores(table)["odor"] == pytest.approx(0.9061, abs=5e-5)
    gains = find_gains(table, training_rows(table, validation))
    expected = {
        "odor": 0.9118,
        "spore-print-color": 0.4738,
        "gill-color": 0.4165,
        "cap-color": 0.0415,
        "stalk-root": 0.1268,
    }
    found = dict(gains.ranking(GainMeasure.GAIN))
    assert {name: found[name] for name in expected} == pytest.approx(expected, abs=5e-5)
    assert (len(gains.rows), gains.impurity) == (5416, pytest.approx(0.9986759752746347))


def test_play_tennis_by_gain_ratio_and_gini():
    table = load_example("tennis").table
    outlook = table.columns[0].name
    assert scores(table, measure=GainMeasure.RATIO)[outlook] == pytest.approx(0.2467 / 1.5774, abs=1e-4)
    assert scores(table, measure=GainMeasure.GINI)[outlook] == pytest.approx(90 / 196 - 10 / 14 * 0.48)


def test_a_numeric_target_is_scored_by_the_variance_removed():
    gains = find_gains(make_table({"x": list("aabb"), "y": [0.5, 1.5, 4.5, 5.5]}))
    assert (gains.ranking(GainMeasure.RATIO), gains.impurity) == ([("x", pytest.approx(4 / 4.25))], 4.25)


def test_earlier_scores_are_reused_only_where_they_still_hold():
    table = make_table({"a": list("xxyyxy"), "b": list("pqpqqq"), "y": [0, 0, 1, 1, 2, 2]})
    earlier = find_gains(table)
    for changed in (
        put_block(table, np.array([0]), 0, [["y"]]),
        put_block(table, np.array([0]), 2, [["1"]]),
        use_columns(table, ["a"], False),
        replace(table, target="a"),
        replace(table, target_as_number=True),
    ):
        assert scores(changed, earlier=earlier) == scores(changed) != scores(table)


@pytest.mark.parametrize("measure", list(GainMeasure))
def test_a_tall_table_scores_the_same_when_its_rows_are_tallied(measure, monkeypatch):
    random = np.random.default_rng(0)
    classes = random.integers(0, 3, 600)

    def with_blanks(cells):
        return [None if random.random() < 0.1 else cell for cell in cells.tolist()]

    columns = {
        "measured": with_blanks((classes + random.normal(size=600)).round(1)),
        "code": with_blanks(classes + random.integers(0, 4, 600)),
        "kind": with_blanks(np.char.add("v", (classes * 30 + random.integers(0, 67, 600)).astype(str))),
        "constant": [0.5] * 600,
    }
    table = make_table(columns | {"y": np.char.add("c", classes.astype(str)).tolist()})
    samples = (None, np.sort(random.integers(0, 600, 400)), np.flatnonzero(classes))
    expected = [pytest.approx(scores(table, rows, measure), abs=1e-12) for rows in samples]
    monkeypatch.setattr("engine.explain.gains.TALLIED_ROWS", 1)
    assert [scores(table, rows, measure) for rows in samples] == expected


def test_counts_by_class():
    table = load_example("mushrooms").table
    odor = break_down(table.column("odor"), table.outcome)
    assert [name for name, _ in odor.series] == ["edible", "poisonous"]
    assert odor.counts[odor.names.index("none")].tolist() == [3408, 120]
    roots = break_down(table.column("stalk-root"), table.outcome)
    assert (roots.names[-1], roots.counts[-1].sum()) == ("(blank)", 2480)


def test_rare_values_are_left_out_and_rare_classes_share_a_colour():
    table = make_table(
        {"x": [f"v{row % 500}" for row in range(2600)], "y": [f"c{row % 26}" for row in range(2600)]}
    )
    found = break_down(table.columns[0], table.outcome)
    assert (found.counts.shape, found.counts.sum()) == (
        (MOST_VALUES - 1, MOST_CLASSES),
        6 * (MOST_VALUES - 1),
    )
    assert (found.left_out, found.series[-1]) == ("485 rarer values", ("19 other classes", None))


def test_a_histogram_agrees_with_numpy():
    table = load_example("penguins").table
    column = next(column for column in table.features if not column.field.has_levels)
    found = break_down(column, table.outcome)
    for code in range(3):
        values = column.values[(table.outcome.values == code) & ~column.is_blank]
        assert found.counts[:, code].tolist() == np.histogram(values, found.edges)[0].tolist()
    assert found.left_out == "2 blanks"


def test_the_charts_draw_the_figures_under_the_users_own_words():
    table = make_table({"$5 to $9": ["_a", "_a", "$b$", None], "y": ["_yes", "no", "no", "no"]})
    with drawing(LIGHT):
        bars = gain_chart(
            [("$5 to $9", 0.5), ("b", 0.25)], "Gain", 0.5, "b", LIGHT, lambda score, highest: f"{score:.4f}"
        ).axes[0]
        counts = breakdown_chart(break_down(table.columns[0], table.outcome), LIGHT).axes[0]
    assert [bar.get_width() for bar in bars.patches] == [0.5, 0.25]
    assert [label.get_text() for label in counts.get_xticklabels()] == ["$b$", "_a", "(blank)"]
    assert [label.get_text() for label in counts.get_legend().get_texts()] == ["_yes", "no"]
    assert [bar.get_height() for bar in counts.patches] == [0, 1, 0, 1, 1, 1]


def test_counts_are_left_off_bars_too_narrow_for_them():
    table = make_table({"x": list("abcdefghi") * 1000, "y": list("ppppqqqqq") * 1000})
    found = break_down(table.columns[0], table.outcome)
    with drawing(LIGHT):
        wide, narrow = (breakdown_chart(found, LIGHT, letters).axes[0] for letters in (44, 25))
    assert [text.get_text() for text in wide.texts].count("1,000") == 9
    assert not narrow.texts
