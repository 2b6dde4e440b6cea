from PySide6.QtCore import QPoint, Qt
from PySide6.QtTest import QTest

from engine.learn.settings import Learner, Settings
from gui.training.tree.rules import RulesPage
from tests.gui.clicking import cells, click_cell
from tests.gui.training.tree.inspecting import node_where


def test_conditions_on_one_column_are_merged(workspace, open_table, show):
    ages = [20, 29, 31, 44, 46, 50.5]
    open_table({"age": ages, "y": list("ppqqpp")}, Settings(Learner.CART, prune=False))
    assert cells(show(RulesPage(workspace)).view) == [
        ["1", "age ≤ 30", "p", "2 · 33.3%", "100%"],
        ["2", "30 < age ≤ 45", "q", "2 · 33.3%", "100%"],
        ["3", "age > 45", "p", "2 · 33.3%", "100%"],
    ]


def test_held_out_rows_get_their_own_coverage_and_accuracy(workspace, open_table, show):
    open_table("iris")
    rows = cells(show(RulesPage(workspace)).view)
    assert rows[0][2:] == ["setosa", "33 · 33.0%", "100%", "17 · 34.0%", "100%"]
    assert sum(int(row[5].split()[0]) for row in rows) == 50


def test_rules_sort_and_stay_linked_to_the_picture(window, workspace, open_table, settle):
    open_table("loan")
    window.training.show_page("tree")
    settle()
    tree_page, page = window.training.tree_page, window.training.rules_page
    tree_page.view.select(node_where(workspace, "owns house is no and has job is yes"))
    window.training.show_page("rules")
    settle()
    view, header = page.view, page.view.horizontalHeader()
    assert cells(view)[view.currentIndex().row()][1] == "owns house is no and has job is yes"

    place = QPoint(header.sectionViewportPosition(3) + 20, 10)
    QTest.mouseClick(header.viewport(), Qt.MouseButton.LeftButton, pos=place)
    assert [row[3] for row in cells(view)] == ["3 · 20.0%", "6 · 40.0%", "6 · 40.0%"]
    assert view.currentIndex().row() == 0
    click_cell(view, 2)
    QTest.keyClick(view, Qt.Key.Key_Return)
    settle()
    assert tree_page.isVisible()
    assert tree_page.view.selected == node_where(workspace, "owns house is yes")
    assert "If owns house is yes" in tree_page.inspector.summary.accessibleDescription()
