import pytest
from PySide6.QtCore import Qt
from PySide6.QtTest import QTest
from PySide6.QtWidgets import QApplication

from gui.dataset.tab import DatasetTab
from gui.widgets.chart_view import ChartView
from tests.gui.clicking import press

KEYS = {"\t": Qt.Key.Key_Tab, "\n": Qt.Key.Key_Return}


class User:
    """Works the Dataset tab as a person would."""

    def __init__(self, tab, workspace, settle, folder):
        self.tab, self.workspace, self.settle, self.folder = tab, workspace, settle, folder

    @property
    def page(self):
        return self.tab.table_page

    @property
    def sheet(self):
        return self.page.rows.sheet

    @property
    def focus(self):
        assert QApplication.focusWidget()
        return QApplication.focusWidget()

    def open(self, text, name="table.csv"):
        (self.folder / name).write_text(text, encoding="utf-8")
        self.tab.open_table(self.folder / name)
        self.settle()
        return self.folder / name

    def open_example(self, key):
        self.click(self.tab.start_page.cards[key])

    def shown(self):
        cells = self.sheet.model()
        rows, columns = range(cells.rowCount() - 1), range(cells.columnCount() - 1)
        return [",".join(cells.index(row, column).data() for column in columns) for row in rows]

    def click(self, widget, point=None, modifier=Qt.KeyboardModifier.NoModifier):
        assert widget.isVisible() and widget.isEnabled()
        QTest.mouseClick(widget, Qt.MouseButton.LeftButton, modifier, point or widget.rect().center())
        self.settle()

    def click_cell(self, view, row, column=0, modifier=Qt.KeyboardModifier.NoModifier):
        view.setFocus()
        self.click(view.viewport(), view.visualRect(view.model().index(row, column)).center(), modifier)

    def press(self, caption):
        press(self.tab, caption)
        self.settle()

    def pick(self, combo, text):
        combo.setCurrentText(text)
        combo.activated.emit(combo.currentIndex())
        self.settle()

    def pick_from(self, menu, caption):
        menu.aboutToShow.emit()
        next(action for action in menu.actions() if action.text() == caption and action.isEnabled()).trigger()
        self.settle()

    def key(self, key, modifier=Qt.KeyboardModifier.NoModifier):
        QTest.keyClick(self.focus, key, modifier)
        self.settle()

    def type(self, text):
        for letter in text:
            QTest.keyClick(self.focus, KEYS.get(letter, letter))
        self.settle()


@pytest.fixture
def user_with_charts(workspace, show, settle, tmp_path):
    tab = show(DatasetTab(workspace))
    tab.activateWindow()
    settle()
    return User(tab, workspace, settle, tmp_path)


@pytest.fixture
def user(user_with_charts, monkeypatch):
    """Most tests look at no chart, and drawing two after every edit would be most of their time."""
    monkeypatch.setattr(ChartView, "refresh", lambda view: None)
    return user_with_charts
