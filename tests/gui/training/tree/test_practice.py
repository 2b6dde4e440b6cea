import re
import unicodedata

import numpy as np
from PySide6.QtCore import Qt
from PySide6.QtGui import QGuiApplication
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QInputDialog, QLabel, QWidget

from engine.learn.settings import Learner, Settings
from engine.table.edits import mark_validation_rows
from gui.training.tree.mode import Mode
from tests.gui.clicking import cells, click, click_cell
from tests.gui.documents.test_report import pdf_pages
from tests.gui.training.driving import pick as pick_item
from tests.gui.training.tree.inspecting import pick, rules, working


def type_figure(page, label, text):
    """What the worksheet then says of it."""
    row = next(one for one in page.inspector.working.worksheet.rows if one.line.label == label)
    row.box.selectAll()
    QTest.keyClicks(row.box, text)
    QTest.keyClick(row.box, Qt.Key.Key_Return)
    return row.box.accessibleDescription()


def practise(page, settle):
    settle()
    click(page.modes.buttons[Mode.PRACTICE])
    settle()


def split_on(page, settle, name):
    pick(page, name)
    settle()
    click(page.node_actions.split)
    settle()


def everything_said(page):
    widgets = page.inspector.findChildren(QWidget)
    texts = [widget.accessibleDescription() + widget.toolTip() for widget in widgets if widget.isVisible()]
    return " ".join(texts + [one.text() for one in widgets if isinstance(one, QLabel) and one.isVisible()])


def test_practice_hides_the_answer_until_the_pick_and_then_marks_it(page, open_table, workspace, settle):
    open_table("loan")
    settle()
    inspector, actions = page.inspector, page.node_actions
    click(page.modes.buttons[Mode.PRACTICE])
    settle()
    assert rules(workspace) == ["every row"]
    assert cells(inspector.candidates) == [[name, "?"] for name in ("age", "has job", "owns house", "credit")]
    assert not actions.split.isEnabled()
    assert len(cells(page.panels.rows)) == 15 and page.focusWidget() is inspector.candidates
    assert "answer is always" not in inspector.summary.accessibleDescription()
    assert not any("optimistic" in message.text for message in workspace.model.estimate.messages)
    pick(page, "age")
    settle()
    QGuiApplication.clipboard().setText("")
    page.handouts.copy_solution()
    settle()
    assert not re.search(r"\d\.\d{3}|owns house", everything_said(page))
    assert not QGuiApplication.clipboard().text()

    click(actions.split)
    settle()
    assert "ID3 would pick owns house, with a gain of 0.420" in inspector.explanation.text()
    assert "= 0.083" in working(page)
    click(page.strip.undo)
    settle()
    assert not re.search(r"\d\.\d{3}", everything_said(page))
    click(page.strip.redo)
    settle()
    click(actions.correct)
    settle()
    click(actions.next)
    settle()
    assert [row[0] for row in cells(inspector.candidates)] == ["age", "has job", "credit"]
    assert page.focusWidget() is inspector.candidates
    pick(page, "has job")
    settle()
    QTest.keyClick(inspector.candidates, Qt.Key.Key_Return)
    settle()
    assert inspector.explanation.text().startswith("ID3 agrees")
    assert page.strip.marks.text() == "Finished: 1 of 2 picks right first time"
    assert workspace.model.train_score == 1
    assert workspace.model.estimate == workspace.models[0].estimate

    workspace.show_model(workspace.models[0])
    settle()
    assert page.mode is Mode.EXPLORE


