"""The main window: three tabs over one workspace, with a status bar and a place to drop files."""

from __future__ import annotations

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING

from PySide6.QtCore import QByteArray, QEvent, QObject, QSize, Qt, QTimer, Signal
from PySide6.QtGui import QAction, QCloseEvent, QDropEvent, QPaintEvent
from PySide6.QtWidgets import (
    QAbstractSpinBox,
    QComboBox,
    QFrame,
    QLineEdit,
    QMainWindow,
    QProgressBar,
    QStackedWidget,
    QStatusBar,
    QTabBar,
    QWidget,
)

from engine.cached import cached_property
from gui import theme
from gui.preferences import preferences
from gui.theme import GAP
from gui.widgets.buttons import button
from gui.widgets.labels import ElidedLabel
from gui.widgets.layouts import STRETCH, column, panel, row
from gui.widgets.notice_bar import NoticeBar
from gui.widgets.pages import EmptyState, Holder
from gui.workspace import Workspace

if TYPE_CHECKING:  # each is imported when first needed, so that the window shows at once
    from gui.dataset.tab import DatasetTab
    from gui.documents import Documents
    from gui.prediction.tab import PredictionTab
    from gui.training.tab import TrainingTab
    from gui.viewer.view import TreeView

TABS = {"dataset": "table", "training": "tree", "prediction": "predict"}  # each name, and its icon
USUAL_SIZE = QSize(1280, 800)
_FRAME = QSize(16, 48)  # the title bar and borders, whose size is not known until the window shows
_SMALLEST_PAGE = QSize(960, 520)
_PROGRESS_STEPS = 1000
_POLL_MILLISECONDS = 100  # a job that ends sooner is never shown, so quick work does not flicker
_MESSAGE_MILLISECONDS = 8_000


