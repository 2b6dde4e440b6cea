import threading

import pytest
from PySide6.QtCore import QPoint, Qt

from engine.diagram.chart import drawing
from engine.diagram.palette import LIGHT
from engine.diagram.table_charts import breakdown_chart
from engine.explain.breakdown import break_down
from engine.explain.gains import find_gains
from engine.table.schema import Kind
from gui.dataset.charts import ColumnCharts
from tests.tables import make_table

CTRL = Qt.KeyboardModifier.ControlModifier
SIZES = "size,grade\nlow,1\nhigh,3\nmid,2\nlow,1\nhi,3\nmid,2\n"


def column(user, name):
    found = user.workspace.table.column(name)
    return [found.field.show(value) for value in found.values]


def go_to(user, page):
    user.page.pages.setCurrentWidget(page)
    user.settle()


def test_choosing_the_target_and_the_columns(user):
    user.open_example("lenses")
    user.pick(user.page.title.target, "age")
    user.click_cell(user.page.columns.list, 3)
    user.key(Qt.Key.Key_Space)
    assert (user.workspace.table.target, list(user.workspace.table.why_ignored)) == ("age", ["tearRate"])
    assert {"age", "tearRate"}.isdisjoint(dict(user.page.charts.ranking))
    user.press("None")
    assert "No column is used" in user.page.charts.message.text() and not user.page.title.train.isEnabled()


def test_a_few_whole_numbers_are_classes_or_an_amount(user):
    user.open(SIZES)
    assert user.page.title.guess.isVisible() and "Entropy" in user.page.charts.impurity.text()
    user.press("Number")
    assert (
        not user.workspace.table.outcome.field.has_levels
        and "Standard deviation" in user.page.charts.impurity.text()
    )
    user.workspace.history.undo()
    user.settle()
    assert user.page.title.treatment.index == 0 and user.workspace.history.canRedo()


def test_gains_on_the_training_rows_and_by_other_measures(user):
    user.open_example("mushrooms")
    charts = user.page.charts
    assert any("2,480 blanks" in text and "never varies" in text for text in user.page.notices.bar.texts)
    user.press("Training rows")
    assert charts.ranking[0] == ("odor", pytest.approx(0.9118, abs=5e-5))
    assert charts.impurity.text() == "Entropy of class: 0.9987 bits on 5,416 rows"
    user.pick(charts.measure, "Gini decrease")
    assert charts.impurity.text().startswith("Gini") and charts.ranking[0][1] < 0.5


