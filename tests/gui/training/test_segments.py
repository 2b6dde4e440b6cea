import csv
import io
from dataclasses import replace

import numpy as np
import openpyxl
import pytest
from PySide6.QtCore import QPoint, Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest

from data.examples import load_example
from engine.evaluate.model import Method, Validation
from engine.evaluate.training import train_model, without_rows
from engine.learn.settings import Settings
from engine.tree.goal import Goal
from tests.engine.evaluate.test_segments import churn_columns, churn_table
from tests.gui.clicking import cells, click, click_cell, press
from tests.tables import make_table

THREE_LEAVES = Settings(prune=False, max_leaves=3)
TOP_RULE = "contract is monthly and tenure ≤ 12.5"
TRAINING_RATE, UNSEEN_ROWS, UNSEEN_RATE = 3, 6, 7


def open_page(tab, settle):
    tab.show_page("rules")
    settle()
    return tab.rules_page


def type_budget(page, text, settle):
    page.gains.budget.selectAll()
    QTest.keyClick(page.gains.budget, Qt.Key.Key_Delete)
    QTest.keyClicks(page.gains.budget, text)
    QTest.keyClick(page.gains.budget, Qt.Key.Key_Return)
    settle()


def choose_from_menu(button, text):
    assert button.isVisible() and button.isEnabled()
    next(action for action in button.menu().actions() if action.text() == text).trigger()


def choose(box, text):
    assert box.isVisible()
    for _ in range(box.findText(text) - box.currentIndex()):
        QTest.keyClick(box, Qt.Key.Key_Down)
    assert box.currentText() == text


def figures(page):
    return {label.text(): figure.text() for label, figure, _ in page.gains.figures if label.isVisible()}


def held_out(workspace):
    """For the held-out customers: on a monthly contract, in their first year, and gone."""
    columns, rows = churn_columns(), workspace.model.evaluation.test_rows
    return (
        columns["contract"][rows] == "monthly",
        columns["tenure"][rows] <= 12,
        columns["churn"][rows] == "yes",
    )


@pytest.fixture
def page(tab_on, settle):
    return open_page(tab_on(churn_table(), THREE_LEAVES), settle)


def test_segments_are_ranked_with_their_unseen_figures_beside(page, workspace):
    monthly, new, left = held_out(workspace)
    rows, top = cells(page.view), monthly & new
    assert [row[1] for row in rows] == [
        TOP_RULE,
        "contract is monthly and tenure > 12.5",
        "contract is yearly",
    ]
    assert rows[0][UNSEEN_ROWS] == f"{top.sum()}\n{top.mean():.1%}"
    assert rows[0][UNSEEN_RATE].startswith(f"{left[top].mean():.1%}\n")
    assert rows[0][UNSEEN_RATE + 1] == f"{left[top].mean() / left.mean():.1f}×"
    assert rows[1][UNSEEN_RATE + 2] == f"{monthly[left].mean():.1%}\nin {monthly.mean():.1%}"
    assert page.footnote.text() == "Unseen: 500 held-out rows."


def test_a_typed_budget_sets_the_decision_and_can_be_lifted(page, workspace, settle):
    monthly, _, left = held_out(workspace)
    leaves = page.view.rules.leaves
    type_budget(page, "50", settle)
    assert [workspace.model.tree.answer_text(leaf) for leaf in leaves] == ["yes", "yes", "no"]
    assert workspace.model.settings.goal.budget == workspace.settings.goal.budget == 0.5
    assert figures(page) == {
        "Acted on": f"{monthly.sum()}",
        "Caught": f"{(monthly & left).sum()}",
        "Mistakes": f"{(monthly != left).sum()}",
    }
    assert page.view.rules.acted_on.tolist() == [True, True, False]
    assert page.gains.remark.text().startswith("50% ends inside rule 3")
    click(page.gains.more_button)
    settle()
    assert workspace.model.settings.goal.budget == 1 and not page.gains.more_button.isVisible()

    type_budget(page, "150", settle)
    assert "at most 100%" in page.gains.remark.text() and workspace.model.settings.goal.budget == 1
    click(page.gains.clear_button)
    settle()
    assert workspace.model.decision.cutoff is None and page.gains.budget.text() == ""


def test_the_cut_off_follows_the_pointer_and_decides_on_release(page, workspace, settle):
    chart = page.gains.chart
    plot = chart.plot_rect()

    def at(share):
        return QPoint(round(plot.left() + share * plot.width()), round(plot.center().y()))

    QTest.mousePress(chart, Qt.MouseButton.LeftButton, pos=at(0.2))
    QTest.mouseMove(chart, at(0.6))
    assert page.gains.budget.text() == "60" and page.view.rules.acted_on.sum() == 2
    assert workspace.model.decision.cutoff is None
    end = page.view.rules.segments.training.reached[1]
    QTest.mouseRelease(chart, Qt.MouseButton.LeftButton, pos=at(end) - QPoint(2, 0))
    settle()
    assert workspace.model.settings.goal.budget == pytest.approx(end, abs=0.001)
    assert page.gains.remark.text().startswith("The top 2 segments are")


def test_costs_are_counted(tab_on, workspace, settle):
    page = open_page(tab_on(churn_table(), replace(THREE_LEAVES, goal=Goal(miss_cost=5))), settle)
    monthly, _, left = held_out(workspace)
    assert figures(page)["Cost"] == f"{(monthly & ~left).sum() + 5 * (left & ~monthly).sum()}"