def test_typed_figures_are_marked_kept_in_the_project_and_handed_in(
    window, workspace, open_table, settle, answer_dialog, tmp_path
):
    open_table("tennis", train=False)
    window.commands["practice"].trigger()
    settle()
    page = window.training.tree_page
    pick(page, "outlook")
    settle()
    assert "natural logs" in type_figure(page, "H(D)", "0.652")
    assert type_figure(page, "H(D)", "0.94") == type_figure(page, "Gain", "0.246") == "Right"
    assert "Type a number" in type_figure(page, "Weighted sum", "?")
    assert cells(page.inspector.candidates)[:2] == [["outlook", "0.246 ✓"], ["temperature", "?"]]
    pick(page, "wind")
    settle()
    assert page.inspector.working.worksheet.rows[0].box.text() == "0.94"
    split_on(page, settle, "outlook")
    answer_dialog(tmp_path / "homework.treewright")
    window.commands["save"].trigger()
    settle()

    open_table("loan", train=False)
    window.documents.open(tmp_path / "homework.treewright")
    settle()
    window.training.show_page("tree")
    settle()
    assert page.mode is Mode.PRACTICE and len(rules(workspace)) == 3
    assert page.strip.marks.text() == "1 of 1 pick and 1 of 2 figures right first time"
    click(page.strip.hand_in)
    answer_dialog(tmp_path / "homework.pdf")
    dialog = page.findChild(QInputDialog)
    dialog.setTextValue("Ada")
    dialog.accept()
    settle()
    text = unicodedata.normalize("NFKC", " ".join(pdf_pages(tmp_path / "homework.pdf")))  # parts "fi"
    assert "Name: Ada" in text and "Not finished: 1 of 1 pick and 1 of 2 figures" in text
    assert "0.652 0.94 corrected" in text


def test_practice_follows_the_learner_to_its_threshold_and_its_stop(page, open_table, workspace, settle):
    table = {"t": [40.5, 48.5, 60.5, 72.5, 80.5, 90.5], "y": list("nnyyyn")}
    open_table(table, Settings(Learner.CART, max_depth=1), train=False)
    practise(page, settle)
    actions, explanation = page.node_actions, page.inspector.explanation
    assert "splits two ways by Gini gain and stops at depth 1" in explanation.text()
    click(actions.stop)
    settle()
    assert "does not stop here" in explanation.text()
    pick(page, "t")
    settle()
    threshold = page.inspector.working.editor.threshold
    assert not threshold.text() and not actions.split.isEnabled()
    QTest.keyClicks(threshold, "85")
    settle()
    assert type_figure(page, "Gain", "1/10") == "Right"
    click(actions.split)
    settle()
    assert explanation.text().startswith("CART would pick t ≤ 54.5, with a Gini gain of 0.250")
    click(actions.correct)
    settle()
    click(actions.next)
    settle()
    pick(page, "t")
    settle()
    QTest.keyClicks(threshold, "85")
    settle()
    click(actions.split)
    settle()
    assert explanation.text() == "CART would stop here. Growth stopped at the maximum depth, 1."
    click(actions.correct)
    settle()
    assert rules(workspace) == ["t ≤ 54.5", "t > 54.5"]
    assert page.strip.marks.text() == "Finished: 0 of 2 picks and 1 of 1 figure right first time"


def test_a_threshold_is_tried_and_the_tree_finished_by_keyboard(page, open_table, workspace, settle):
    open_table(
        {"t": [40.5, 48.5, 60.5, 72.5, 80.5, 90.5], "y": list("nnyyyn")}, Settings(Learner.CART), False
    )
    practise(page, settle)
    pick(page, "t")
    settle()
    panel, actions = page.inspector.working, page.node_actions
    QTest.keyClick(page.inspector.candidates, Qt.Key.Key_Tab)
    assert page.focusWidget() is panel.editor.threshold
    QTest.keyClicks(panel.editor.threshold, "85")
    settle()
    for key in (Qt.Key.Key_Tab, Qt.Key.Key_Return):
        panel.editor.threshold.setFocus()
        QTest.keyClick(panel.editor.threshold, key)
        settle()
        assert page.focusWidget() is panel.worksheet.rows[0].box and not workspace.marks
    click(actions.split)
    settle()
    for onward in (actions.correct, actions.next):
        assert page.focusWidget() is onward
        QTest.keyClick(onward, Qt.Key.Key_Space)
        settle()
    assert page.focusWidget() is page.inspector.candidates


def test_undo_under_the_tree_stops_short_of_the_table(page, open_table, workspace, settle):
    open_table("tennis", train=False)
    workspace.change_table(mark_validation_rows(workspace.table, np.arange(2), True), "Mark rows")
    practise(page, settle)
    split_on(page, settle, "outlook")
    click(page.strip.undo)
    settle()
    assert workspace.history.canUndo() and not page.strip.undo.isEnabled() and page.strip.redo.isEnabled()