class MainWindow(QMainWindow):
    started = Signal()  # the empty window has been painted, and the first tab is in it

    def __init__(self, workspace: Workspace, build_menus: Callable[[MainWindow], dict[str, QAction]]) -> None:
        """`build_menus` fills the menu bar, and returns each command's action by its key."""
        super().__init__()
        self.workspace: Workspace = workspace
        self._painted = False
        theme.apply_style(self)
        self.setWindowTitle("Treewright")
        self.setAcceptDrops(True)
        self.commands = build_menus(self)
        self.status = StatusBar(workspace)
        self.setStatusBar(self.status)
        self.notices = NoticeBar()
        self.notices.setContentsMargins(GAP, GAP, GAP, GAP)
        self._pages = QStackedWidget()
        self._pages.setMinimumSize(_SMALLEST_PAGE)  # or a hidden page's wrapped text would enlarge the window
        self._holders = {name: Holder() for name in TABS}
        for holder in self._holders.values():
            self._pages.addWidget(holder)
        self.setCentralWidget(panel(column(self._build_header(), self.notices, (self._pages, 1), gap=0)))
        self._pages.setFocus()
        self._restore_geometry()

        workspace.tab_requested.connect(self.show_tab)
        workspace.tab_needed.connect(self._prepare_tab)
        workspace.save_image_requested.connect(self._save_image)
        workspace.report_requested.connect(self._save_report)
        workspace.cell_requested.connect(self._show_cell)
        workspace.train_requested.connect(self._train_in_new_tab)
        workspace.jobs.failed.connect(self.show_problem)
        workspace.opened.connect(self.notices.clear)

    @cached_property
    def documents(self) -> Documents:
        from gui.documents import Documents

        documents = Documents(self, self.workspace)
        documents.table_chosen.connect(self._open_table)
        return documents

    @cached_property
    def dataset(self) -> DatasetTab:
        from gui.dataset.tab import DatasetTab

        return self._holders["dataset"].hold(DatasetTab(self.workspace))

    @cached_property
    def training(self) -> TrainingTab:
        return self._holders["training"].hold(self.unplaced_training)

    @cached_property
    def unplaced_training(self) -> TrainingTab:
        from gui.training.tab import TrainingTab

        return TrainingTab(self.workspace)

    @cached_property
    def prediction(self) -> PredictionTab:
        from gui.prediction.tab import PredictionTab

        return self._holders["prediction"].hold(PredictionTab(self.workspace))

    @property
    def tab_name(self) -> str:
        return list(TABS)[self.tab_bar.currentIndex()]

    def show_tab(self, name: str) -> None:
        self.tab_bar.setCurrentIndex(list(TABS).index(name))

    def show_problem(self, message: str) -> None:
        self.notices.say(message, "error")

    def show_tree(self) -> TreeView:
        """The picture that the picture commands act on, brought to the front if none is on show."""
        if self.tab_name == "prediction" and (view := self.prediction.view) and view.isVisible():
            return view
        self.show_tab("training")
        self.training.show_page("tree")
        return self.training.tree_page.view

    def finish_typing(self) -> None:
        """A half-typed cell or number counts only once it loses the focus."""
        focused = self.focusWidget()
        if isinstance(focused, QLineEdit | QAbstractSpinBox | QComboBox):
            self._pages.setFocus()
            if focused.isVisible():
                focused.setFocus()

    def toggle_full_screen(self) -> None:
        self.setWindowState(self.windowState() ^ Qt.WindowState.WindowFullScreen)

    def event(self, event: QEvent) -> bool:
        """Going through Python holds the interpreter lock for a whole frame.

        Otherwise each cell of a table would queue for the lock behind a running job, and a frame of
        15 ms would take 400 ms.
        """
        return super().event(event)

    def paintEvent(self, event: QPaintEvent) -> None:
        if not self._painted:
            self._painted = True
            QTimer.singleShot(0, self, self._start)

    def closeEvent(self, event: QCloseEvent) -> None:
        self.finish_typing()
        if not self.documents.may_close():
            event.ignore()
            return
        preferences().setValue("geometry", self.saveGeometry())
        self.workspace.jobs.cancel_all()

    def _build_header(self) -> QFrame:
        self.tab_bar = QTabBar(expanding=False, usesScrollButtons=False)
        self.tab_bar.setAccessibleName("Main tabs")
        self.tab_bar.setIconSize(QSize(16, 19))  # Qt would set a square one above the text's middle
        theme.set_role(self.tab_bar, "main")
        for name, icon in TABS.items():
            self.tab_bar.addTab(theme.icon(icon), name.capitalize())
        self.tab_bar.currentChanged.connect(self._turn_to)
        header = row(self.tab_bar, STRETCH, gap=GAP // 2, margin=(GAP, 4, GAP, 6))
        for key, text, icon in (
            ("open", "Open…", "open"),
            ("save", "Save", "save"),
            ("export", "Export…", "export"),
        ):
            command = self.commands[key]
            shortcut = button(text, command.trigger, icon, command.toolTip(), "quiet")
            shortcut.setEnabled(command.isEnabled())
            command.enabledChanged.connect(shortcut.setEnabled)
            header.addWidget(shortcut)
        return panel(header, "bar")

    def _restore_geometry(self) -> None:
        remembered = preferences().value("geometry")
        if not (isinstance(remembered, QByteArray) and self.restoreGeometry(remembered)):
            self.resize(USUAL_SIZE.boundedTo(self.screen().availableSize() - _FRAME))

    def _start(self) -> None:
        self.documents  # noqa: B018 - it follows the workspace from now on
        self._turn_to(self.tab_bar.currentIndex())
        FileDrops(self, self._purpose_of_drop, self._take_drop)
        self.started.emit()

    def _turn_to(self, index: int) -> None:
        if self.tab_name == "training" and "training" not in vars(self):
            self._load_training("show training")
        else:
            getattr(self, self.tab_name)
        self._pages.setCurrentIndex(index)

    def _prepare_tab(self, name: str, then: Callable[[], object]) -> None:
        getattr(self, name).when_ready(then)

    def _save_image(self) -> None:
        self.show_tree().save_image()

    def _show_cell(self, row: int, name: str) -> None:
        self.show_tab("dataset")
        self.dataset.show_cell(row, name)

    def _save_report(self) -> None:
        def ask() -> None:
            from gui.documents.report import ask_and_save

            ask_and_save(self, self.workspace)

        self.workspace.jobs.import_then("report", "gui.documents.report", ask)

    def _train_in_new_tab(self) -> None:
        """Once the Training tab exists, it hears the request itself."""
        if "unplaced_training" not in vars(self):
            self._load_training("first training", lambda: self.training.train())

    def _load_training(self, key: str, *then: Callable[[], object]) -> None:
        """Just after launch, importing, building, styling and showing it at one go would stall the window."""
        steps = (
            lambda: self.unplaced_training,
            lambda: self._holders["training"].take_unseen(self.unplaced_training),
            lambda: self.training,
            *then,
        )
        self.workspace.jobs.import_then(key, "gui.training.tab", *steps)

    def _open_table(self, path: Path) -> None:
        self.show_tab("dataset")
        self.dataset.open_table(path)

    def _is_to_predict(self, path: Path) -> bool:
        from engine.storage.kinds import FileKind, kind_of

        predicting = self.tab_name == "prediction" and self.workspace.model is not None
        return predicting and kind_of(path) is FileKind.TABLE

    def _purpose_of_drop(self, path: Path) -> str:
        return "Drop to predict every row" if self._is_to_predict(path) else "Drop to open"

    def _take_drop(self, path: Path) -> None:
        (self.prediction.predict_file if self._is_to_predict(path) else self.documents.open)(path)


class StatusBar(QStatusBar):
    """A passing message on the left, and the running job with Cancel on the right."""

    def __init__(self, workspace: Workspace) -> None:
        super().__init__()
        self._jobs = workspace.jobs
        self.setSizeGripEnabled(False)
        self.message = ElidedLabel(role="muted")
        self.message.setContentsMargins(GAP, 0, GAP, 0)
        self.job_label = ElidedLabel()
        self.job_label.setMaximumWidth(420)
        self.progress = QProgressBar(textVisible=False)
        self.progress.setAccessibleName("Progress")
        self.progress.setFixedWidth(160)
        self.cancel_button = button("Cancel", self._jobs.cancel_all, tip="Stop this work (Esc)", role="link")
        self._busy = panel(row(self.job_label, self.progress, self.cancel_button, margin=(0, 0, GAP, 0)))
        self.addWidget(self.message, 1)
        self.addPermanentWidget(self._busy)
        self.setFixedHeight(self.fontMetrics().height() + 12)
        self._busy.hide()
        self._poll = QTimer(self, interval=_POLL_MILLISECONDS)
        self._poll.timeout.connect(self._show_progress)
        self._fade = QTimer(self, interval=_MESSAGE_MILLISECONDS, singleShot=True)
        self._fade.timeout.connect(self.message.clear)
        self._jobs.changed.connect(self._follow_jobs)
        workspace.status_message.connect(self._say)

    def _say(self, text: str) -> None:
        self.message.setText(text)
        self._fade.start()

    def _follow_jobs(self) -> None:
        if not any(job.label for job in self._jobs.running):
            self._poll.stop()
            self._busy.hide()
        elif not self._poll.isActive():
            self._poll.start()

    def _show_progress(self) -> None:
        if shown := [job for job in self._jobs.running if job.label]:
            job = shown[-1]
            self.job_label.setText(job.label + (f" (and {len(shown) - 1} more)" if len(shown) > 1 else ""))
            self.progress.setMaximum(
                _PROGRESS_STEPS if job.progress else 0
            )  # 0 shows movement without a measure
            self.progress.setValue(round(job.progress * _PROGRESS_STEPS))
            self._busy.show()


class FileDrops(QObject):
    """Filters the native window's events, since a text field under the pointer would take the file's name."""

    def __init__(
        self, window: QWidget, purpose: Callable[[Path], str], take: Callable[[Path], object]
    ) -> None:
        super().__init__(window)
        self._window, self._purpose, self._take = window, purpose, take
        window.windowHandle().installEventFilter(self)

    def eventFilter(self, watched: QObject, event: QEvent) -> bool:
        if event.type() == QEvent.Type.DragLeave:
            self._cover.hide()
        if not isinstance(event, QDropEvent):
            return False
        path = next((Path(url.toLocalFile()) for url in event.mimeData().urls() if url.isLocalFile()), None)
        if path is None:
            return False
        event.setDropAction(Qt.DropAction.CopyAction)  # a move would have the sender delete the file
        event.accept()
        if event.type() == QEvent.Type.DragEnter:
            self._hint.set_text(self._purpose(path), path.name)
            self._cover.setGeometry(self._window.rect())
            self._cover.show()
            self._cover.raise_()
        elif event.type() == QEvent.Type.Drop:
            self._cover.hide()
            # Later, so that a question about unsaved work does not hold up the program that sent the file.
            QTimer.singleShot(0, self, lambda: self._take(path))
        return True

    @cached_property
    def _hint(self) -> EmptyState:
        return EmptyState("import", "")

    @cached_property
    def _cover(self) -> QFrame:
        cover = panel(column(self._hint), "drop")
        cover.setParent(self._window)
        return cover