def test_a_rate_that_does_not_hold_is_flagged(tab_on, workspace, settle):
    tab = tab_on(churn_table(), THREE_LEAVES, train=False)
    later = churn_columns(seed=1)
    later["churn"][(later["contract"] == "monthly") & (later["tenure"] <= 6)] = "no"
    workspace.choose(validation=Validation(Method.SECOND_FILE, test_table=make_table(later)))
    click(tab.train_button)
    page = open_page(tab, settle)
    assert page.footnote.text().startswith("The rate of rule 1 does not hold")
    tips = [page.view.rules.index(row, UNSEEN_RATE).data(Qt.ItemDataRole.ToolTipRole) for row in range(3)]
    assert ["lower than chance" in tip for tip in tips] == [True, False, False]


def test_the_table_is_copied_and_saved_as_it_is_sorted(page, settle, answer_dialog, tmp_path):
    choose(page.sorter, "By unseen rows")
    shown = cells(page.view)
    assert shown[2][1] == TOP_RULE
    QTest.keyClick(page.view, Qt.Key.Key_C, Qt.KeyboardModifier.ControlModifier)
    settle()
    content = QGuiApplication.clipboard().mimeData()
    copied = list(csv.DictReader(io.StringIO(content.text()), delimiter="\t"))
    assert [row["Unseen: rate"] for row in copied] == [row[UNSEEN_RATE].split()[0] for row in shown]
    assert content.html().count("<tr>") == 4 and "tenure &gt; 12.5" in content.html()

    for name in ("segments.xlsx", "segments.csv"):
        answer_dialog(tmp_path / name)
        choose_from_menu(page.save_button, "Save the segments…")
        settle()
    header, *rows = openpyxl.load_workbook(tmp_path / "segments.xlsx").active.values
    saved = dict(zip(header, zip(*rows, strict=True), strict=True))
    assert saved["Rank"] == (3, 2, 1) and saved["If"][2] == TOP_RULE
    assert [f"{rate:.1%}" for rate in saved["Unseen: rate of yes"]] == [row["Unseen: rate"] for row in copied]
    lines = list(csv.reader((tmp_path / "segments.csv").read_text("utf-8-sig").splitlines()))
    assert tuple(lines[0]) == header and lines[3][2] == TOP_RULE


def test_a_segments_rows_are_listed_and_saved(page, settle, answer_dialog, tmp_path):
    columns = churn_columns()
    expected = np.array(columns["customer"])[(columns["contract"] == "monthly") & (columns["tenure"] <= 12)]
    assert not page.rows_button.isEnabled()
    click_cell(page.view, 0)
    click(page.rows_button)
    settle()
    assert [row[0] for row in cells(page.rows_panel.grid)] == expected.tolist()
    answer_dialog(tmp_path / "rows.csv")
    press(page, "Save rows…")
    settle()
    saved = csv.DictReader((tmp_path / "rows.csv").read_text().splitlines())
    assert [row["customer"] for row in saved] == expected.tolist()
    press(page, "Back")
    assert page.view.isVisible() and page.view.currentIndex().row() == 0


def test_an_amount_is_ranked_by_its_mean_and_its_cut_off_changes_no_model(tab_on, workspace, settle):
    columns = churn_columns()
    spend = np.where(columns["contract"] == "monthly", 30, 10) + columns["bill"] / 100
    table = make_table({"contract": columns["contract"], "spend": spend})
    page = open_page(tab_on(table, THREE_LEAVES), settle)
    model = workspace.model
    assert [row[TRAINING_RATE][:4] for row in cells(page.view)] == ["30.5", "10.5"]
    type_budget(page, "50", settle)
    assert figures(page)["Their mean"].startswith("30.5") and workspace.model is model


def test_many_classes_are_plain_rules_until_one_is_chosen(tab_on, workspace, settle):
    page = open_page(tab_on("iris"), settle)
    assert not page.save_button.isVisible()
    choose(page.ranker, "Rank by “versicolor”")
    settle()
    tree = workspace.model.tree
    assert tree.answer_text(page.view.rules.leaf(0)) == "versicolor"
    type_budget(page, "20", settle)
    assert workspace.model.decision.outcome == 1 and workspace.model.decision.cutoff is not None
    choose(page.ranker, "Rank by “virginica”")
    settle()
    assert tree.answer_text(page.view.rules.leaf(0)) == "virginica" and page.gains.budget.text() == ""


def test_a_saved_model_keeps_its_unseen_figures_and_takes_a_budget(page, workspace, settle):
    before = cells(page.view)
    saved = without_rows(train_model(churn_table(), THREE_LEAVES, Validation()))
    workspace.open(None, models=[saved], model=saved)
    open_page(page.window(), settle)
    assert cells(page.view) == before
    assert not page.rows_button.isVisible() and not page.trust_button.isVisible()
    type_budget(page, "50", settle)
    assert workspace.model.tree.answer_text(page.view.rules.leaf(1)) == "yes"


def test_the_walk_through_in_the_manual(tab_on, settle):
    lending = load_example("lending")
    page = open_page(tab_on(lending.table, lending.settings), settle)
    top = cells(page.view)[0]
    assert "interest rate" in top[1] and "instalment loans" in top[1]
    assert float(top[UNSEEN_RATE].split("%")[0]) == pytest.approx(20, abs=4)
    type_budget(page, "20", settle)
    assert page.gains.targeting.captured == pytest.approx(0.55, abs=0.04)
    assert page.gains.targeting.rows == pytest.approx(690, abs=50)