def test_clicking_a_bar_of_a_wide_table_chooses_its_column(user_with_charts, tmp_path):
    user, names = user_with_charts, [f"c{place}" for place in range(60)]
    user.workspace.open(make_table({name: list("xxyy") for name in [*names, "class"]}))
    user.settle()
    charts = user.page.charts
    charts.scroll_bar.setValue(charts.scroll_bar.maximum())
    user.settle()
    user.click(charts.gain_view, QPoint(charts.gain_view.width() // 2, 16))
    assert user.page.editor.chosen == names[charts.scroll_bar.maximum()]
    assert charts.column_view.is_drawn
    charts.gain_view.save_to(tmp_path / "gains.svg")
    user.settle()
    assert "c59" in (tmp_path / "gains.svg").read_text()


def test_slow_gains_take_the_old_ones_off_show(user, qtbot, monkeypatch):
    user.open(SIZES)
    charts, release = user.page.charts, threading.Event()
    monkeypatch.setattr(
        "gui.dataset.charts.find_gains", lambda *asked: release.wait(30) and find_gains(*asked)
    )
    charts.rows.choose(1)
    qtbot.waitUntil(lambda: "Working out" in charts.message.text() and not charts.gain_view.isVisible())
    release.set()
    user.settle()
    assert charts.ranking and charts.gain_view.isVisible()


def test_hidden_charts_compute_nothing(user, monkeypatch):
    user.open(SIZES)
    user.tab.hide()
    monkeypatch.setattr(ColumnCharts, "refresh", lambda charts: pytest.fail("computed while hidden"))
    user.workspace.change_table(make_table({"x": [1, 2], "y": ["a", "b"]}), "Change")
    user.settle()
    assert user.page.charts.gains is None


def test_notices_offer_their_remedies(user):
    user.open(
        "id,risk,region,n,y\n1,High,NA,1.5,a\n2,HIGH,EU,2,b\n3,High,EU,3,a\n4,Low,NA,4,b\n5,Low,EU,1,a\n"
    )
    user.press(f"{len(user.page.notices.bar.texts) - 2} more")
    user.press("Read NA as blank")
    user.press("Keep the spellings apart")
    user.press("Use it")
    assert column(user, "region")[:2] == ["", "EU"] and column(user, "risk")[:2] == ["High", "HIGH"]
    assert not user.workspace.table.ignored
    assert not any("is ignored" in text for text in user.page.notices.bar.texts)


def test_a_dismissed_notice_stays_away(user):
    user.open("id,x,y\n1,p,a\n2,q,b\n3,q,a\n4,p,b\n5,p,a\n")
    bar = user.page.notices.bar
    user.click(next(each for each in bar.findChildren(type(user.page.values.later)) if each.isVisible()))
    user.click_cell(user.sheet, 0, 1)
    user.type("q\n")
    assert bar.texts == []


def test_retyping_says_what_it_cost_and_never_empties_a_column(user):
    user.open("x,y\n1,a\ntwo,b\nthree,a\n1,b\n")
    user.click_cell(user.page.columns.list, 0)
    user.pick(user.page.columns.kind, "Dates")
    assert "No cell" in user.page.problems.texts[0] and user.page.columns.kind.currentText() == "Categories"
    user.pick(user.page.columns.kind, "Numbers")
    assert column(user, "x") == ["1", "", "", "1"] and "2 cells" in user.page.problems.texts[0]
    user.press("Undo")
    assert column(user, "x")[1] == "two"


def test_values_are_merged_and_ordered(user):
    user.open(SIZES)
    values = user.page.values
    user.pick(user.page.columns.kind, "Ordered categories")
    user.click_cell(values.grid, 0)
    user.click_cell(values.grid, 1, modifier=CTRL)
    values.word.setText("high")
    user.press("Merge")
    user.click(values.later)
    user.click(values.later)
    field = user.workspace.table.column("size").field
    assert (field.kind, field.levels) == (Kind.ORDERED, ("low", "mid", "high"))
    assert column(user, "size") == ["low", "high", "mid"] * 2


def test_a_codebook_labels_the_sheet_and_blanks_what_is_outside(user):
    user.open("odor,class\na,e\nn,e\nf,p\nzz,p\nn,p\n")
    go_to(user, user.page.values)
    codebook = user.page.values.codebook
    codebook.text.setPlainText("almond=a, none=")
    assert "Line 1" in codebook.verdict.text() and not codebook.apply.isEnabled()
    codebook.text.setPlainText("almond=a, none=n, foul=f")
    assert "“zz” (1)" in codebook.verdict.text()
    user.press("Apply")
    user.press("Make them blank")
    assert user.shown() == ["almond,e", "none,e", "foul,p", ",p", "none,p"]


def test_the_summary(user):
    user.open(SIZES)
    go_to(user, user.page.summary)
    grid = user.page.summary.grid
    assert "|".join(grid.text(1, part) for part in range(13)) == "grade|Numbers|6|0|3|1|2|1|1.25|2|2|2.75|3"
    user.click_cell(grid, 1)
    assert user.page.editor.chosen == "grade"


def test_both_encodings_are_shown_and_saved(user, answer_dialog, tmp_path):
    user.open_example("lenses")
    encoded = user.page.encoded
    go_to(user, encoded)
    assert [encoded.grid.text(0, part) for part in range(4)] == ["2", "1", "0", "1"]
    answer_dialog(tmp_path / "mapping.csv")
    user.press("Save mapping…")
    assert "age,young,2" in (tmp_path / "mapping.csv").read_text().splitlines()
    user.press("One-hot")
    assert encoded.shape.text().startswith("24 rows × 9 feature columns")
    answer_dialog(tmp_path / "hot.csv")
    user.press("Save…")
    assert (tmp_path / "hot.csv").read_text().splitlines()[1] == "0,0,1,0,1,1,0,0,1,1"


def test_crowded_numbers_under_the_bars_are_thinned_and_the_blanks_stay_named():
    table = make_table({"code": [*range(100, 114), None], "y": list("ab" * 7 + "a")})
    with drawing(LIGHT):
        axes = breakdown_chart(break_down(table.column("code"), table.outcome), LIGHT, letters=50).axes[0]
        named = {
            int(at): label.get_text()
            for at, label in zip(axes.get_xticks(), axes.get_xticklabels(), strict=True)
        }
    assert named == {2: "102", 5: "105", 8: "108", 11: "111", 14: "(blank)"}
