import re
from dataclasses import replace

from PySide6.QtCore import Qt
from PySide6.QtGui import QFontMetricsF
from PySide6.QtTest import QTest

from engine.evaluate.training import train_model
from engine.explain.document import Equation
from engine.explain.solution import solution
from engine.learn.settings import Learner, Settings
from engine.table.weights import with_weight
from engine.tree.goal import Goal
from gui.training.tree.mode import Mode
from gui.training.tree.typeset import Typesetter
from tests.engine.explain.explaining import WHOLE, trained
from tests.gui.clicking import cells, click
from tests.gui.training.tree.inspecting import node_where, pick, working
from tests.random_trees import random_table
from tests.tables import make_table


def test_the_loan_calculations(page, open_table, workspace, settle):
    open_table("loan")
    settle()
    inspector = page.inspector
    assert cells(inspector.candidates) == [
        ["owns house", "0.420"],
        ["credit", "0.363"],
        ["has job", "0.324"],
        ["age", "0.083"],
    ]
    assert "ID3 splits on owns house" in inspector.explanation.text()
    assert "no: 6 · yes: 9" in inspector.summary.accessibleDescription()
    pick(page, "age")
    settle()
    assert "H(D) = −6/15 log₂6/15 − 9/15 log₂9/15 = 0.971" in working(page)
    assert "= 5/15 × 0.971 + 5/15 × 0.722 + 5/15 × 0.971 = 0.888" in working(page)
    assert "= 0.971 − 0.888 = 0.083" in working(page)

    page.view.select(node_where(workspace, "owns house is no"))
    settle()
    assert cells(inspector.candidates) == [
        ["has job", "0.918"],
        ["credit", "0.474"],
        ["age", "0.252"],
        ["owns house", "–"],
    ]
    assert "= 0.918 − 0 = 0.918" in working(page)
    click(inspector.rows_button)
    assert len(cells(page.panels.rows)) == 9
    assert cells(page.panels.rows)[0] == ["no", "young", "no", "no", "fair"]

    page.view.select(node_where(workspace, "owns house is yes"))
    settle()
    assert "If owns house is yes, then loan is yes" in inspector.summary.accessibleDescription()
    assert "pure" in inspector.explanation.text()
    assert not working(page)


def test_the_lenses_calculations(page, open_table, settle):
    open_table("lenses")
    settle()
    gains = [["tearRate", "0.5488"], ["astigmatic", "0.3770"], ["prescript", "0.0395"], ["age", "0.0394"]]
    assert cells(page.inspector.candidates) == gains
    for _, gain in gains:
        assert re.search(rf"Gain = .* = 1\.3261 − [\d.]+ = {gain}$", working(page))
        QTest.keyClick(page.inspector.candidates, Qt.Key.Key_Down)
        settle()
    assert page.minimumSizeHint().width() <= 760


def test_c45_shows_split_information_and_ratio(page, open_table, settle):
    open_table("tennis", Settings(Learner.C45))
    settle()
    assert cells(page.inspector.candidates)[0] == ["outlook", "0.247", "0.156"]
    assert "= 0.247/1.577 = 0.156" in working(page)


def test_many_candidates_take_the_spare_height(page, open_table, settle):
    columns = {f"c{place}": list("aabb" if place == 15 else "abab") for place in range(20)}
    open_table(columns | {"y": list("ppqq")}, Settings(Learner.ID3))
    settle()
    listed = page.inspector.candidates
    assert page.inspector.picked.name == "c15" and listed.verticalScrollBar().isVisible()
    page.resize(760, 1400)
    settle()
    assert listed.viewport().height() == 20 * listed.rowHeight(0)


def test_an_amounts_gains_are_shares_of_its_variance(page, open_table, settle):
    open_table({"x": list("aabb"), "price": [1e5, 2e5, 3e5, 4e5]}, Settings(Learner.CART, prune=False))
    settle()
    assert cells(page.inspector.candidates) == [["x", "80%"]]
    assert "80% of the variance" in page.inspector.explanation.text()
    assert working(page).endswith("Share = 10,000,000,000/12,500,000,000 = 80%")


def test_a_node_gives_the_rate_of_the_outcome_that_matters(page, open_table, workspace, settle):
    open_table("loan", Settings(Learner.ID3, goal=Goal(outcome="no")))
    settle()
    page.view.select(node_where(workspace, "owns house is no"))
    settle()
    said = page.inspector.summary.accessibleDescription()
    assert "loan is no in 66.7% of them, against 40% overall. They hold 100% of all such cases." in said


