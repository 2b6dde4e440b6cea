from dataclasses import replace

import numpy as np
import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest

from engine.evaluate.stability import stability_of
from tests.engine.evaluate.test_segments import churn_table
from tests.gui.clicking import cells, click, click_cell, press
from tests.gui.training.test_segments import THREE_LEAVES, open_page


@pytest.fixture
def tab(tab_on, settle):
    made = tab_on(churn_table(), THREE_LEAVES)
    open_page(made, settle)
    return made


def test_one_click_shows_how_often_each_split_recurs(tab, settle):
    press(tab, "Can it be trusted?")
    settle()
    panel = tab.rules_page.stability
    first, second = cells(panel.grid)
    assert first == ["every row", "contract", "1,000", "30 of 30", "steady", ""]
    assert second[1] == "tenure" and second[3:5] == ["30 of 30", "steady"]
    assert second[5] == "12.5"  # in every resample, so it has no range
    assert panel.verdict.text() == "Can it be trusted? Both splits are steady."

    click_cell(panel.grid, 1)
    QTest.keyClick(panel.grid, Qt.Key.Key_Return)
    settle()
    assert tab.tree_page.isVisible() and tab.tree_page.view.selected == panel.found.nodes[1]


def test_it_can_be_cancelled_and_tried_again_and_follows_the_model(tab, workspace, settle):
    press(tab, "Can it be trusted?")
    workspace.jobs.cancel_all()
    settle()
    panel = tab.rules_page.stability
    assert not panel.grid.isVisible()
    press(panel, "Try again")
    settle()
    assert len(cells(panel.grid)) == 2

    workspace.choose(replace(THREE_LEAVES, max_leaves=8))
    click(tab.train_button)
    settle()
    assert len(cells(panel.grid)) == 7 and "shaky" in panel.verdict.text()
    press(panel, "Back")
    assert len(cells(tab.rules_page.view)) == 8


def test_a_slow_learners_results_come_in_stages_and_end_the_same(tab, workspace, settle):
    slow = replace(workspace.model, fit_seconds=1.0)
    workspace.show_model(slow)
    settle()
    panel, verdicts = tab.rules_page.stability, set()
    panel.grid.model().modelReset.connect(lambda: verdicts.add(panel.verdict.text()))
    press(tab, "Can it be trusted?")
    settle()
    assert "Can it be trusted? Both splits are steady. (After 4 of 30 resamples.)" in verdicts
    np.testing.assert_array_equal(panel.found.thresholds, stability_of(slow).thresholds)


def test_the_results_so_far_outlast_a_cancel(tab, workspace, settle):
    workspace.show_model(replace(workspace.model, fit_seconds=1.0))
    settle()
    panel = tab.rules_page.stability
    cancelling = panel.grid.model().modelReset.connect(lambda: workspace.jobs.cancel_all())
    press(tab, "Can it be trusted?")
    settle()
    assert len(cells(panel.grid)) == 2 and panel.verdict.text().endswith("(After 4 of 30 resamples.)")
    panel.grid.model().disconnect(cancelling)
    press(panel, "Start again")
    settle()
    assert panel.verdict.text().endswith("steady.") and not panel.again.isVisible()


def test_another_table_starts_with_its_segments(tab, workspace, settle):
    press(tab, "Can it be trusted?")
    workspace.open(churn_table(), THREE_LEAVES)
    tab.train()
    settle()
    open_page(tab, settle)
    assert tab.rules_page.view.isVisible()
