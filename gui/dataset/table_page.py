"""An open table: its title, notices, columns, pages and charts, put together."""

from pathlib import Path

from PySide6.QtCore import Qt, Signal
from PySide6.QtWidgets import QStackedWidget, QTabWidget, QWidget

from engine.cached import cached_property
from engine.io.options import Source
from engine.table.output import write_table
from gui.dataset.charts import ColumnCharts
from gui.dataset.column_list import ColumnList
from gui.dataset.editor import TableEditor, save_rows
from gui.dataset.encoded_page import EncodedPage
from gui.dataset.formula_panel import FormulaPanel
from gui.dataset.notices import TableNotices
from gui.dataset.rows_page import RowsPage
from gui.dataset.summary_page import SummaryPage
from gui.dataset.title_bar import TitleBar
from gui.dataset.values_page import ValuesPage
from gui.theme import GAP
from gui.widgets.layouts import column, divider, splitter
from gui.widgets.notice_bar import NoticeBar
from gui.workspace import Workspace

_NARROWEST_LIST, _WIDEST_LIST = 264, 360  # pixels, unless the user drags it


class TablePage(QWidget):
    import_options_requested = Signal()

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self.setFocusPolicy(Qt.FocusPolicy.ClickFocus)  # so that a click on Train ends the typing in a cell
        self.editor = editor = TableEditor(workspace, self)
        self.title, self.notices = TitleBar(editor), TableNotices(editor)
        self.columns, self.charts = ColumnList(editor), ColumnCharts(editor)
        self.rows, self.summary = RowsPage(editor), SummaryPage(editor)
        self.values, self.encoded = ValuesPage(editor), EncodedPage(editor)
        self.problems = NoticeBar()
        self.problems.setContentsMargins(GAP, 0, GAP, 6)
        self.pages = QTabWidget()
        self.pages.tabBar().setAccessibleName("Views of the table")
        for page, name in (
            (self.rows, "Rows"),
            (self.summary, "Summary"),
            (self.values, "Values"),
            (self.encoded, "Encoded"),
        ):
            self.pages.addTab(page, name)
        self.pages.setCornerWidget(self.rows.tools)
        self.pages.setUsesScrollButtons(False)  # in a narrow window, the list of columns gives way instead
        # A corner widget is only as tall as the tabs beside it.
        self.pages.tabBar().setStyleSheet("QTabBar::tab { padding-top: 12px; padding-bottom: 10px; }")
        QWidget.setTabOrder(self.rows.column_button, self.rows.sheet)
        self._below = QStackedWidget()
        self._below.addWidget(self.charts)
        middle = splitter(self.pages, self._below, sizes=(370, 290), vertical=True)
        middle.setStretchFactor(1, 1)
        self._body = splitter(self.columns, middle, sizes=(_NARROWEST_LIST, 1000), stretch=1)
        self._is_list_fitted = False
        self.setLayout(column(self.title, self.notices, self.problems, divider(), (self._body, 1), gap=0))

        self.pages.currentChanged.connect(lambda place: self.rows.tools.setVisible(place == 0))
        self.title.save.clicked.connect(self.save_table)
        self.title.import_options.clicked.connect(self.import_options_requested)
        self.notices.import_options_requested.connect(self.import_options_requested)
        self.charts.ranked.connect(self.columns.show_gains)
        workspace.history.indexChanged.connect(self.problems.clear)
        editor.refused.connect(lambda text: self.problems.say(text, "error"))
        editor.warned.connect(lambda text: self.problems.say(text, "warning", "Undo", workspace.history.undo))
        editor.sort_requested.connect(lambda: self.pages.setCurrentWidget(self.rows))
        editor.rename_requested.connect(self._rename)
        editor.values_requested.connect(self._show_values)
        editor.formula_requested.connect(self._show_formula)
        editor.changed.connect(self._fit_list)
        workspace.opened.connect(self._start_afresh)
        self._start_afresh()

    @cached_property
    def formula(self) -> FormulaPanel:
        made = FormulaPanel(self.editor)
        made.closed.connect(lambda: self._below.setCurrentWidget(self.charts))
        self._below.addWidget(made)
        return made

    def set_source(self, source: Source | None) -> None:
        self.editor.source = source
        self.title.import_options.setVisible(source is not None)

    def start_typing(self) -> None:
        self._rename(self.editor.table.columns[0].name)

    def start_filtering(self) -> None:
        self.pages.setCurrentWidget(self.rows)
        self.rows.filter.setFocus()
        self.rows.filter.selectAll()

    def save_table(self) -> None:
        table = self.editor.table
        ending = "edited" if Path(table.name).suffix else ""
        save_rows(self, self.editor, ending, lambda path, progress: write_table(path, table, progress))

    def _start_afresh(self) -> None:
        self.set_source(None)
        self._is_list_fitted = False
        self._below.setCurrentWidget(self.charts)
        self.problems.clear()
        self.pages.setCurrentWidget(self.rows)

    def _fit_list(self) -> None:
        """Once for each table, the list widens for long names, taking up to a quarter of the window."""
        if not self._is_list_fitted:
            self._is_list_fitted, room = True, self.window().width()
            width = max(min(self.columns.width_for_names(), _WIDEST_LIST, room // 4), _NARROWEST_LIST)
            self._body.setSizes([width, room - width])

    def _rename(self, name: str) -> None:
        self.pages.setCurrentWidget(self.rows)
        self.rows.sheet.start_naming(self.editor.table.positions[name])

    def _show_formula(self, name: str) -> None:
        self._below.setCurrentWidget(self.formula)
        self.formula.start(name)

    def _show_values(self, name: str) -> None:
        self.editor.choose(name)
        self.pages.setCurrentWidget(self.values)