def test_a_number_plots_gain_against_threshold(page, open_table, settle):
    open_table({"x": [1.5, 2.5, 3.5, 4.5], "c": list("abab"), "y": list("ppqq")}, Settings(Learner.ID3))
    settle()
    assert page.inspector.working.chart.isVisible() and page.inspector.working.chart.is_drawn
    assert "H after | Gain\n2 | 0.689 | 0.311\n3 | 0 | 1.000\n4 | 0.689 | 0.311" in working(page)
    pick(page, "c")
    settle()
    assert not page.inspector.working.chart.isVisible()


def test_a_model_without_its_table_shows_its_rule_and_counts(page, open_table, workspace, settle):
    open_table("loan")
    alone = replace(workspace.model, evaluation=None)
    workspace.open(None, models=[alone], model=alone)
    settle()
    page.view.select(node_where(workspace, "owns house is no"))
    assert "no: 6 · yes: 3" in page.inspector.summary.accessibleDescription()
    assert "without its table" in page.inspector.explanation.text()
    assert not page.inspector.candidates.isVisible()
    for mode in (Mode.HAND, Mode.PRACTICE):
        click(page.modes.buttons[mode])
        settle()
        assert page.mode is Mode.EXPLORE
        assert "table" in page.notices.texts[0]
    click(page.modes.buttons[Mode.STEPS])
    settle()
    assert page.steps.slider.maximum() == 2


def test_steps_go_forwards_and_backwards_with_the_inspector_following(page, open_table, settle, qtbot):
    open_table("loan")
    settle()
    click(page.modes.buttons[Mode.STEPS])
    settle()
    steps, seen = page.steps, []
    for control in (steps.forward, steps.forward, steps.back, steps.first):
        click(control)
        settle()
        seen.append(
            (steps.caption.text(), len(page.view.as_shown().splits), cells(page.inspector.candidates)[0][0])
        )
    assert seen == [
        ("Split 1 of 2", 1, "owns house"),
        ("Split 2 of 2", 2, "has job"),
        ("Split 1 of 2", 1, "owns house"),
        ("Bare root", 0, "owns house"),
    ]
    steps.timer.setInterval(1)
    click(steps.play)
    qtbot.waitUntil(lambda: steps.step == 2 and not steps.play.isChecked())
    click(page.modes.buttons[Mode.EXPLORE])
    settle()
    assert page.view.as_shown().splits is None


def test_nothing_is_set_past_the_margin(qapp):
    recipes = [(Learner.C45, False), (Learner.CART, False), (Learner.CART, True)]
    for seed, (learner, regression) in enumerate(recipes):
        document = solution(trained(random_table(seed, regression), learner, max_depth=1, prune=False))
        assert any(isinstance(block, Equation) for block in document)
        for line in Typesetter(qapp.font(), 13, 290).lines(document):
            for x, mark in line.placed():
                width = QFontMetricsF(mark.font).horizontalAdvance(mark.text) if mark.font else mark.size[0]
                assert -1 <= x <= x + width <= 291, mark.text


def test_sampling_weights_are_named_and_never_called_rows(page, workspace, settle):
    columns = {"x": list("aabb"), "weight": [10.5, 20.5, 30.5, 38.5], "y": list("pqqq")}
    workspace.open(table := with_weight(make_table(columns), "weight"))
    workspace.add_model(train_model(table, Settings(Learner.ID3), WHOLE))
    settle()
    assert "All the training rows, which weigh 100." in page.inspector.summary.accessibleDescription()
    assert "Each row counts as much as its weight" in working(page) and "10.5/100" in working(page)
    click(page.inspector.rows_button)
    assert cells(page.panels.rows)[0] == ["10.5", "p", "a"]


def test_a_small_tables_rows_stand_beside_the_tree_sorted_by_the_chosen_column(page, open_table, settle):
    page.resize(1200, 560)
    open_table("tennis")
    settle()
    click(page.inspector.rows_button)
    pick(page, "humidity")
    settle()
    rows = page.panels.rows
    pairs = [(row[3], row[0]) for row in cells(rows)]
    assert (
        pairs == [("high", "no")] * 4 + [("high", "yes")] * 3 + [("normal", "no")] + [("normal", "yes")] * 6
    )
    assert rows.x() >= page.view.width() and not rows.verticalScrollBar().maximum()
    assert not rows.horizontalScrollBar().maximum()
    page.resize(900, 560)
    settle()
    assert rows.y() >= page.view.height()