def test_a_two_way_grouping_is_the_students_to_find(page, open_table, settle):
    open_table(
        {"x": list("aabbcc"), "y": [1.5, 2.5, 8.5, 9.5, 1.5, 2.5]}, Settings(Learner.CART), train=False
    )
    practise(page, settle)
    split_on(page, settle, "x")
    assert "CART would group x another way" in page.inspector.explanation.text()
    click(page.strip.restart)
    settle()
    pick(page, "x")
    settle()
    levels = page.inspector.working.editor.levels
    click_cell(levels, 2)
    QTest.keyClick(levels, Qt.Key.Key_Space)
    settle()
    click(page.node_actions.split)
    settle()
    assert page.strip.marks.text() == "1 of 1 pick right first time"


def test_a_tied_pick_is_right_and_the_learners_help_ends_the_attempt(page, open_table, workspace, settle):
    open_table(
        {"a": list("xxyyy"), "b": list("uuvvv"), "c": list("mmmnn"), "y": list("pppqq")[::-1]},
        Settings(Learner.ID3),
        False,
    )
    practise(page, settle)
    split_on(page, settle, "b")
    assert "b ties for best with a" in page.inspector.explanation.text()
    click(page.modes.buttons[Mode.HAND])
    settle()
    click(page.node_actions.prune)
    settle()
    page.handouts.hand_in()
    assert "Practise first" in page.notices.texts[0]


def test_settling_a_leafs_tie_does_not_end_the_attempt(page, open_table, workspace, settle):
    open_table({"x": list("aabb"), "y": list("pqpp")}, Settings(Learner.ID3), train=False)
    practise(page, settle)
    split_on(page, settle, "x")
    page.view.select(1)
    settle()
    pick_item(page.inspector.ties[1].box, "q")
    settle()
    assert page.mode is Mode.PRACTICE and workspace.model.tree.answer_text(1) == "q"


def test_in_a_small_window_the_settings_make_way_for_the_rows(window, open_table, settle):
    window.resize(1024, 700)
    open_table("tennis", train=False)
    window.commands["practice"].trigger()
    settle()
    training = window.training
    page, rows = training.tree_page, training.tree_page.panels.rows
    assert not training.side.isVisible() and rows.x() >= page.view.width()
    assert not rows.verticalScrollBar().maximum() and not rows.horizontalScrollBar().maximum()
    click(page.modes.buttons[Mode.EXPLORE])
    assert training.side.isVisible() and not rows.isVisible()

    practise(page, settle)
    click(training.bar.fold_button)
    split_on(page, settle, "outlook")
    assert training.side.isVisible()
    click(training.bar.fold_button)
    click(page.modes.buttons[Mode.EXPLORE])
    assert not training.side.isVisible()


def test_a_double_click_on_next_node_answers_nothing(page, open_table, workspace, settle):
    open_table("tennis", train=False)
    practise(page, settle)
    split_on(page, settle, "outlook")
    click(page.node_actions.next)
    settle()
    QTest.mouseDClick(page.node_actions.stop, Qt.MouseButton.LeftButton)  # which now lies under the pointer
    QTest.mouseRelease(page.node_actions.stop, Qt.MouseButton.LeftButton)
    settle()
    assert page.strip.marks.text() == "1 of 1 pick right first time"


def test_the_remark_on_the_last_figure_comes_into_sight_after_tab(page, open_table, settle, qtbot):
    open_table("tennis", train=False)
    practise(page, settle)
    with qtbot.waitActive(page):
        page.activateWindow()
    pick(page, "outlook")
    settle()
    last = page.inspector.working.worksheet.rows[-1]
    last.box.setFocus()
    QTest.keyClicks(last.box, "0.694\t")
    qtbot.waitUntil(lambda: last.why.visibleRegion().boundingRect() == last.why.rect())
    assert "weighted sum" in last.why.text() and not last.box.hasFocus()


def test_a_wide_table_under_the_tree_takes_only_the_height_of_its_rows(page, open_table, settle):
    page.resize(1000, 720)
    open_table("restaurant", train=False)
    practise(page, settle)
    rows, at_root = page.panels.rows, page.view.height()
    assert rows.y() >= at_root and not rows.verticalScrollBar().maximum()
    split_on(page, settle, "patrons")
    click(page.node_actions.next)
    settle()
    assert page.view.height() > at_root and not rows.verticalScrollBar().maximum()
